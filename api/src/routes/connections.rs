//! The accounts of a project's connectors.

use axum::extract::State;
use commands::{Gateway, NewConnection};
use domain::ConnectionId;
use domain::assignment::PrincipalRef;
use domain::connection::OwnerType;
use projections::accounts::{ConnectionList, ConnectionView, Filter};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{AtConnection, InProject};
use crate::extract::{Auth, JsonBody, Path, Query};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AddConnection {
    /// The connector's slug.
    connector: String,
    owner_type: OwnerType,
    label: Option<String>,
    /// Who can use a shared account. Left out or empty, it is for everyone in the project.
    principals: Option<Vec<PrincipalRef>>,
    credential: Option<CredentialValue>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CredentialValue {
    /// A token, an API key, or `user:password`. It is never shown again.
    #[schema(value_type = String, format = Password)]
    value: SecretString,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Audience {
    /// Empty means everyone in the project.
    principals: Vec<PrincipalRef>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct NewLabel {
    label: String,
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
) -> Made<ConnectionAdded> {
    let AddConnection { connector, owner_type, label, principals, credential } = body;
    let request = NewConnection {
        owner_type,
        label,
        principals: principals.unwrap_or_default(),
        credential: credential.map(|credential| credential.value),
    };
    let connection_id = gateway.add_connection(&caller, at.project_id, &connector, request).await?;
    Ok(Created(ConnectionAdded { connection_id }))
}

/// List the accounts that the caller can use or manage
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/connections", params(InProject, Filter),
    responses((status = 200, description = "By connector, 1,000 at most", body = ConnectionList))
)]
pub(super) async fn list_connections(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    Query(filter): Query<Filter>,
) -> Reply<ConnectionList> {
    Ok(Json(gateway.connections(&caller, at.project_id, &filter).await?))
}

/// Show an account
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/connections/{connectionId}", params(AtConnection),
    responses((status = 200, description = "The account", body = ConnectionView))
)]
pub(super) async fn get_connection(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
) -> Reply<ConnectionView> {
    Ok(Json(gateway.connection(&caller, at.project_id, at.connection_id).await?))
}

/// Share the caller's private account, or replace the audience of a shared one
#[utoipa::path(
    post, path = "/v1/projects/{projectId}/connections/{connectionId}/share", params(AtConnection), request_body = Audience,
    responses((status = 200, description = "The account", body = ConnectionView))
)]
pub(super) async fn share(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
    JsonBody(body): JsonBody<Audience>,
) -> Reply<ConnectionView> {
    gateway.share(&caller, at.project_id, at.connection_id, &body.principals).await?;
    Ok(Json(gateway.connection(&caller, at.project_id, at.connection_id).await?))
}

/// Rename an account
#[utoipa::path(
    put, path = "/v1/projects/{projectId}/connections/{connectionId}/label", params(AtConnection), request_body = NewLabel,
    responses((status = 204, description = "Renamed"))
)]
pub(super) async fn rename(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
    JsonBody(body): JsonBody<NewLabel>,
) -> Done {
    Ok(NoContent(gateway.rename_connection(&caller, at.project_id, at.connection_id, &body.label).await?))
}

/// Replace an account's credential
#[utoipa::path(put, path = "/v1/projects/{projectId}/connections/{connectionId}/credential", params(AtConnection), request_body = CredentialValue, responses((status = 204, description = "Stored")))]
pub(super) async fn replace_credential(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
    JsonBody(body): JsonBody<CredentialValue>,
) -> Done {
    Ok(NoContent(gateway.replace_credential(&caller, at.project_id, at.connection_id, body.value).await?))
}

/// Make an account its owner's default
#[utoipa::path(put, path = "/v1/projects/{projectId}/connections/{connectionId}/default", params(AtConnection), responses((status = 204, description = "Changed")))]
pub(super) async fn make_default(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
) -> Done {
    Ok(NoContent(gateway.make_default(&caller, at.project_id, at.connection_id).await?))
}

/// Disconnect an account, and erase its credential
#[utoipa::path(delete, path = "/v1/projects/{projectId}/connections/{connectionId}", params(AtConnection), responses((status = 204, description = "Disconnected")))]
pub(super) async fn disconnect(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnection>,
) -> Done {
    Ok(NoContent(gateway.disconnect(&caller, at.project_id, at.connection_id).await?))
}
