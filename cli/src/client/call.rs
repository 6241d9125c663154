//! `beeuni connectors call`.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::{Result, bail};
use clap::Args;
use domain::{ProjectId, json};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Remote;
use crate::input;
use crate::output::{Exit, Output, Usage, print, remark, say};

#[derive(Args)]
#[command(
    override_usage = "beeuni connectors call [OPTIONS] <SLUG> <ACTION> [ARGS]\n       beeuni connectors call [OPTIONS] <SLUG>.<ACTION> [ARGS]"
)]
pub struct Call {
    /// The connector, the action, and its arguments: a JSON object, @file, or - for standard input
    #[arg(required = true, num_args = 1..=3, value_name = "SLUG ACTION ARGS")]
    words: Vec<String>,
    /// A label, a connection id, `me` or `project`
    #[arg(long)]
    account: Option<String>,
    /// What the call will do, for whoever approves it
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Serialize)]
struct Body<'a> {
    connector: &'a str,
    action: &'a str,
    args: &'a RawValue,
    account: Option<&'a str>,
    approval_context: Option<&'a str>,
}

/// What every call result has, and what tells a person the next step.
#[derive(Deserialize)]
struct Envelope {
    ok: bool,
    reason: Option<String>,
    hint: Option<String>,
    approval_url: Option<String>,
}

impl Call {
    pub async fn run(self, remote: &Remote, project: ProjectId, output: Output) -> Result<Exit> {
        let (connector, action, args) = match (self.words[0].split_once('.'), &self.words[..]) {
            (Some((connector, action)), [_, args @ ..]) if args.len() <= 1 => (connector, action, args.first()),
            (None, [connector, action, args @ ..]) => (connector.as_str(), action.as_str(), args.first()),
            _ => bail!(Usage("name a connector and an action, then at most one JSON object of arguments".into())),
        };
        let args = arguments(args.map_or("{}", String::as_str))?;
        let body = Body {
            connector,
            action,
            args: &args,
            account: self.account.as_deref(),
            approval_context: self.reason.as_deref(),
        };
        let reply = remote
            .exchange(remote.request(Method::POST, &format!("/v1/connectors/projects/{project}/call")).json(&body))
            .await?;
        let (status, text) = (reply.status(), reply.text().await?);
        let Ok(Envelope { ok, reason, hint, approval_url }) = serde_json::from_str(&text) else {
            return Err(remote.refusal(status, text));
        };

        match (!output.json && std::io::stdout().is_terminal()).then(|| serde_json::from_str::<Value>(&text)) {
            Some(Ok(result)) => say(format_args!("{result:#}")),
            _ => print(text),
        }
        let (exit, next) = match approval_url {
            _ if ok => return Ok(Exit::Success),
            Some(url) => (
                Exit::Pending,
                format!("Waiting for approval at {url}\nOnce it is approved, run the same command again."),
            ),
            None => (
                Exit::Failure,
                format!("error: {}", [reason, hint].into_iter().flatten().collect::<Vec<_>>().join(": ")),
            ),
        };
        if !output.json {
            remark(next);
        }
        Ok(exit)
    }
}

/// Passed on as written, so that no number loses a digit.
fn arguments(word: &str) -> Result<Box<RawValue>> {
    let text = match word.strip_prefix('@') {
        Some(path) => input::text_file(Path::new(path))?,
        None if word == "-" => input::text_file(Path::new(word))?,
        None => word.to_owned(),
    };
    let args: Box<RawValue> =
        json::parse(&text).map_err(|refusal| Usage(format!("the arguments cannot be read. {refusal}")))?;
    if !args.get().starts_with('{') {
        bail!(Usage(r#"the arguments must be a JSON object, such as '{"id": "42"}'"#.into()));
    }
    Ok(args)
}
