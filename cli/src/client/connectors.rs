//! `beeuni connectors`.

use std::fmt::Write;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use domain::catalog::escape;
use projections::accounts::AccountList;
use projections::connectors::{ActionSummary, ConnectorDetail, ConnectorList, ConnectorStatus, ConnectorView};
use projections::search::Found;
use serde_json::{Value, json};

use super::call::Call;
use super::connect::Connect;
use super::connections::Connections;
use super::credential::Credential;
use super::saved::Target;
use crate::input;
use crate::output::{Exit, Output, Usage, table, word};

#[derive(Args)]
pub struct Connectors {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the project's connectors
    Ls,
    /// Show a connector and its actions, or with <slug>.<action> one action and its arguments
    Show { slug: String },
    /// Find actions by what they do
    Search {
        #[arg(required = true)]
        words: Vec<String>,
    },
    /// List the accounts that you can call a connector as
    Accounts { slug: String },
    /// Store an account's token, key or user:password, asked for or read from standard input
    Credential(Credential),
    /// Print a link on which a person can add an account
    Connect(Connect),
    /// Add, share, rename and disconnect accounts
    #[command(subcommand)]
    Connections(Connections),
    /// Call an action
    Call(Call),
    /// Delete a connector, and erase the credentials of all its accounts
    Rm {
        slug: String,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
    },
}

impl Connectors {
    pub async fn run(self, output: Output) -> Result<Exit> {
        let (remote, project) = self.target.in_project().await?;
        let root = format!("/v1/connectors/projects/{project}");
        let at = |slug: &str| format!("{root}/connectors/{}", escape(slug));
        match self.command {
            Command::Ls => output.show(&remote.get(&format!("{root}/connectors")).await?, listing),
            Command::Show { slug } => match slug.split_once('.') {
                Some((slug, action)) => {
                    output.show(&remote.get(&format!("{}/actions/{}", at(slug), escape(action))).await?, described)
                }
                None => output.show(&remote.get(&at(&slug)).await?, detailed),
            },
            Command::Search { words } => {
                let found: Found = remote.get(&format!("{root}/search?query={}", escape(&words.join(" ")))).await?;
                output.show(&found, |found| {
                    if found.actions.is_empty() { "No action matches.".into() } else { actions(&found.actions) }
                });
            }
            Command::Accounts { slug } => {
                output.show(&remote.every_page(&format!("{}/accounts", at(&slug)), "accounts").await?, accounts)
            }
            Command::Credential(credential) => credential.run(&remote, project, output).await?,
            Command::Connect(connect) => return connect.run(&remote, project, output).await,
            Command::Connections(connections) => connections.run(&remote, project, output).await?,
            Command::Call(call) => return call.run(&remote, project, output).await,
            Command::Rm { slug, yes } => {
                let question =
                    format!("This erases the credentials of every account of {slug}. Type its slug to go on");
                if !yes && input::ask(&question)?.as_ref() != Some(&slug) {
                    bail!(Usage(format!(
                        "{slug} was not deleted; to erase it and its credentials without a question, add --yes"
                    )));
                }
                remote.delete(&at(&slug)).await?;
                output.show(&json!({"deleted": slug}), |_| {
                    format!("Deleted {slug}. If beeuni.yaml still declares it, the next apply creates it anew.")
                });
            }
        }
        Ok(Exit::Success)
    }
}

pub fn listing(list: &ConnectorList) -> String {
    if list.connectors.is_empty() {
        return "The project has no connectors. Declare some in beeuni.yaml, and run `beeuni apply`.".into();
    }
    let row = |view: &ConnectorView| {
        [view.slug.clone(), view.name.clone(), word(view.provider), word(view.status), view.actions.to_string()]
    };
    let rows = table(["SLUG", "NAME", "PROVIDER", "STATUS", "ACTIONS"], list.connectors.iter().map(row));
    let notes: String = list.connectors.iter().map(notes).collect();
    if notes.is_empty() { rows } else { format!("{rows}\n{notes}") }
}

/// Each note starts a new line.
fn notes(ConnectorView { slug, status, error, warnings, .. }: &ConnectorView) -> String {
    let mut notes = String::new();
    let _ = match (status, error) {
        (ConnectorStatus::NeedsAuth, _) => {
            write!(notes, "\n{slug}: needs an account; run `beeuni connectors credential {slug}`.")
        }
        (_, Some(error)) => write!(notes, "\n{slug}: {} ({})", error.message, error.code),
        _ => Ok(()),
    };
    notes.extend(warnings.iter().map(|warning| format!("\n{slug}: warning: {warning}")));
    notes
}

fn detailed(ConnectorDetail { connector, actions: list }: &ConnectorDetail) -> String {
    let ConnectorView { name, slug, endpoint, auth_type, .. } = connector;
    let (provider, status) = (word(connector.provider), word(connector.status));
    let head = format!(
        "{name} ({slug})\nProvider: {provider}\nEndpoint: {endpoint}\nAuth:     {auth_type}\nStatus:   {status}"
    );
    format!("{head}{}\n\n{}", notes(connector), actions(list))
}

fn described(action: &Value) -> String {
    let text = |key: &str| action[key].as_str().unwrap_or_default();
    format!("{} ({})\n\n{}\n\n{:#}", text("name"), text("risk"), text("description"), action["inputSchema"])
}

fn actions(actions: &[ActionSummary]) -> String {
    table(
        ["ACTION", "RISK", "DESCRIPTION"],
        actions.iter().map(|action| [action.tool.clone(), word(action.risk), action.description.clone()]),
    )
}

fn accounts(list: &AccountList) -> String {
    if list.accounts.is_empty() {
        return format!("{} has no account that you can use.", list.connector);
    }
    let rows = list.accounts.iter().map(|view| {
        let (account, default) = (&view.account, if view.is_default { "yes" } else { "" });
        let connected_as = view.connected_as.clone().unwrap_or_else(|| "-".into());
        [
            account.label.as_str().to_owned(),
            word(account.owner_type),
            default.to_owned(),
            connected_as,
            account.connection_id.to_string(),
        ]
    });
    table(["LABEL", "OWNER", "DEFAULT", "CONNECTED AS", "ID"], rows)
}
