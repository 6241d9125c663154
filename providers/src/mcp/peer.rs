//! JSON-RPC with one MCP server over Streamable HTTP.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use domain::Origin;
use domain::catalog::HttpRequest;
use domain::connector::Settings;
use domain::limits::REPLY_BYTES;
use futures_util::StreamExt;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::response::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use sse_stream::SseStream;

use crate::credential::{Credential, authorise, redact};
use crate::egress::{Egress, MAX_REDIRECTS, redirect};
use crate::reply::{Content, content_type};
use crate::{Failure, FailureKind};

const NEWEST_REVISION: &str = "2025-11-25";
const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");
const PROTOCOL_VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
/// How long a stream may stay open after its answer before its connection is given up.
const DRAIN: Duration = Duration::from_secs(1);

/// Request ids must differ among the concurrent calls of a session.
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

pub struct Peer<'a> {
    pub egress: &'a Egress,
    pub url: &'a str,
    pub settings: &'a Settings,
    pub credential: Option<&'a Credential>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    pub id: Option<HeaderValue>,
    pub revision: Option<String>,
}

/// The response to one request, free of the credential.
pub struct Response {
    pub head: Parts,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Message<'a, T> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    pub result: Option<T>,
    pub error: Option<RpcError>,
}

#[derive(Deserialize)]
pub struct RpcError {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
}

impl std::fmt::Display for RpcError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "JSON-RPC error {}: {}", self.code, self.message)
    }
}

impl Peer<'_> {
    pub async fn handshake(&self) -> Result<Session, Failure> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Hello {
            protocol_version: String,
        }
        let client = concat!(r#"{"name":"beeuni","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);
        let params = format!(r#"{{"protocolVersion":"{NEWEST_REVISION}","capabilities":{{}},"clientInfo":{client}}}"#);
        let response = self.request(&Session::default(), "initialize", &[&params]).await?;
        let revision = Some(response.result::<Hello>()?.protocol_version);
        let session = Session { id: response.head.headers.get(SESSION_ID).cloned(), revision };
        let notice = Bytes::from_static(br#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#);
        let (head, body) = self.send(Method::POST, &session, notice).await?;
        Content::of_success(&head, body, self.credential).await?;
        Ok(session)
    }

    /// `params` are the pieces of one JSON value.
    pub async fn request(&self, session: &Session, method: &str, params: &[&str]) -> Result<Response, Failure> {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed).to_string();
        let message = [&[r#"{"jsonrpc":"2.0","id":"#, &id, r#","method":""#, method, r#"","params":"#], params, &["}"]]
            .concat()
            .concat();
        let (head, body) = self.send(Method::POST, session, message.into()).await?;
        let text = if head.status.is_success()
            && content_type(&head).is_some_and(|media| media.starts_with("text/event-stream"))
        {
            let text = answer_in_stream(body, &id).await.map_err(|failure| failure.with_status(head.status))?;
            String::from_utf8(redact(self.credential, text.into_bytes())).ok()
        } else {
            match Content::of_success(&head, body, self.credential).await? {
                Content::Text(text) => Some(text),
                Content::Binary(_) => None,
            }
        };
        Ok(Response { head, text: text.unwrap_or_default() })
    }

    /// Tells the server that a session is no longer needed. It is free to ignore that.
    pub async fn end(&self, session: &Session) {
        if session.id.is_some() {
            let _ = tokio::time::timeout(DRAIN, self.send(Method::DELETE, session, Bytes::new())).await;
        }
    }

    async fn send(&self, method: Method, session: &Session, body: Bytes) -> Result<(Parts, Incoming), Failure> {
        let mut headers = HeaderMap::with_capacity(8);
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.extend(session.id.clone().map(|id| (SESSION_ID, id)));
        headers.extend(session.revision.as_ref().and_then(|revision| Some((PROTOCOL_VERSION, revision.parse().ok()?))));
        let mut request = HttpRequest { method, url: self.url.to_owned(), headers, body };
        for _ in 0..=MAX_REDIRECTS {
            let (head, body) = self.egress.send(authorise(request.clone(), self.settings, self.credential)?).await?;
            // Frameworks answer `/mcp` with a 307 to `/mcp/`. That status says that the request was not carried out.
            let repeats = matches!(head.status.as_u16(), 307 | 308);
            match redirect(&head, &request.url).filter(|target| repeats && Origin::of(target).holds(self.url)) {
                Some(target) => request.url = target.into(),
                None => return Ok((head, body)),
            }
        }
        Err(Failure::too_many_redirects())
    }
}

impl Response {
    /// It has a result or an error.
    pub fn message<'a, T: Deserialize<'a>>(&'a self) -> Result<Message<'a, T>, Failure> {
        let message = serde_json::from_str::<Message<T>>(&self.text).map_err(|cause| self.malformed(cause))?;
        if message.result.is_none() && message.error.is_none() {
            Err(self.malformed("it has no result"))
        } else {
            Ok(message)
        }
    }

    pub fn result<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let Message { result, error, .. } = self.message()?;
        let refused = |error| {
            Failure::new(FailureKind::Status, format!("The MCP server answered {error}.")).with_status(self.head.status)
        };
        result.ok_or_else(|| error.map_or_else(|| self.malformed("it has no result"), refused))
    }

    fn malformed(&self, cause: impl std::fmt::Display) -> Failure {
        Failure::new(FailureKind::Malformed, format!("The reply is not an MCP response: {cause}."))
            .with_status(self.head.status)
    }
}

fn bounded(body: Incoming) -> UnsyncBoxBody<Bytes, Failure> {
    let limited = Limited::new(body, REPLY_BYTES);
    limited
        .map_err(|cause| if cause.is::<LengthLimitError>() { Failure::too_large() } else { Failure::dropped() })
        .boxed_unsync()
}

/// Reads past empty events, comments, notifications and the server's own requests.
async fn answer_in_stream(body: Incoming, id: &str) -> Result<String, Failure> {
    let mut events = SseStream::new(bounded(body));
    while let Some(event) = events.next().await {
        let data = match event {
            Ok(event) => event.data.unwrap_or_default(),
            Err(sse_stream::Error::Body(cause)) => {
                return Err(cause.downcast().map_or_else(|_| Failure::dropped(), |failure| *failure));
            }
            Err(cause) => {
                return Err(Failure::new(FailureKind::Malformed, format!("The event stream is malformed: {cause}.")));
            }
        };
        let answers = |message: Message<serde::de::IgnoredAny>| {
            message.id.is_some_and(|found| found.get().trim_matches('"') == id)
                && (message.result.is_some() || message.error.is_some())
        };
        if serde_json::from_str(&data).is_ok_and(answers) {
            // A connection goes back to the pool only once its body has been read to the end.
            tokio::spawn(tokio::time::timeout(DRAIN, async move { while let Some(Ok(_)) = events.next().await {} }));
            return Ok(data);
        }
    }
    Err(Failure::dropped())
}
