//! The bounded queue between a node's callers and its one writer.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use domain::{ExecutionId, Position, Time};
use parking_lot::Mutex;
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::timeout;

use super::{BEAT, Tether};
use crate::flight::Debt;
use crate::{Append, Log, StoreError};

/// Appends that may wait at once. Outcomes do not count: each was admitted with its call.
const CAPACITY: usize = 8192;
/// A batch takes no further append once it holds this much.
const BATCH_BYTES: usize = 16 << 20;
/// How long an outcome waits for a batch that has to be committed anyway.
const LINGER: Duration = Duration::from_millis(2);

pub(crate) struct Queue {
    waiting: Mutex<Waiting>,
    wake: Notify,
    stopped: watch::Sender<bool>,
    /// Whether the last write failed.
    pub failing: AtomicBool,
}

#[derive(Default)]
struct Waiting {
    jobs: Vec<Job>,
    /// How many of them have a caller waiting.
    awaited: usize,
    closing: bool,
}

pub(super) struct Job {
    pub append: Append,
    pub errand: Errand,
    pub reply: Option<oneshot::Sender<Result<Receipt, StoreError>>>,
}

pub(crate) enum Errand {
    Plain,
    Start { log: Log, call: ExecutionId, at: Time },
    Outcome(Debt),
}

pub(crate) struct Receipt {
    pub position: Position,
    pub tether: Option<Tether>,
}

impl Queue {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            waiting: Mutex::default(),
            wake: Notify::new(),
            stopped: watch::Sender::new(false),
            failing: false.into(),
        })
    }

    pub async fn submit(&self, append: Append, errand: Errand) -> Result<Receipt, StoreError> {
        let closed = || StoreError::Unavailable("the gateway is shutting down".into());
        let (reply, receipt) = oneshot::channel();
        let first = {
            let mut waiting = self.waiting.lock();
            if waiting.closing && (*self.stopped.borrow() || matches!(errand, Errand::Start { .. })) {
                return Err(closed());
            }
            if waiting.awaited >= CAPACITY {
                return Err(StoreError::Overloaded);
            }
            waiting.jobs.push(Job { append, errand, reply: Some(reply) });
            waiting.awaited += 1;
            waiting.awaited == 1
        };
        if first {
            self.wake.notify_one();
        }
        receipt.await.map_err(|_| closed())?
    }

    pub fn submit_outcome(&self, append: Append, debt: Debt) {
        let mut waiting = self.waiting.lock();
        waiting.jobs.push(Job { append, errand: Errand::Outcome(debt), reply: None });
        if waiting.jobs.len() == 1 {
            drop(waiting);
            self.wake.notify_one();
        }
    }

    pub fn ask_to_close(&self) {
        self.waiting.lock().closing = true;
        self.wake.notify_one();
    }

    pub fn is_closing(&self) -> bool {
        self.waiting.lock().closing
    }

    pub async fn close(&self) {
        self.ask_to_close();
        let _ = self.stopped.subscribe().wait_for(|stopped| *stopped).await;
    }

    /// The next batch. It is empty when the time for a heartbeat came first.
    pub(super) async fn take(&self) -> Vec<Job> {
        let mut lingering = None;
        loop {
            let patience = match &*self.waiting.lock() {
                waiting if waiting.awaited > 0 => break,
                waiting if waiting.jobs.is_empty() && !waiting.closing => BEAT,
                _ => LINGER.saturating_sub(lingering.get_or_insert_with(tokio::time::Instant::now).elapsed()),
            };
            if timeout(patience, self.wake.notified()).await.is_err() {
                break;
            }
        }
        let mut waiting = self.waiting.lock();
        let mut bytes = 0;
        let full = waiting.jobs.iter().position(|job| {
            bytes += job.append.bytes();
            bytes >= BATCH_BYTES
        });
        let count = full.map_or(waiting.jobs.len(), |last| last + 1);
        let mut rest = Vec::with_capacity(count);
        rest.extend(waiting.jobs.drain(count..));
        waiting.awaited = rest.iter().filter(|job| job.reply.is_some()).count();
        std::mem::replace(&mut waiting.jobs, rest)
    }

    /// Stops taking appends, unless some are waiting. Returns whether it did.
    pub(super) fn stop_if_empty(&self) -> bool {
        let waiting = self.waiting.lock();
        self.stopped.send_replace(waiting.jobs.is_empty());
        waiting.jobs.is_empty()
    }
}
