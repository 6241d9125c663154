//! Calls in flight: every start gets an outcome, even if the database or the node goes away in between.

use std::sync::Arc;
use std::time::Duration;

use domain::call::{CallCommand, CallEvent, Ending, Outcome, PendingCall};
use domain::{Digest, ExecutionId, NodeId, Position, Refusal, Stamp, Time};

use crate::append::Value;
use crate::database::on_pool;
use crate::streams::stream_id;
use crate::writer::{Errand, Tether};
use crate::{Append, Loaded, Log, StoreError};

const RETRY: Duration = Duration::from_millis(500);
/// How many positions one recovery query covers.
const STRIDE: i64 = 20_000;

/// A call whose start is on disk. Until it is finished, other nodes can tell that this one owes an outcome.
#[must_use]
pub struct InFlight {
    log: Log,
    call: Loaded<PendingCall>,
    tether: Option<Tether>,
}

/// A node that has calls in flight. None of them started at or before `low_water`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Presence {
    pub node: NodeId,
    /// Rises while the node is alive.
    pub beat: i64,
    pub low_water: Position,
}

impl InFlight {
    /// Queues the outcome for the next batch, and does not wait for it.
    pub async fn finish(mut self, outcome: Outcome, at: Time) -> Result<(), Refusal> {
        let mut append = Append::unfenced();
        append.execute(&mut self.call, CallCommand::Finish(outcome), &Stamp::system(at)).await?;
        let queue = Arc::clone(&self.log.0.queue);
        queue.submit_outcome(append, Debt { log: self.log, call: self.call.id, outcome, at, _tether: self.tether });
        Ok(())
    }
}

/// An outcome that must reach the log.
pub(crate) struct Debt {
    log: Log,
    call: ExecutionId,
    outcome: Outcome,
    at: Time,
    _tether: Option<Tether>,
}

impl Debt {
    /// For a start whose commit failed in a way that leaves open whether it happened. The request was not sent.
    pub async fn of_doubtful_start(
        log: Log,
        call: ExecutionId,
        at: Time,
        row: (Position, Digest),
        tether: Option<Tether>,
    ) {
        let (position, link) = row;
        loop {
            match log.link_at(position).await {
                Ok(Some(found)) if found == link => break,
                Ok(Some(_)) => return,
                Ok(None) | Err(_) if log.0.queue.is_closing() => return,
                Ok(None) | Err(_) => tokio::time::sleep(RETRY).await,
            }
        }
        Self { log, call, outcome: Outcome { result: Ending::NotSent, status: None, ms: 0 }, at, _tether: tether }
            .settle()
            .await;
    }

    /// After the first attempt failed: tries again on the stream as it then stands, until that works.
    pub async fn settle(self) {
        while self.log.amend(self.call, CallCommand::Finish(self.outcome), self.at).await.is_err() {
            tokio::time::sleep(RETRY).await;
        }
    }
}

impl Log {
    /// Commits an append that starts `call`. Only then may the request leave.
    pub async fn start_call(
        &self,
        append: Append,
        call: Loaded<PendingCall>,
        at: Time,
    ) -> Result<InFlight, StoreError> {
        let receipt = self.0.queue.submit(append, Errand::Start { log: self.clone(), call: call.id, at }).await?;
        Ok(InFlight { log: self.clone(), call, tether: receipt.tether })
    }

    /// The other nodes that have calls in flight.
    pub async fn presences(&self) -> Result<Vec<Presence>, StoreError> {
        let sql = "SELECT id, beat, low_water FROM nodes WHERE id <> $1";
        let rows: Vec<(i64, i64, i64)> =
            on_pool!(self.0.database, |pool| sqlx::query_as(sql).bind(self.node().0).fetch_all(pool).await)?;
        Ok(rows.into_iter().map(|(id, beat, low_water)| Presence { node: NodeId(id), beat, low_water }).collect())
    }

    /// Records that a dead node's calls have no known outcome, and forgets the node. Any number of nodes may do so at once.
    pub async fn recover(&self, dead: Presence, now: Time) -> Result<usize, Refusal> {
        let sql = "SELECT aggregate_id, CAST(payload AS TEXT) FROM events e
            WHERE position > $1 AND position <= $2 AND event_type = 'started' AND aggregate_type = 'call'
            AND NOT EXISTS (SELECT 1 FROM events n WHERE n.aggregate_id = e.aggregate_id AND n.sequence = e.sequence + 1)";
        let mut lost = 0;
        for after in (dead.low_water..self.head().await?).step_by(STRIDE as usize) {
            let open: Vec<(String, String)> = on_pool!(self.0.database, |pool| sqlx::query_as(sql)
                .bind(after)
                .bind(after + STRIDE)
                .fetch_all(pool)
                .await)?;
            for (id, payload) in open {
                let event =
                    serde_json::from_str(&payload).map_err(|_| StoreError::Unreadable(format!("the call {id}")))?;
                if matches!(event, CallEvent::Started { node, .. } if node == dead.node) {
                    self.amend(stream_id(&id)?, CallCommand::Lose, now).await?;
                    lost += 1;
                }
            }
        }
        let mut forget = Append::unfenced();
        forget.push(
            "DELETE FROM nodes WHERE id = $1 AND beat = $2",
            vec![Value::Integer(dead.node.0), Value::Integer(dead.beat)],
        );
        self.append(forget).await?;
        Ok(lost)
    }

    async fn amend(&self, call: ExecutionId, command: CallCommand, at: Time) -> Result<(), Refusal> {
        let mut append = Append::unfenced();
        append.execute(&mut self.load::<PendingCall>(call).await?, command, &Stamp::system(at)).await?;
        Ok(self.append(append).await.map(drop)?)
    }
}
