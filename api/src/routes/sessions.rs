//! Agents' sessions.

use axum::extract::State;
use commands::{Gateway, NewSession, StartedSession};
use domain::session::Visibility;
use domain::{ProjectId, SessionId};
use projections::sessions::{SessionList, SessionScope, SessionView};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{InProject, Paging};
use crate::extract::{Auth, JsonBody, Path, Query};
use crate::reply::{Created, Done, Json, Made, NoContent, Reply};

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Path)]
pub(super) struct AtSession {
    project_id: ProjectId,
    session_id: SessionId,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SessionVisibility {
    visibility: Visibility,
}

/// Start a session, and get the token for its agent
#[utoipa::path(
    post, path = "/v1/projects/{projectId}/sessions", params(InProject), request_body = NewSession,
    responses((status = 201, description = "Started", body = StartedSession))
)]
pub(super) async fn start_session(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    JsonBody(body): JsonBody<NewSession>,
) -> Made<StartedSession> {
    Ok(Created(gateway.start_session(&caller, at.project_id, body).await?))
}

/// List the live sessions that the caller can see
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/sessions", params(InProject, Paging),
    responses((status = 200, description = "Newest first, 200 at most", body = SessionList))
)]
pub(super) async fn list_sessions(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<InProject>,
    Query(paging): Query<Paging>,
) -> Reply<SessionList> {
    Ok(Json(gateway.sessions(&caller, at.project_id, paging.after()).await?))
}

/// Show a session
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/sessions/{sessionId}", params(AtSession),
    responses((status = 200, description = "The session", body = SessionView))
)]
pub(super) async fn get_session(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtSession>,
) -> Reply<SessionView> {
    Ok(Json(gateway.session(&caller, at.project_id, at.session_id).await?))
}

/// End a session, and its token
#[utoipa::path(
    delete, path = "/v1/projects/{projectId}/sessions/{sessionId}", params(AtSession),
    responses((status = 204, description = "Ended"))
)]
pub(super) async fn end_session(State(gateway): State<Gateway>, Auth(caller): Auth, Path(at): Path<AtSession>) -> Done {
    Ok(NoContent(gateway.end_session(&caller, at.project_id, at.session_id).await?))
}

/// Show the accounts that a session is bound to
#[utoipa::path(
    get, path = "/v1/projects/{projectId}/sessions/{sessionId}/scope", params(AtSession),
    responses((status = 200, description = "Its bindings", body = SessionScope))
)]
pub(super) async fn get_scope(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtSession>,
) -> Reply<SessionScope> {
    Ok(Json(gateway.session_scope(&caller, at.project_id, at.session_id).await?))
}

/// Replace a session's bindings, from its next call
#[utoipa::path(
    put, path = "/v1/projects/{projectId}/sessions/{sessionId}/scope", params(AtSession), request_body = SessionScope,
    responses((status = 200, description = "Its bindings", body = SessionScope))
)]
pub(super) async fn set_scope(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtSession>,
    JsonBody(body): JsonBody<SessionScope>,
) -> Reply<SessionScope> {
    gateway.set_session_scope(&caller, at.project_id, at.session_id, &body.connector_bindings).await?;
    Ok(Json(body))
}

/// Share a session with the project, or make it private
#[utoipa::path(
    put, path = "/v1/projects/{projectId}/sessions/{sessionId}/visibility", params(AtSession),
    request_body = SessionVisibility, responses((status = 204, description = "Changed"))
)]
pub(super) async fn set_visibility(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtSession>,
    JsonBody(body): JsonBody<SessionVisibility>,
) -> Done {
    Ok(NoContent(gateway.set_session_visibility(&caller, at.project_id, at.session_id, body.visibility).await?))
}
