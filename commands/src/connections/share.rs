//! Sharing an account. Its owner, its audience and whether it is open change in one append, so it is never open in between.

use std::collections::BTreeSet;

use domain::access::{Caller, Need, ProjectScope};
use domain::assignment::{Object, Principal, PrincipalRef, Role};
use domain::connection::{Connection, ConnectionCommand, Owner};
use domain::limits::AUDIENCE;
use domain::{ConnectionId, ProjectId, Refusal};

use crate::Gateway;
use crate::change::Plan;

impl Gateway {
    /// Replaces the audience. An empty one means everyone in the project.
    pub async fn share(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectionId,
        principals: &[PrincipalRef],
    ) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Share, |scope, plan| {
            let ((connector, found), audience) = (scope.account_to_change(id)?, audience(scope, principals)?);
            scope.admit_label(&connector, Owner::Project, &found.account.label, Some(id))?;
            let first = !scope.has_accounts(&connector, Owner::Project);
            plan.amend::<Connection>(id, ConnectionCommand::Share { restricted: !audience.is_empty(), first });
            set_audience(scope, plan, id, audience);
            Ok(())
        })
        .await
    }
}

pub(super) fn audience(scope: &ProjectScope<'_>, principals: &[PrincipalRef]) -> Result<BTreeSet<Principal>, Refusal> {
    if principals.len() > AUDIENCE {
        return Err(Refusal::invalid(
            "invalid_request",
            format!("`principals` may have at most {AUDIENCE} entries. Use a group."),
        ));
    }
    principals.iter().map(|named| scope.principal(named)).collect()
}

pub(super) fn set_audience(
    scope: &ProjectScope<'_>,
    plan: &mut Plan<'_>,
    id: ConnectionId,
    mut audience: BTreeSet<Principal>,
) {
    let object = Object::Connection(id);
    for (principal, assignment, _) in scope.grants().on(object) {
        if !audience.remove(principal) {
            plan.revoke(assignment);
        }
    }
    for principal in audience {
        plan.grant(scope.organisation, principal, object, Role::AgentUser);
    }
}
