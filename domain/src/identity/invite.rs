//! An invitation to an organisation. It works once, and for a week.

use std::time::Duration;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::{Email, already_exists};
use crate::assignment::Role;
use crate::stream::domain_event;
use crate::{Digest, InviteId, Lifetime, OrganisationId, Refusal, Stream, Time, UserId};

pub const INVITE_LASTS: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Invite {
    invitation: Option<Invitation>,
    ended: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invitation {
    pub organisation: OrganisationId,
    pub email: Email,
    pub role: Role,
    pub sender: UserId,
    pub hash: Digest,
    pub expires_at: Time,
}

pub enum InviteCommand {
    Send(Invitation),
    Accept { now: Time },
    Revoke,
    Expire { now: Time },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum InviteEvent {
    Sent(Invitation),
    Accepted { organisation: OrganisationId, email: Email },
    Revoked { organisation: OrganisationId, email: Email },
    Expired { organisation: OrganisationId, email: Email },
}
domain_event!(InviteEvent);

impl Aggregate for Invite {
    const TYPE: &'static str = "invite";
    type Command = InviteCommand;
    type Event = InviteEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, self.invitation.clone().filter(|_| !self.ended)) {
            (InviteCommand::Send(_), _) if self.invitation.is_some() => return Err(already_exists("invite")),
            (InviteCommand::Send(invitation), _) => InviteEvent::Sent(invitation),
            (InviteCommand::Accept { now }, Some(Invitation { organisation, email, expires_at, .. }))
                if now < expires_at =>
            {
                InviteEvent::Accepted { organisation, email }
            }
            (InviteCommand::Revoke, Some(Invitation { organisation, email, .. })) => {
                InviteEvent::Revoked { organisation, email }
            }
            (InviteCommand::Expire { now }, Some(Invitation { organisation, email, expires_at, .. }))
                if now >= expires_at =>
            {
                InviteEvent::Expired { organisation, email }
            }
            (InviteCommand::Expire { .. }, _) => return Ok(()),
            (InviteCommand::Accept { .. } | InviteCommand::Revoke, _) => return Err(Refusal::not_found("invite")),
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: InviteEvent) {
        match event {
            InviteEvent::Sent(invitation) => self.invitation = Some(invitation),
            _ => self.ended = true,
        }
    }
}

impl Stream for Invite {
    type Id = InviteId;
    const CONTROL: bool = true;

    fn lifetime(event: &InviteEvent, _: bool) -> Lifetime {
        match event {
            InviteEvent::Sent(invitation) => Lifetime::Opens { due: invitation.expires_at, claim: None, project: None },
            _ => Lifetime::Ends,
        }
    }
}
