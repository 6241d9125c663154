//! `beeuni sessions`.

use anyhow::Result;
use clap::{Args, Subcommand};
use commands::{NewSession, StartedSession};
use domain::session::{Binding, Visibility};
use domain::{SessionId, Time};
use projections::sessions::{SessionList, SessionScope};
use reqwest::Method;
use serde_json::json;

use super::principals::shown;
use super::saved::Target;
use crate::output::{Output, parsed, remark, table, word};

#[derive(Args)]
pub struct Sessions {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Start a session for an agent of the manifest, and print its token
    New {
        agent: String,
        #[arg(long)]
        name: Option<String>,
        /// `private`, or `project` to share it
        #[arg(long, default_value = "private", value_parser = parsed::<Visibility>)]
        visibility: Visibility,
        /// The account that calls to a connector take
        #[arg(long, value_name = "SLUG=CONNECTION_ID", value_parser = binding)]
        bind: Vec<(String, Binding)>,
        /// Is told of approval decisions and of connected accounts
        #[arg(long, value_name = "URL")]
        callback_url: Option<String>,
        /// When it ends [default: in 30 days]
        #[arg(long, value_name = "TIME")]
        expires: Option<Time>,
    },
    /// List the live sessions that you can see
    Ls,
    /// Show a session's bindings, or replace them
    Scope {
        session_id: SessionId,
        #[arg(long, value_name = "SLUG=CONNECTION_ID", value_parser = binding)]
        bind: Vec<(String, Binding)>,
        /// Remove every binding
        #[arg(long, conflicts_with = "bind")]
        clear: bool,
    },
    /// Make a session `private`, or share it with the `project`
    Visibility {
        session_id: SessionId,
        #[arg(value_parser = parsed::<Visibility>)]
        visibility: Visibility,
    },
    /// End a session, and its token
    Rm { session_id: SessionId },
}

impl Sessions {
    pub async fn run(self, output: Output) -> Result<()> {
        let (remote, project) = self.target.in_project().await?;
        let root = format!("/v1/projects/{project}/sessions");
        match self.command {
            Command::New { agent, name, visibility, bind, callback_url, expires: expires_at } => {
                let request = NewSession {
                    agent,
                    name,
                    visibility,
                    connector_bindings: Some(bind.into_iter().collect()),
                    callback_url,
                    expires_at,
                };
                let started: StartedSession = remote.post(&root, &request).await?;
                output.show(&started, |started| started.token.clone());
                if !output.json {
                    let secret = started
                        .callback_secret
                        .map(|secret| format!(" Callbacks are signed with {secret}"))
                        .unwrap_or_default();
                    remark(format_args!("Session {} lasts until {}.{secret}", started.session_id, started.expires_at));
                }
            }
            Command::Ls => output.show(&remote.every_page::<SessionList>(&root, "sessions").await?, |list| {
                let rows = list.sessions.iter().map(|view| {
                    [
                        view.name.clone(),
                        view.agent.clone(),
                        word(view.visibility),
                        shown(&view.started_by),
                        view.session_id.to_string(),
                    ]
                });
                table(["NAME", "AGENT", "VISIBILITY", "STARTED BY", "ID"], rows)
            }),
            Command::Scope { session_id, bind, clear } => {
                let path = format!("{root}/{session_id}/scope");
                let request = match clear || !bind.is_empty() {
                    true => remote
                        .request(Method::PUT, &path)
                        .json(&SessionScope { connector_bindings: bind.into_iter().collect() }),
                    false => remote.request(Method::GET, &path),
                };
                output.show(&remote.json::<SessionScope>(request).await?, |scope| {
                    table(
                        ["CONNECTOR", "BOUND TO"],
                        scope
                            .connector_bindings
                            .iter()
                            .map(|(slug, binding)| [slug.clone(), binding.connection_id.to_string()]),
                    )
                });
            }
            Command::Visibility { session_id, visibility } => {
                remote
                    .send(
                        remote
                            .request(Method::PUT, &format!("{root}/{session_id}/visibility"))
                            .json(&json!({"visibility": visibility})),
                    )
                    .await?;
                output.done(format_args!("The session's visibility is {}.", word(visibility)));
            }
            Command::Rm { session_id } => {
                remote.delete(&format!("{root}/{session_id}")).await.map(|()| output.done("Ended."))?
            }
        }
        Ok(())
    }
}

fn binding(text: &str) -> Result<(String, Binding), &'static str> {
    let parsed = text
        .split_once('=')
        .and_then(|(slug, id)| Some((slug.to_owned(), Binding { connection_id: id.parse().ok()? })));
    parsed.ok_or("expected a connector's slug, `=`, and an id from `beeuni connectors connections ls`")
}
