//! Every REST route, each beside its description.

mod approvals;
mod audit;
mod auth;
mod calls;
mod connections;
mod connectors;
mod health;
mod manifest;
mod tokens;

use commands::Gateway;
use domain::{ConnectionId, ExecutionId, ProjectId};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

pub fn all() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new()
        .routes(routes!(health::live))
        .routes(routes!(health::ready))
        .routes(routes!(auth::login))
        .routes(routes!(auth::logout))
        .routes(routes!(auth::me))
        .routes(routes!(auth::projects))
        .routes(routes!(tokens::create_token, tokens::list_tokens))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(manifest::apply_manifest, manifest::get_manifest))
        .routes(routes!(connectors::list_connectors))
        .routes(routes!(connectors::get_connector, connectors::delete_connector))
        .routes(routes!(connectors::list_accounts))
        .routes(routes!(connectors::get_action))
        .routes(routes!(connectors::get_catalog))
        .routes(routes!(connectors::search_actions))
        .routes(routes!(connections::add_connection, connections::list_connections))
        .routes(routes!(connections::disconnect))
        .routes(routes!(connections::replace_credential))
        .routes(routes!(connections::make_default))
        .routes(routes!(calls::call))
        .routes(routes!(calls::get_call))
        .routes(routes!(approvals::list_approvals))
        .routes(routes!(approvals::get_approval, approvals::decide))
        .routes(routes!(audit::audit_feed))
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
struct InProject {
    project_id: ProjectId,
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
struct AtConnector {
    project_id: ProjectId,
    slug: String,
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
struct AtConnection {
    project_id: ProjectId,
    connection_id: ConnectionId,
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
struct AtCall {
    project_id: ProjectId,
    execution_id: ExecutionId,
}
