//! Held calls, and deciding them.

use axum::extract::State;
use commands::Gateway;
use domain::call::Choice;
use projections::calls::{ApprovalList, ApprovalView, CallView};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{AtCall, InProject, Paging};
use crate::extract::{Auth, JsonBody, Path, Query};
use crate::reply::{Json, Reply};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Decision {
    decision: Choice,
    /// For the caller, who gets it with a denial.
    note: Option<String>,
}

/// List the pending calls that the caller may decide
#[utoipa::path(get, path = "/v1/projects/{projectId}/approvals", params(InProject, Paging), responses((status = 200, description = "Oldest first, 100 at most", body = ApprovalList)))]
pub(super) async fn list_approvals(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    Query(paging): Query<Paging>,
) -> Reply<ApprovalList> {
    Ok(Json(gateway.approvals(&caller, at.project_id, paging.after()).await?))
}

/// Show a held call, with all its arguments
#[utoipa::path(get, path = "/v1/projects/{projectId}/approvals/{executionId}", params(AtCall), responses((status = 200, description = "The held call", body = ApprovalView)))]
pub(super) async fn get_approval(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtCall>,
) -> Reply<ApprovalView> {
    Ok(Json(gateway.approval(&caller, at.project_id, at.execution_id).await?))
}

/// Approve or deny a held call
///
/// Only a signed-in browser can. Approving runs nothing: the caller repeats the call within 15 minutes.
#[utoipa::path(
    post, path = "/v1/projects/{projectId}/approvals/{executionId}", params(AtCall), security(("browser" = [])),
    request_body = Decision, responses((status = 200, description = "Decided", body = CallView))
)]
pub(super) async fn decide(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtCall>,
    JsonBody(body): JsonBody<Decision>,
) -> Reply<CallView> {
    Ok(Json(gateway.decide(&caller, at.project_id, at.execution_id, body.decision, body.note.as_deref()).await?))
}
