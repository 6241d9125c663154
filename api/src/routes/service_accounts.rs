//! Service accounts.

use axum::extract::State;
use commands::{Gateway, NewServiceAccount};
use domain::{OrganisationId, ServiceAccountId};
use projections::organisations::ServiceAccountList;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{InOrganisation, Name};
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
pub(super) struct AtServiceAccount {
    account_id: OrganisationId,
    service_account_id: ServiceAccountId,
}

/// Create a service account, with a token and no role
#[utoipa::path(
    post, path = "/v1/accounts/{accountId}/service-accounts", params(InOrganisation), request_body = Name,
    responses((status = 201, description = "Created", body = NewServiceAccount))
)]
pub(super) async fn create_service_account(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
    JsonBody(body): JsonBody<Name>,
) -> Made<NewServiceAccount> {
    Ok(Created(gateway.create_service_account(&caller, at.account_id, &body.name).await?))
}

/// List an organisation's service accounts
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/service-accounts", params(InOrganisation),
    responses((status = 200, description = "By name", body = ServiceAccountList))
)]
pub(super) async fn list_service_accounts(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InOrganisation>,
) -> Reply<ServiceAccountList> {
    Ok(Json(gateway.service_accounts(&caller, at.account_id).await?))
}

/// Replace a service account's token, and end its sessions
#[utoipa::path(
    post, path = "/v1/accounts/{accountId}/service-accounts/{serviceAccountId}/token", params(AtServiceAccount),
    responses((status = 201, description = "The new token", body = NewServiceAccount))
)]
pub(super) async fn rotate_service_account(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtServiceAccount>,
) -> Made<NewServiceAccount> {
    Ok(Created(gateway.rotate_service_account(&caller, at.account_id, at.service_account_id).await?))
}

/// Delete a service account, with its token, roles and sessions
#[utoipa::path(
    delete, path = "/v1/accounts/{accountId}/service-accounts/{serviceAccountId}", params(AtServiceAccount),
    responses((status = 204, description = "Deleted"))
)]
pub(super) async fn delete_service_account(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtServiceAccount>,
) -> Done {
    Ok(NoContent(gateway.delete_service_account(&caller, at.account_id, at.service_account_id).await?))
}
