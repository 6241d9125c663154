//! Making a call, and looking one up.

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use commands::{Call, CallResult, Denied, Failed, Gateway, Pending, Succeeded};
use domain::access::CallRequest;
use domain::json::Object;
use domain::limits::CALL_BYTES;
use projections::calls::CallView;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{AtCall, InProject};
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{ErrorBody, Json, Reply};
use crate::{ApiError, status_of};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CallBody {
    /// The connector's slug.
    connector: String,
    action: String,
    /// Path, query and header parameters by name, and the request body as `body`.
    #[schema(value_type = Option<Object>)]
    args: Option<Object>,
    /// A connection id, a label, `me` or `project`.
    account: Option<String>,
    /// What the call will do, for whoever approves it. It never goes upstream.
    approval_context: Option<String>,
}

/// The call's own result, or the gateway's refusal to take it up.
#[derive(ToSchema)]
#[serde(untagged)]
#[expect(dead_code, reason = "it only describes replies")]
enum NoResult<'a> {
    Denied(Denied),
    Failed(Failed),
    Refused(ErrorBody<'a>),
}

/// Call an action
///
/// The decision is on disk before the reply, and before any request leaves. The gateway never repeats a call.
#[utoipa::path(
    post, path = "/v1/connectors/projects/{projectId}/call", params(InProject), request_body = CallBody,
    responses(
        (status = 200, description = "The upstream answered", body = Succeeded),
        (status = 202, description = "Held for a person's approval", body = Pending),
        (status = "4XX", description = "Denied, or the upstream answered 429", body = NoResult),
        (status = "5XX", description = "The upstream failed, or the log cannot be written", body = NoResult),
    )
)]
pub(super) async fn call(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    JsonBody(body): JsonBody<CallBody, CALL_BYTES>,
) -> Result<Response, ApiError> {
    let CallBody { connector, action, args, account, approval_context: context } = body;
    let request = CallRequest { connector, action, args: args.unwrap_or_default(), account };
    let result = gateway.call(Call { caller, project: at.project_id, request, context }).await?;
    let (status, retry_after) = match &result {
        CallResult::Succeeded(_) => (StatusCode::OK, None),
        CallResult::Pending(_) => (StatusCode::ACCEPTED, None),
        CallResult::Denied(denied) => (status_of(denied.reason.kind()), None),
        CallResult::Failed(failed) => match failed.upstream_status {
            Some(429) => (StatusCode::TOO_MANY_REQUESTS, failed.retry_after_seconds),
            Some(503) => (StatusCode::SERVICE_UNAVAILABLE, failed.retry_after_seconds),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, None),
        },
    };
    Ok((status, retry_after.map(|seconds| [(RETRY_AFTER, seconds)]), Json(result)).into_response())
}

/// Look up how a call stands
#[utoipa::path(get, path = "/v1/projects/{projectId}/calls/{executionId}", params(AtCall), responses((status = 200, description = "The call", body = CallView)))]
pub(super) async fn get_call(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtCall>,
) -> Reply<CallView> {
    Ok(Json(gateway.call_status(&caller, at.project_id, at.execution_id).await?))
}
