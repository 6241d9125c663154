//! An organisation. Its members are assignments.

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::already_exists;
use crate::stream::domain_event;
use crate::{OrganisationId, Refusal, Stream};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Organisation {
    name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OrganisationEvent {
    Created { name: String },
}
domain_event!(OrganisationEvent);

impl Aggregate for Organisation {
    const TYPE: &'static str = "organisation";
    /// The name to create it under.
    type Command = String;
    type Event = OrganisationEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, name: String, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        if self.name.is_some() {
            return Err(already_exists("organisation"));
        }
        sink.write(OrganisationEvent::Created { name }, self).await;
        Ok(())
    }

    fn apply(&mut self, OrganisationEvent::Created { name }: OrganisationEvent) {
        self.name = Some(name);
    }
}

impl Stream for Organisation {
    type Id = OrganisationId;
    const CONTROL: bool = true;
}
