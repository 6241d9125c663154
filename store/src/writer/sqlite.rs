//! Commits batches to SQLite, off the async threads.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::{Connection, OptionalExtension, ToSql, params, params_from_iter};

use super::batch::{Attempt, Batch, Failure, Head, SELECT_HEAD};
use crate::StoreError;
use crate::append::Value;
use crate::database::PATIENCE;

const INSERT: &str = "INSERT INTO events (position, aggregate_type, aggregate_id, sequence, event_type, event_version, payload, metadata)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)";

pub(super) struct Sqlite(Arc<Mutex<Connection>>);

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(PATIENCE)?;
        // `fullfsync` matters on macOS, where a plain sync stops at the drive's cache.
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 67108864")?;
        Ok(Self(Arc::new(Mutex::new(connection))))
    }

    pub async fn head(&mut self) -> Result<Head, StoreError> {
        self.off_thread(|connection| {
            let row = connection.query_row(SELECT_HEAD, [], |row| row.try_into()).optional()?;
            Head::from_row(row)
        })
        .await?
    }

    pub async fn commit(&mut self, batch: &mut Batch) -> Result<Attempt, Failure> {
        let moved = std::mem::take(batch);
        let work = self.off_thread(move |connection| {
            let attempt = transact(connection, &moved);
            if !connection.is_autocommit() {
                let _ = connection.execute_batch("ROLLBACK");
            }
            (moved, attempt)
        });
        let attempt;
        (*batch, attempt) = work.await.map_err(|error| Failure { error, in_doubt: true })?;
        attempt
    }

    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> T + Send + 'static,
    ) -> Result<T, StoreError> {
        let connection = self.0.clone();
        let done = tokio::task::spawn_blocking(move || work(&connection.lock())).await;
        done.map_err(|cause| StoreError::Unavailable(cause.to_string()))
    }
}

/// A commit that fails is not seen by any reader while this process runs, so it is never in doubt.
fn transact(connection: &Connection, batch: &Batch) -> Result<Attempt, Failure> {
    let attempt = || -> rusqlite::Result<Attempt> {
        connection.prepare_cached("BEGIN IMMEDIATE")?.execute([])?;
        let head: i64 = connection
            .prepare_cached("SELECT coalesce(max(position), 0) FROM events")?
            .query_row([], |row| row.get(0))?;
        if batch.has_rows() && head != batch.base.position {
            return Ok(Attempt::HeadMoved);
        }
        let mut insert = connection.prepare_cached(INSERT)?;
        for (position, row) in (head + 1..).zip(batch.rows()) {
            let kind = &*row.aggregate_type;
            insert.execute(params![
                position,
                kind,
                row.aggregate_id,
                row.sequence,
                row.event_type,
                row.event_version,
                row.payload,
                row.metadata
            ])?;
        }
        for statement in batch.statements() {
            connection.prepare_cached(statement.sql)?.execute(params_from_iter(&statement.values))?;
        }
        connection.prepare_cached("COMMIT")?.execute([])?;
        Ok(Attempt::Committed)
    };
    attempt().map_err(|cause| Failure { error: cause.into(), in_doubt: false })
}

impl ToSql for Value {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(ToSqlOutput::Borrowed(match self {
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Text(text) => text.as_deref().into(),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        }))
    }
}
