//! Granting and revoking roles on a project, a connector or a shared account.

use domain::access::{Caller, Need};
use domain::assignment::{
    Assigned, Assignment, AssignmentCommand, Object, Principal, PrincipalRef, PrincipalType, Role,
};
use domain::connection::{Connection, ConnectionCommand};
use domain::{AssignmentId, OrganisationId, ProjectId, Refusal, Stamp};
use projections::assignments::{self, AssignmentList, Filter, ObjectType, ScopeType};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::Gateway;
use crate::change::Plan;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAssignment {
    pub principal_type: PrincipalType,
    /// An id, a user's email address, or a name.
    pub principal_id: String,
    /// `member` or `manager` on the project; `agent_connector.user` or `agent_connector.admin` on a connector;
    /// `agent-user` on a connection.
    pub role_key: Role,
    pub scope_type: ScopeType,
    pub scope_id: ProjectId,
    pub object_type: Option<ObjectType>,
    pub object_id: Option<Uuid>,
}

impl Gateway {
    /// If the principal has a role on the object already, this changes it.
    pub async fn assign(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        request: NewAssignment,
    ) -> Result<AssignmentId, Refusal> {
        let NewAssignment { principal_type, principal_id, role_key: role, scope_id: project, .. } = request;
        let named = PrincipalRef { principal_type, principal_id };
        let object = match (request.object_type, request.object_id) {
            (None, None) => Object::Project(project),
            (Some(ObjectType::Connector), Some(id)) => Object::Connector(id.into()),
            (Some(ObjectType::Connection), Some(id)) => Object::Connection(id.into()),
            _ => {
                return Err(Refusal::invalid(
                    "invalid_assignment",
                    "Give both `object_type` and `object_id`, or neither.",
                ));
            }
        };
        self.change_project(caller, project, Need::Execute, |scope, plan| {
            if scope.organisation != organisation {
                return Err(Refusal::not_found("project"));
            }
            scope.may_assign(object)?;
            object.admits(principal_type, role)?;
            let principal = scope.principal(&named)?;
            if let Some((id, _)) = scope.grants().direct(object, &principal) {
                plan.amend::<Assignment>(
                    id,
                    AssignmentCommand::ChangeRole { role, dormant: scope.is_dormant(&principal) },
                );
                return Ok(id);
            }
            if let Object::Connection(id) = object {
                plan.amend::<Connection>(id, ConnectionCommand::Restrict);
            }
            Ok(plan.grant(organisation, principal, object, role))
        })
        .await
    }

    pub async fn assignments(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        filter: &Filter,
    ) -> Result<AssignmentList, Refusal> {
        self.read(|state, now| assignments::list(state, caller, organisation, filter, now)).await
    }

    /// Revoking an account's last assignment leaves it shared with nobody.
    pub async fn revoke_assignment(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        id: AssignmentId,
    ) -> Result<(), Refusal> {
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            let (scope, assigned) = model.assignment(caller, organisation, id, plan.now)?;
            plan.amend::<Assignment>(id, AssignmentCommand::Revoke { dormant: scope.is_dormant(&assigned.principal) });
            Ok(())
        })
        .await
    }
}

impl Plan<'_> {
    pub fn grant(
        &mut self,
        organisation: OrganisationId,
        principal: Principal,
        object: Object,
        role: Role,
    ) -> AssignmentId {
        self.create::<Assignment>([AssignmentCommand::Grant(Assigned { organisation, principal, object, role })])
    }

    pub fn revoke(&mut self, id: AssignmentId) {
        self.amend::<Assignment>(id, AssignmentCommand::Revoke { dormant: false });
    }
}
