//! The `mcp` provider: tool calls over sessions that are kept for each account.

mod peer;
mod tools;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use domain::call::Ending;
use domain::catalog::McpServer;
use domain::{ConnectorId, SecretId, json, text};
pub(crate) use peer::Peer;
use peer::{Response, Session};
use quick_cache::sync::Cache;
use serde::Deserialize;
use serde_json::value::RawValue;
pub(crate) use tools::read_tools;

use crate::{Answer, Failure, FailureKind, within};

const KEPT_SESSIONS: usize = 10_000;
const ERROR_CHARS: usize = 2000;

/// How servers say that they turned a request away for want of a session.
const NO_SESSION: [&str; 10] = [
    "session id",
    "session-id",
    "sessionid",
    "session not found",
    "session expired",
    "valid session",
    "unknown session",
    "missing session",
    "no session",
    "not initialized",
];

pub(crate) struct Sessions {
    /// A session serves one credential of one connector, under the URL and headers that it was opened with.
    kept: Cache<(ConnectorId, Option<SecretId>, u64), Arc<Session>>,
    /// Shorter than the call's own, so that a handshake which hangs is not mistaken for a call that may have run.
    handshake_timeout: Duration,
}

impl Sessions {
    pub fn new(handshake_timeout: Duration) -> Self {
        Self { kept: Cache::new(KEPT_SESSIONS), handshake_timeout }
    }

    pub async fn call_tool(
        &self,
        connector: ConnectorId,
        peer: &Peer<'_>,
        server: Option<&McpServer>,
        name: &str,
        arguments: &str,
    ) -> Result<Answer, Failure> {
        let opened_with = BuildHasherDefault::<DefaultHasher>::new().hash_one((peer.url, &peer.settings.headers));
        let key = (connector, peer.credential.map(|credential| credential.id), opened_with);
        let name = json::to_string(&name);
        let params = [r#"{"name":"#, &name, r#","arguments":"#, arguments, "}"];
        let first = async {
            match server.filter(|server| !server.keeps_sessions) {
                Some(server) => Ok(Arc::new(Session { id: None, revision: Some(server.protocol_version.clone()) })),
                None => self.handshake(peer).await,
            }
        };
        let session = self.kept.get_or_insert_async(&key, first).await?;
        let response = match peer.request(&session, "tools/call", &params).await {
            Err(failure) if is_forgotten(&session, &failure) => {
                // Concurrent calls all hear of it, and only the first may drop the session, or each would start its own.
                self.kept.remove_if(&key, |kept| Arc::ptr_eq(kept, &session));
                let renewed = self.kept.get_or_insert_async(&key, self.handshake(peer)).await?;
                // A server that gives out no session cannot have refused the call for want of one.
                if renewed.id.is_none() && session.id.is_none() {
                    return Err(failure);
                }
                peer.request(&renewed, "tools/call", &params).await?
            }
            response => response?,
        };
        answer(response)
    }

    /// However a handshake fails, the tool was not called.
    async fn handshake(&self, peer: &Peer<'_>) -> Result<Arc<Session>, Failure> {
        Box::pin(within(self.handshake_timeout, peer.handshake())).await.map(Arc::new).map_err(|failure| match failure
            .kind
            .ending()
        {
            Ending::Unknown => Failure {
                kind: FailureKind::Unreachable,
                message: "The MCP handshake failed, so the tool was not called.".into(),
                ..failure
            },
            _ => failure,
        })
    }
}

/// Whether the server turned the request away for want of a session, without running the tool.
fn is_forgotten(session: &Session, failure: &Failure) -> bool {
    let names_session = || NO_SESSION.iter().any(|phrase| failure.message.to_lowercase().contains(phrase));
    match failure.status {
        Some(404) => session.id.is_some() || names_session(),
        Some(400) => names_session(),
        _ => false,
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
    is_error: Option<bool>,
}

fn answer(response: Response) -> Result<Answer, Failure> {
    let message = response.message::<ToolResult>()?;
    let output =
        message.result.as_ref().and_then(|result| result.structured_content.or(result.content)).map(RawValue::to_owned);
    let reported_error = match (message.error, message.result) {
        (Some(error), _) => Some(error.to_string()),
        (_, Some(result)) if result.is_error == Some(true) => Some(error_text(result.content)),
        _ => None,
    };
    let reported_error = reported_error.map(|error| text::shortened(&error, ERROR_CHARS).into_owned());
    let data = RawValue::from_string(response.text).unwrap_or_default();
    Ok(Answer { status: response.head.status.as_u16(), data, output, reported_error })
}

fn error_text(content: Option<&RawValue>) -> String {
    #[derive(Deserialize)]
    struct Part {
        text: Option<String>,
    }
    let parts: Vec<Part> = content.and_then(|content| serde_json::from_str(content.get()).ok()).unwrap_or_default();
    let text = parts.into_iter().filter_map(|part| part.text).collect::<Vec<_>>().join("\n");
    if text.is_empty() { "The tool reported an error.".into() } else { text }
}
