//! Deletes a connector. It is the only way in which a connector's credentials are erased all at once.

use domain::access::{Caller, Need};
use domain::connection::{Connection, ConnectionCommand};
use domain::connector::{Connector, ConnectorCommand};
use domain::{ProjectId, Refusal};

use crate::Gateway;

impl Gateway {
    pub async fn delete_connector(&self, caller: &Caller, project: ProjectId, slug: &str) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Manage, |scope, plan| {
            let connector = scope.visible_connector(slug)?;
            for connection in scope.accounts_to_erase(&connector)? {
                plan.amend::<Connection>(connection, ConnectionCommand::Disconnect);
            }
            plan.amend::<Connector>(connector.id, ConnectorCommand::Delete);
            Ok(())
        })
        .await
    }
}
