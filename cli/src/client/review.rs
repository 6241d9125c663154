//! `beeuni review`. It only shows: a token cannot decide a call, since an agent may be holding it.

use anyhow::Result;
use clap::{Args, Subcommand};
use domain::ExecutionId;
use projections::calls::{ApprovalList, ApprovalView};

use super::saved::Target;
use crate::output::{Output, table, word};

#[derive(Args)]
#[command(after_help = "To approve or deny a call, open its link in a browser.")]
pub struct Review {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// List the calls that wait for your decision, which is also what `beeuni review` does
    Ls,
    /// Show a held call, with its arguments and its link
    Show { execution_id: ExecutionId },
}

impl Review {
    pub async fn run(self, output: Output) -> Result<()> {
        let (remote, project) = self.target.in_project().await?;
        let path = format!("/projects/{project}/approvals");
        match self.command.unwrap_or(Command::Ls) {
            Command::Ls => {
                output.show(&remote.every_page::<ApprovalList>(&format!("/v1{path}"), "approvals").await?, |list| {
                    if list.approvals.is_empty() {
                        return "No call is waiting for your approval.".into();
                    }
                    let rows = list.approvals.iter().map(|call| {
                        [
                            format!("{}.{}", call.connector, call.action),
                            call.requested_by.clone(),
                            call.requested_at.to_string(),
                            call.execution_id.to_string(),
                        ]
                    });
                    format!("{}\n\nDecide them at {}/", table(["ACTION", "FOR", "ASKED", "ID"], rows), remote.host)
                })
            }
            Command::Show { execution_id } => {
                output.show(&remote.get::<ApprovalView>(&format!("/v1{path}/{execution_id}")).await?, |view| {
                    let (call, args) = (&view.call, serde_json::to_string_pretty(&view.args).unwrap_or_default());
                    let account = call.account.as_ref().map_or("no account", |account| account.label.as_str());
                    let context = view
                        .approval_context
                        .as_ref()
                        .map(|text| format!("\n\nThe agent's explanation, unverified: {text:?}"))
                        .unwrap_or_default();
                    let head = format!(
                        "{}.{} as {account}, for {}: {}",
                        call.connector,
                        call.action,
                        call.requested_by,
                        word(call.status)
                    );
                    format!("{head}\n\n{args}{context}\n\n{}{path}/{execution_id}", remote.host)
                })
            }
        }
        Ok(())
    }
}
