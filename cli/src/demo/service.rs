//! The demo's sample service: a small CRM that answers only to its API key.

use std::net::SocketAddr;

use anyhow::Result;
use axum::extract::{Path, Request};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::server::listen;

pub async fn start(key: &str) -> Result<SocketAddr> {
    let expected = format!("Bearer {key}");
    let require_key = from_fn(move |request: Request, next: Next| {
        let known = request.headers().get(AUTHORIZATION).is_some_and(|sent| *sent == expected);
        async move { if known { next.run(request).await } else { StatusCode::UNAUTHORIZED.into_response() } }
    });
    let contact = async |Path(id): Path<String>| {
        Json(json!({"id": id, "company": "Example Ltd", "email": "billing@example.com"}))
    };
    let service = Router::new()
        .route("/contacts/{id}", get(contact).delete(async || StatusCode::NO_CONTENT))
        .route("/emails", post(async |Json(email): Json<Value>| Json(json!({"queued": true, "to": email["to"]}))))
        .route_layer(require_key)
        .route("/openapi.yaml", get(async || include_str!("openapi.yaml")));
    let (listener, address) = listen("127.0.0.1:0").await?;
    tokio::spawn(axum::serve(listener, service).into_future());
    Ok(address)
}
