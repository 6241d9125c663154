//! Opens TCP connections, to the very addresses that the guard admitted.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::dns::Name;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tower_service::Service;

use super::{Blocked, Guard};

type BoxError = Box<dyn std::error::Error + Send + Sync>;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Dialer(pub Arc<Guard>);

impl Service<Uri> for Dialer {
    type Response = TokioIo<TcpStream>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let (guard, tls) = (self.0.clone(), uri.scheme_str() == Some("https"));
        async move {
            // An IP literal never reaches the resolver, so it is checked here.
            guard.check_host(uri.host().unwrap_or_default(), tls)?;
            let mut connector = HttpConnector::new_with_resolver(Resolver { guard, tls });
            connector.enforce_http(false);
            connector.set_nodelay(true);
            connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
            Ok(connector.call(uri).await?)
        }
        .boxed()
    }
}

#[derive(Clone)]
struct Resolver {
    guard: Arc<Guard>,
    tls: bool,
}

impl Service<Name> for Resolver {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let Self { guard, tls } = self.clone();
        async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let admitted: Vec<_> = found.filter(|address| guard.admits(address.ip(), tls)).collect();
            if admitted.is_empty() { Err(Blocked::of(name.as_str(), tls).into()) } else { Ok(admitted.into_iter()) }
        }
        .boxed()
    }
}
