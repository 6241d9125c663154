//! One of our own tokens: a personal token, a service account's, or the cookie of a signed-in browser.

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use super::already_exists;
use crate::access::{Actor, CredentialKind};
use crate::stream::domain_event;
use crate::{Digest, Lifetime, Refusal, Stream, Time, TokenId};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Token {
    grant: Option<Grant>,
    ended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub owner: Actor,
    pub kind: CredentialKind,
    pub name: String,
    /// The token itself is never stored.
    pub hash: Digest,
    pub scope: Scope,
    pub expires_at: Option<Time>,
}

impl Grant {
    pub fn is_live(&self, now: Time) -> bool {
        self.expires_at.is_none_or(|end| now < end)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub enum Scope {
    /// Everything that the token's owner may do.
    #[default]
    #[serde(rename = "beeuni")]
    Full,
    /// Find and call connectors; change nothing.
    #[serde(rename = "connector:execute")]
    Execute,
}

pub enum TokenCommand {
    Issue { grant: Grant, now: Time },
    Revoke { owner: Actor },
    Expire { now: Time },
}

/// The closing events repeat whose token it was, because nodes forget a token once it has ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TokenEvent {
    Issued(Grant),
    Revoked { owner: Actor, kind: CredentialKind, name: String },
    Expired { owner: Actor, kind: CredentialKind, name: String },
}
domain_event!(TokenEvent);

impl Aggregate for Token {
    const TYPE: &'static str = "token";
    type Command = TokenCommand;
    type Event = TokenEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, self.grant.clone().filter(|_| !self.ended)) {
            (TokenCommand::Issue { .. }, _) if self.grant.is_some() => return Err(already_exists("token")),
            (TokenCommand::Issue { grant, now }, _) if grant.is_live(now) => TokenEvent::Issued(grant),
            (TokenCommand::Issue { .. }, _) => {
                return Err(Refusal::invalid("invalid_request", "`expires_at` must be in the future."));
            }
            (TokenCommand::Revoke { owner }, Some(Grant { owner: actual, kind, name, .. })) if owner == actual => {
                TokenEvent::Revoked { owner, kind, name }
            }
            (TokenCommand::Revoke { .. }, _) => return Err(Refusal::not_found("token")),
            (TokenCommand::Expire { now }, Some(grant)) if !grant.is_live(now) => {
                TokenEvent::Expired { owner: grant.owner, kind: grant.kind, name: grant.name }
            }
            (TokenCommand::Expire { .. }, _) => return Ok(()),
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: TokenEvent) {
        match event {
            TokenEvent::Issued(grant) => self.grant = Some(grant),
            TokenEvent::Revoked { .. } | TokenEvent::Expired { .. } => self.ended = true,
        }
    }
}

impl Stream for Token {
    type Id = TokenId;
    const CONTROL: bool = true;

    fn lifetime(event: &TokenEvent, _: bool) -> Lifetime {
        match event {
            TokenEvent::Issued(Grant { expires_at: Some(due), .. }) => {
                Lifetime::Opens { due: *due, claim: None, project: None }
            }
            TokenEvent::Issued(_) => Lifetime::Unchanged,
            TokenEvent::Revoked { .. } | TokenEvent::Expired { .. } => Lifetime::Ends,
        }
    }
}
