//! Accepts connections, and drains them when told to stop.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use api::extract::Peer;
use commands::Gateway;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tower_service::Service;

/// How long a connection may wait for the head of a request. It outlasts the usual load balancer's 60 seconds.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
/// Calls that are still in flight after this are left for another node, or the next start, to mark as unknown.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

pub async fn listen(address: &str) -> Result<(TcpListener, SocketAddr)> {
    // Each call holds two sockets, and many systems start a process with room for only 1,024.
    let _ = rlimit::increase_nofile_limit(u64::MAX);
    let listener = TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))?;
    let bound = listener.local_addr()?;
    Ok((listener, bound))
}

/// Catches SIGINT and SIGTERM from now on.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

pub async fn serve_until(stop: impl Future<Output = ()>, listener: TcpListener, gateway: Gateway) {
    let router = api::router().merge(dashboard::router()).with_state::<()>(gateway.clone());
    let (connections, mut http) = (GracefulShutdown::new(), http1::Builder::new());
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT);
    let upkeep = tokio::spawn({
        let gateway = gateway.clone();
        async move { gateway.keep_up().await }
    });
    let mut stop = pin!(stop);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        let (stream, peer) = match accepted {
            Ok(accepted) => accepted,
            Err(cause) => {
                tracing::warn!("cannot accept a connection: {cause}");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let _ = stream.set_nodelay(true);
        let router = router.clone();
        let service = service_fn(move |mut request| {
            request.extensions_mut().insert(Peer(peer.ip()));
            router.clone().call(request)
        });
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    upkeep.abort();
    let drained = tokio::time::timeout(DRAIN_TIMEOUT, async {
        connections.shutdown().await;
        gateway.close().await;
    });
    if drained.await.is_err() {
        tracing::warn!("stopping with calls still in flight");
    }
}
