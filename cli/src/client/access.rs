//! `beeuni access`.

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use commands::NewAssignment;
use domain::assignment::{PrincipalRef, PrincipalType, Role};
use domain::catalog::escape;
use domain::{AssignmentId, ConnectionId, ProjectId};
use projections::assignments::{AssignmentList, ObjectType, PrincipalView, ScopeType};
use projections::connectors::ConnectorDetail;
use projections::who_can_use::{WhatCanBeUsed, WhoCanUse};
use serde_json::Value;
use uuid::Uuid;

use super::Remote;
use super::principals::{Principals, shown};
use super::saved::Target;
use crate::output::{Output, Usage, parsed, table, word};

#[derive(Args)]
pub struct Access {
    #[command(flatten)]
    target: Target,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Give someone a role on the project, on a connector or on a shared account
    Grant {
        #[command(flatten)]
        to: Principals,
        #[command(flatten)]
        on: On,
        /// `member` or `manager` on the project; `agent_connector.user` or `agent_connector.admin` on a connector [default: the first]
        #[arg(long, value_parser = parsed::<Role>)]
        role: Option<Role>,
    },
    /// Revoke an assignment; an account whose last one goes is shared with nobody
    Revoke { assignment_id: AssignmentId },
    /// List the project's assignments
    Ls(On),
    /// List who can use an account
    Who { connection_id: ConnectionId },
    /// List what you, or the named person, service account or agent, can use
    What(Principals),
}

#[derive(Args)]
#[group(multiple = false)]
struct On {
    /// A connector's slug
    #[arg(long)]
    connector: Option<String>,
    /// A shared account's id
    #[arg(long)]
    connection: Option<ConnectionId>,
}

impl Access {
    pub async fn run(self, output: Output) -> Result<()> {
        let (remote, project, organisation) = self.target.in_both().await?;
        let root = format!("/v1/accounts/{organisation}/iam/assignments");
        match self.command {
            Command::Grant { to, on, role } => {
                let everyone = to.everyone.then(|| PrincipalRef {
                    principal_type: PrincipalType::Project,
                    principal_id: project.to_string(),
                });
                let Some(PrincipalRef { principal_type, principal_id }) = one(to.named())?.or(everyone) else {
                    bail!(Usage("name someone with --user, --group, --service-account, --agent or --everyone".into()));
                };
                let (object_type, object_id) = on.object(&remote, project).await?.unzip();
                let role_key = role.unwrap_or(match object_type {
                    None => Role::Member,
                    Some(ObjectType::Connector) => Role::ConnectorUser,
                    Some(ObjectType::Connection) => Role::AgentUser,
                });
                let request = NewAssignment {
                    principal_type,
                    principal_id,
                    role_key,
                    scope_type: ScopeType::Project,
                    scope_id: project,
                    object_type,
                    object_id,
                };
                output.show(&remote.post::<Value>(&root, &request).await?, |made| {
                    format!("Granted {}, as assignment {}.", word(role_key), word(&made["assignment_id"]))
                });
            }
            Command::Revoke { assignment_id } => {
                remote.delete(&format!("{root}/{assignment_id}")).await.map(|()| output.done("Revoked."))?
            }
            Command::Ls(on) => {
                let object =
                    on.object(&remote, project).await?.map(|(_, id)| format!("&object_id={id}")).unwrap_or_default();
                output.show(
                    &remote.every_page(&format!("{root}?scope_id={project}{object}"), "assignments").await?,
                    assignments,
                );
            }
            Command::Who { connection_id } => output.show(
                &remote.get(&format!("/v1/projects/{project}/connections/{connection_id}/who-can-use")).await?,
                who,
            ),
            Command::What(whom) if whom.everyone => bail!(Usage("name one person, service account or agent".into())),
            Command::What(whom) => {
                let query = one(whom.named())?.map(|named| {
                    format!(
                        "?principal_type={}&principal_id={}",
                        word(named.principal_type),
                        escape(&named.principal_id)
                    )
                });
                output.show(
                    &remote.get(&format!("/v1/projects/{project}/access{}", query.unwrap_or_default())).await?,
                    what,
                );
            }
        }
        Ok(())
    }
}

impl On {
    async fn object(&self, remote: &Remote, project: ProjectId) -> Result<Option<(ObjectType, Uuid)>> {
        let Some(slug) = &self.connector else {
            return Ok(self.connection.map(|id| (ObjectType::Connection, id.into())));
        };
        let detail: ConnectorDetail =
            remote.get(&format!("/v1/connectors/projects/{project}/connectors/{}", escape(slug))).await?;
        Ok(Some((ObjectType::Connector, detail.connector.connector_id.into())))
    }
}

fn one(mut named: Vec<PrincipalRef>) -> Result<Option<PrincipalRef>, Usage> {
    if named.len() > 1 { Err(Usage("name one principal at a time".into())) } else { Ok(named.pop()) }
}

fn assignments(list: &AssignmentList) -> String {
    let rows = list.assignments.iter().map(|view| {
        let on = view
            .object_type
            .zip(view.object_name.as_ref())
            .map_or_else(|| "project".into(), |(kind, name)| format!("{} {name}", word(kind)));
        [shown(&view.principal), word(view.role_key), on, view.assignment_id.to_string()]
    });
    table(["WHO", "ROLE", "ON", "ID"], rows)
}

fn via(via: Option<&PrincipalView>) -> String {
    via.map_or_else(|| "its owner".into(), shown)
}

fn who(answer: &WhoCanUse) -> String {
    let label = answer.account.label.as_str();
    if answer.principals.is_empty() {
        return format!("Nobody can use `{label}`.");
    }
    let rows =
        table(["WHO", "AS"], answer.principals.iter().map(|user| [shown(&user.principal), via(user.via.as_ref())]));
    if answer.in_service {
        rows
    } else {
        format!("{rows}\n\nNo call runs as `{label}` now: it has no credential, or its connector is out of service.")
    }
}

fn what(answer: &WhatCanBeUsed) -> String {
    if answer.connectors.is_empty() {
        return format!("{} can use no connector of this project.", shown(&answer.principal));
    }
    let rows = answer.connectors.iter().flat_map(|connector| {
        let slug =
            if connector.in_service { connector.slug.clone() } else { format!("{} (out of service)", connector.slug) };
        let mut accounts: Vec<_> = connector
            .accounts
            .iter()
            .map(|found| (found.account.label.as_str().to_owned(), via(found.via.as_ref())))
            .collect();
        accounts.extend(
            (connector.private_accounts > 0).then(|| (format!("({} private)", connector.private_accounts), via(None))),
        );
        accounts.extend(
            accounts
                .is_empty()
                .then(|| (if connector.needs_account { "(none)" } else { "(none needed)" }.into(), String::new())),
        );
        accounts.into_iter().map(move |(account, via)| [slug.clone(), account, via])
    });
    table(["CONNECTOR", "ACCOUNT", "AS"], rows)
}
