//! Every REST route, each beside its description.

mod approvals;
mod assignments;
mod audit;
mod auth;
mod calls;
mod connections;
mod connectors;
mod groups;
mod health;
mod invites;
mod links;
mod manifest;
mod organisations;
mod service_accounts;
mod sessions;
mod tokens;

use commands::Gateway;
use domain::{ConnectionId, ExecutionId, OrganisationId, ProjectId};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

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
        .routes(routes!(auth::accept_invite))
        .routes(routes!(auth::change_password))
        .routes(routes!(organisations::list_organisations, organisations::create_organisation))
        .routes(routes!(organisations::create_project))
        .routes(routes!(organisations::list_members))
        .routes(routes!(organisations::change_member_role, organisations::remove_member))
        .routes(routes!(invites::invite, invites::list_invites))
        .routes(routes!(invites::revoke_invite))
        .routes(routes!(groups::create_group, groups::list_groups))
        .routes(routes!(groups::delete_group))
        .routes(routes!(groups::list_group_members))
        .routes(routes!(groups::add_group_member, groups::remove_group_member))
        .routes(routes!(service_accounts::create_service_account, service_accounts::list_service_accounts))
        .routes(routes!(service_accounts::rotate_service_account))
        .routes(routes!(service_accounts::delete_service_account))
        .routes(routes!(assignments::assign, assignments::list_assignments))
        .routes(routes!(assignments::revoke_assignment))
        .routes(routes!(assignments::who_can_use))
        .routes(routes!(assignments::what_can_be_used))
        .routes(routes!(sessions::start_session, sessions::list_sessions))
        .routes(routes!(sessions::get_session, sessions::end_session))
        .routes(routes!(sessions::get_scope, sessions::set_scope))
        .routes(routes!(sessions::set_visibility))
        .routes(routes!(manifest::apply_manifest, manifest::get_manifest))
        .routes(routes!(connectors::list_connectors))
        .routes(routes!(connectors::get_connector, connectors::delete_connector))
        .routes(routes!(connectors::list_accounts))
        .routes(routes!(connectors::get_action))
        .routes(routes!(connectors::get_catalog))
        .routes(routes!(connectors::search_actions))
        .routes(routes!(connections::add_connection, connections::list_connections))
        .routes(routes!(connections::get_connection, connections::disconnect))
        .routes(routes!(connections::share))
        .routes(routes!(connections::rename))
        .routes(routes!(connections::replace_credential))
        .routes(routes!(connections::make_default))
        .routes(routes!(connectors::set_authorization_strategy))
        .routes(routes!(links::create_link))
        .routes(routes!(links::get_link))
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

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
struct InOrganisation {
    account_id: OrganisationId,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Paging {
    /// The `next_cursor` of the page before.
    cursor: Option<Uuid>,
}

impl Paging {
    fn after<Id: From<Uuid>>(&self) -> Option<Id> {
        self.cursor.map(Id::from)
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Name {
    name: String,
}
