//! Groups and their members.

use axum::extract::State;
use commands::Gateway;
use domain::{GroupId, OrganisationId, UserId};
use projections::organisations::{GroupList, MemberList};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{InOrganisation, Name};
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
pub(super) struct AtGroup {
    account_id: OrganisationId,
    group_id: GroupId,
}

#[derive(Serialize, ToSchema)]
pub(super) struct GroupCreated {
    group_id: GroupId,
}

type AtMember = Path<(OrganisationId, GroupId, UserId)>;

/// Create a group
#[utoipa::path(
    post, path = "/v1/accounts/{accountId}/groups", params(InOrganisation), request_body = Name,
    responses((status = 201, description = "Created", body = GroupCreated))
)]
pub(super) async fn create_group(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
    JsonBody(body): JsonBody<Name>,
) -> Made<GroupCreated> {
    Ok(Created(GroupCreated { group_id: gateway.create_group(&caller, at.account_id, &body.name).await? }))
}

/// List an organisation's groups
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/groups", params(InOrganisation),
    responses((status = 200, description = "By name", body = GroupList))
)]
pub(super) async fn list_groups(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
) -> Reply<GroupList> {
    Ok(Json(gateway.groups(&caller, at.account_id).await?))
}

/// Delete a group, with its roles and grants
#[utoipa::path(
    delete, path = "/v1/accounts/{accountId}/groups/{groupId}", params(AtGroup),
    responses((status = 204, description = "Deleted"))
)]
pub(super) async fn delete_group(State(gateway): State<Gateway>, Auth(caller): Auth, Path(at): Path<AtGroup>) -> Done {
    Ok(NoContent(gateway.delete_group(&caller, at.account_id, at.group_id).await?))
}

/// List a group's members
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/groups/{groupId}/members", params(AtGroup),
    responses((status = 200, description = "By address", body = MemberList))
)]
pub(super) async fn list_group_members(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtGroup>,
) -> Reply<MemberList> {
    Ok(Json(gateway.group_members(&caller, at.account_id, at.group_id).await?))
}

/// Add a member to a group
#[utoipa::path(
    put, path = "/v1/accounts/{accountId}/groups/{groupId}/members/{userId}", params(AtGroup, ("userId" = UserId, Path)),
    responses((status = 204, description = "They are in it"))
)]
pub(super) async fn add_group_member(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((organisation, group, user)): AtMember,
) -> Done {
    Ok(NoContent(gateway.set_group_member(&caller, organisation, group, user, true).await?))
}

/// Take a member out of a group
#[utoipa::path(
    delete, path = "/v1/accounts/{accountId}/groups/{groupId}/members/{userId}", params(AtGroup, ("userId" = UserId, Path)),
    responses((status = 204, description = "They are not in it"))
)]
pub(super) async fn remove_group_member(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((organisation, group, user)): AtMember,
) -> Done {
    Ok(NoContent(gateway.set_group_member(&caller, organisation, group, user, false).await?))
}
