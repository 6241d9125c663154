//! One atomic addition to the log: the events of any number of aggregates, and the rows that go with them.

use cqrs_es::DomainEvent;
use cqrs_es::event_sink::EventSink;
use domain::{Lifetime, Position, Refusal, SecretId, Stamp, Stream, json};
use uuid::Uuid;

use crate::chain::{self, Row};

#[derive(Debug, Default)]
pub struct Append {
    pub(crate) fence: Option<Position>,
    /// Each with whether it is a control event.
    pub(crate) rows: Vec<(Row, bool)>,
    pub(crate) statements: Vec<Statement>,
    erased: Vec<SecretId>,
}

/// An aggregate, with the length of the stream that it was folded from.
#[derive(Debug)]
pub struct Loaded<A: Stream> {
    pub id: A::Id,
    pub state: A,
    pub(crate) sequence: i64,
}

/// SQL that both engines understand. Placeholders first appear in rising order, which SQLite relies on.
#[derive(Debug)]
pub(crate) struct Statement {
    pub sql: &'static str,
    pub values: Vec<Value>,
}

#[derive(Debug)]
pub(crate) enum Value {
    Integer(i64),
    Text(Option<String>),
    Bytes(Vec<u8>),
}

impl Value {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(Some(text.to_string()))
    }
}

impl<A: Stream> Loaded<A> {
    /// A stream that has no events yet.
    pub fn new(id: A::Id) -> Self {
        Self { id, state: A::default(), sequence: 0 }
    }
}

impl Append {
    /// Is refused as stale if a control event lies after `seen`.
    pub fn decided_at(seen: Position) -> Self {
        Self { fence: Some(seen), ..Self::default() }
    }

    /// For facts that rest on no access decision, such as an outcome.
    pub fn unfenced() -> Self {
        Self::default()
    }

    pub fn erased_secrets(&self) -> &[SecretId] {
        &self.erased
    }

    pub(crate) fn changes_access(&self) -> bool {
        self.rows.iter().any(|(_, control)| *control)
    }

    /// Has the aggregate handle the command, and adds the events that it emits.
    pub async fn execute<A: Stream>(
        &mut self,
        stream: &mut Loaded<A>,
        command: A::Command,
        stamp: &Stamp,
    ) -> Result<(), Refusal> {
        if A::CONTROL && self.fence.is_none() {
            return Err(Refusal::internal("A change to the access model must be fenced."));
        }
        let sink = EventSink::default();
        stream.state.handle(command, &(), &sink).await?;
        for event in sink.collect().await {
            stream.sequence += 1;
            let id = id_text(stream.id);
            self.track::<A>(&id, A::lifetime(&event, stream.sequence == 1));
            if let Some(secret) = A::erases(&event) {
                self.push("DELETE FROM vault WHERE id = $1", vec![Value::text(secret)]);
                self.erased.push(secret);
            }
            let row = Row {
                aggregate_type: A::TYPE.into(),
                aggregate_id: id,
                sequence: stream.sequence,
                event_type: event.event_type(),
                event_version: event.event_version(),
                payload: json::to_string(&event),
                metadata: chain::unlinked_metadata(stamp),
            };
            self.rows.push((row, A::CONTROL));
        }
        Ok(())
    }

    /// Frees the claim and deadline of a stream that needs no further event, such as a denial that has run out.
    pub fn release(&mut self, id: impl Into<Uuid>) {
        self.push("DELETE FROM open_streams WHERE aggregate_id = $1", vec![Value::text(id.into())]);
    }

    pub(crate) fn push(&mut self, sql: &'static str, values: Vec<Value>) {
        self.statements.push(Statement { sql, values });
    }

    pub(crate) fn bytes(&self) -> usize {
        let values = self.statements.iter().flat_map(|statement| &statement.values);
        let stored = values.map(|value| if let Value::Bytes(bytes) = value { bytes.len() } else { 0 });
        stored.chain(self.rows.iter().map(|(row, _)| row.payload.len())).sum()
    }

    fn track<A: Stream>(&mut self, id: &str, lifetime: Lifetime) {
        match lifetime {
            Lifetime::Unchanged => {}
            Lifetime::Opens { due, claim, project } => self.push(
                "INSERT INTO open_streams (aggregate_id, aggregate_type, due, claim, project) VALUES ($1, $2, $3, $4, $5)",
                vec![
                    Value::text(id),
                    Value::text(A::TYPE),
                    Value::Integer(due.millis()),
                    Value::Text(claim.map(String::from)),
                    Value::Text(project.map(|project| project.to_string())),
                ],
            ),
            Lifetime::Settles { due } => self.push(
                "UPDATE open_streams SET due = $1, project = NULL WHERE aggregate_id = $2",
                vec![Value::Integer(due.millis()), Value::text(id)],
            ),
            Lifetime::Ends => {
                self.push("DELETE FROM open_streams WHERE aggregate_id = $1", vec![Value::text(id)]);
                if A::CONTROL {
                    self.push(
                        "UPDATE control_events SET live = FALSE WHERE position IN (SELECT position FROM events WHERE aggregate_id = $1)",
                        vec![Value::text(id)],
                    );
                }
            }
        }
    }
}

pub(crate) fn id_text(id: impl Into<Uuid>) -> String {
    id.into().as_hyphenated().encode_lower(&mut Uuid::encode_buffer()).to_owned()
}
