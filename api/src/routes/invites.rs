//! Invites to an organisation.

use axum::extract::State;
use commands::{Gateway, NewInvite, SentInvite};
use domain::{InviteId, OrganisationId};
use projections::organisations::InviteList;

use super::InOrganisation;
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

/// Invite someone
#[utoipa::path(
    post, path = "/v1/accounts/{accountId}/invites", params(InOrganisation), request_body = NewInvite,
    responses((status = 201, description = "The link to pass on", body = SentInvite))
)]
pub(super) async fn invite(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
    JsonBody(body): JsonBody<NewInvite>,
) -> Made<SentInvite> {
    Ok(Created(gateway.invite(&caller, at.account_id, body).await?))
}

/// List the invites that are still open
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/invites", params(InOrganisation),
    responses((status = 200, description = "Oldest first", body = InviteList))
)]
pub(super) async fn list_invites(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
) -> Reply<InviteList> {
    Ok(Json(gateway.invites(&caller, at.account_id).await?))
}

/// Withdraw an invite
#[utoipa::path(
    delete, path = "/v1/accounts/{accountId}/invites/{inviteId}", params(InOrganisation, ("inviteId" = InviteId, Path)),
    responses((status = 204, description = "Withdrawn"))
)]
pub(super) async fn revoke_invite(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((organisation, invite)): Path<(OrganisationId, InviteId)>,
) -> Done {
    Ok(NoContent(gateway.revoke_invite(&caller, organisation, invite).await?))
}
