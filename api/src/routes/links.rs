//! Connect links.

use axum::extract::State;
use commands::{Gateway, NewLink};
use domain::{ConnectLinkId, ProjectId};
use projections::links::LinkView;

use super::{AtConnector, InProject};
use crate::extract::{Auth, JsonBody, Path};
use crate::reply::{Created, Json, Made, Reply};

/// Make a link on which a person can add an account
#[utoipa::path(
    post, path = "/v1/connectors/projects/{projectId}/connectors/{slug}/connect-links", params(AtConnector),
    request_body = NewLink, responses((status = 201, description = "The link", body = LinkView))
)]
pub(super) async fn create_link(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path(at): Path<AtConnector>,
    JsonBody(body): JsonBody<NewLink>,
) -> Made<LinkView> {
    Ok(Created(gateway.create_link(&caller, at.project_id, &at.slug, body).await?))
}

/// Look up whether a connect link has been used, and the account that it made
#[utoipa::path(
    get, path = "/v1/connectors/projects/{projectId}/connect-links/{linkId}", params(InProject, ("linkId" = ConnectLinkId, Path)),
    responses((status = 200, description = "The link", body = LinkView))
)]
pub(super) async fn get_link(
    State(gateway): State<Gateway>,
    Auth(caller): Auth,
    Path((project, id)): Path<(ProjectId, ConnectLinkId)>,
) -> Reply<LinkView> {
    Ok(Json(gateway.link(&caller, project, id).await?))
}
