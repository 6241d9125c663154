//! Signing in and out.

use api::extract::{Peer, Query};
use api::session::SIGN_IN;
use askama::Template;
use axum::extract::State;
use axum::response::{IntoResponse, Redirect, Response};
use commands::{Gateway, SignedIn};
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::{Page, Posted, Visitor, render, render_refused};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    email: &'a str,
    next: &'a str,
    error: Option<&'a str>,
    needs_setup: bool,
    offers_open_id: bool,
}

#[derive(Deserialize)]
pub struct Destination {
    #[serde(default)]
    next: String,
}

#[derive(Deserialize)]
pub struct Credentials {
    email: String,
    password: SecretString,
    #[serde(default)]
    next: String,
}

pub async fn show(State(gateway): State<Gateway>, Query(to): Query<Destination>) -> Page {
    let needs_setup = gateway.setup_link().await?.is_some();
    Ok(render(&SignIn {
        email: "",
        next: &to.next,
        error: None,
        needs_setup,
        offers_open_id: gateway.offers_open_id(),
    }))
}

pub async fn submit(State(gateway): State<Gateway>, Peer(from): Peer, Posted(form): Posted<Credentials>) -> Response {
    let Credentials { email, password, next } = form;
    match gateway.sign_in(&email, password, from).await {
        Ok(signed_in) => enter(&gateway, signed_in, &next),
        Err(refusal) => render_refused(
            &refusal,
            &SignIn {
                email: &email,
                next: &next,
                error: Some(&refusal.message),
                needs_setup: false,
                offers_open_id: gateway.offers_open_id(),
            },
        ),
    }
}

/// After the public origin, a path that starts with a slash cannot lead to another site.
pub fn enter(gateway: &Gateway, signed_in: SignedIn, next: &str) -> Response {
    let path = Some(next).filter(|next| next.starts_with('/') && next.bytes().all(|byte| byte.is_ascii_graphic()));
    let target = format!("{}{}", gateway.links().origin(), path.unwrap_or("/"));
    (SIGN_IN.set(gateway.links(), Some(signed_in.cookie)), Redirect::to(&target)).into_response()
}

pub async fn sign_out(State(gateway): State<Gateway>, visitor: Visitor) -> Page {
    gateway.sign_out(&visitor.caller).await?;
    Ok((SIGN_IN.set(gateway.links(), None), Redirect::to("/sign-in")).into_response())
}
