//! Renaming an account, making it the default, and disconnecting it.

use domain::access::{Caller, Need};
use domain::connection::{Connection, ConnectionCommand, Label};
use domain::{ConnectionId, ProjectId, Refusal, Stamp};

use crate::Gateway;

/// How many forfeited accounts one append disconnects, so that other changes get a turn in between.
const AT_ONCE: usize = 256;

impl Gateway {
    pub async fn rename_connection(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectionId,
        label: &str,
    ) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Member, |scope, plan| {
            let ((connector, found), label) = (scope.account_to_change(id)?, Label::parse(label)?);
            scope.admit_label(&connector, found.account.owner, &label, Some(id))?;
            plan.amend::<Connection>(id, ConnectionCommand::Rename(label));
            Ok(())
        })
        .await
    }

    pub async fn make_default(&self, caller: &Caller, project: ProjectId, id: ConnectionId) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Member, |scope, plan| {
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
        self.change_project(caller, project, Need::Member, |scope, plan| {
            scope.account_to_change(id).map(|_| plan.amend::<Connection>(id, ConnectionCommand::Disconnect))
        })
        .await
    }

    /// The system disconnects the private accounts of whoever has lost their connector.
    pub(crate) async fn disconnect_forfeited(&self) -> Result<(), Refusal> {
        while self.0.live.read().model.forfeited().next().is_some() {
            self.commit(Stamp::system(self.now()), |model, plan| {
                model
                    .forfeited()
                    .take(AT_ONCE)
                    .for_each(|id| plan.amend::<Connection>(id, ConnectionCommand::Disconnect));
                Ok(())
            })
            .await?;
        }
        Ok(())
    }
}
