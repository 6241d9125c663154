//! A loopback service that records what reaches it, and answers as a test tells it to.

use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Request, Response};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub struct Upstream {
    pub origin: String,
    state: Arc<Mutex<State>>,
}

type Route = Arc<dyn Fn(&Seen) -> Answer + Send + Sync>;

#[derive(Default)]
struct State {
    documents: HashMap<String, Bytes>,
    routes: HashMap<String, Route>,
    seen: Vec<Seen>,
}

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// The path and query, as they were on the wire.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

#[derive(Clone, Default)]
pub struct Answer {
    /// Zero closes the connection without a reply.
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
    gate: Option<Arc<Semaphore>>,
}

impl Answer {
    pub fn json(status: u16, body: Value) -> Self {
        Self::bytes(status, "application/json", body.to_string())
    }

    pub fn bytes(status: u16, media_type: &str, body: impl Into<Bytes>) -> Self {
        Self { status, body: body.into(), ..Self::default() }.header("content-type", media_type)
    }

    pub fn redirect(status: u16, location: &str) -> Self {
        Self { status, ..Self::default() }.header("location", location)
    }

    pub fn hang_up() -> Self {
        Self::default()
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| std::str::from_utf8(value.as_bytes()).unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

impl Upstream {
    pub async fn start() -> Self {
        Self::listen(None).await
    }

    /// Its origin is then on `localhost`.
    pub async fn start_tls(config: rustls::ServerConfig) -> Self {
        Self::listen(Some(TlsAcceptor::from(Arc::new(config)))).await
    }

    /// Serves a document, and does not record requests for it. Returns its URL.
    pub fn serve(&self, path: &str, document: impl Into<Bytes>) -> String {
        self.state.lock().documents.insert(path.to_owned(), document.into());
        format!("{}{path}", self.origin)
    }

    /// Any other path answers with `{"path": …}`.
    pub fn on(&self, path: &str, route: impl Fn(&Seen) -> Answer + Send + Sync + 'static) {
        self.state.lock().routes.insert(path.to_owned(), Arc::new(route));
    }

    /// Requests for this path are recorded at once, and answered when the returned gate is closed.
    pub fn stall(&self, path: &str) -> Arc<Semaphore> {
        let gate = Arc::new(Semaphore::new(0));
        let answer = Answer { gate: Some(gate.clone()), ..Answer::json(200, json!({})) };
        self.on(path, move |_| answer.clone());
        gate
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.state.lock().seen.clone()
    }

    pub fn count(&self) -> usize {
        self.state.lock().seen.len()
    }

    pub fn last(&self) -> Seen {
        self.state.lock().seen.last().cloned().expect("nothing reached the upstream")
    }

    pub async fn await_requests(&self, count: usize) {
        crate::eventually(async || (self.count() >= count).then_some(())).await;
    }

    async fn listen(tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let host = if tls.is_some() { "https://localhost" } else { "http://127.0.0.1" };
        let upstream =
            Self { origin: format!("{host}:{}", listener.local_addr().unwrap().port()), state: Arc::default() };
        let accepting = upstream.clone();
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (upstream, tls) = (accepting.clone(), tls.clone());
                stream.set_nodelay(true).unwrap();
                tokio::spawn(async move {
                    match tls {
                        None => upstream.converse(stream).await,
                        Some(tls) => upstream.converse(tls.accept(stream).await.ok()?).await,
                    }
                });
            }
        });
        upstream
    }

    async fn converse(&self, stream: impl AsyncRead + AsyncWrite + Unpin) -> Option<()> {
        http1::Builder::new()
            .serve_connection(TokioIo::new(stream), service_fn(|request| self.answer(request)))
            .await
            .ok()
    }

    async fn answer(&self, request: Request<Incoming>) -> Result<Response<Full<Bytes>>, &'static str> {
        let (head, body) = request.into_parts();
        let (path, body) = (head.uri.path(), body.collect().await.map_err(|_| "cut short")?.to_bytes());
        let seen = Seen { method: head.method.to_string(), target: head.uri.to_string(), headers: head.headers, body };
        let route = {
            let mut state = self.state.lock();
            if let Some(document) = state.documents.get(path) {
                return Ok(Response::new(document.clone().into()));
            }
            state.seen.push(seen.clone());
            state.routes.get(path).cloned()
        };
        let answer = route.map_or_else(|| Answer::json(200, json!({"path": path})), |route| route(&seen));
        if let Some(gate) = &answer.gate {
            let _ = gate.acquire().await;
        }
        let response = answer
            .headers
            .iter()
            .fold(Response::builder().status(answer.status), |response, (name, value)| response.header(*name, value));
        response.body(answer.body.into()).map_err(|_| "hanging up")
    }
}
