//! `beeuni groups`.

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use domain::text;
use projections::organisations::GroupList;
use reqwest::Method;
use serde_json::{Value, json};

use super::members::{find_user, listing};
use super::saved::Target;
use crate::output::{Output, table};

#[derive(Args)]
#[command(after_help = "A group is named by its name or id, and a person by their email address or id.")]
pub struct Groups {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the organisation's groups
    Ls,
    /// Create a group
    New { name: String },
    /// List a group's members
    Show { group: String },
    /// Add a person to a group
    Add { group: String, user: String },
    /// Take a person out of a group
    Remove { group: String, user: String },
    /// Delete a group; what was shared only with it is then shared with nobody
    Rm { group: String },
}

impl Groups {
    pub async fn run(self, output: Output) -> Result<()> {
        let (remote, organisation) = self.target.in_organisation().await?;
        let root = format!("/v1/accounts/{organisation}/groups");
        let at = async |named: &str| {
            let GroupList { groups } = remote.get(&root).await?;
            let found = groups
                .iter()
                .find(|group| text::folded(&group.name) == text::folded(named) || named.parse() == Ok(group.group_id));
            anyhow::Ok(format!("{root}/{}", found.with_context(|| format!("there is no group {named}"))?.group_id))
        };
        let set_member = async |method, group: &str, user: &str| {
            let path = format!("{}/members/{}", at(group).await?, find_user(&remote, organisation, user).await?);
            remote.send(remote.request(method, &path)).await
        };
        match self.command {
            Command::Ls => output.show(&remote.get::<GroupList>(&root).await?, |list| {
                table(
                    ["NAME", "MEMBERS", "ID"],
                    list.groups
                        .iter()
                        .map(|group| [group.name.clone(), group.member_count.to_string(), group.group_id.to_string()]),
                )
            }),
            Command::New { name } => {
                output.show(&remote.post::<Value>(&root, &json!({"name": name})).await?, |_| format!("Created {name}."))
            }
            Command::Show { group } => {
                output.show(&remote.get(&format!("{}/members", at(&group).await?)).await?, listing)
            }
            Command::Add { group, user } => set_member(Method::PUT, &group, &user)
                .await
                .map(|_| output.done(format_args!("{user} is in {group}.")))?,
            Command::Remove { group, user } => set_member(Method::DELETE, &group, &user)
                .await
                .map(|_| output.done(format_args!("{user} is not in {group}.")))?,
            Command::Rm { group } => {
                remote.delete(&at(&group).await?).await.map(|()| output.done(format_args!("Deleted {group}.")))?
            }
        }
        Ok(())
    }
}
