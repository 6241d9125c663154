//! `/v1/mcp`: a stateless MCP server. Each POST carries one JSON-RPC message, and gets one JSON reply.

mod result;
mod tools;

use std::borrow::Cow;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use commands::Gateway;
use domain::access::Caller;
use domain::limits::CALL_BYTES;
use domain::{Refusal, RefusalKind, json, text};
use result::ToolResult;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::extract::{bearer, body_bytes};
use crate::reply::Json;
use crate::{ApiError, session};

/// Newest first.
const REVISIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const INSTRUCTIONS: &str = "Beeuni calls outside services for you, with credentials that you never see. Get a project_id from \
    list_projects, find an action with search_connector_actions, read its arguments with describe_connector_action, and run it \
    with call_connector.";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    jsonrpc: Cow<'a, str>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: Option<String>,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

/// Those of every method that the server has.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    protocol_version: Option<String>,
}

#[derive(Serialize)]
struct Answer<'a, T> {
    jsonrpc: &'static str,
    id: &'a RawValue,
    result: T,
}

pub fn route() -> OpenApiRouter<Gateway> {
    OpenApiRouter::new().routes(routes!(mcp))
}

/// The MCP endpoint (Streamable HTTP, without sessions)
#[utoipa::path(
    post, path = "/v1/mcp", security(("token" = [])), request_body(content = Object, description = "One JSON-RPC message"),
    responses(
        (status = 200, description = "The JSON-RPC response", body = Object),
        (status = 202, description = "A notification was accepted"),
        (status = 400, description = "A JSON-RPC error for a message that cannot be read", body = Object),
    )
)]
async fn mcp(State(gateway): State<Gateway>, request: Request) -> Result<Response, ApiError> {
    session::refuse_other_origins(gateway.links(), request.headers())?;
    let caller = gateway.identify(bearer(request.headers())?).await?;
    let known_revision =
        request.headers().get("mcp-protocol-version").is_none_or(|sent| REVISIONS.iter().any(|known| sent == known));
    let body = body_bytes(request, CALL_BYTES).await?;
    let text = text::decode(&body)?;
    let message = match read(&text) {
        Ok(message) if known_revision || message.method.as_deref() == Some("initialize") => message,
        Ok(message) => {
            let refusal = Refusal::invalid(
                "unsupported_protocol_version",
                format!("MCP-Protocol-Version must be one of {}.", REVISIONS.join(", ")),
            );
            return Ok(unreadable(message.id, &refusal));
        }
        Err(refusal) => return Ok(unreadable(None, &refusal)),
    };
    match (message.id, message.method) {
        (Some(id), Some(method)) => respond(&gateway, caller, id, &method, message.params.unwrap_or_default()).await,
        // A notification, or a response to a request that this server never makes.
        _ => Ok(StatusCode::ACCEPTED.into_response()),
    }
}

fn read(text: &str) -> Result<Message<'_>, Refusal> {
    if text.trim_start().starts_with('[') {
        return Err(Refusal::invalid(
            "invalid_request",
            "Batches are not supported. Send one JSON-RPC message in each request.",
        ));
    }
    let message: Message = json::parse(text)?;
    if message.jsonrpc != "2.0" || message.id.is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f'])) {
        return Err(Refusal::invalid("invalid_request", "`jsonrpc` must be \"2.0\", and `id` a string or a number."));
    }
    Ok(message)
}

async fn respond(
    gateway: &Gateway,
    caller: Caller,
    id: &RawValue,
    method: &str,
    params: Params<'_>,
) -> Result<Response, ApiError> {
    if method != "tools/call" {
        // No command runs for these, so nothing else would notice a token that another node has revoked.
        Box::pin(gateway.me(&caller)).await?;
    }
    Ok(match method {
        "tools/call" => {
            let (name, arguments) = (params.name.unwrap_or_default(), params.arguments.map_or("{}", RawValue::get));
            match tools::call(gateway, caller, &name, arguments).await {
                Ok(Some(result)) => answer(id, result),
                Ok(None) => error(
                    Some(id),
                    INVALID_PARAMS,
                    &format!("There is no tool `{}`. See tools/list.", text::shortened(&name, 80)),
                    None,
                ),
                Err(refusal) if matches!(refusal.kind, RefusalKind::Unauthenticated | RefusalKind::Unavailable) => {
                    return Err(refusal.into());
                }
                Err(refusal) => answer(id, ToolResult::refused(&refusal)),
            }
        }
        "tools/list" => answer(id, &*tools::LIST),
        "ping" => answer(id, json!({})),
        "initialize" => {
            let revision = REVISIONS
                .into_iter()
                .find(|known| params.protocol_version.as_deref() == Some(known))
                .unwrap_or(REVISIONS[0]);
            let server = json!({"name": "beeuni", "version": env!("CARGO_PKG_VERSION")});
            answer(
                id,
                json!({"protocolVersion": revision, "capabilities": {"tools": {}}, "serverInfo": server, "instructions": INSTRUCTIONS}),
            )
        }
        _ => {
            error(Some(id), METHOD_NOT_FOUND, "This server has only initialize, ping, tools/list and tools/call.", None)
        }
    })
}

fn answer(id: &RawValue, result: impl Serialize) -> Response {
    Json(Answer { jsonrpc: "2.0", id, result }).into_response()
}

fn unreadable(id: Option<&RawValue>, refusal: &Refusal) -> Response {
    let code = if refusal.code == "invalid_json" { PARSE_ERROR } else { INVALID_REQUEST };
    (StatusCode::BAD_REQUEST, error(id, code, &refusal.message, Some(refusal.code))).into_response()
}

fn error(id: Option<&RawValue>, code: i32, message: &str, cause: Option<&str>) -> Response {
    let mut error = json!({"code": code, "message": message});
    if let Some(cause) = cause {
        error["data"] = json!({"error": cause});
    }
    Json(json!({"jsonrpc": "2.0", "id": id, "error": error})).into_response()
}
