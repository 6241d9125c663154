//! Requests to a gateway.

use std::time::Duration;

use anyhow::{Context, Result};
use domain::manifest::Problem;
use domain::text;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub struct Remote {
    pub host: String,
    http: Client,
}

/// An error reply.
#[derive(Debug, Deserialize)]
pub struct Refused {
    pub error: String,
    pub message: String,
    #[serde(default)]
    pub problems: Vec<Problem>,
    /// As it came, for `--json`.
    #[serde(skip)]
    pub body: String,
}

impl Remote {
    /// There is no overall timeout: the gateway has its own, and must be the one to say how a call ended.
    pub fn new(host: String, token: Option<&str>) -> Result<Self> {
        let mut headers = HeaderMap::new();
        if let Some(token) = token {
            let mut value = HeaderValue::try_from(format!("Bearer {}", token.trim()))
                .context("the token has characters that no token has")?;
            value.set_sensitive(true);
            headers.insert(AUTHORIZATION, value);
        }
        #[expect(clippy::disallowed_methods, reason = "this is the command line's way to the gateway")]
        let mut http = Client::builder()
            .default_headers(headers)
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never());
        if host.starts_with("http:") {
            // Loading the system's certificates takes longer than the whole request, and a proxy would read the token.
            http = http.tls_certs_only([]).no_proxy();
        }
        Ok(Self { http: http.connect_timeout(Duration::from_secs(10)).build()?, host })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.host))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.json(self.request(Method::GET, path)).await
    }

    /// Follows `next_cursor` to the end, and joins the lists under `key`.
    pub async fn every_page<T: DeserializeOwned>(&self, path: &str, key: &str) -> Result<T> {
        let mut whole: Value = self.get(path).await?;
        while let Value::String(cursor) = whole["next_cursor"].take() {
            let mut page: Value = self.json(self.request(Method::GET, path).query(&[("cursor", cursor)])).await?;
            if let (Some(items), Some(more)) = (whole[key].as_array_mut(), page[key].as_array_mut()) {
                items.append(more);
            }
            whole["next_cursor"] = page["next_cursor"].take();
        }
        Ok(serde_json::from_value(whole)?)
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.json(self.request(Method::POST, path).json(body)).await
    }

    pub async fn delete(&self, path: &str) -> Result<()> {
        self.send(self.request(Method::DELETE, path)).await.map(drop)
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let body = self.send(request).await?.bytes().await?;
        serde_json::from_slice(&body)
            .with_context(|| format!("{} did not answer as a Beeuni gateway of this version does", self.host))
    }

    /// Fails unless the reply is 2xx.
    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = self.exchange(request).await?;
        match response.status() {
            status if status.is_success() => Ok(response),
            status => Err(self.refusal(status, response.text().await?)),
        }
    }

    pub async fn exchange(&self, request: RequestBuilder) -> Result<Response> {
        request.send().await.map_err(|cause| {
            let context = match cause.is_connect() {
                true => format!("cannot reach the gateway at {}", self.host),
                false => format!("the gateway at {} did not answer; the request may have been carried out", self.host),
            };
            anyhow::anyhow!("{context}: {}", anyhow::Error::from(cause).root_cause())
        })
    }

    pub fn refusal(&self, status: StatusCode, body: String) -> anyhow::Error {
        match serde_json::from_str::<Refused>(&body) {
            Ok(refused) => Refused { body, ..refused }.into(),
            Err(_) => anyhow::anyhow!("{} answered {status}: {}", self.host, text::shortened(body.trim(), 200)),
        }
    }
}

impl std::fmt::Display for Refused {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} ({})", self.message, self.error)
    }
}

impl std::error::Error for Refused {}
