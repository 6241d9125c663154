//! The node's one writer: it commits whatever is queued as one transaction, and answers each append.

mod batch;
mod heartbeat;
mod postgres;
mod queue;
mod sqlite;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use batch::{Attempt, Batch, Failure, Head};
use domain::{NodeId, Position};
pub use heartbeat::BEAT;
use heartbeat::Heartbeat;
pub(crate) use heartbeat::Tether;
use postgres::Postgres;
pub(crate) use queue::{Errand, Queue};
use queue::{Job, Receipt};
use sqlite::Sqlite;
use tokio::time::Instant;

use crate::database::Engine;
use crate::flight::Debt;
use crate::{Database, Keys, StoreError, chain};

/// After another process has appended, the writer reads the head before each batch for this long.
const WARY: Duration = Duration::from_millis(250);

pub(crate) struct Writer {
    sink: Sink,
    keys: Arc<Keys>,
    queue: Arc<Queue>,
    heartbeat: Heartbeat,
    /// Where the log ended when the writer last looked. A commit checks it.
    head: Head,
    wary_until: Instant,
}

enum Sink {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Writer {
    pub async fn start(database: &Database, keys: Arc<Keys>, node: NodeId) -> Result<Arc<Queue>, StoreError> {
        let sink = match &database.0 {
            Engine::Sqlite { scanners, .. } => Sink::Sqlite(Sqlite::open(&scanners.path)?),
            Engine::Postgres { pool, .. } => Sink::Postgres(Postgres::new(pool.connect_options())),
        };
        let (queue, heartbeat, head) = (Queue::new(), Heartbeat::new(node), Head::default());
        tokio::spawn(Self { sink, keys, queue: queue.clone(), heartbeat, head, wary_until: Instant::now() }.run());
        Ok(queue)
    }

    async fn run(mut self) {
        loop {
            let closing = self.queue.is_closing() && self.heartbeat.is_idle();
            let mut parts = vec![self.queue.take().await];
            while let Some(jobs) = parts.pop() {
                self.write(jobs, closing, &mut parts).await;
            }
            if closing && self.heartbeat.is_idle() && self.queue.stop_if_empty() {
                return;
            }
        }
    }

    /// Answers these jobs, or adds to `again` those that need another try.
    async fn write(&mut self, jobs: Vec<Job>, closing: bool, again: &mut Vec<Vec<Job>>) {
        let seen = jobs.iter().filter_map(|job| job.append.fence).max().unwrap_or(0);
        if jobs.iter().any(|job| !job.append.rows.is_empty())
            && let Err(error) = self.look_at_head(seen).await
        {
            return self.fail(Batch { jobs, ..Batch::default() }, Failure { error, in_doubt: false });
        }
        let (mut batch, stale) = Batch::assemble(jobs, self.head, &self.keys);
        let starts_calls = batch.jobs.iter().any(|job| matches!(job.errand, Errand::Start { .. }));
        batch.beat = self.heartbeat.due(self.head.position, starts_calls, closing);
        match self.commit(&mut batch).await {
            Ok(Attempt::Committed) => self.acknowledge(batch),
            Ok(Attempt::HeadMoved) => {
                self.wary_until = Instant::now() + WARY;
                again.push(batch.jobs);
            }
            // One append's conflict must not fail its neighbours, so halve the batch until it stands alone.
            Err(Failure { error: StoreError::Conflict, .. }) if batch.jobs.len() > 1 => {
                let later = batch.jobs.split_off(batch.jobs.len() / 2);
                again.extend([later, batch.jobs]);
            }
            Err(failure) => self.fail(batch, failure),
        }
        // Only now, so that whoever decides again finds the control event that was in this very batch.
        stale.into_iter().for_each(|job| job.answer(Err(StoreError::Stale)));
    }

    /// `seen` is the newest control event that any of the waiting appends was decided on.
    async fn look_at_head(&mut self, seen: Position) -> Result<(), StoreError> {
        if Instant::now() >= self.wary_until && seen <= self.head.control {
            return Ok(());
        }
        let head = match &mut self.sink {
            Sink::Sqlite(sqlite) => sqlite.head().await?,
            Sink::Postgres(postgres) => postgres.lock_head().await?,
        };
        if head.position < self.head.position || head.control < seen {
            self.commit(&mut Batch::default()).await.map_err(|failure| failure.error)?;
            return Err(StoreError::rewound(self.head.position.max(seen)));
        }
        if head != self.head {
            (self.head, self.wary_until) = (head, Instant::now() + WARY);
        }
        Ok(())
    }

    async fn commit(&mut self, batch: &mut Batch) -> Result<Attempt, Failure> {
        let has_work = batch.has_rows() || batch.statements().next().is_some();
        let attempt = match &mut self.sink {
            Sink::Sqlite(sqlite) if has_work => sqlite.commit(batch).await?,
            Sink::Postgres(postgres) if has_work || postgres.holds_lock() => postgres.commit(batch).await?,
            _ => return Ok(Attempt::Committed),
        };
        if has_work && attempt == Attempt::Committed && self.queue.failing.swap(false, Ordering::Relaxed) {
            tracing::info!("the log can be written again");
        }
        Ok(attempt)
    }

    fn acknowledge(&mut self, batch: Batch) {
        self.head = batch.end;
        batch.beat.iter().for_each(|beat| self.heartbeat.committed(beat));
        let mut position = batch.base.position;
        for job in batch.jobs {
            position += job.append.rows.len() as i64;
            let tether = matches!(job.errand, Errand::Start { .. }).then(|| self.heartbeat.tether()).flatten();
            job.answer(Ok(Receipt { position, tether }));
        }
    }

    fn fail(&mut self, batch: Batch, Failure { error, in_doubt }: Failure) {
        if error != StoreError::Conflict && !self.queue.failing.swap(true, Ordering::Relaxed) {
            tracing::error!("calls are refused until the log can be written: {error}");
        }
        let mut position = batch.base.position;
        for mut job in batch.jobs {
            position += job.append.rows.len() as i64;
            let link = job.append.rows.last().and_then(|(row, _)| chain::link_in(&row.metadata));
            match (std::mem::replace(&mut job.errand, Errand::Plain), link) {
                (Errand::Outcome(debt), _) => drop(tokio::spawn(debt.settle())),
                (Errand::Start { log, call, at }, Some(link)) if in_doubt => {
                    tokio::spawn(Debt::of_doubtful_start(log, call, at, (position, link), self.heartbeat.tether()));
                }
                _ => {}
            }
            job.answer(Err(error.clone()));
        }
    }
}

impl Job {
    fn answer(self, result: Result<Receipt, StoreError>) {
        if let Some(reply) = self.reply {
            let _ = reply.send(result);
        }
    }
}
