//! The page behind an invite's link.

use api::extract::{MaybeSignedIn, Query};
use askama::Template;
use axum::extract::State;
use commands::{Gateway, InvitePreview};
use domain::access::Caller;
use secrecy::SecretString;
use serde::Deserialize;

use crate::page::{Page, Posted, filters, render, render_refused};
use crate::sign_in::enter;

#[derive(Template)]
#[template(path = "invite.html")]
struct Invite<'a> {
    token: &'a str,
    invite: InvitePreview,
    /// The address has a user, and that user is signed in.
    recognised: bool,
    offers_open_id: bool,
    error: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Acceptance {
    #[serde(default)]
    token: String,
    password: Option<SecretString>,
}

pub async fn show(
    State(gateway): State<Gateway>,
    MaybeSignedIn(caller): MaybeSignedIn,
    Query(link): Query<Acceptance>,
) -> Page {
    Ok(render(&Invite::open(&gateway, &link.token, caller).await?))
}

pub async fn submit(
    State(gateway): State<Gateway>,
    MaybeSignedIn(caller): MaybeSignedIn,
    Posted(Acceptance { token, password }): Posted<Acceptance>,
) -> Page {
    Ok(match gateway.accept_invite(&token, password, caller.as_ref()).await {
        Ok(signed_in) => enter(&gateway, signed_in, "/"),
        Err(refusal) => render_refused(
            &refusal,
            &Invite { error: Some(&refusal.message), ..Invite::open(&gateway, &token, caller).await? },
        ),
    })
}

impl<'a> Invite<'a> {
    async fn open(gateway: &Gateway, token: &'a str, caller: Option<Caller>) -> Result<Self, domain::Refusal> {
        let invite = gateway.preview_invite(token).await?;
        let recognised = invite.user.is_some() && invite.user == caller.and_then(|caller| caller.actor().user());
        Ok(Self { token, invite, recognised, offers_open_id: gateway.offers_open_id(), error: None })
    }

    fn role(&self) -> &'static str {
        self.invite.role.into()
    }
}
