//! Commits batches to PostgreSQL: in one round trip while this node is the only writer, else under the log's lock.

use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgDatabaseError, PgSeverity};
use sqlx::{Connection, Executor, PgConnection};
use tokio::time::Instant;

use super::batch::{Attempt, Batch, Failure, Head, SELECT_HEAD};
use crate::StoreError;
use crate::append::Value;
use crate::chain::Row;
use crate::database::{PATIENCE, connect_postgres, patiently};

/// A connection that has been quiet for this long is tested before it is trusted with a batch.
const QUIET: Duration = Duration::from_secs(1);

pub(super) struct Postgres {
    options: Arc<PgConnectOptions>,
    /// Taken while in use and put back only in a known state, so any failure leads to a new connection.
    session: Option<Session>,
}

struct Session {
    connection: PgConnection,
    in_transaction: bool,
    used: Instant,
}

impl Postgres {
    pub fn new(options: Arc<PgConnectOptions>) -> Self {
        Self { options, session: None }
    }

    /// Takes the log's lock, and holds it until the next `commit`.
    pub async fn lock_head(&mut self) -> Result<Head, StoreError> {
        let mut session = self.session().await?;
        let row = patiently(async {
            session.begin().await?;
            sqlx::query("SELECT lock_log()").execute(&mut session.connection).await?;
            sqlx::query_as(SELECT_HEAD).fetch_optional(&mut session.connection).await
        });
        let head = Head::from_row(row.await?)?;
        self.session = Some(session);
        Ok(head)
    }

    pub async fn commit(&mut self, batch: &Batch) -> Result<Attempt, Failure> {
        let mut session = self.session().await.map_err(|error| Failure { error, in_doubt: false })?;
        let attempt = tokio::time::timeout(PATIENCE, session.transact(batch)).await;
        let attempt = attempt.map_err(|late| Failure { error: late.into(), in_doubt: true })?;
        // After a plain error the server has rolled back, and is still there. After anything else, nobody knows.
        let severity = attempt
            .as_ref()
            .err()
            .and_then(|error| Some(error.as_database_error()?.try_downcast_ref::<PgDatabaseError>()?.severity()));
        let refused = severity == Some(PgSeverity::Error);
        if attempt.is_ok() || refused && patiently(session.end("ROLLBACK")).await.is_ok() {
            self.session = Some(Session { used: Instant::now(), ..session });
        }
        attempt.map_err(|error| Failure { error: error.into(), in_doubt: !refused })
    }

    pub fn holds_lock(&self) -> bool {
        self.session.as_ref().is_some_and(|session| session.in_transaction)
    }

    async fn session(&mut self) -> Result<Session, StoreError> {
        if let Some(mut session) = self.session.take()
            && (session.in_transaction
                || session.used.elapsed() < QUIET
                || patiently(session.connection.ping()).await.is_ok())
        {
            return Ok(session);
        }
        Ok(Session {
            connection: patiently(connect_postgres(&self.options)).await?,
            in_transaction: false,
            used: Instant::now(),
        })
    }
}

impl Session {
    async fn transact(&mut self, batch: &Batch) -> Result<Attempt, sqlx::Error> {
        if batch.statements().next().is_some() {
            self.begin().await?;
        }
        if batch.has_rows() && !self.insert(batch).await? {
            self.end("ROLLBACK").await?;
            return Ok(Attempt::HeadMoved);
        }
        for statement in batch.statements() {
            let query = statement.values.iter().fold(sqlx::query(statement.sql), |query, value| match value {
                Value::Integer(number) => query.bind(number),
                Value::Text(text) => query.bind(text),
                Value::Bytes(bytes) => query.bind(bytes),
            });
            query.execute(&mut self.connection).await?;
        }
        self.end("COMMIT").await?;
        Ok(Attempt::Committed)
    }

    async fn insert(&mut self, batch: &Batch) -> Result<bool, sqlx::Error> {
        let column = |field: fn(&Row) -> &str| batch.rows().map(field).collect::<Vec<_>>();
        let query = sqlx::query_scalar("SELECT append_events($1, $2, $3, $4, $5, $6, $7, $8)")
            .bind(batch.base.position)
            .bind(batch.rows().map(|row| row.sequence).collect::<Vec<_>>())
            .bind(column(|row| &row.aggregate_type))
            .bind(column(|row| &row.aggregate_id))
            .bind(column(|row| &row.event_type))
            .bind(column(|row| &row.event_version))
            .bind(column(|row| &row.payload))
            .bind(column(|row| &row.metadata));
        // The row arrives before the implicit commit. Only reading on to the end of the exchange proves that commit.
        let appended: Vec<bool> = query.fetch_all(&mut self.connection).await?;
        Ok(appended == [true])
    }

    async fn begin(&mut self) -> Result<(), sqlx::Error> {
        if !std::mem::replace(&mut self.in_transaction, true) {
            self.connection.execute("BEGIN").await?;
        }
        Ok(())
    }

    async fn end(&mut self, how: &'static str) -> Result<(), sqlx::Error> {
        if std::mem::take(&mut self.in_transaction) {
            self.connection.execute(how).await?;
        }
        Ok(())
    }
}
