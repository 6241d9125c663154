//! An organisation and its members.

use std::collections::BTreeMap;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use super::already_exists;
use crate::stream::domain_event;
use crate::{OrganisationId, Refusal, Stream, UserId};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Organisation {
    pub name: String,
    pub members: BTreeMap<UserId, OrganisationRole>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OrganisationRole {
    Owner,
}

pub enum OrganisationCommand {
    Found { name: String, owner: UserId },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OrganisationEvent {
    Created { name: String },
    MemberAdded { user: UserId, role: OrganisationRole },
}
domain_event!(OrganisationEvent);

impl Aggregate for Organisation {
    const TYPE: &'static str = "organisation";
    type Command = OrganisationCommand;
    type Event = OrganisationEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let OrganisationCommand::Found { name, owner } = command;
        if !self.members.is_empty() {
            return Err(already_exists("organisation"));
        }
        sink.write(OrganisationEvent::Created { name }, self).await;
        sink.write(OrganisationEvent::MemberAdded { user: owner, role: OrganisationRole::Owner }, self).await;
        Ok(())
    }

    fn apply(&mut self, event: OrganisationEvent) {
        match event {
            OrganisationEvent::Created { name } => self.name = name,
            OrganisationEvent::MemberAdded { user, role } => {
                self.members.insert(user, role);
            }
        }
    }
}

impl Stream for Organisation {
    type Id = OrganisationId;
    const CONTROL: bool = true;
}
