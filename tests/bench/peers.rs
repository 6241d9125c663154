//! The fast upstream, which is both a REST API and an MCP server, and nginx as a plain proxy in front of it.

use std::convert::Infallible;
use std::path::Path;
use std::process::{Child, Command};

use beeuni_tests::eventually;
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use tokio::net::{TcpListener, TcpStream};

/// A reply is right only if this came through from the upstream.
pub const MARKER: &str = "right-answer";
const CONTACT: &str = r#"{"id":"42","name":"right-answer"}"#;

/// Runs on a thread of its own. Returns its origin.
pub fn start_upstream() -> String {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    listener.set_nonblocking(true).unwrap();
    let serve = async move {
        let listener = TcpListener::from_std(listener).unwrap();
        while let Ok((stream, _)) = listener.accept().await {
            stream.set_nodelay(true).unwrap();
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)));
        }
    };
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(serve));
    origin
}

async fn answer(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    #[derive(Default, Deserialize)]
    struct Message<'a> {
        id: Option<u64>,
        method: &'a str,
    }
    let (head, body) = request.into_parts();
    let body = body.collect().await.unwrap_or_default().to_bytes();
    let mut reply = Bytes::from_static(CONTACT.as_bytes());
    if head.uri.path() == "/mcp" {
        let Message { id, method } = serde_json::from_slice(&body).unwrap_or_default();
        let result = match method {
            "initialize" => r#"{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}"#,
            "tools/list" => {
                r#"{"tools":[{"name":"get_contact","inputSchema":{"properties":{"id":{}},"required":["id"]}}]}"#
            }
            _ => r#"{"content":[{"type":"text","text":"right-answer"}]}"#,
        };
        reply = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, id.unwrap_or(0)).into();
    }
    let mut response = Response::new(Full::new(reply));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    Ok(response)
}

pub struct Nginx {
    master: Child,
    pub origin: String,
}

impl Nginx {
    /// One worker for each core, with kept-alive upstream connections and no access log.
    pub async fn start(upstream: &str, folder: &Path) -> Self {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (config, upstream) = (folder.join("nginx.conf"), upstream.trim_start_matches("http://"));
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        let text = format!(
            "daemon off; worker_processes auto; pid nginx.pid; events {{ worker_connections 4096; }}
            http {{
                {scratch} access_log off; keepalive_requests 1000000000;
                upstream service {{ server {upstream}; keepalive 1024; keepalive_requests 1000000000; }}
                server {{
                    listen {address} reuseport;
                    location / {{ proxy_pass http://service; proxy_http_version 1.1; proxy_set_header Connection ''; }}
                }}
            }}"
        );
        std::fs::write(&config, text).unwrap();
        let master = Command::new("nginx")
            .args(["-e", "stderr", "-p"])
            .arg(folder)
            .arg("-c")
            .arg(config)
            .spawn()
            .expect("scripts/bench installs nginx");
        let nginx = Self { master, origin: format!("http://{address}") };
        eventually(async || TcpStream::connect(address).await.ok()).await;
        nginx
    }
}

impl Drop for Nginx {
    /// SIGKILL would leave the workers behind.
    fn drop(&mut self) {
        let _ = Command::new("/bin/sh").args(["-c", &format!("kill {}", self.master.id())]).status();
        let _ = self.master.wait();
    }
}
