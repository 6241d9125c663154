//! The appends that share one transaction, fenced, numbered and chained onto the head.

use domain::{Digest, Position};

use super::heartbeat::Beat;
use super::queue::Job;
use crate::append::{Statement, Value};
use crate::chain::{self, Row};
use crate::{Keys, StoreError};

/// The end of the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Head {
    pub position: Position,
    pub link: Digest,
    /// The position of the last control event.
    pub control: Position,
}

pub(super) const SELECT_HEAD: &str =
    "SELECT position, CAST(metadata AS TEXT), (SELECT coalesce(max(position), 0) FROM control_events)
    FROM events ORDER BY position DESC LIMIT 1";

impl Head {
    pub fn from_row(row: Option<(Position, String, Position)>) -> Result<Self, StoreError> {
        let Some((position, metadata, control)) = row else { return Ok(Self::default()) };
        let link = chain::link_in(&metadata).ok_or(StoreError::Damaged { position, cause: "it has no link".into() })?;
        Ok(Self { position, link, control })
    }
}

#[derive(Default)]
pub(super) struct Batch {
    /// The transaction commits only if the log still ends here.
    pub base: Head,
    pub end: Head,
    pub jobs: Vec<Job>,
    pub beat: Option<Beat>,
    pub control_index: Vec<Statement>,
}

impl Batch {
    /// Also returns the jobs whose fence a control event has passed, in the log or earlier in this batch.
    pub fn assemble(mut jobs: Vec<Job>, base: Head, keys: &Keys) -> (Self, Vec<Job>) {
        // Last, so that a change of access does not send back the calls that were queued beside it.
        if jobs.iter().any(|job| job.append.changes_access()) {
            jobs.sort_by_key(|job| job.append.changes_access());
        }
        let (mut end, mut control_index) = (base, Vec::new());
        let is_stale = |job: &mut Job| {
            if job.append.fence.is_some_and(|seen| seen < end.control) {
                return true;
            }
            for (row, control) in &mut job.append.rows {
                end.position += 1;
                end.link = row.link(keys, end.link, end.position);
                if *control {
                    end.control = end.position;
                    let values = vec![Value::Integer(end.position)];
                    control_index.push(Statement { sql: "INSERT INTO control_events (position) VALUES ($1)", values });
                }
            }
            false
        };
        let stale = jobs.extract_if(.., is_stale).collect();
        (Self { base, end, jobs, beat: None, control_index }, stale)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.jobs.iter().flat_map(|job| &job.append.rows).map(|(row, _)| row)
    }

    pub fn has_rows(&self) -> bool {
        self.end.position > self.base.position
    }

    /// To be run after the rows are inserted.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        let own = self.jobs.iter().flat_map(|job| &job.append.statements);
        self.control_index.iter().chain(own).chain(self.beat.iter().map(|beat| &beat.statement))
    }
}

/// What came of trying to commit a batch, short of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Attempt {
    Committed,
    /// Another process appended first.
    HeadMoved,
}

pub(super) struct Failure {
    pub error: StoreError,
    /// The batch may have been committed all the same.
    pub in_doubt: bool,
}
