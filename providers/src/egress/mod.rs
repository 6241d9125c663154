//! The one way out: a pooled HTTP client that checks every address, uses no proxy, and follows no redirect by itself.

mod connect;
mod guard;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use connect::Dialer;
use domain::catalog::HttpRequest;
use domain::limits::REPLY_BYTES;
use domain::web_url;
pub use guard::{Blocked, Guard};
use http::header::{LOCATION, USER_AGENT};
use http::response::Parts;
use http::{HeaderValue, Method, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};
use url::Url;

use crate::{Failure, FailureKind};

pub(crate) const MAX_REDIRECTS: usize = 5;
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Egress {
    guard: Arc<Guard>,
    client: Client<HttpsConnector<Dialer>, Full<Bytes>>,
}

impl Egress {
    pub fn new(guard: Guard) -> Result<Self, rustls::Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if roots.is_empty() {
            tracing::warn!(
                "this system has no trusted certificates, so every HTTPS upstream will fail; install them, or set SSL_CERT_FILE"
            );
        }
        let tls = ClientConfig::builder_with_provider(tls_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let guard = Arc::new(guard);
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls)
            .https_or_http()
            .enable_http1()
            .wrap_connector(Dialer(guard.clone()));
        #[expect(clippy::disallowed_methods, reason = "this is the guarded client")]
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(connector);
        Ok(Self { guard, client })
    }

    pub fn guard(&self) -> &Guard {
        &self.guard
    }

    /// A request that has begun to leave is never sent again. No failure mentions the URL, which may hold a key.
    pub async fn send(&self, request: HttpRequest) -> Result<(Parts, Incoming), Failure> {
        let HttpRequest { method, url, mut headers, body } = request;
        headers.entry(USER_AGENT).or_insert(HeaderValue::from_static(concat!("beeuni/", env!("CARGO_PKG_VERSION"))));
        if body.is_empty() && matches!(method, Method::POST | Method::PUT | Method::PATCH) {
            // Some servers answer 411 to a write that states no length.
            headers.insert(http::header::CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        let mut request = Request::new(Full::new(body));
        *request.uri_mut() = url
            .try_into()
            .map_err(|cause| Failure::new(FailureKind::Unreachable, format!("The URL is unusable: {cause}.")))?;
        (*request.method_mut(), *request.headers_mut()) = (method, headers);
        self.client.request(request).await.map(Response::into_parts).map_err(|error| {
            let causes = || std::iter::successors(Some(&error as &dyn Error), |cause| (*cause).source());
            match (causes().find_map(|cause| cause.downcast_ref::<Blocked>()), causes().last()) {
                (Some(blocked), _) => blocked.clone().into(),
                (_, Some(cause)) if error.is_connect() => Failure::new(
                    FailureKind::Unreachable,
                    format!("The service could not be reached, and nothing was sent: {cause}."),
                ),
                _ => Failure::dropped(),
            }
        })
    }

    /// Fetches a public document, following redirects anywhere that the guard admits. Returns it with its final URL.
    pub async fn download(&self, mut url: Url) -> Result<(Url, Vec<u8>), Failure> {
        for _ in 0..=MAX_REDIRECTS {
            let request = HttpRequest {
                method: Method::GET,
                url: url.to_string(),
                headers: Default::default(),
                body: Bytes::new(),
            };
            let (head, body) = self.send(request).await?;
            match redirect(&head, url.as_str()) {
                Some(next) => url = next,
                None if head.status.is_success() => return Ok((url, collect(&head, body).await?)),
                None => return Err(Failure::of_status(&head, "")),
            }
        }
        Err(Failure::too_many_redirects())
    }
}

/// The cryptography behind every TLS connection of the program.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but builds with nothing more than a C compiler")]
pub fn tls_provider() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Where a redirect leads.
pub(crate) fn redirect(head: &Parts, from: &str) -> Option<Url> {
    let location = head.headers.get(LOCATION).filter(|_| matches!(head.status.as_u16(), 301..=303 | 307 | 308))?;
    web_url(std::str::from_utf8(location.as_bytes()).ok()?, Some(&from.parse().ok()?)).ok()
}

/// Stops reading at the limit.
pub(crate) async fn collect(head: &Parts, mut body: Incoming) -> Result<Vec<u8>, Failure> {
    let stated = usize::try_from(body.size_hint().lower()).ok().filter(|length| *length <= REPLY_BYTES);
    let mut bytes = Vec::with_capacity(stated.ok_or_else(|| Failure::too_large().with_status(head.status))?);
    while let Some(frame) = body.frame().await {
        if let Some(chunk) = frame.map_err(|_| Failure::dropped().with_status(head.status))?.data_ref() {
            if bytes.len() + chunk.len() > REPLY_BYTES {
                return Err(Failure::too_large().with_status(head.status));
            }
            bytes.extend_from_slice(chunk);
        }
    }
    Ok(bytes)
}
