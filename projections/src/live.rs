//! This node's copy of the control state, kept up with the log on demand.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use domain::access::Model;
use domain::catalog::Catalog;
use domain::connector::ConnectorEvent;
use domain::{Digest, Event, Position, Recorded};
use parking_lot::{RwLock, RwLockReadGuard};
use store::{Log, Rows, StoreError};
use tokio::sync::Mutex;

use crate::Names;

pub struct Live {
    log: Log,
    state: RwLock<State>,
    /// How many refreshes have begun.
    begun: AtomicU64,
    /// The number and result of the last one that finished.
    finished: Mutex<(u64, Result<(), StoreError>)>,
}

#[derive(Default)]
pub struct State {
    pub model: Model,
    pub names: Names,
    /// The link at the model's position, by which a log that was restored and written to again is told from the old one.
    link: Option<Digest>,
}

impl Live {
    /// Reads only the control streams that have not ended, so it takes no longer for past calls or expired tokens.
    pub async fn open(log: Log) -> Result<Self, StoreError> {
        let (mut state, head) = (State::default(), log.control_head().await?);
        let mut page = log.read(Rows::LiveControl, 0, head).await?;
        while let Some(after) = page.last().map(|last| last.position) {
            // The next page is read while this one is folded.
            let next = log.read(Rows::LiveControl, after, head);
            let (next, ()) =
                tokio::join!(biased; next, async { page.into_iter().for_each(|recorded| state.apply(recorded)) });
            page = next?;
        }
        state.model.skip_to(head);
        state.link = log.link_at(head).await?;
        let catalogs = load_catalogs(&log, state.model.wanted_catalogs()).await?;
        state.model.supply_catalogs(catalogs);
        Ok(Self { log, state: RwLock::new(state), begun: AtomicU64::new(0), finished: Mutex::new((0, Ok(()))) })
    }

    /// The state as last seen. Whatever is decided on it must be fenced, or follow a `refresh`.
    pub fn read(&self) -> RwLockReadGuard<'_, State> {
        self.state.read()
    }

    /// Takes in every control event that was committed before this call. Concurrent callers share one query.
    pub async fn refresh(&self) -> Result<(), StoreError> {
        let begun_before = self.begun.load(Ordering::SeqCst);
        let mut finished = self.finished.lock().await;
        if finished.0 <= begun_before {
            let number = self.begun.fetch_add(1, Ordering::SeqCst) + 1;
            *finished = (number, self.catch_up().await);
        }
        finished.1.clone()
    }

    /// Applies the new events all at once, so that no request sees half of an append.
    async fn catch_up(&self) -> Result<(), StoreError> {
        let (mut events, mut after) = (Vec::new(), self.read().model.position());
        loop {
            let page = self.log.read(Rows::Control, after, Position::MAX).await?;
            let Some(last) = page.last() else { break };
            after = last.position;
            events.extend(page);
        }
        if events.is_empty() {
            return Ok(());
        }
        let (seen, link) = {
            let state = self.read();
            (state.model.position(), state.link)
        };
        let (found, next_link) = tokio::try_join!(self.log.link_at(seen), self.log.link_at(after))?;
        if found != link {
            return Err(StoreError::rewound(seen));
        }
        let (mut latest, mut touches_connectors) = (HashMap::new(), false);
        for recorded in &events {
            if let Event::Connector(id, event) = &recorded.event {
                touches_connectors = true;
                if let ConnectorEvent::CatalogRead(catalog) = event {
                    latest.insert(*id, catalog.digest);
                }
            }
        }
        latest.retain(|_, digest| !self.read().model.has_catalog(*digest));
        let catalogs = load_catalogs(&self.log, latest.into_values().collect()).await?;
        let mut state = self.state.write();
        events.into_iter().for_each(|recorded| state.apply(recorded));
        state.link = next_link;
        if touches_connectors {
            state.model.supply_catalogs(catalogs);
        }
        Ok(())
    }
}

impl State {
    fn apply(&mut self, recorded: Recorded) {
        self.names.apply(&recorded);
        self.model.apply(recorded.position, recorded.event);
    }
}

async fn load_catalogs(
    log: &Log,
    digests: std::collections::HashSet<Digest>,
) -> Result<Vec<(Digest, Arc<Catalog>)>, StoreError> {
    let mut catalogs = Vec::new();
    for digest in digests {
        let catalog = serde_json::from_slice(&log.blob(digest).await?);
        catalogs.push((digest, catalog.map_err(|_| StoreError::Unreadable(format!("the catalogue {digest}")))?));
    }
    Ok(catalogs)
}
