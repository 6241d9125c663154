//! The `ConnectLink` aggregate: a request that a person add an account. It grants nothing, and makes one new account.

use std::time::Duration;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::access::Actor;
use crate::connection::{Label, OwnerType};
use crate::identity::already_exists;
use crate::stream::domain_event;
use crate::{ConnectLinkId, ConnectionId, ConnectorId, ProjectId, Refusal, SessionId, Stream, Time};

pub const LINK_LASTS: Duration = Duration::from_secs(24 * 3600);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ConnectLink {
    pub offer: Option<Offer>,
    pub connected: Option<Connected>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub project: ProjectId,
    pub connector: ConnectorId,
    pub requester: Actor,
    pub session: Option<SessionId>,
    /// Suggestions, which the person can change.
    pub owner_type: OwnerType,
    pub label: Option<Label>,
    pub expires_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connected {
    pub connection: ConnectionId,
    pub label: Label,
    pub owner_type: OwnerType,
}

pub enum LinkCommand {
    Offer(Offer),
    Use { connected: Connected, now: Time },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LinkEvent {
    Offered(Offer),
    Used { connector: ConnectorId, connected: Connected },
}
domain_event!(LinkEvent);

impl ConnectLink {
    /// The offer, if it can still be taken up.
    pub fn open_offer(&self, now: Time) -> Result<&Offer, Refusal> {
        match &self.offer {
            None => Err(Refusal::not_found("connect link")),
            Some(_) if self.connected.is_some() => Err(Refusal::conflict(
                "already_connected",
                "This link has been used. Ask for a new one to add another account.",
            )),
            Some(offer) if now >= offer.expires_at => {
                Err(Refusal::conflict("link_expired", "This link has expired. Ask for a new one."))
            }
            Some(offer) => Ok(offer),
        }
    }
}

impl Aggregate for ConnectLink {
    const TYPE: &'static str = "connect_link";
    type Command = LinkCommand;
    type Event = LinkEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match command {
            LinkCommand::Offer(_) if self.offer.is_some() => return Err(already_exists("connect link")),
            LinkCommand::Offer(offer) => LinkEvent::Offered(offer),
            LinkCommand::Use { connected, now } => {
                LinkEvent::Used { connector: self.open_offer(now)?.connector, connected }
            }
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: LinkEvent) {
        match event {
            LinkEvent::Offered(offer) => self.offer = Some(offer),
            LinkEvent::Used { connected, .. } => self.connected = Some(connected),
        }
    }
}

impl Stream for ConnectLink {
    type Id = ConnectLinkId;
    const CONTROL: bool = false;
}
