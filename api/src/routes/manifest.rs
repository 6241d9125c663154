//! A project's `beeuni.yaml`.

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use commands::{Applied, ApplyError, Gateway};
use domain::Refusal;
use domain::limits::REQUEST_BYTES;
use domain::manifest::Problem;
use serde::Serialize;
use utoipa::ToSchema;

use super::InProject;
use crate::ApiError;
use crate::extract::{Auth, Path, body_bytes};
use crate::reply::Json;

#[derive(Serialize, ToSchema)]
struct InvalidManifest {
    error: &'static str,
    message: &'static str,
    problems: Vec<Problem>,
}

/// Apply a manifest
///
/// Answers once every catalogue has been read. A connector whose catalogue cannot be read still applies, with an `error`.
#[utoipa::path(
    put, path = "/v1/projects/{projectId}/manifest", params(InProject),
    request_body(content = String, content_type = "application/yaml"),
    responses(
        (status = 200, description = "Applied", body = Applied),
        (status = 422, description = "Nothing changed", body = InvalidManifest),
    )
)]
pub(super) async fn apply_manifest(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    request: Request,
) -> Result<Response, ApiError> {
    match gateway.apply_manifest(&caller, at.project_id, &body_bytes(request, REQUEST_BYTES).await?).await {
        Ok(applied) => Ok(Json(applied).into_response()),
        Err(ApplyError::Refused(refusal)) => Err(refusal.into()),
        Err(ApplyError::Invalid(problems)) => {
            let message = "The manifest is invalid, and nothing was changed. Fix each of `problems`.";
            Ok((
                StatusCode::UNPROCESSABLE_ENTITY,
                Json(InvalidManifest { error: "invalid_manifest", message, problems }),
            )
                .into_response())
        }
    }
}

/// Read the manifest that was last applied
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/manifest", params(InProject),
    responses((status = 200, description = "Its text", body = String, content_type = "application/yaml"))
)]
pub(super) async fn get_manifest(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
) -> Result<impl IntoResponse, ApiError> {
    let text = gateway.manifest(&caller, at.project_id).await?.ok_or_else(|| Refusal::not_found("manifest"))?;
    Ok(([(CONTENT_TYPE, "application/yaml"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text))
}
