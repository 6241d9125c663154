//! The web pages: plain forms over the same commands as the API, with no script and nothing from elsewhere.

mod account;
mod approval;
mod arguments;
mod connect;
mod home;
mod invite;
mod open_id;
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
        .route("/sign-in/oidc", post(open_id::begin))
        .route("/sign-in/oidc/callback", get(open_id::finish))
        .route("/invite", get(invite::show).post(invite::submit))
        .route("/account", get(account::show).post(account::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/projects/{project}/approvals/{call}", get(approval::show).post(approval::submit))
        .route("/projects/{project}/connect/{link}", get(connect::show).post(connect::submit))
        .route("/assets/style.css", get(style))
}
