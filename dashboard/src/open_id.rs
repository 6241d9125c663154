//! The way to the OpenID provider, and back.

use api::extract::{MaybeSignedIn, Query};
use api::session::OPEN_ID_MEMO;
use askama::Template;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::http::header::REFRESH;
use axum::response::{AppendHeaders, IntoResponse, Redirect};
use commands::{Gateway, Intent, OpenIdReply};
use domain::Refusal;
use serde::Deserialize;

use crate::page::{Page, Posted, render};
use crate::sign_in::enter;

#[derive(Template)]
#[template(path = "onward.html")]
struct Onward<'a> {
    url: &'a str,
}

#[derive(Deserialize)]
pub struct Start {
    next: Option<String>,
    invite: Option<String>,
}

/// The pages' policy lets a form lead only to this origin, so the browser is sent on by a page, not by a redirect.
pub async fn begin(
    State(gateway): State<Gateway>,
    MaybeSignedIn(caller): MaybeSignedIn,
    Posted(start): Posted<Start>,
) -> Page {
    let intent = match (start.invite, start.next) {
        (Some(token), _) => gateway.preview_invite(&token).await.map(|_| Intent::Join(token))?,
        (None, Some(next)) => Intent::SignIn(next),
        (None, None) => Intent::Link(caller.ok_or_else(Refusal::unauthenticated)?.user()?),
    };
    let (url, memo) = gateway.begin_open_id(intent).await?;
    let url = domain::web_url(&url, None)
        .map_err(|why| Refusal::internal(format!("The provider's authorisation URL {why}.")))?;
    Ok((
        OPEN_ID_MEMO.set(gateway.links(), Some(memo)),
        [(REFRESH, format!("0; url={url}"))],
        render(&Onward { url: url.as_str() }),
    )
        .into_response())
}

pub async fn finish(
    State(gateway): State<Gateway>,
    MaybeSignedIn(caller): MaybeSignedIn,
    headers: HeaderMap,
    Query(reply): Query<OpenIdReply>,
) -> Page {
    let memo = OPEN_ID_MEMO.get(gateway.links(), &headers).unwrap_or_default();
    let response = match gateway.finish_open_id(&memo, reply, caller.as_ref()).await? {
        (Intent::SignIn(next), Some(signed_in)) => enter(&gateway, signed_in, &next),
        (_, Some(signed_in)) => enter(&gateway, signed_in, "/"),
        (_, None) => Redirect::to("/account").into_response(),
    };
    Ok((AppendHeaders(OPEN_ID_MEMO.set(gateway.links(), None)), response).into_response())
}
