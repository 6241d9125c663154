//! The `Callback` aggregate: one piece of news for a session's `callback_url`, tried until it is taken.

use std::time::Duration;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use crate::identity::already_exists;
use crate::stream::domain_event;
use crate::{CallbackId, ConnectLinkId, ExecutionId, Lifetime, Refusal, SessionId, Stream, Time};

/// How long the receiver has to answer.
pub const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);
/// An attempt whose node has said nothing for this long is made again.
const LEASE: Duration = Duration::from_secs(15);
/// The waits between attempts double from a second up to an hour, which makes this about a day.
const ATTEMPTS: u32 = 36;
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Callback {
    pub news: Option<News>,
    pub attempts: u32,
    /// None once it has been delivered or abandoned.
    due: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct News {
    pub session: SessionId,
    pub topic: Topic,
    pub at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Decided(ExecutionId),
    Connected(ConnectLinkId),
}

pub enum CallbackCommand {
    Queue(News),
    /// Of the nodes that try this at once, only one's event is committed, and only that node sends.
    Attempt {
        now: Time,
    },
    Succeed,
    Fail {
        reason: String,
        now: Time,
    },
    Abandon {
        reason: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CallbackEvent {
    Queued(News),
    Attempted { session: SessionId, retry_at: Time },
    Delivered { session: SessionId },
    Failed { session: SessionId, reason: String, retry_at: Time },
    Abandoned { session: SessionId, reason: String },
}
domain_event!(CallbackEvent);

impl Aggregate for Callback {
    const TYPE: &'static str = "callback";
    type Command = CallbackCommand;
    type Event = CallbackEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, self.news.map(|news| news.session).zip(self.due)) {
            (CallbackCommand::Queue(news), _) if self.news.is_none() => CallbackEvent::Queued(news),
            (CallbackCommand::Queue(_), _) => return Err(already_exists("callback")),
            (CallbackCommand::Attempt { now }, Some((session, due))) if now >= due => {
                CallbackEvent::Attempted { session, retry_at: now + LEASE }
            }
            (CallbackCommand::Attempt { .. }, _) | (_, None) => {
                return Err(Refusal::conflict("not_due", "The callback is not due."));
            }
            (CallbackCommand::Succeed, Some((session, _))) => CallbackEvent::Delivered { session },
            (CallbackCommand::Fail { reason, now }, Some((session, _))) if self.attempts < ATTEMPTS => {
                let wait = Duration::from_secs(1 << self.attempts.saturating_sub(1)).min(LONGEST_WAIT);
                CallbackEvent::Failed { session, reason, retry_at: now + wait }
            }
            (CallbackCommand::Fail { reason, .. } | CallbackCommand::Abandon { reason }, Some((session, _))) => {
                CallbackEvent::Abandoned { session, reason }
            }
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: CallbackEvent) {
        match event {
            CallbackEvent::Queued(news) => (self.news, self.due) = (Some(news), Some(news.at)),
            CallbackEvent::Attempted { retry_at, .. } => {
                (self.attempts, self.due) = (self.attempts + 1, Some(retry_at))
            }
            CallbackEvent::Failed { retry_at, .. } => self.due = Some(retry_at),
            CallbackEvent::Delivered { .. } | CallbackEvent::Abandoned { .. } => self.due = None,
        }
    }
}

impl Stream for Callback {
    type Id = CallbackId;
    const CONTROL: bool = false;

    fn lifetime(event: &CallbackEvent, _: bool) -> Lifetime {
        match event {
            CallbackEvent::Queued(news) => Lifetime::Opens { due: news.at, claim: None, project: None },
            CallbackEvent::Attempted { retry_at, .. } | CallbackEvent::Failed { retry_at, .. } => {
                Lifetime::Settles { due: *retry_at }
            }
            CallbackEvent::Delivered { .. } | CallbackEvent::Abandoned { .. } => Lifetime::Ends,
        }
    }
}
