//! `beeuni members`.

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use commands::SentInvite;
use domain::{OrganisationId, UserId};
use projections::organisations::{InviteList, MemberList};
use reqwest::Method;
use serde_json::json;

use super::Remote;
use super::saved::Target;
use crate::output::{Output, remark, table, word};

const ROLES: [&str; 3] = ["member", "admin", "owner"];

#[derive(Args)]
pub struct Members {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the organisation's members
    Ls,
    /// Print a link with which someone can join
    Invite {
        email: String,
        #[arg(long, default_value = "member", value_parser = ROLES)]
        role: String,
    },
    /// List the invites that are still open
    Invites,
    /// Withdraw the invite to an address
    Uninvite { email: String },
    /// Change a member's role in the organisation
    Role {
        /// An email address or id
        user: String,
        #[arg(value_parser = ROLES)]
        role: String,
    },
    /// Remove a member, with their roles, sessions and private accounts
    Rm {
        /// An email address or id
        user: String,
    },
}

impl Members {
    pub async fn run(self, output: Output) -> Result<()> {
        let (remote, organisation) = self.target.in_organisation().await?;
        let root = format!("/v1/accounts/{organisation}");
        match self.command {
            Command::Ls => output.show(&remote.get(&format!("{root}/members")).await?, listing),
            Command::Invite { email, role } => {
                let sent: SentInvite =
                    remote.post(&format!("{root}/invites"), &json!({"email": email, "role": role})).await?;
                output.show(&sent, |sent| sent.url.clone());
                if role == "member" && !output.json {
                    remark(format_args!(
                        "Pass this link on; it works once, for 7 days. Once they have joined, add them to the project with `beeuni access grant --user {email}`."
                    ));
                }
            }
            Command::Invites => output.show(&remote.get::<InviteList>(&format!("{root}/invites")).await?, |list| {
                table(
                    ["EMAIL", "ROLE", "EXPIRES"],
                    list.invites
                        .iter()
                        .map(|sent| [sent.email.to_string(), word(sent.role), sent.expires_at.to_string()]),
                )
            }),
            Command::Uninvite { email } => {
                let InviteList { invites } = remote.get(&format!("{root}/invites")).await?;
                let sent = invites
                    .iter()
                    .find(|sent| sent.email.as_str() == email.to_lowercase())
                    .with_context(|| format!("{email} has no open invite"))?;
                remote.delete(&format!("{root}/invites/{}", sent.invite_id)).await?;
                output.done("Withdrew the invite.");
            }
            Command::Role { user, role } => {
                let path = format!("{root}/members/{}", find_user(&remote, organisation, &user).await?);
                remote.send(remote.request(Method::PUT, &path).json(&json!({"role": role}))).await?;
                output.done(format_args!("{user} now has the role {role}."));
            }
            Command::Rm { user } => {
                remote.delete(&format!("{root}/members/{}", find_user(&remote, organisation, &user).await?)).await?;
                output.done(format_args!("Removed {user}."));
            }
        }
        Ok(())
    }
}

pub fn listing(list: &MemberList) -> String {
    table(
        ["EMAIL", "ROLE", "ID"],
        list.members.iter().map(|member| [member.email.to_string(), word(member.role), member.user_id.to_string()]),
    )
}

/// By email address or id.
pub async fn find_user(remote: &Remote, organisation: OrganisationId, named: &str) -> Result<UserId> {
    let MemberList { members } = remote.get(&format!("/v1/accounts/{organisation}/members")).await?;
    let found = members
        .into_iter()
        .find(|member| member.email.as_str() == named.to_lowercase() || named.parse() == Ok(member.user_id));
    Ok(found.with_context(|| format!("{named} is not a member of the organisation"))?.user_id)
}
