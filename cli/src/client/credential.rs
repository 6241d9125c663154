//! `beeuni connectors credential`: replaces an account's credential, or adds the account.

use anyhow::{Result, bail};
use clap::Args;
use domain::connection::OwnerType;
use domain::{ProjectId, text};
use projections::accounts::ConnectionView;
use reqwest::Method;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{Remote, connections};
use crate::input;
use crate::output::{Output, Usage};

#[derive(Args)]
pub struct Credential {
    slug: String,
    /// The account to replace or add; needed once the connector has more than one
    #[arg(long)]
    label: Option<String>,
    /// Store it in a private account, which only you can use, in place of a shared one
    #[arg(long)]
    private: bool,
}

impl Credential {
    pub async fn run(self, remote: &Remote, project: ProjectId, output: Output) -> Result<()> {
        let Self { slug, label, private } = self;
        let (path, owner_type) = (
            format!("/v1/projects/{project}/connections"),
            if private { OwnerType::Member } else { OwnerType::Project },
        );
        let mut connections = connections::list(remote, project, Some(&slug)).await?.connections;
        let fits =
            |view: &ConnectionView| label.as_ref().is_none_or(|label| text::folded(label) == view.account.label.key());
        connections.retain(|view| view.account.owner_type == owner_type && fits(view));
        if connections.len() > 1 {
            bail!(Usage(format!("{slug} has several accounts; name one with --label")));
        }
        let credential = json!({"value": input::secret(&format!("Credential for {slug}"))?.expose_secret()});
        let (connection_id, done) = match connections.pop().map(|view| view.account) {
            Some(account) => {
                remote
                    .send(
                        remote
                            .request(Method::PUT, &format!("{path}/{}/credential", account.connection_id))
                            .json(&credential),
                    )
                    .await?;
                (
                    json!(account.connection_id),
                    format!("Replaced the credential of `{}` on {slug}.", account.label.as_str()),
                )
            }
            None => {
                let body =
                    json!({"connector": slug, "owner_type": owner_type, "label": label, "credential": credential});
                let mut added: Value = remote.post(&path, &body).await?;
                (
                    added["connection_id"].take(),
                    format!("Added a {} account to {slug}.", if private { "private" } else { "shared" }),
                )
            }
        };
        output.show(&json!({"connection_id": connection_id}), |_| done);
        Ok(())
    }
}
