//! Organisations, their projects and their members. In routes, an organisation is an `account`.

use axum::extract::State;
use commands::Gateway;
use domain::assignment::Role;
use domain::{OrganisationId, ProjectId, UserId};
use projections::organisations::{MemberList, OrganisationList};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{InOrganisation, Name};
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

#[derive(Serialize, ToSchema)]
pub(super) struct OrganisationCreated {
    account_id: OrganisationId,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ProjectCreated {
    project_id: ProjectId,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct MemberRole {
    /// `member`, `admin` or `owner`.
    role: Role,
}

/// List the organisations that the caller belongs to
#[utoipa::path(get, path = "/v1/accounts", responses((status = 200, description = "Oldest first", body = OrganisationList)))]
pub(super) async fn list_organisations(State(gateway): State<Gateway>, Auth(caller): Auth) -> Reply<OrganisationList> {
    Ok(Json(gateway.organisations(&caller).await?))
}

/// Create another organisation, as the owner of one
#[utoipa::path(post, path = "/v1/accounts", request_body = Name, responses((status = 201, description = "Created", body = OrganisationCreated)))]
pub(super) async fn create_organisation(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    JsonBody(body): JsonBody<Name>,
) -> Made<OrganisationCreated> {
    Ok(Created(OrganisationCreated { account_id: gateway.create_organisation(&caller, &body.name).await? }))
}

/// Create a project
#[utoipa::path(
    post, path = "/v1/accounts/{accountId}/projects", params(InOrganisation), request_body = Name,
    responses((status = 201, description = "Created", body = ProjectCreated))
)]
pub(super) async fn create_project(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
    JsonBody(body): JsonBody<Name>,
) -> Made<ProjectCreated> {
    Ok(Created(ProjectCreated { project_id: gateway.create_project(&caller, at.account_id, &body.name).await? }))
}

/// List an organisation's members
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/members", params(InOrganisation),
    responses((status = 200, description = "By address", body = MemberList))
)]
pub(super) async fn list_members(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
) -> Reply<MemberList> {
    Ok(Json(gateway.members(&caller, at.account_id).await?))
}

/// Change a member's role in the organisation
#[utoipa::path(
    put, path = "/v1/accounts/{accountId}/members/{userId}", params(InOrganisation, ("userId" = UserId, Path)),
    request_body = MemberRole, responses((status = 204, description = "Changed"))
)]
pub(super) async fn change_member_role(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((organisation, user)): Path<(OrganisationId, UserId)>,
    JsonBody(body): JsonBody<MemberRole>,
) -> Done {
    Ok(NoContent(gateway.change_member_role(&caller, organisation, user, body.role).await?))
}

/// Remove a member, with their roles, grants, sessions and private accounts
#[utoipa::path(
    delete, path = "/v1/accounts/{accountId}/members/{userId}", params(InOrganisation, ("userId" = UserId, Path)),
    responses((status = 204, description = "Removed"))
)]
pub(super) async fn remove_member(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((organisation, user)): Path<(OrganisationId, UserId)>,
) -> Done {
    Ok(NoContent(gateway.remove_member(&caller, organisation, user).await?))
}
