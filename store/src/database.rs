//! Connecting to either engine, migrating it, and tying it to a master key.

use std::path::PathBuf;
use std::time::Duration;

use postgres_es::PostgresEventRepository;
use secrecy::{ExposeSecret, SecretString};
use sqlite_es::SqliteEventRepository;
use sqlx::migrate::MigrateError;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection, Executor, PgConnection, PgPool, SqlitePool};

use crate::scanners::Scanners;
use crate::{Keys, MasterKey, StoreError, random};

/// How long any one exchange with the database may take before it counts as unavailable.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(SecretString),
}

/// A migrated database. Its pool only reads; the writer has a connection of its own.
pub struct Database(pub(crate) Engine);

pub(crate) enum Engine {
    Sqlite { pool: SqlitePool, streams: SqliteEventRepository, scanners: Scanners },
    Postgres { pool: PgPool, streams: PostgresEventRepository },
}

/// Runs the same query on whichever pool there is.
macro_rules! on_pool {
    ($database:expr, |$pool:ident| $query:expr) => {{
        let query = async {
            match &$database.0 {
                $crate::database::Engine::Sqlite { pool: $pool, .. } => $query,
                $crate::database::Engine::Postgres { pool: $pool, .. } => $query,
            }
        };
        $crate::database::patiently(query).await
    }};
}
pub(crate) use on_pool;

pub(crate) async fn patiently<T, E: Into<StoreError>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, StoreError> {
    tokio::time::timeout(PATIENCE, work).await?.map_err(Into::into)
}

impl Database {
    pub async fn connect(location: &Location) -> Result<Self, StoreError> {
        Ok(Self(match location {
            Location::Sqlite(path) => {
                let options = SqliteConnectOptions::new()
                    .filename(path)
                    .create_if_missing(true)
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(SqliteSynchronous::Full)
                    .disable_statement_logging();
                let pool = SqlitePoolOptions::new()
                    .max_connections(4)
                    .test_before_acquire(false)
                    .connect_with(options)
                    .await?;
                migrations::SQLITE.run(&pool).await.map_err(not_migrated)?;
                Engine::Sqlite {
                    streams: SqliteEventRepository::new(pool.clone()),
                    pool,
                    scanners: Scanners::new(path.clone()),
                }
            }
            Location::Postgres(url) => {
                let options = url
                    .expose_secret()
                    .parse::<PgConnectOptions>()?
                    .application_name("beeuni")
                    .disable_statement_logging();
                // A pool would keep retrying and then report only a timeout. One connection reports the cause.
                let mut first = patiently(connect_postgres(&options)).await?;
                migrations::POSTGRES.run_direct(&mut first).await.map_err(not_migrated)?;
                first.close().await?;
                let pool = PgPoolOptions::new()
                    .max_connections(8)
                    .acquire_timeout(Duration::from_secs(2))
                    .after_connect(|connection, _| Box::pin(prepare_session(connection)))
                    .connect_lazy_with(options);
                Engine::Postgres { streams: PostgresEventRepository::new(pool.clone()), pool }
            }
        }))
    }

    /// Whether some master key has been used with it. A new key could then never fit.
    pub async fn has_key(&self) -> Result<bool, StoreError> {
        Ok(self.identity().await?.is_some())
    }

    pub(crate) async fn unlock(&self, master: &MasterKey) -> Result<Keys, StoreError> {
        if !self.has_key().await? {
            let salt = random::<32>().to_vec();
            let check = Keys::derive(master, &salt).check;
            let insert =
                "INSERT INTO log_identity (only_row, salt, key_check) VALUES (1, $1, $2) ON CONFLICT DO NOTHING";
            on_pool!(self, |pool| sqlx::query(insert).bind(&salt).bind(&check).execute(pool).await.map(drop))?;
        }
        let (salt, check) = self.identity().await?.ok_or(StoreError::WrongKey)?;
        Some(Keys::derive(master, &salt)).filter(|keys| keys.check == check).ok_or(StoreError::WrongKey)
    }

    pub(crate) async fn close(&self) {
        if let Engine::Sqlite { scanners, .. } = &self.0 {
            scanners.close();
        }
        let _ = on_pool!(self, |pool| {
            pool.close().await;
            Ok::<(), StoreError>(())
        });
    }

    async fn identity(&self) -> Result<Option<(Vec<u8>, String)>, StoreError> {
        on_pool!(self, |pool| sqlx::query_as("SELECT salt, key_check FROM log_identity").fetch_optional(pool).await)
    }
}

pub(crate) async fn connect_postgres(options: &PgConnectOptions) -> Result<PgConnection, sqlx::Error> {
    let mut connection = options.connect().await?;
    prepare_session(&mut connection).await?;
    Ok(connection)
}

/// Whatever the server's defaults are: commits wait for the disk, a node that vanishes cannot keep the log's lock,
/// and every query walks an index in order. With missing or old statistics, other plans read the rest of a table for each page.
async fn prepare_session(connection: &mut PgConnection) -> Result<(), sqlx::Error> {
    let settings = "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') <> 'remote_apply';
        SET default_transaction_isolation = 'read committed';
        SET idle_in_transaction_session_timeout = '5s';
        SET client_min_messages = warning;
        SET enable_seqscan = off;
        SET enable_bitmapscan = off;
        SET enable_mergejoin = off;
        SET enable_hashjoin = off;
        SET jit = off";
    connection.execute(settings).await.map(drop)
}

fn not_migrated(cause: MigrateError) -> StoreError {
    StoreError::Unavailable(match cause {
        MigrateError::VersionMissing(version) => format!("it has schema version {version}, which needs a newer Beeuni"),
        cause => cause.to_string(),
    })
}
