//! `beeuni service-accounts`.

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use commands::NewServiceAccount;
use domain::text;
use projections::organisations::ServiceAccountList;
use serde_json::json;

use super::saved::Target;
use crate::output::{Output, table};

#[derive(Args)]
pub struct ServiceAccounts {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the organisation's service accounts
    Ls,
    /// Create one, and print its token; it has no role until `beeuni access grant` gives it one
    New { name: String },
    /// Replace its token, which ends its sessions, and print the new one
    Rotate { name: String },
    /// Delete one, with its token, roles and sessions
    Rm { name: String },
}

impl ServiceAccounts {
    pub async fn run(self, output: Output) -> Result<()> {
        let (remote, organisation) = self.target.in_organisation().await?;
        let root = format!("/v1/accounts/{organisation}/service-accounts");
        let at = async |named: &str| {
            let ServiceAccountList { service_accounts } = remote.get(&root).await?;
            let found = service_accounts.iter().find(|found| {
                text::folded(&found.name) == text::folded(named) || named.parse() == Ok(found.service_account_id)
            });
            anyhow::Ok(format!(
                "{root}/{}",
                found.with_context(|| format!("there is no service account {named}"))?.service_account_id
            ))
        };
        let token = |made: &NewServiceAccount| made.token.clone();
        match self.command {
            Command::Ls => output.show(&remote.get::<ServiceAccountList>(&root).await?, |list| {
                table(
                    ["NAME", "ID"],
                    list.service_accounts
                        .iter()
                        .map(|found| [found.name.clone(), found.service_account_id.to_string()]),
                )
            }),
            Command::New { name } => output.show(&remote.post(&root, &json!({"name": name})).await?, token),
            Command::Rotate { name } => {
                output.show(&remote.post(&format!("{}/token", at(&name).await?), &json!({})).await?, token)
            }
            Command::Rm { name } => {
                remote.delete(&at(&name).await?).await.map(|()| output.done(format_args!("Deleted {name}.")))?
            }
        }
        Ok(())
    }
}
