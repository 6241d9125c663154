//! Applies `beeuni.yaml`: reads every catalogue, then changes the project in one append.

use std::collections::HashSet;

use domain::access::{Caller, Need, ProjectScope};
use domain::assignment::{Object, Principal, Role};
use domain::connector::{Connector, ConnectorCommand};
use domain::identity::{Project, ProjectCommand};
use domain::manifest::{AgentGrant, Manifest, Problem};
use domain::{ProjectId, Refusal, text};
use futures_util::{StreamExt, TryStreamExt, stream};
use projections::Names;
use projections::connectors::{self, ConnectorList};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::reading::{Read, Reader};
use crate::Gateway;
use crate::change::Plan;

const READS_AT_ONCE: usize = 4;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Applied {
    #[serde(flatten)]
    pub list: ConnectorList,
    /// About the project's own rules and agents. Each connector has its own.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
pub enum ApplyError {
    Invalid(Vec<Problem>),
    Refused(Refusal),
}

impl From<Refusal> for ApplyError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl Gateway {
    pub async fn apply_manifest(
        &self,
        caller: &Caller,
        project: ProjectId,
        file: &[u8],
    ) -> Result<Applied, ApplyError> {
        self.read_project(caller, project, Need::Manage, |_, _| Ok(())).await?;
        let source = text::decode(file)
            .map_err(|refusal| ApplyError::Invalid(vec![Problem { line: 1, column: 1, message: refusal.message }]))?;
        let Manifest { guardrails, agents, connectors } = Manifest::parse(&source).map_err(ApplyError::Invalid)?;
        let readers = |scope: &ProjectScope<'_>, _: &Names| {
            Ok(connectors.into_iter().map(|declaration| Reader::new(scope, declaration)).collect::<Vec<_>>())
        };
        let readers = self.read_project(caller, project, Need::Manage, readers).await?;
        let reads: Vec<Read> =
            stream::iter(readers).map(|reader| self.read_catalog(reader)).buffered(READS_AT_ONCE).try_collect().await?;

        let digest = self.0.log.keys().blob_digest(source.as_bytes());
        self.change_project(caller, project, Need::Manage, |scope, plan| {
            if scope.project().source != Some(digest) {
                plan.put_blob(digest, &source);
                let (guardrails, agents) = (guardrails.clone(), agents.clone());
                plan.amend::<Project>(project, ProjectCommand::ApplyManifest { source: digest, guardrails, agents });
            }
            let declared: HashSet<_> = reads.iter().map(|read| &read.declaration.slug).collect();
            for gone in scope.connectors().filter(|connector| !declared.contains(&connector.declared.declaration.slug))
            {
                plan.amend::<Connector>(gone.id, ConnectorCommand::Withdraw { holds_accounts: gone.holds_accounts() });
            }
            reads.iter().for_each(|read| {
                read.store_catalog(plan);
                declare(scope, read, plan);
            });
            Ok(())
        })
        .await?;
        Ok(self
            .read_project(caller, project, Need::Manage, |scope, _| {
                Ok(Applied { list: connectors::list(scope), warnings: warnings(scope) })
            })
            .await?)
    }

    /// The text that was last applied, or None before the first.
    pub async fn manifest(&self, caller: &Caller, project: ProjectId) -> Result<Option<Vec<u8>>, Refusal> {
        match self.read_project(caller, project, Need::Manage, |scope, _| Ok(scope.project().source)).await? {
            Some(digest) => Ok(Some(self.0.log.blob(digest).await?)),
            None => Ok(None),
        }
    }
}

/// An endpoint is immutable, so a connector that moves and holds no accounts is deleted and created anew.
fn declare(scope: &ProjectScope<'_>, read: &Read, plan: &mut Plan<'_>) {
    let Read { declaration, reading, .. } = read;
    let mut users = vec![(Principal::Project(scope.id), Role::ConnectorUser)];
    if let Some(current) = scope.connector(&declaration.slug) {
        let holds_accounts = current.holds_accounts();
        let command =
            ConnectorCommand::Redeclare { declaration: declaration.clone(), reading: reading.clone(), holds_accounts };
        plan.amend::<Connector>(current.id, command);
        if holds_accounts || current.declared.moves_to(declaration, reading).is_none() {
            return;
        }
        // Moving a connector must not open it to the whole project.
        users = scope
            .grants()
            .on(Object::Connector(current.id))
            .map(|(principal, _, role)| (principal.clone(), role))
            .collect();
    }
    let create =
        ConnectorCommand::Create { project: scope.id, declaration: declaration.clone(), reading: reading.clone() };
    let (organisation, object) = (scope.organisation, Object::Connector(plan.create::<Connector>([create])));
    for (principal, role) in users {
        plan.grant(organisation, principal, object, role);
    }
}

/// A guardrail that matches nothing has usually lost its `<slug>.`.
fn warnings(scope: &ProjectScope<'_>) -> Vec<String> {
    let tools = scope.connectors().flat_map(|connector| {
        let slug = &connector.declared.declaration.slug;
        connector
            .catalog
            .into_iter()
            .flat_map(|catalog| catalog.actions())
            .map(move |action| format!("{slug}.{}", action.name))
    });
    let (tools, project) = (tools.collect::<Vec<_>>(), scope.project());
    let idle = (1..)
        .zip(&project.guardrails.policies)
        .filter(|(_, rule)| !tools.iter().any(|tool| rule.pattern.matches(tool)));
    let idle = idle.map(|(number, rule)| {
        format!("Rule {number} of the project (`{}`) matches no `<slug>.<action>`.", String::from(rule.pattern.clone()))
    });
    let granted = project.agents.iter().flat_map(|(agent, grant)| match grant {
        AgentGrant::Only(slugs) => slugs.iter().map(|slug| (agent, slug)).collect(),
        AgentGrant::All => Vec::new(),
    });
    let unknown = granted.filter(|(_, slug)| scope.connector(slug).is_none());
    idle.chain(unknown.map(|(agent, slug)| format!("The agent `{agent}` is granted `{slug}`, which is not declared.")))
        .collect()
}
