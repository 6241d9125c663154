//! What can go wrong with the log, and what a caller is told.

use domain::{Position, Refusal, RefusalKind};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("a control event was committed after the position that this append was decided on")]
    Stale,
    #[error("another append changed the same stream first")]
    Conflict,
    #[error("the queue of appends is full")]
    Overloaded,
    #[error("the database cannot be used: {0}")]
    Unavailable(String),
    #[error("the master key does not fit this log; set BEEUNI_MASTER_KEY to the key that the log was made with")]
    WrongKey,
    #[error("the event at position {position} is damaged: {cause}")]
    Damaged { position: Position, cause: String },
    #[error("{0} is missing or damaged")]
    Unreadable(String),
}

impl StoreError {
    /// An event that this node has acted on is no longer in the log, as after a restore from backup.
    pub fn rewound(position: Position) -> Self {
        Self::Damaged {
            position,
            cause: "the log no longer has it; restart the gateway to go on from the log as it is now".into(),
        }
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(cause: sqlx::Error) -> Self {
        match cause.as_database_error() {
            Some(refused) if refused.is_unique_violation() => Self::Conflict,
            _ => Self::Unavailable(cause.to_string()),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(cause: rusqlite::Error) -> Self {
        use rusqlite::ffi::{SQLITE_CONSTRAINT_PRIMARYKEY, SQLITE_CONSTRAINT_UNIQUE};
        match cause.sqlite_error().map(|error| error.extended_code) {
            Some(SQLITE_CONSTRAINT_UNIQUE | SQLITE_CONSTRAINT_PRIMARYKEY) => Self::Conflict,
            _ => Self::Unavailable(cause.to_string()),
        }
    }
}

impl From<tokio::time::error::Elapsed> for StoreError {
    fn from(_: tokio::time::error::Elapsed) -> Self {
        Self::Unavailable("it did not answer in time".into())
    }
}

/// The database's own words go to the operator's log, never to a caller.
impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        let unavailable = |code, message| Self::new(RefusalKind::Unavailable, code, message);
        match error {
            StoreError::Stale | StoreError::Conflict | StoreError::Overloaded => unavailable(
                "overloaded",
                "The gateway is too busy to record this request, and did nothing. Try again shortly.",
            ),
            StoreError::Unavailable(_) => unavailable(
                "log_unavailable",
                "The gateway cannot use its log, so it sent nothing upstream. Try again shortly; the operator should check the database and its disk.",
            ),
            StoreError::WrongKey | StoreError::Damaged { .. } | StoreError::Unreadable(_) => {
                tracing::error!("{error}");
                unavailable("log_damaged", &format!("The gateway refuses to go on: {error}. Tell its operator."))
            }
        }
    }
}
