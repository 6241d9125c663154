//! Adds an account to a connector.

use domain::access::{Caller, ConnectorRef, Need, ProjectScope};
use domain::assignment::PrincipalRef;
use domain::connect_link::Connected;
use domain::connection::{Connection, ConnectionCommand, Label, Owner, OwnerType};
use domain::{ConnectionId, ProjectId, Refusal};
use secrecy::SecretString;

use super::{credential, share};
use crate::Gateway;
use crate::change::Plan;

pub struct NewConnection {
    pub owner_type: OwnerType,
    pub label: Option<String>,
    /// The audience of a shared account. Empty means everyone in the project.
    pub principals: Vec<PrincipalRef>,
    pub credential: Option<SecretString>,
}

impl Gateway {
    pub async fn add_connection(
        &self,
        caller: &Caller,
        project: ProjectId,
        slug: &str,
        request: NewConnection,
    ) -> Result<ConnectionId, Refusal> {
        let added = self
            .change_project(caller, project, Need::Member, |scope, plan| {
                request.add(scope, &scope.visible_connector(slug)?, plan)
            })
            .await?;
        self.after_credential(caller, project, slug).await;
        Ok(added.connection)
    }
}

impl NewConnection {
    pub(super) fn add<'a>(
        &self,
        scope: &ProjectScope<'a>,
        connector: &ConnectorRef<'a>,
        plan: &mut Plan<'_>,
    ) -> Result<Connected, Refusal> {
        let (owner, default_label) = match self.owner_type {
            OwnerType::Project => (Owner::Project, "Project connection"),
            OwnerType::Member if self.principals.is_empty() => {
                (Owner::Member(scope.caller.user()?), "Private connection")
            }
            OwnerType::Member => {
                return Err(Refusal::invalid(
                    "invalid_request",
                    "A private account has no `principals`. Set `owner_type` to `project`.",
                ));
            }
        };
        let label = Label::parse(self.label.as_deref().unwrap_or(default_label))?;
        scope.admit_label(connector, owner, &label, None)?;
        let restricted = !self.principals.is_empty();
        if restricted {
            scope.require(Need::Share)?;
        }
        credential::destinations(connector)?;
        let add = ConnectionCommand::Add {
            connector: connector.id,
            owner,
            label: label.clone(),
            is_default: !scope.has_accounts(connector, owner),
        };
        let stored = self.credential.as_ref().map(|value| credential::store(connector, value, plan)).transpose()?;
        let connection = plan.create::<Connection>(
            [Some(add), restricted.then_some(ConnectionCommand::Restrict), stored].into_iter().flatten(),
        );
        share::set_audience(scope, plan, connection, share::audience(scope, &self.principals)?);
        Ok(Connected { connection, label, owner_type: self.owner_type })
    }
}
