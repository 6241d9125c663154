//! `beeuni projects` and `beeuni whoami`.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use domain::text;
use projections::people::{Me, ProjectList};
use serde_json::{Value, json};

use super::saved::{Saved, Target};
use crate::output::{Output, Usage, table, word};

#[derive(Args)]
pub struct Projects {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the projects that you can open
    Ls,
    /// Create a project in the organisation
    New { name: String },
    /// Save a project, by name or id, as the one that other commands use
    Use { name: String },
}

#[derive(Args)]
pub struct Whoami {
    #[command(flatten)]
    target: Target,
}

impl Projects {
    pub async fn run(self, output: Output) -> Result<()> {
        let remote = self.target.remote()?;
        match self.command {
            Command::Ls => output.show(&remote.get::<ProjectList>("/v1/projects").await?, |list| {
                let rows = list.projects.iter().map(|found| {
                    [found.name.clone(), word(found.role), found.project_id.to_string(), found.account_id.to_string()]
                });
                table(["NAME", "ROLE", "ID", "ORGANISATION"], rows)
            }),
            Command::New { name } => {
                let path = format!("/v1/accounts/{}/projects", self.target.in_organisation().await?.1);
                output.show(&remote.post::<Value>(&path, &json!({"name": name})).await?, |made| {
                    word(&made["project_id"])
                });
            }
            Command::Use { name } => {
                let ProjectList { mut projects } = remote.get("/v1/projects").await?;
                projects.retain(|found| {
                    text::folded(&found.name) == text::folded(&name) || name.parse() == Ok(found.project_id)
                });
                let [project] = &projects[..] else {
                    bail!(Usage(format!(
                        "{} projects match {name}; give an id from `beeuni projects ls`",
                        projects.len()
                    )))
                };
                let Some(saved) = Saved::of(&remote.host)? else {
                    bail!(Usage("nothing is saved for this host; run `beeuni login`, or set BEEUNI_PROJECT".into()))
                };
                Saved { project: Some(project.project_id), ..saved }.save()?;
                output.done(format_args!("Commands now use {}.", project.name));
            }
        }
        Ok(())
    }
}

impl Whoami {
    pub async fn run(self, output: Output) -> Result<()> {
        let remote = self.target.remote()?;
        output.show(&remote.get::<Me>("/v1/me").await?, |me| {
            let session = me.session_id.map(|id| format!("\nSession:    {id}")).unwrap_or_default();
            let (who, kind, scope) = (&me.who, word(me.credential_kind), word(me.scope));
            format!(
                "{} ({} {})\nGateway:    {}\nCredential: {kind}, scope {scope}{session}",
                who.principal_name,
                word(who.principal_type),
                who.principal_id,
                remote.host
            )
        });
        Ok(())
    }
}
