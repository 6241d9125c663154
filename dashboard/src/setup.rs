//! The page behind the set-up link: it makes the first owner, and signs them in.

use api::extract::{Peer, Query};
use api::session::SIGN_IN;
use askama::Template;
use axum::extract::State;
use axum::response::IntoResponse;
use commands::Gateway;
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::{Page, Posted, render, render_refused};

#[derive(Template)]
#[template(path = "setup.html")]
struct Setup<'a> {
    token: &'a str,
    email: &'a str,
    error: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "setup_done.html")]
struct Done<'a> {
    origin: &'a str,
    token: &'a str,
}

#[derive(Deserialize)]
pub struct Link {
    #[serde(default)]
    token: String,
}

#[derive(Deserialize)]
pub struct Owner {
    token: String,
    email: String,
    password: SecretString,
}

pub async fn show(State(gateway): State<Gateway>, Query(link): Query<Link>) -> Page {
    gateway.check_setup_token(&link.token).await?;
    Ok(render(&Setup { token: &link.token, email: "", error: None }))
}

pub async fn submit(
    State(gateway): State<Gateway>,
    Peer(from): Peer,
    Posted(Owner { token, email, password }): Posted<Owner>,
) -> Page {
    gateway.check_setup_token(&token).await?;
    let made = match gateway.bootstrap(&email, password.clone()).await {
        Ok(made) => made,
        Err(refusal) => {
            return Ok(render_refused(
                &refusal,
                &Setup { token: &token, email: &email, error: Some(&refusal.message) },
            ));
        }
    };
    // The token is shown only once, so it is shown even if signing in fails.
    let cookie = gateway
        .sign_in(&email, password, from)
        .await
        .ok()
        .map(|signed_in| SIGN_IN.set(gateway.links(), Some(signed_in.cookie)));
    Ok((cookie, render(&Done { origin: gateway.links().origin(), token: &made.token })).into_response())
}
