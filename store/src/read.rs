//! Reading the log in order. A damaged event is an error that names its position, and is never skipped.

use std::sync::Arc;

use domain::{Digest, Event, Position, Recorded};
use futures_util::TryStreamExt;

use crate::chain::{self, Row};
use crate::database::{Engine, on_pool, patiently};
use crate::{Keys, Log, StoreError};

/// A page ends early once it holds this much, since a held call's arguments can be large.
const PAGE_BYTES: usize = 8 << 20;
const PAGE_ROWS: i64 = 1024;

/// Which events to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    All,
    Control,
    /// Control events, less those of streams that have ended.
    LiveControl,
}

/// The last column is the previous row's metadata, where that row is not part of the page.
type Columns = (Position, String, String, i64, String, String, String, String, Option<String>);

macro_rules! select {
    ($previous:literal, $($rest:literal),+) => {
        concat!(
            "SELECT e.position, e.aggregate_type, e.aggregate_id, e.sequence, e.event_type, e.event_version, ",
            "CAST(e.payload AS TEXT), CAST(e.metadata AS TEXT), ",
            "CASE WHEN ", $previous, " THEN (SELECT CAST(p.metadata AS TEXT) FROM events p WHERE p.position = e.position - 1) END ",
            $($rest),+
        )
    };
}

impl Log {
    /// The next page of events in `after < position <= up_to`, each checked against the link before it.
    /// It is empty only when there are no more.
    pub async fn read(&self, rows: Rows, after: Position, up_to: Position) -> Result<Vec<Recorded>, StoreError> {
        let sql = match rows {
            Rows::All => select!(
                "e.position = $1 + 1",
                "FROM events e WHERE e.position > $1 AND e.position <= $2 ORDER BY e.position LIMIT $3"
            ),
            Rows::Control => select!(
                "TRUE",
                "FROM control_events c JOIN events e ON e.position = c.position ",
                "WHERE c.position > $1 AND c.position <= $2 ORDER BY c.position LIMIT $3"
            ),
            Rows::LiveControl => select!(
                "TRUE",
                "FROM control_events c JOIN events e ON e.position = c.position ",
                "WHERE c.live AND c.position > $1 AND c.position <= $2 ORDER BY c.position LIMIT $3"
            ),
        };
        match &self.0.database.0 {
            Engine::Postgres { pool, .. } => {
                let mut page = Page::new(self.0.keys.clone());
                let mut rows = sqlx::query_as(sql).bind(after).bind(up_to).bind(PAGE_ROWS).fetch(pool);
                patiently(async {
                    while page.has_room()
                        && let Some(columns) = rows.try_next().await?
                    {
                        page.add(columns)?;
                    }
                    Ok::<_, StoreError>(page.events)
                })
                .await
            }
            // sqlx hands each SQLite row across threads, which costs several times what reading it does.
            Engine::Sqlite { scanners, .. } => {
                let mut page = Page::new(self.0.keys.clone());
                let scan = scanners.run(move |connection| {
                    let mut statement = connection.prepare_cached(sql)?;
                    let mut rows = statement.query((after, up_to, PAGE_ROWS))?;
                    while page.has_room()
                        && let Some(row) = rows.next()?
                    {
                        page.add(row.try_into()?)?;
                    }
                    Ok(page.events)
                });
                scan.await
            }
        }
    }

    /// The position of the last event, or 0.
    pub async fn head(&self) -> Result<Position, StoreError> {
        self.number("SELECT coalesce(max(position), 0) FROM events").await
    }

    /// The position of the last control event, or 0.
    pub async fn control_head(&self) -> Result<Position, StoreError> {
        self.number("SELECT coalesce(max(position), 0) FROM control_events").await
    }

    /// None if the log is not that long.
    pub async fn link_at(&self, position: Position) -> Result<Option<Digest>, StoreError> {
        let sql = "SELECT CAST(metadata AS TEXT) FROM events WHERE position = $1";
        let metadata: Option<String> =
            on_pool!(self.0.database, |pool| sqlx::query_scalar(sql).bind(position).fetch_optional(pool).await)?;
        Ok(metadata.map(|metadata| chain::link_in(&metadata).unwrap_or_default()))
    }

    async fn number(&self, sql: &str) -> Result<i64, StoreError> {
        on_pool!(self.0.database, |pool| sqlx::query_scalar(sql).fetch_one(pool).await)
    }
}

struct Page {
    keys: Arc<Keys>,
    events: Vec<Recorded>,
    bytes: usize,
    /// The link of the last row.
    link: Digest,
}

impl Page {
    fn new(keys: Arc<Keys>) -> Self {
        Self { keys, events: Vec::new(), bytes: 0, link: Digest::default() }
    }

    fn has_room(&self) -> bool {
        self.bytes < PAGE_BYTES
    }

    fn add(&mut self, columns: Columns) -> Result<(), StoreError> {
        let (position, aggregate_type, aggregate_id, sequence, event_type, event_version, payload, metadata, before) =
            columns;
        let damaged = |cause: String| StoreError::Damaged { position, cause };
        let row = Row {
            aggregate_type: aggregate_type.into(),
            aggregate_id,
            sequence,
            event_type,
            event_version,
            payload,
            metadata,
        };
        let before = before.as_deref().and_then(chain::link_in).unwrap_or(self.link);
        self.link = row
            .checked_link(&self.keys, before, position)
            .ok_or_else(|| damaged("it, or the event before it, is not as it was written".into()))?;
        let event = Event::decode(&row.aggregate_type, &row.aggregate_id, &row.event_version, &row.payload);
        let stamp = serde_json::from_str(&row.metadata).map_err(|cause| damaged(cause.to_string()))?;
        self.events.push(Recorded {
            position,
            sequence,
            stamp,
            event: event.map_err(|cause| damaged(cause.to_string()))?,
        });
        self.bytes += row.payload.len();
        Ok(())
    }
}
