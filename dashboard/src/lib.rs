//! The web pages: plain forms over the same commands as the API, with no script and nothing from elsewhere.

mod approval;
mod arguments;
mod connect;
mod home;
mod page;
mod setup;
mod sign_in;

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::{get, post};
use commands::Gateway;

pub fn router() -> Router<Gateway> {
    let style = async || {
        (
            [(CONTENT_TYPE, "text/css; charset=utf-8"), (CACHE_CONTROL, "max-age=300")],
            include_str!("../assets/style.css"),
        )
    };
    Router::new()
        .route("/", get(home::show))
        .route("/setup", get(setup::show).post(setup::submit))
        .route("/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/projects/{project}/approvals/{call}", get(approval::show).post(approval::submit))
        .route("/projects/{project}/connectors/{slug}/connect", get(connect::show).post(connect::submit))
        .route("/assets/style.css", get(style))
}
