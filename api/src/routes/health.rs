//! Probes for a supervisor or load balancer.

use axum::extract::State;
use commands::Gateway;

use crate::ApiError;

/// Whether the process is alive
#[utoipa::path(get, path = "/healthz", security(()), responses((status = 200, description = "Alive", body = String)))]
pub(super) async fn live() -> &'static str {
    "ok\n"
}

/// Whether the node can use its log, and so take calls
#[utoipa::path(get, path = "/readyz", security(()), responses((status = 200, description = "Ready", body = String)))]
pub(super) async fn ready(State(gateway): State<Gateway>) -> Result<&'static str, ApiError> {
    gateway.check_ready().await?;
    Ok("ok\n")
}
