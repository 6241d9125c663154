//! The flags that name people, groups, service accounts and agents, and how those are shown.

use clap::Args;
use domain::assignment::{PrincipalRef, PrincipalType};
use projections::assignments::PrincipalView;

#[derive(Args)]
pub struct Principals {
    /// A person, by email address or id
    #[arg(long)]
    user: Vec<String>,
    /// A group, by name or id
    #[arg(long)]
    group: Vec<String>,
    /// A service account, by name or id
    #[arg(long)]
    service_account: Vec<String>,
    /// An agent of the manifest
    #[arg(long)]
    agent: Vec<String>,
    /// Everyone in the project
    #[arg(long, conflicts_with_all = ["user", "group", "service_account", "agent"])]
    pub everyone: bool,
}

impl Principals {
    /// Without `--everyone`.
    pub fn named(&self) -> Vec<PrincipalRef> {
        use PrincipalType::{Agent, Group, ServiceAccount, User};
        let kinds =
            [(User, &self.user), (Group, &self.group), (ServiceAccount, &self.service_account), (Agent, &self.agent)];
        kinds
            .into_iter()
            .flat_map(|(principal_type, ids)| {
                ids.iter().map(move |id| PrincipalRef { principal_type, principal_id: id.clone() })
            })
            .collect()
    }
}

pub fn shown(PrincipalView { principal_type, principal_name: name, .. }: &PrincipalView) -> String {
    match principal_type {
        PrincipalType::User => name.clone(),
        PrincipalType::Project => "Everyone in project".into(),
        kind => format!("{} {name}", <&str>::from(kind).replace('_', " ")),
    }
}
