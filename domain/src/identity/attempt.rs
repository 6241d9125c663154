//! A failed sign-in. It changes nobody's access, so it is activity and fences nothing.

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::stream::domain_event;
use crate::{AttemptId, Refusal, Stream, UserId};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Attempt;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AttemptEvent {
    /// An address that is nobody's is not kept: people type passwords into that field.
    Failed { user: Option<UserId> },
}
domain_event!(AttemptEvent);

impl Aggregate for Attempt {
    const TYPE: &'static str = "attempt";
    /// Whose password was tried.
    type Command = Option<UserId>;
    type Event = AttemptEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, user: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        sink.write(AttemptEvent::Failed { user }, self).await;
        Ok(())
    }

    fn apply(&mut self, _: AttemptEvent) {}
}

impl Stream for Attempt {
    type Id = AttemptId;
    const CONTROL: bool = false;
}
