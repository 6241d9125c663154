//! Adds an account to a connector.

use domain::access::{Caller, Need};
use domain::connection::{Connection, ConnectionCommand, Label, Owner, OwnerType};
use domain::{ConnectionId, ProjectId, Refusal, Stamp};
use projections::connectors;
use secrecy::SecretString;

use super::credential;
use crate::Gateway;

pub struct NewConnection {
    pub connector: String,
    pub owner_type: OwnerType,
    pub label: Option<String>,
    pub credential: Option<SecretString>,
}

impl Gateway {
    pub async fn add_connection(
        &self,
        caller: &Caller,
        project: ProjectId,
        request: NewConnection,
    ) -> Result<ConnectionId, Refusal> {
        let (owner, default_label) = match request.owner_type {
            OwnerType::Project => (Owner::Project, "Project connection"),
            OwnerType::Member => (Owner::Member(caller.user()), "Private connection"),
        };
        let now = self.now();
        let added = self.change(Stamp::by(caller, now), |model, plan| {
            let scope = model.project(caller, project, Need::Member, now)?;
            let connector = connectors::find(&scope, &request.connector)?;
            let label = Label::parse(request.label.as_deref().unwrap_or(default_label))?;
            let is_default = scope.admit_account(&connector, owner, &label)?;
            credential::destinations(&connector)?;
            let stored =
                request.credential.as_ref().map(|value| credential::store(&connector, value, plan)).transpose()?;
            let add = ConnectionCommand::Add { connector: connector.id, owner, label, is_default };
            Ok(plan.create::<Connection>([add].into_iter().chain(stored)))
        });
        let id = added.await?;
        self.after_credential(caller, project, &request.connector).await;
        Ok(id)
    }
}
