//! Given these events, when this command, then these events. The snapshots pin how events are stored.

mod connection;
mod connector;
mod identity;
mod pending_call;
mod sharing;

use std::time::Duration;

use cqrs_es::test::TestFramework;
use cqrs_es::{Aggregate, DomainEvent};
use domain::access::{Actor, CredentialKind, Reason};
use domain::call::*;
use domain::catalog::Risk;
use domain::connection::{Connection, ConnectionCommand, ConnectionEvent, Credential, Label, Owner};
use domain::connector::*;
use domain::identity::*;
use domain::manifest::Manifest;
use domain::policy::Basis;
use domain::{Digest, Event, NodeId, Origin, Refusal, Sealed, Stream, Time};
use uuid::Uuid;

const NOW: Time = Time::from_millis(1_900_000_000_000);

fn id<Id: From<Uuid>>(number: u128) -> Id {
    Uuid::from_u128(number).into()
}

fn when<A: Stream>(given: &[A::Event], command: A::Command) -> Result<Vec<A::Event>, Refusal> {
    TestFramework::<A>::with(()).given(given.to_vec()).when(command).inspect_result()
}

fn refusal<A: Stream>(given: &[A::Event], command: A::Command) -> &'static str {
    when::<A>(given, command).unwrap_err().code
}

/// The events of these commands, each given all before it.
fn history<A: Stream>(commands: impl IntoIterator<Item = A::Command>) -> Vec<A::Event> {
    commands
        .into_iter()
        .fold(Vec::new(), |given, command| [given.clone(), when::<A>(&given, command).unwrap()].concat())
}

/// As the log holds them. Each must also read back.
fn stored<A: Stream>(events: &[A::Event]) -> String {
    let line = |event: &A::Event| {
        let (payload, version) = (serde_json::to_string(event).unwrap(), event.event_version());
        assert_eq!(&serde_json::from_str::<A::Event>(&payload).unwrap(), event);
        Event::decode(<A as Aggregate>::TYPE, &Uuid::nil().to_string(), &version, &payload).unwrap();
        format!("{} {} v{version} {payload}\n", <A as Aggregate>::TYPE, event.event_type())
    };
    events.iter().map(line).collect()
}
