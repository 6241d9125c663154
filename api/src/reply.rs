//! Replies, and the one place where refusals become HTTP statuses.

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use domain::{Refusal, RefusalKind, json};
use serde::Serialize;
use utoipa::ToSchema;

pub type Reply<T> = Result<Json<T>, ApiError>;
pub type Made<T> = Result<Created<T>, ApiError>;
pub type Done = Result<NoContent, ApiError>;

pub struct Json<T>(pub T);

pub struct Created<T>(pub T);

pub struct NoContent(pub ());

pub struct ApiError(pub Refusal);

#[derive(Serialize, ToSchema)]
#[schema(as = Error)]
pub struct ErrorBody<'a> {
    /// A stable code.
    pub error: &'a str,
    /// The cause and the remedy.
    pub message: &'a str,
}

pub fn status_of(kind: RefusalKind) -> StatusCode {
    match kind {
        RefusalKind::Invalid => StatusCode::BAD_REQUEST,
        RefusalKind::Unauthenticated => StatusCode::UNAUTHORIZED,
        RefusalKind::Forbidden => StatusCode::FORBIDDEN,
        RefusalKind::NotFound => StatusCode::NOT_FOUND,
        RefusalKind::WrongMethod => StatusCode::METHOD_NOT_ALLOWED,
        RefusalKind::Conflict => StatusCode::CONFLICT,
        RefusalKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        RefusalKind::Throttled { .. } => StatusCode::TOO_MANY_REQUESTS,
        RefusalKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        RefusalKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

pub fn json_bytes(body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

impl<T: Serialize> IntoResponse for Json<T> {
    fn into_response(self) -> Response {
        json_bytes(json::to_string(&self.0))
    }
}

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

impl IntoResponse for NoContent {
    fn into_response(self) -> Response {
        StatusCode::NO_CONTENT.into_response()
    }
}

impl<'a> From<&'a Refusal> for ErrorBody<'a> {
    fn from(refusal: &'a Refusal) -> Self {
        Self { error: refusal.code, message: &refusal.message }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        Self(refusal)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self(refusal) = self;
        let header = match refusal.kind {
            RefusalKind::Unauthenticated => Some([(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))]),
            RefusalKind::Throttled { retry_after_seconds } => Some([(RETRY_AFTER, retry_after_seconds.into())]),
            RefusalKind::Unavailable => Some([(RETRY_AFTER, 1.into())]),
            _ => None,
        };
        if refusal.kind == RefusalKind::Internal {
            tracing::error!("{refusal}");
        }
        (status_of(refusal.kind), header, Json(ErrorBody::from(&refusal))).into_response()
    }
}
