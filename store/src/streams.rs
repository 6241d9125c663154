//! Finding single streams: by id, by claim, by project or by deadline.

use cqrs_es::persist::{PersistedEventRepository, PersistenceError};
use domain::{Digest, ExecutionId, ProjectId, Stamp, Stream, Time};
use uuid::Uuid;

use crate::append::id_text;
use crate::database::{Engine, on_pool, patiently};
use crate::{Loaded, Log, StoreError};

impl Log {
    /// A stream without events loads as the aggregate's default.
    pub async fn load<A: Stream>(&self, id: A::Id) -> Result<Loaded<A>, StoreError> {
        self.load_with_stamp(id).await.map(|(loaded, _)| loaded)
    }

    /// Also tells who opened the stream, and when.
    pub async fn load_with_stamp<A: Stream>(&self, id: A::Id) -> Result<(Loaded<A>, Option<Stamp>), StoreError> {
        let text = id_text(id);
        let events = patiently(async {
            match &self.0.database.0 {
                Engine::Sqlite { streams, .. } => streams.get_events::<A>(&text).await,
                Engine::Postgres { streams, .. } => streams.get_events::<A>(&text).await,
            }
        });
        let damaged = |_| StoreError::Unreadable(format!("the stream of {} {text}", A::TYPE));
        let (mut loaded, mut opened) = (Loaded::<A>::new(id), None);
        for event in events.await? {
            if opened.is_none() {
                opened = Some(serde_json::from_value(event.metadata).map_err(damaged)?);
            }
            loaded.state.apply(serde_json::from_value(event.payload).map_err(damaged)?);
            loaded.sequence = event.sequence as i64;
        }
        Ok((loaded, opened))
    }

    /// The held call that stands for this digest now.
    pub async fn claimant(&self, claim: Digest) -> Result<Option<ExecutionId>, StoreError> {
        let (sql, claim) = ("SELECT aggregate_id FROM open_streams WHERE claim = $1", claim.to_string());
        let id: Option<String> =
            on_pool!(self.0.database, |pool| sqlx::query_scalar(sql).bind(&claim).fetch_optional(pool).await)?;
        id.as_deref().map(stream_id).transpose()
    }

    /// The project's undecided calls after `after`, oldest first.
    pub async fn undecided(
        &self,
        project: ProjectId,
        after: Option<ExecutionId>,
        limit: u32,
    ) -> Result<Vec<ExecutionId>, StoreError> {
        let sql = "SELECT aggregate_id FROM open_streams WHERE project = $1 AND aggregate_id > $2 ORDER BY aggregate_id LIMIT $3";
        let (project, after) = (id_text(project), after.map(id_text).unwrap_or_default());
        let ids: Vec<String> = on_pool!(self.0.database, |pool| {
            sqlx::query_scalar(sql).bind(&project).bind(&after).bind(i64::from(limit)).fetch_all(pool).await
        })?;
        ids.iter().map(|id| stream_id(id)).collect()
    }

    /// Some of the streams of this kind whose deadline has passed, the longest overdue first.
    pub async fn due<A: Stream>(&self, now: Time) -> Result<Vec<A::Id>, StoreError> {
        let sql =
            "SELECT aggregate_id FROM open_streams WHERE aggregate_type = $1 AND due <= $2 ORDER BY due LIMIT 256";
        let ids: Vec<String> = on_pool!(self.0.database, |pool| sqlx::query_scalar(sql)
            .bind(A::TYPE)
            .bind(now.millis())
            .fetch_all(pool)
            .await)?;
        ids.iter().map(|id| stream_id(id)).collect()
    }
}

pub(crate) fn stream_id<Id: From<Uuid>>(text: &str) -> Result<Id, StoreError> {
    Uuid::try_parse(text).map(Id::from).map_err(|_| StoreError::Unreadable(format!("the stream id {text}")))
}

impl From<PersistenceError> for StoreError {
    fn from(cause: PersistenceError) -> Self {
        Self::Unavailable(cause.to_string())
    }
}
