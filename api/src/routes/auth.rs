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

use crate::extract::{Auth, JsonBody, MaybeSignedIn, Peer};
use crate::reply::{Done, Json, NoContent, Reply};
use crate::session::SIGN_IN;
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
    /// The `Origin` that writes with the cookie must send.
    origin: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Acceptance {
    token: String,
    /// For a new user. An existing one has to be signed in instead, and keeps their password.
    #[schema(value_type = Option<String>, format = Password)]
    password: Option<SecretString>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PasswordChange {
    #[schema(value_type = String, format = Password)]
    current_password: SecretString,
    #[schema(value_type = String, format = Password)]
    new_password: SecretString,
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
    Ok(logged_in(&gateway, gateway.sign_in(&login.email, login.password, from).await?))
}

/// Accept an invite, and get the browser cookie
#[utoipa::path(
    post, path = "/v1/auth/accept-invite", security(()), request_body = Acceptance,
    responses((status = 200, description = "Joined and signed in", body = LoggedIn))
)]
pub(super) async fn accept_invite(
    State(gateway): State<Gateway>,
    MaybeSignedIn(caller): MaybeSignedIn,
    headers: HeaderMap,
    JsonBody(body): JsonBody<Acceptance>,
) -> Result<impl IntoResponse, ApiError> {
    session::refuse_other_origins(gateway.links(), &headers)?;
    Ok(logged_in(&gateway, gateway.accept_invite(&body.token, body.password, caller.as_ref()).await?))
}

fn logged_in(gateway: &Gateway, SignedIn { user_id, cookie }: SignedIn) -> impl IntoResponse + use<> {
    (
        SIGN_IN.set(gateway.links(), Some(cookie)),
        Json(LoggedIn { user_id, origin: gateway.links().origin().to_owned() }),
    )
}

/// Change the caller's password, and sign their other browsers out
#[utoipa::path(
    put, path = "/v1/auth/password", security(("browser" = [])), request_body = PasswordChange,
    responses((status = 204, description = "Changed"))
)]
pub(super) async fn change_password(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Peer(from): Peer,
    JsonBody(body): JsonBody<PasswordChange>,
) -> Done {
    Ok(NoContent(gateway.change_password(&caller, body.current_password, body.new_password, from).await?))
}

/// Sign the browser out
#[utoipa::path(post, path = "/v1/auth/logout", security(("browser" = [])), responses((status = 204, description = "Signed out")))]
pub(super) async fn logout(State(gateway): State<Gateway>, Auth(caller): Auth) -> Result<impl IntoResponse, ApiError> {
    gateway.sign_out(&caller).await?;
    Ok((StatusCode::NO_CONTENT, SIGN_IN.set(gateway.links(), None)))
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
