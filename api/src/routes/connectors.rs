//! Connectors and their actions.

use axum::extract::State;
use axum::response::{IntoResponse, Response};
use commands::Gateway;
use domain::ProjectId;
use projections::accounts::AccountList;
use projections::connectors::{ActionView, CatalogView, ConnectorDetail, ConnectorList};
use projections::search::Found;
use serde::Deserialize;
use utoipa::IntoParams;

use super::{AtConnector, InProject, Paging};
use crate::ApiError;
use crate::extract::{Auth, Path, Query};
use crate::reply::{Done, Json, NoContent, Reply};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
pub(super) struct AtAction {
    project_id: ProjectId,
    slug: String,
    action: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Selection {
    /// Only the connector with this slug.
    connector: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// What the action should do, in a few words.
    query: Option<String>,
    /// Only the connector with this slug.
    connector: Option<String>,
    /// At most 100; 10 if left out.
    limit: Option<usize>,
}

/// List a project's connectors
#[utoipa::path(get, path = "/v1/connectors/projects/{projectId}/connectors", params(InProject), responses((status = 200, description = "By slug", body = ConnectorList)))]
pub(super) async fn list_connectors(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
) -> Reply<ConnectorList> {
    Ok(Json(gateway.connectors(&caller, at.project_id).await?))
}

/// Show a connector and its actions
#[utoipa::path(get, path = "/v1/connectors/projects/{projectId}/connectors/{slug}", params(AtConnector), responses((status = 200, description = "The connector", body = ConnectorDetail)))]
pub(super) async fn get_connector(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnector>,
) -> Reply<ConnectorDetail> {
    Ok(Json(gateway.connector(&caller, at.project_id, &at.slug).await?))
}

/// Delete a connector, and erase the credentials of all its accounts
#[utoipa::path(delete, path = "/v1/connectors/projects/{projectId}/connectors/{slug}", params(AtConnector), responses((status = 204, description = "Deleted")))]
pub(super) async fn delete_connector(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnector>,
) -> Done {
    Ok(NoContent(gateway.delete_connector(&caller, at.project_id, &at.slug).await?))
}

/// List the accounts that the caller can call a connector as
#[utoipa::path(get, path = "/v1/connectors/projects/{projectId}/connectors/{slug}/accounts", params(AtConnector, Paging), responses((status = 200, description = "The one that a call would take comes first", body = AccountList)))]
pub(super) async fn list_accounts(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnector>,
    Query(paging): Query<Paging>,
) -> Reply<AccountList> {
    Ok(Json(gateway.accounts(&caller, at.project_id, &at.slug, paging.after()).await?))
}

/// Deprecated, and changes nothing: each account's `owner_type` says who it is for
#[utoipa::path(
    put, path = "/v1/connectors/projects/{projectId}/connectors/{slug}/authorization-strategy", params(AtConnector),
    responses((status = 204, description = "Accepted and ignored"))
)]
pub(super) async fn set_authorization_strategy(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnector>,
) -> Done {
    Ok(NoContent(gateway.shelf(&caller, at.project_id, Some(&at.slug)).await.map(drop)?))
}

/// Describe one action, with its input schema
#[utoipa::path(get, path = "/v1/connectors/projects/{projectId}/connectors/{slug}/actions/{action}", params(AtAction), responses((status = 200, description = "The action", body = ActionView)))]
pub(super) async fn get_action(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtAction>,
) -> Result<Response, ApiError> {
    let shelf = gateway.shelf(&caller, at.project_id, Some(&at.slug)).await?;
    Ok(Json(shelf.action(&at.slug, &at.action)?).into_response())
}

/// List every action that can be called, with its input schema
#[utoipa::path(get, path = "/v1/connectors/projects/{projectId}/catalog", params(InProject, Selection), responses((status = 200, description = "The catalogue", body = CatalogView)))]
pub(super) async fn get_catalog(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    Query(only): Query<Selection>,
) -> Result<Response, ApiError> {
    let shelf = gateway.shelf(&caller, at.project_id, only.connector.as_deref()).await?;
    Ok(Json(shelf.catalog()).into_response())
}

/// Search actions by intent
#[utoipa::path(get, path = "/v1/connectors/projects/{projectId}/search", params(InProject, Search), responses((status = 200, description = "Best first", body = Found)))]
pub(super) async fn search_actions(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    Query(search): Query<Search>,
) -> Reply<Found> {
    let (query, only) = (search.query.unwrap_or_default(), search.connector.as_deref());
    Ok(Json(gateway.search_actions(&caller, at.project_id, &query, only, search.limit).await?))
}
