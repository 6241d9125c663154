//! Signing in and out, and what the caller is.

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use commands::{Gateway, SignedIn};
use domain::UserId;
use projections::people::{Me, ProjectList};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::extract::{Auth, JsonBody, Peer};
use crate::reply::{Json, Reply};
use crate::{ApiError, session};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Login {
    email: String,
    #[schema(value_type = String, format = Password)]
    password: SecretString,
}

#[derive(Serialize, ToSchema)]
struct LoggedIn {
    user_id: UserId,
}

/// Sign in with a password, and get the browser cookie
#[utoipa::path(post, path = "/v1/auth/login", security(()), request_body = Login, responses((status = 200, description = "Signed in", body = LoggedIn)))]
pub(super) async fn login(
    State(gateway): State<Gateway>,
    Peer(from): Peer,
    headers: HeaderMap,
    JsonBody(login): JsonBody<Login>,
) -> Result<impl IntoResponse, ApiError> {
    session::refuse_other_origins(gateway.links(), &headers)?;
    let SignedIn { user_id, cookie } = gateway.sign_in(&login.email, login.password, from).await?;
    Ok((session::set_cookie(gateway.links(), Some(cookie)), Json(LoggedIn { user_id })))
}

/// Sign the browser out
#[utoipa::path(post, path = "/v1/auth/logout", security(("browser" = [])), responses((status = 204, description = "Signed out")))]
pub(super) async fn logout(State(gateway): State<Gateway>, Auth(caller): Auth) -> Result<impl IntoResponse, ApiError> {
    gateway.sign_out(&caller).await?;
    Ok((StatusCode::NO_CONTENT, session::set_cookie(gateway.links(), None)))
}

/// Show who the caller is
#[utoipa::path(get, path = "/v1/me", responses((status = 200, description = "The caller", body = Me)))]
pub(super) async fn me(State(gateway): State<Gateway>, Auth(caller): Auth) -> Reply<Me> {
    Ok(Json(gateway.me(&caller).await?))
}

/// List the projects that the caller can open
#[utoipa::path(get, path = "/v1/projects", responses((status = 200, description = "Oldest first", body = ProjectList)))]
pub(super) async fn projects(State(gateway): State<Gateway>, Auth(caller): Auth) -> Reply<ProjectList> {
    Ok(Json(gateway.projects(&caller).await?))
}
