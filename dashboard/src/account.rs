//! A person's own ways of signing in.

use api::extract::Peer;
use askama::Template;
use axum::extract::State;
use axum::response::Response;
use commands::Gateway;
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::{Posted, Visitor, render, render_refused};

#[derive(Template)]
#[template(path = "account.html")]
struct Account<'a> {
    visitor: &'a Visitor,
    offers_open_id: bool,
    changed: bool,
    error: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Passwords {
    current: SecretString,
    new: SecretString,
}

pub async fn show(State(gateway): State<Gateway>, visitor: Visitor) -> Response {
    render(&Account { visitor: &visitor, offers_open_id: gateway.offers_open_id(), changed: false, error: None })
}

pub async fn submit(
    State(gateway): State<Gateway>,
    Peer(from): Peer,
    visitor: Visitor,
    Posted(form): Posted<Passwords>,
) -> Response {
    let page = Account { visitor: &visitor, offers_open_id: gateway.offers_open_id(), changed: true, error: None };
    match gateway.change_password(&visitor.caller, form.current, form.new, from).await {
        Ok(()) => render(&page),
        Err(refusal) => render_refused(&refusal, &Account { changed: false, error: Some(&refusal.message), ..page }),
    }
}
