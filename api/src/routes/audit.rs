//! The audit feed.

use axum::extract::State;
use commands::Gateway;
use domain::OrganisationId;
use projections::audit::{Filter, Page};

use crate::extract::{Auth, Path, Query};
use crate::reply::{Json, Reply};

/// Read an organisation's audit feed
#[utoipa::path(
    get, path = "/v1/accounts/{accountId}/audit", params(("accountId" = OrganisationId, Path), Filter),
    responses((status = 200, description = "Oldest first", body = Page))
)]
pub(super) async fn audit_feed(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(organisation): Path<OrganisationId>,
    Query(filter): Query<Filter>,
) -> Reply<Page> {
    Ok(Json(gateway.audit(&caller, organisation, &filter).await?))
}
