//! Read-only SQLite connections for long scans, which run off the async threads.

use std::path::PathBuf;

use parking_lot::Mutex;
use rusqlite::{Connection, OpenFlags};
use tokio::sync::Semaphore;

use crate::StoreError;
use crate::database::PATIENCE;

const AT_ONCE: usize = 4;

pub(crate) struct Scanners {
    pub path: PathBuf,
    slots: Semaphore,
    idle: Mutex<Vec<Connection>>,
}

impl Scanners {
    pub fn new(path: PathBuf) -> Self {
        Self { path, slots: Semaphore::new(AT_ONCE), idle: Mutex::default() }
    }

    pub async fn run<T: Send + 'static>(
        &self,
        scan: impl FnOnce(&Connection) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let _slot = self.slots.acquire().await;
        let idle = self.idle.lock().pop();
        let connection = idle.map_or_else(|| self.open(), Ok)?;
        let done = tokio::task::spawn_blocking(move || (scan(&connection), connection)).await;
        let (result, connection) = done.map_err(|cause| StoreError::Unavailable(cause.to_string()))?;
        self.idle.lock().push(connection);
        result
    }

    pub fn close(&self) {
        self.idle.lock().clear();
    }

    fn open(&self) -> rusqlite::Result<Connection> {
        let connection = Connection::open_with_flags(
            &self.path,
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
        )?;
        connection.busy_timeout(PATIENCE)?;
        Ok(connection)
    }
}
