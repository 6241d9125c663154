//! Reading requests. Every way in which one can be wrong becomes a refusal with a code.

use std::net::IpAddr;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::HeaderMap;
use axum::http::header::{AUTHORIZATION, EXPECT};
use axum::http::request::Parts;
use commands::{Gateway, hash_token};
use domain::access::{Caller, Presented};
use domain::limits::REQUEST_BYTES;
use domain::{Refusal, RefusalKind, json, text};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use crate::{ApiError, session};

const BODY_TIMEOUT: Duration = Duration::from_secs(60);
/// A client that is still sending would see a reset in place of the refusal, so some of the rest is read and dropped.
const DISCARD_FOR: Duration = Duration::from_secs(1);

/// The address at the other end of the connection. The server puts it on each request.
#[derive(Clone, Copy)]
pub struct Peer(pub IpAddr);

/// The caller, by bearer token or else by cookie.
pub struct Auth(pub Caller);

/// Whoever the cookie says is signed in, for routes that also serve those who are not.
pub struct MaybeSignedIn(pub Option<Caller>);

pub struct Path<T>(pub T);

pub struct Query<T>(pub T);

/// A JSON body of at most `LIMIT` bytes, whatever its `Content-Type`.
pub struct JsonBody<T, const LIMIT: usize = REQUEST_BYTES>(pub T);

impl FromRequestParts<Gateway> for Auth {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        let presented = match parts.headers.contains_key(AUTHORIZATION) {
            true => bearer(&parts.headers)?,
            false => session::from_cookie(gateway.links(), &parts.method, &parts.headers)?,
        };
        Ok(Self(gateway.identify(presented).await?))
    }
}

impl FromRequestParts<Gateway> for MaybeSignedIn {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        let caller =
            async { gateway.identify(session::from_cookie(gateway.links(), &parts.method, &parts.headers)?).await };
        match caller.await {
            Err(refusal) if refusal.kind == RefusalKind::Unavailable => Err(refusal.into()),
            caller => Ok(Self(caller.ok())),
        }
    }
}

pub(crate) fn bearer(headers: &HeaderMap) -> Result<Presented, Refusal> {
    let parts = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, token) =
        parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(Refusal::unauthenticated)?;
    Ok(Presented::Bearer(hash_token(token.trim())))
}

impl<S: Sync> FromRequestParts<S> for Peer {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(*parts.extensions.get().ok_or_else(|| Refusal::internal("The server did not say who is connected."))?)
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, ApiError> {
        let malformed = |_| {
            Refusal::new(
                RefusalKind::NotFound,
                "not_found",
                "There is nothing at this path: an id in it is not a UUID.",
            )
        };
        Ok(Self(extract::Path::from_request_parts(parts, state).await.map_err(malformed)?.0))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        let query = extract::Query::try_from_uri(&parts.uri)
            .map_err(|cause| Refusal::invalid("invalid_request", format!("{cause}.")))?;
        Ok(Self(query.0))
    }
}

impl<T: DeserializeOwned, S: Sync, const LIMIT: usize> FromRequest<S> for JsonBody<T, LIMIT> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> Result<Self, ApiError> {
        Ok(Self(json::parse(&text::decode(&body_bytes(request, LIMIT).await?)?)?))
    }
}

pub async fn body_bytes(request: Request, limit: usize) -> Result<Bytes, Refusal> {
    let waits_for_leave = request.headers().contains_key(EXPECT);
    let mut body = request.into_body();
    if body.size_hint().lower() <= limit as u64 {
        match timeout(BODY_TIMEOUT, Limited::new(&mut body, limit).collect()).await {
            Ok(Ok(whole)) => return Ok(whole.to_bytes()),
            Ok(Err(cause)) if cause.is::<LengthLimitError>() => {}
            _ => {
                return Err(Refusal::invalid(
                    "incomplete_request",
                    "The request's body did not arrive whole within a minute. Send it again.",
                ));
            }
        }
    }
    if !waits_for_leave {
        let _ = timeout(DISCARD_FOR, discard(body)).await;
    }
    Err(Refusal::new(
        RefusalKind::TooLarge,
        "request_too_large",
        format!("The request's body is larger than {} MiB. Send less.", limit >> 20),
    ))
}

async fn discard(mut body: Body) {
    while let Some(Ok(_)) = body.frame().await {}
}
