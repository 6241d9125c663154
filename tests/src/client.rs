//! Talks to a gateway as its users do.

use std::sync::LazyLock;

use reqwest::header::{HeaderMap, HeaderName};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

/// Every test has a runtime of its own, so no connection outlives its request.
#[expect(clippy::disallowed_methods, reason = "this client plays the gateway's users")]
static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
    let _ = providers::egress::tls_provider().install_default();
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .redirect(reqwest::redirect::Policy::none())
        .pool_max_idle_per_host(0)
        .build()
        .unwrap()
});

#[derive(Clone)]
pub struct Client {
    pub origin: String,
    headers: HeaderMap,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Client {
    pub fn new(origin: &str) -> Self {
        Self { origin: origin.to_owned(), headers: HeaderMap::new() }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.insert(HeaderName::from_static(name), value.parse().unwrap());
        client
    }

    pub fn without(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.remove(name);
        client
    }

    pub fn bearer(&self, token: &str) -> Self {
        Self::new(&self.origin).with("authorization", &format!("Bearer {token}"))
    }

    /// The same credentials, sent to another node.
    pub fn at(&self, origin: &str) -> Self {
        Self { origin: origin.to_owned(), ..self.clone() }
    }

    /// A browser that has kept the cookie of this reply.
    pub fn browser(&self, reply: &Reply) -> Self {
        Self::new(&self.origin)
            .with("cookie", reply.header("set-cookie").split(';').next().unwrap())
            .with("origin", &self.origin)
    }

    pub fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let url = format!("{}{}", self.origin, path.trim_start_matches(&self.origin));
        HTTP.request(method.parse::<Method>().unwrap(), url).headers(self.headers.clone())
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request("GET", path)).await
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request("DELETE", path)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request("POST", path).json(&body)).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request("PUT", path).json(&body)).await
    }

    pub async fn raw(&self, method: &str, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply::to(self.request(method, path).body(body.into())).await
    }

    pub async fn form(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        Reply::to(self.request("POST", path).form(fields)).await
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Reply {
        self.post("/v1/mcp", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})).await
    }

    /// Calls an MCP tool. Returns whether that is an error, and the JSON in its text.
    pub async fn tool(&self, name: &str, arguments: Value) -> (bool, Value) {
        let result = self.rpc("tools/call", json!({"name": name, "arguments": arguments})).await.ok()["result"].take();
        (result["isError"] == true, serde_json::from_str(&crate::text(&result["content"][0]["text"])).unwrap())
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).unwrap_or_else(|| panic!("no {name} in {self:?}")).to_str().unwrap()
    }

    /// The body as JSON, or null if it is not.
    #[track_caller]
    pub fn is(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:.2000}", self.text);
        serde_json::from_str(&self.text).unwrap_or_default()
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        self.is(if matches!(self.status, 201 | 204) { self.status } else { 200 })
    }

    /// Returns the message.
    #[track_caller]
    pub fn refused(&self, status: u16, code: &str) -> String {
        let body = self.is(status);
        assert_eq!(body["error"], code, "{body}");
        crate::text(&body["message"])
    }

    #[track_caller]
    pub fn denied(&self, status: u16, reason: &str) -> Value {
        let body = self.is(status);
        assert_eq!(
            (&body["ok"], &body["status"], &body["reason"]),
            (&json!(false), &json!("denied"), &json!(reason)),
            "{body}"
        );
        assert!(body["execution_id"].is_string() && !crate::text(&body["hint"]).is_empty(), "{body}");
        body
    }

    #[track_caller]
    pub fn failed(&self, status: u16, code: &str) -> Value {
        let body = self.is(status);
        assert!(body["ok"] == false && crate::text(&body["reason"]).starts_with(&format!("{code}: ")), "{body}");
        body
    }

    /// Returns the execution id.
    #[track_caller]
    pub fn held(&self) -> String {
        let body = self.is(202);
        assert_eq!(body["status"], "pending_approval");
        crate::text(&body["execution_id"])
    }
}
