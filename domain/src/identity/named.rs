//! Groups and service accounts. Each is only a name in an organisation; assignments give it members and rights.

use std::marker::PhantomData;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use uuid::Uuid;

use super::already_exists;
use crate::assignment::Principal;
use crate::stream::domain_event;
use crate::{GroupId, OrganisationId, Refusal, ServiceAccountId, Stream};

pub type Group = Named<GroupId>;
pub type ServiceAccount = Named<ServiceAccountId>;

pub trait Kind: Copy + Send + Sync + Into<Uuid> + From<Uuid> + 'static {
    const TYPE: &'static str;
    /// What people call it.
    const NOUN: &'static str;

    fn principal(self) -> Principal;
}

impl Kind for GroupId {
    const TYPE: &'static str = "group";
    const NOUN: &'static str = "group";

    fn principal(self) -> Principal {
        Principal::Group(self)
    }
}

impl Kind for ServiceAccountId {
    const TYPE: &'static str = "service_account";
    const NOUN: &'static str = "service account";

    fn principal(self) -> Principal {
        Principal::ServiceAccount(self)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Named<Id> {
    created: bool,
    deleted: bool,
    kind: PhantomData<Id>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub organisation: OrganisationId,
    pub name: String,
}

pub enum NamedCommand {
    Create(Listing),
    /// Its assignments go with it.
    Delete,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NamedEvent {
    Created(Listing),
    Deleted {},
}
domain_event!(NamedEvent);

impl<Id> Default for Named<Id> {
    fn default() -> Self {
        Self { created: false, deleted: false, kind: PhantomData }
    }
}

impl<Id: Kind> Aggregate for Named<Id> {
    const TYPE: &'static str = Id::TYPE;
    type Command = NamedCommand;
    type Event = NamedEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match command {
            NamedCommand::Create(_) if self.created => return Err(already_exists(Id::NOUN)),
            NamedCommand::Create(listing) => NamedEvent::Created(listing),
            NamedCommand::Delete if self.created && !self.deleted => NamedEvent::Deleted {},
            NamedCommand::Delete => return Err(Refusal::not_found(Id::NOUN)),
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: NamedEvent) {
        (self.created, self.deleted) = (true, event == NamedEvent::Deleted {});
    }
}

impl<Id: Kind> Stream for Named<Id> {
    type Id = Id;
    const CONTROL: bool = true;
}
