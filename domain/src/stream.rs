//! What the log needs to know about an aggregate, beyond cqrs-es.

use cqrs_es::Aggregate;
use uuid::Uuid;

use crate::{Digest, ProjectId, Refusal, SecretId, Time};

/// An event's place in commit order. The first is 1, and there are no gaps.
pub type Position = i64;

pub trait Stream: Aggregate<Error = Refusal, Services = (), Command: Send> + 'static {
    type Id: Copy + Send + Sync + Into<Uuid> + From<Uuid>;

    /// Control streams are folded into every node's access model, and fence the appends that follow them.
    const CONTROL: bool;

    fn lifetime(_event: &Self::Event, _opens_stream: bool) -> Lifetime {
        Lifetime::Unchanged
    }

    /// The vault row that this event's transaction deletes.
    fn erases(_event: &Self::Event) -> Option<SecretId> {
        None
    }
}

/// How an event changes the log's index of the streams that are waiting for a deadline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    Unchanged,
    /// At most one open stream holds a given `claim`. It is listed under `project` until it settles.
    Opens {
        due: Time,
        claim: Option<Digest>,
        project: Option<ProjectId>,
    },
    /// It keeps its claim until a new deadline, and is no longer listed.
    Settles {
        due: Time,
    },
    /// It has no deadline or claim any more, and start-up need not read it.
    Ends,
}

/// Names each variant of an event enum after itself, at version 1.
macro_rules! domain_event {
    ($event:ty) => {
        impl cqrs_es::DomainEvent for $event {
            fn event_type(&self) -> String {
                <&'static str>::from(self).to_owned()
            }

            fn event_version(&self) -> String {
                $crate::event::VERSION.to_owned()
            }
        }
    };
}
pub(crate) use domain_event;
