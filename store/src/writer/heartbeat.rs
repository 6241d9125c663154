//! This node's row in `nodes`. It exists while the node has calls in flight, so an idle gateway writes nothing.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use domain::{NodeId, Position};
use tokio::time::Instant;

use crate::append::{Statement, Value};

/// How often a node with calls in flight shows that it is alive.
pub const BEAT: Duration = Duration::from_secs(2);

/// Held by each call in flight. It keeps the node's low-water mark at or below this position.
pub(crate) type Tether = Arc<Position>;

pub(super) struct Heartbeat {
    node: NodeId,
    beats: i64,
    /// When the row was last written. None while there is no row.
    written: Option<Instant>,
    /// One for each beat, oldest first.
    tethers: VecDeque<Tether>,
}

pub(super) struct Beat {
    pub statement: Statement,
    present: bool,
}

impl Heartbeat {
    pub fn new(node: NodeId) -> Self {
        Self { node, beats: 0, written: None, tethers: VecDeque::new() }
    }

    /// The write that must go with the next batch, so that no call starts without a fresh row to recover it by.
    pub fn due(&mut self, head: Position, starts_calls: bool, closing: bool) -> Option<Beat> {
        let idle = !starts_calls && self.is_idle();
        if self.written.map_or(idle, |written| written.elapsed() < BEAT && !(idle && closing)) {
            return None;
        }
        let node = Value::Integer(self.node.0);
        if idle {
            return Some(Beat {
                statement: Statement { sql: "DELETE FROM nodes WHERE id = $1", values: vec![node] },
                present: false,
            });
        }
        self.tethers.retain(|tether| Arc::strong_count(tether) > 1);
        let low_water = self.tethers.front().map_or(head, |oldest| **oldest);
        self.tethers.push_back(Arc::new(head));
        self.beats += 1;
        let sql = "INSERT INTO nodes (id, beat, low_water) VALUES ($1, $2, $3)
            ON CONFLICT (id) DO UPDATE SET beat = excluded.beat, low_water = excluded.low_water";
        Some(Beat {
            statement: Statement { sql, values: vec![node, Value::Integer(self.beats), Value::Integer(low_water)] },
            present: true,
        })
    }

    pub fn committed(&mut self, beat: &Beat) {
        self.written = beat.present.then(Instant::now);
    }

    pub fn tether(&self) -> Option<Tether> {
        self.tethers.back().cloned()
    }

    pub fn is_idle(&self) -> bool {
        self.tethers.iter().all(|tether| Arc::strong_count(tether) == 1)
    }
}
