//! Deletes a connector. It is the only way in which a connector's credentials are erased all at once.

use domain::access::{Caller, Need};
use domain::connection::{Connection, ConnectionCommand};
use domain::connector::{Connector, ConnectorCommand};
use domain::{ProjectId, Refusal, Stamp};
use projections::connectors;

use crate::Gateway;

impl Gateway {
    pub async fn delete_connector(&self, caller: &Caller, project: ProjectId, slug: &str) -> Result<(), Refusal> {
        let now = self.now();
        self.change(Stamp::by(caller, now), |model, plan| {
            let scope = model.project(caller, project, Need::Manage, now)?;
            let connector = connectors::find(&scope, slug)?;
            for connection in scope.accounts_to_erase(&connector)? {
                plan.amend::<Connection>(connection, ConnectionCommand::Disconnect);
            }
            plan.amend::<Connector>(connector.id, ConnectorCommand::Delete);
            Ok(())
        })
        .await
    }
}
