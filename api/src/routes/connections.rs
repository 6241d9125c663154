//! The accounts of a project's connectors.

use axum::extract::State;
use axum::http::StatusCode;
use commands::{Gateway, NewConnection};
use domain::ConnectionId;
use domain::connection::OwnerType;
use projections::accounts::ConnectionList;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AtConnection, InProject};
use crate::ApiError;
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Json, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AddConnection {
    /// The connector's slug.
    connector: String,
    owner_type: OwnerType,
    label: Option<String>,
    credential: Option<CredentialValue>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CredentialValue {
    /// A token, an API key, or `user:password`. It is never shown again.
    #[schema(value_type = String, format = Password)]
    value: SecretString,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ConnectionAdded {
    connection_id: ConnectionId,
}

/// Add an account to a connector
#[utoipa::path(post, path = "/v1/projects/{projectId}/connections", params(InProject), request_body = AddConnection, responses((status = 201, description = "Added", body = ConnectionAdded)))]
pub(super) async fn add_connection(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    JsonBody(body): JsonBody<AddConnection>,
) -> Result<(StatusCode, Json<ConnectionAdded>), ApiError> {
    let AddConnection { connector, owner_type, label, credential } = body;
    let request =
        NewConnection { connector, owner_type, label, credential: credential.map(|credential| credential.value) };
    let connection_id = gateway.add_connection(&caller, at.project_id, request).await?;
    Ok((StatusCode::CREATED, Json(ConnectionAdded { connection_id })))
}

/// List the accounts that the caller can see
#[utoipa::path(get, path = "/v1/projects/{projectId}/connections", params(InProject), responses((status = 200, description = "By connector", body = ConnectionList)))]
pub(super) async fn list_connections(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
) -> Reply<ConnectionList> {
    Ok(Json(gateway.connections(&caller, at.project_id).await?))
}

/// Replace an account's credential
#[utoipa::path(put, path = "/v1/projects/{projectId}/connections/{connectionId}/credential", params(AtConnection), request_body = CredentialValue, responses((status = 204, description = "Stored")))]
pub(super) async fn replace_credential(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
    JsonBody(body): JsonBody<CredentialValue>,
) -> Result<StatusCode, ApiError> {
    gateway.replace_credential(&caller, at.project_id, at.connection_id, body.value).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make an account its owner's default
#[utoipa::path(put, path = "/v1/projects/{projectId}/connections/{connectionId}/default", params(AtConnection), responses((status = 204, description = "Changed")))]
pub(super) async fn make_default(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
) -> Result<StatusCode, ApiError> {
    gateway.make_default(&caller, at.project_id, at.connection_id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Disconnect an account, and erase its credential
#[utoipa::path(delete, path = "/v1/projects/{projectId}/connections/{connectionId}", params(AtConnection), responses((status = 204, description = "Disconnected")))]
pub(super) async fn disconnect(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
) -> Result<StatusCode, ApiError> {
    gateway.disconnect(&caller, at.project_id, at.connection_id).await?;
    Ok(StatusCode::NO_CONTENT)
}
