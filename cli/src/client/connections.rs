//! `beeuni connectors connections`.

use anyhow::{Result, bail};
use clap::Subcommand;
use domain::assignment::PrincipalRef;
use domain::catalog::escape;
use domain::connection::OwnerType;
use domain::{ConnectionId, ProjectId};
use projections::accounts::{ConnectionList, ConnectionView};
use projections::people::Me;
use reqwest::Method;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::Remote;
use super::principals::{Principals, shown};
use crate::input;
use crate::output::{Output, Usage, table, word};

#[derive(Subcommand)]
pub enum Connections {
    /// List the accounts that you can use or manage
    Ls {
        /// Only those of this connector
        slug: Option<String>,
    },
    /// Add an account, which is private unless you name who can use it; the credential is asked for, or read from standard input
    Add {
        slug: String,
        #[arg(required = true)]
        label: Vec<String>,
        #[command(flatten)]
        audience: Principals,
    },
    /// Say who can use an account, in place of those who can now; the flags can be repeated
    Share {
        connection_id: ConnectionId,
        #[command(flatten)]
        audience: Principals,
        /// When sharing your private account, leave yourself out
        #[arg(long, conflicts_with = "everyone")]
        without_me: bool,
    },
    /// Change an account's label
    Rename {
        connection_id: ConnectionId,
        #[arg(required = true)]
        label: Vec<String>,
    },
    /// Make an account its owner's default
    Default { connection_id: ConnectionId },
    /// Disconnect an account, and erase its credential
    Rm { connection_id: ConnectionId },
}

impl Connections {
    pub async fn run(self, remote: &Remote, project: ProjectId, output: Output) -> Result<()> {
        let root = format!("/v1/projects/{project}/connections");
        let put = async |id: ConnectionId, what: &str, body: Value| {
            remote.send(remote.request(Method::PUT, &format!("{root}/{id}/{what}")).json(&body)).await
        };
        match self {
            Self::Ls { slug } => output.show(&list(remote, project, slug.as_deref()).await?, listing),
            Self::Add { slug, label, audience } => {
                let (principals, label) = (audience.named(), label.join(" "));
                let owner_type =
                    if audience.everyone || !principals.is_empty() { OwnerType::Project } else { OwnerType::Member };
                let credential = json!({"value": input::secret(&format!("Credential for {slug}"))?.expose_secret()});
                let body = json!({"connector": slug, "owner_type": owner_type, "label": label, "principals": principals, "credential": credential});
                output.show(&remote.post::<Value>(&root, &body).await?, |added| {
                    format!("Added `{label}` to {slug}, as {}.", word(&added["connection_id"]))
                });
            }
            Self::Share { connection_id, audience, without_me } => {
                let (mut principals, at) = (audience.named(), format!("{root}/{connection_id}"));
                if principals.is_empty() && !audience.everyone {
                    bail!(Usage(
                        "name who can use it with --user, --group, --service-account or --agent, or give --everyone"
                            .into()
                    ));
                }
                if !audience.everyone
                    && !without_me
                    && remote.get::<ConnectionView>(&at).await?.account.owner_type == OwnerType::Member
                {
                    let me = remote.get::<Me>("/v1/me").await?.who;
                    principals.push(PrincipalRef { principal_type: me.principal_type, principal_id: me.principal_id });
                }
                let shared: ConnectionView =
                    remote.post(&format!("{at}/share"), &json!({"principals": principals})).await?;
                output.show(&shared, |shared| {
                    format!("`{}` can now be used by: {}.", shared.account.label.as_str(), who_can_use(shared))
                });
            }
            Self::Rename { connection_id, label } => {
                put(connection_id, "label", json!({"label": label.join(" ")})).await.map(|_| output.done("Renamed."))?
            }
            Self::Default { connection_id } => {
                put(connection_id, "default", json!({})).await.map(|_| output.done("It is now the default."))?
            }
            Self::Rm { connection_id } => {
                remote.delete(&format!("{root}/{connection_id}")).await.map(|()| output.done("Disconnected."))?
            }
        }
        Ok(())
    }
}

pub async fn list(remote: &Remote, project: ProjectId, slug: Option<&str>) -> Result<ConnectionList> {
    let only = slug.map(|slug| format!("?connector={}", escape(slug))).unwrap_or_default();
    remote.every_page(&format!("/v1/projects/{project}/connections{only}"), "connections").await
}

fn listing(list: &ConnectionList) -> String {
    if list.connections.is_empty() {
        return "There is no account that you can use or manage.".into();
    }
    let rows = list.connections.iter().map(|view| {
        let (who, default) = (
            who_can_use(view) + if view.usable { "" } else { " (not shared with you)" },
            if view.is_default { "yes" } else { "" },
        );
        let (account, connected_as) = (&view.account, view.connected_as.clone().unwrap_or_else(|| "-".into()));
        [
            view.connector.clone(),
            account.label.as_str().to_owned(),
            who,
            default.into(),
            connected_as,
            word(view.status),
            account.connection_id.to_string(),
        ]
    });
    table(["CONNECTOR", "LABEL", "WHO CAN USE", "DEFAULT", "CONNECTED AS", "STATUS", "ID"], rows)
}

fn who_can_use(view: &ConnectionView) -> String {
    match view.account.owner_type {
        OwnerType::Member => "Only you".into(),
        _ if view.everyone => "Everyone in project".into(),
        _ if view.shared_with.is_empty() => "Nobody".into(),
        _ => view.shared_with.iter().map(|share| shown(&share.principal)).collect::<Vec<_>>().join(", "),
    }
}
