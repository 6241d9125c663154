//! Applies `beeuni.yaml`: reads every catalogue, then changes the project in one append.

use std::collections::HashSet;

use domain::access::{Caller, Need, ProjectScope};
use domain::connector::{Connector, ConnectorCommand};
use domain::identity::{Project, ProjectCommand};
use domain::manifest::{Manifest, Problem};
use domain::{ProjectId, Refusal, Stamp, text};
use futures_util::{StreamExt, TryStreamExt, stream};
use projections::connectors::ConnectorList;

use super::reading::{Read, Reader};
use crate::Gateway;
use crate::change::Plan;

const READS_AT_ONCE: usize = 4;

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
    ) -> Result<ConnectorList, ApplyError> {
        self.read_project(caller, project, Need::Manage, |_| Ok(())).await?;
        let source = text::decode(file)
            .map_err(|refusal| ApplyError::Invalid(vec![Problem { line: 1, column: 1, message: refusal.message }]))?;
        let Manifest { guardrails, agents, connectors } = Manifest::parse(&source).map_err(ApplyError::Invalid)?;
        let readers = |scope: &ProjectScope<'_>| {
            Ok(connectors.into_iter().map(|declaration| Reader::new(scope, declaration)).collect::<Vec<_>>())
        };
        let readers = self.read_project(caller, project, Need::Manage, readers).await?;
        let reads: Vec<Read> =
            stream::iter(readers).map(|reader| self.read_catalog(reader)).buffered(READS_AT_ONCE).try_collect().await?;

        let (digest, now) = (self.0.log.keys().blob_digest(source.as_bytes()), self.now());
        self.change(Stamp::by(caller, now), |model, plan| {
            let scope = model.project(caller, project, Need::Manage, now)?;
            if scope.project().source != Some(digest) {
                plan.put_blob(source.as_bytes().to_vec());
                let (guardrails, agents) = (guardrails.clone(), agents.clone());
                plan.amend::<Project>(project, ProjectCommand::ApplyManifest { source: digest, guardrails, agents });
            }
            let declared: HashSet<_> = reads.iter().map(|read| &read.declaration.slug).collect();
            for gone in scope.connectors().filter(|connector| !declared.contains(&connector.declared.declaration.slug))
            {
                plan.amend::<Connector>(gone.id, ConnectorCommand::Withdraw { holds_accounts: gone.holds_accounts() });
            }
            reads.iter().for_each(|read| {
                read.store_catalog(model, plan);
                declare(&scope, read, plan);
            });
            Ok(())
        })
        .await?;
        Ok(self.connectors(caller, project).await?)
    }

    /// The text that was last applied, or None before the first.
    pub async fn manifest(&self, caller: &Caller, project: ProjectId) -> Result<Option<Vec<u8>>, Refusal> {
        match self.read_project(caller, project, Need::Manage, |scope| Ok(scope.project().source)).await? {
            Some(digest) => Ok(Some(self.0.log.blob(digest).await?)),
            None => Ok(None),
        }
    }
}

/// An endpoint is immutable, so a connector that moves and holds no accounts is deleted and created anew.
fn declare(scope: &ProjectScope<'_>, read: &Read, plan: &mut Plan<'_>) {
    let Read { declaration, reading, .. } = read;
    if let Some(current) = scope.connector(&declaration.slug) {
        let holds_accounts = current.holds_accounts();
        let command =
            ConnectorCommand::Redeclare { declaration: declaration.clone(), reading: reading.clone(), holds_accounts };
        plan.amend::<Connector>(current.id, command);
        if holds_accounts || current.declared.moves_to(declaration, reading).is_none() {
            return;
        }
    }
    plan.create::<Connector>([ConnectorCommand::Create {
        project: scope.id,
        declaration: declaration.clone(),
        reading: reading.clone(),
    }]);
}
