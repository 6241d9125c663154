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
}

impl Live {
    /// Reads only the control streams that have not ended, so it takes no longer for past calls or expired tokens.
    pub async fn open(log: Log) -> Result<Self, StoreError> {
        let (mut state, head) = (State::default(), log.control_head().await?);
        loop {
            let page = log.read(Rows::LiveControl, state.model.position(), head).await?;
            if page.is_empty() {
                break;
            }
            page.into_iter().for_each(|recorded| state.apply(recorded));
        }
        state.model.skip_to(head);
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
        let (mut latest, mut touches_connectors) = (HashMap::new(), false);
        for recorded in &events {
            if let Event::Connector(id, event) = &recorded.event {
                touches_connectors = true;
                if let ConnectorEvent::CatalogRead(catalog) = &**event {
                    latest.insert(*id, catalog.digest);
                }
            }
        }
        latest.retain(|_, digest| !self.read().model.has_catalog(*digest));
        let catalogs = load_catalogs(&self.log, latest.into_values().collect()).await?;
        let mut state = self.state.write();
        events.into_iter().for_each(|recorded| state.apply(recorded));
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
