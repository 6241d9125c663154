//! The `Session` aggregate: one agent at work in one project, for whoever started it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use crate::access::Actor;
use crate::identity::already_exists;
use crate::stream::domain_event;
use crate::{ConnectionId, Digest, Lifetime, ProjectId, Refusal, SecretId, SessionId, Stream, Time, TokenId};

/// How long a session lasts at most.
pub const SESSION_LASTS: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// Kept after the end, for the record.
    pub terms: Option<Terms>,
    pub ended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub project: ProjectId,
    pub agent: Arc<str>,
    pub name: String,
    pub starter: Actor,
    /// The bearer token that started it. Revoking that ends the session.
    pub parent: Option<TokenId>,
    pub visibility: Visibility,
    pub bindings: Bindings,
    /// The vault row that holds the `callback_url`, which may carry a secret of its own.
    pub callback: Option<SecretId>,
    /// Of the session's token.
    pub hash: Digest,
    pub expires_at: Time,
}

/// By connector slug.
pub type Bindings = BTreeMap<String, Binding>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Binding {
    pub connection_id: ConnectionId,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Visibility {
    /// It can use whatever its starter can.
    #[default]
    Private,
    /// Everyone in the project sees it, so it uses nothing that is only for some of them.
    Project,
}

pub enum SessionCommand {
    Start(Box<Terms>),
    Bind(Bindings),
    SetVisibility(Visibility),
    End,
    Expire { now: Time },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SessionEvent {
    Started(Box<Terms>),
    ScopeChanged { bindings: Bindings },
    VisibilityChanged { old: Visibility, new: Visibility },
    Ended { erased: Option<SecretId> },
    Expired { erased: Option<SecretId> },
}
domain_event!(SessionEvent);

impl Aggregate for Session {
    const TYPE: &'static str = "session";
    type Command = SessionCommand;
    type Event = SessionEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, self.terms.as_ref().filter(|_| !self.ended)) {
            (SessionCommand::Start(_), _) if self.terms.is_some() => return Err(already_exists("session")),
            (SessionCommand::Start(terms), _) => SessionEvent::Started(terms),
            (SessionCommand::Expire { now }, Some(terms)) if now >= terms.expires_at => {
                SessionEvent::Expired { erased: terms.callback }
            }
            (SessionCommand::Expire { .. }, _) => return Ok(()),
            (_, None) => return Err(Refusal::not_found("session")),
            (SessionCommand::Bind(bindings), Some(terms)) if terms.bindings == bindings => return Ok(()),
            (SessionCommand::Bind(bindings), _) => SessionEvent::ScopeChanged { bindings },
            (SessionCommand::SetVisibility(new), Some(terms)) if terms.visibility == new => return Ok(()),
            (SessionCommand::SetVisibility(new), Some(terms)) => {
                SessionEvent::VisibilityChanged { old: terms.visibility, new }
            }
            (SessionCommand::End, Some(terms)) => SessionEvent::Ended { erased: terms.callback },
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: SessionEvent) {
        match (event, &mut self.terms) {
            (SessionEvent::Started(started), terms) => *terms = Some(*started),
            (SessionEvent::ScopeChanged { bindings }, Some(terms)) => terms.bindings = bindings,
            (SessionEvent::VisibilityChanged { new, .. }, Some(terms)) => terms.visibility = new,
            (SessionEvent::Ended { .. } | SessionEvent::Expired { .. }, _) => self.ended = true,
            (_, None) => {}
        }
    }
}

impl Stream for Session {
    type Id = SessionId;
    const CONTROL: bool = true;

    fn lifetime(event: &SessionEvent, _: bool) -> Lifetime {
        match event {
            SessionEvent::Started(terms) => Lifetime::Opens { due: terms.expires_at, claim: None, project: None },
            SessionEvent::Ended { .. } | SessionEvent::Expired { .. } => Lifetime::Ends,
            _ => Lifetime::Unchanged,
        }
    }

    fn erases(event: &SessionEvent) -> Option<SecretId> {
        if let SessionEvent::Ended { erased } | SessionEvent::Expired { erased } = event { *erased } else { None }
    }
}
