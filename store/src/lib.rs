//! The log, on SQLite or PostgreSQL behind one interface: ordered, chained, fenced and committed in groups.
//! Beside it are the vault and the blobs, which are written in their event's transaction.

mod append;
mod chain;
mod database;
mod error;
mod flight;
mod keys;
mod read;
mod scanners;
mod sealer;
mod streams;
mod vault;
mod writer;

use std::sync::Arc;
use std::sync::atomic::Ordering;

pub use append::{Append, Loaded};
pub use database::{Database, Location};
use domain::{NodeId, Position};
pub use error::StoreError;
pub use flight::{InFlight, Presence};
pub use keys::{Keys, MasterKey, random};
pub use read::Rows;
pub use sealer::{Purpose, Sealer};
pub use writer::BEAT;
use writer::{Errand, Queue, Writer};

/// A handle on the log. Clones share one writer.
#[derive(Clone)]
pub struct Log(Arc<Shared>);

struct Shared {
    database: Database,
    keys: Arc<Keys>,
    node: NodeId,
    queue: Arc<Queue>,
    period_key: sealer::Current,
}

impl Log {
    /// Ties a new log to the master key, or checks the key against an existing one, and starts the writer.
    pub async fn open(database: Database, master: &MasterKey) -> Result<Self, StoreError> {
        let keys = Arc::new(database.unlock(master).await?);
        // 53 bits, so that any JSON reader holds it exactly.
        let node = NodeId(i64::from_be_bytes(random()) & ((1 << 53) - 1));
        let queue = Writer::start(&database, keys.clone(), node).await?;
        Ok(Self(Arc::new(Shared { database, keys, node, queue, period_key: sealer::Current::default() })))
    }

    pub fn keys(&self) -> &Keys {
        &self.0.keys
    }

    pub fn node(&self) -> NodeId {
        self.0.node
    }

    /// Returns once the append is on disk, with the position of its last event. Dropping the future cancels nothing.
    pub async fn append(&self, append: Append) -> Result<Position, StoreError> {
        self.0.queue.submit(append, Errand::Plain).await.map(|receipt| receipt.position)
    }

    /// Returns once everything that this node has queued so far is committed, or has failed.
    pub async fn flush(&self) -> Result<(), StoreError> {
        self.append(Append::unfenced()).await.map(drop)
    }

    /// After a failed write, tries another, so that a node which gets no calls can still become ready again.
    pub async fn check_writable(&self) -> Result<(), StoreError> {
        if !self.0.queue.failing.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut probe = Append::unfenced();
        probe.push("UPDATE log_identity SET probes = probes + 1", Vec::new());
        self.append(probe).await.map(drop)
    }

    /// Waits for the calls in flight to be recorded, then stops the writer. Later appends fail.
    pub async fn close(&self) {
        self.0.queue.close().await;
        self.0.database.close().await;
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.queue.ask_to_close();
    }
}
