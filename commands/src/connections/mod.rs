//! A connector's accounts: adding one, replacing its credential, choosing the default, and disconnecting.

mod add;
mod credential;

pub use add::NewConnection;
use domain::access::{Caller, Need};
use domain::connection::{Connection, ConnectionCommand};
use domain::{ConnectionId, ProjectId, Refusal, Stamp};
use projections::accounts::{self, ConnectionList};

use crate::Gateway;

impl Gateway {
    pub async fn connections(&self, caller: &Caller, project: ProjectId) -> Result<ConnectionList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope| Ok(accounts::connections(scope))).await
    }

    pub async fn make_default(&self, caller: &Caller, project: ProjectId, id: ConnectionId) -> Result<(), Refusal> {
        let now = self.now();
        self.change(Stamp::by(caller, now), |model, plan| {
            let scope = model.project(caller, project, Need::Member, now)?;
            let (connector, found) = scope.account_to_change(id)?;
            if let Some(former) = scope.default_of(&connector, found.account.owner).filter(|former| *former != id) {
                plan.amend::<Connection>(former, ConnectionCommand::SetDefault(false));
            }
            plan.amend::<Connection>(id, ConnectionCommand::SetDefault(true));
            Ok(())
        })
        .await
    }

    /// Erases the credential. No other account becomes the default in its place.
    pub async fn disconnect(&self, caller: &Caller, project: ProjectId, id: ConnectionId) -> Result<(), Refusal> {
        let now = self.now();
        self.change(Stamp::by(caller, now), |model, plan| {
            model.project(caller, project, Need::Member, now)?.account_to_change(id)?;
            plan.amend::<Connection>(id, ConnectionCommand::Disconnect);
            Ok(())
        })
        .await
    }
}
