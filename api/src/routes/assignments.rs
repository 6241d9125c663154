//! Roles on projects, connectors and shared accounts, and what they add up to.

use axum::extract::State;
use commands::{Gateway, NewAssignment};
use domain::assignment::{PrincipalRef, PrincipalType};
use domain::{AssignmentId, OrganisationId, Refusal};
use projections::assignments::{AssignmentList, Filter};
use projections::who_can_use::{WhatCanBeUsed, WhoCanUse};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{AtConnection, InOrganisation, InProject};
use crate::extract::{Auth, JsonBody, Path, Query};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

#[derive(Serialize, ToSchema)]
pub(super) struct AssignmentMade {
    assignment_id: AssignmentId,
}

/// The caller, if both are left out.
#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Whom {
    /// `user`, `service_account` or `agent`.
    principal_type: Option<PrincipalType>,
    /// An id, a user's email address, or a name.
    principal_id: Option<String>,
}

/// Grant a role, or change the one that the principal has on that object
#[utoipa::path(
    post, path = "/v1/accounts/{accountId}/iam/assignments", params(InOrganisation), request_body = NewAssignment,
    responses((status = 201, description = "Assigned", body = AssignmentMade))
)]
pub(super) async fn assign(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
    JsonBody(body): JsonBody<NewAssignment>,
) -> Made<AssignmentMade> {
    Ok(Created(AssignmentMade { assignment_id: gateway.assign(&caller, at.account_id, body).await? }))
}

/// List the assignments that the caller may change
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/iam/assignments", params(InOrganisation, Filter),
    responses((status = 200, description = "Oldest first, 1,000 at most", body = AssignmentList))
)]
pub(super) async fn list_assignments(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
    Query(filter): Query<Filter>,
) -> Reply<AssignmentList> {
    Ok(Json(gateway.assignments(&caller, at.account_id, &filter).await?))
}

/// Revoke an assignment, which never widens anyone's access
#[utoipa::path(
    delete, path = "/v1/accounts/{accountId}/iam/assignments/{assignmentId}",
    params(InOrganisation, ("assignmentId" = AssignmentId, Path)), responses((status = 204, description = "Revoked"))
)]
pub(super) async fn revoke_assignment(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((organisation, id)): Path<(OrganisationId, AssignmentId)>,
) -> Done {
    Ok(NoContent(gateway.revoke_assignment(&caller, organisation, id).await?))
}

/// List the people, service accounts and agents who can use an account
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/connections/{connectionId}/who-can-use", params(AtConnection),
    responses((status = 200, description = "With groups expanded to people", body = WhoCanUse))
)]
pub(super) async fn who_can_use(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
) -> Reply<WhoCanUse> {
    Ok(Json(gateway.who_can_use(&caller, at.project_id, at.connection_id).await?))
}

/// List the connectors and accounts that a person, service account or agent can use
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/access", params(InProject, Whom),
    responses((status = 200, description = "By connector", body = WhatCanBeUsed))
)]
pub(super) async fn what_can_be_used(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    Query(whom): Query<Whom>,
) -> Reply<WhatCanBeUsed> {
    let named = match (whom.principal_type, whom.principal_id) {
        (Some(principal_type), Some(principal_id)) => Some(PrincipalRef { principal_type, principal_id }),
        (None, None) => None,
        _ => {
            return Err(Refusal::invalid(
                "invalid_request",
                "Give both `principal_type` and `principal_id`, or neither.",
            )
            .into());
        }
    };
    Ok(Json(gateway.what_can_be_used(&caller, at.project_id, named.as_ref()).await?))
}
