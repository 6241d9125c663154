//! The REST API and the MCP server: two doors to the same commands.

mod description;
pub mod extract;
mod mcp;
mod reply;
mod routes;
pub mod session;

use axum::Router;
use axum::routing::get;
use commands::Gateway;
use domain::{Refusal, RefusalKind};
pub use reply::{ApiError, status_of};

pub fn router() -> Router<Gateway> {
    let (router, document) = routes::all().merge(mcp::route()).split_for_parts();
    router
        .route(description::PATH, get(description::serve(document)))
        .fallback(async || ApiError(Refusal::not_found("route")))
        .method_not_allowed_fallback(async || {
            ApiError(Refusal::new(
                RefusalKind::WrongMethod,
                "method_not_allowed",
                "This route does not take that method. See the `Allow` header.",
            ))
        })
}
