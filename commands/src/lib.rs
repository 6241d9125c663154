//! The use cases. REST, MCP and the pages are thin doors to the methods of [`Gateway`].

mod approvals;
mod audit;
mod call;
mod change;
mod clock;
mod connections;
mod connectors;
mod identity;
mod links;
mod upkeep;

use std::sync::Arc;

pub use call::{Call, CallResult, Denied, Failed, Pending, Succeeded};
pub use clock::Clock;
pub use connections::NewConnection;
pub use connectors::ApplyError;
use domain::access::{Caller, Model, Need, ProjectScope};
use domain::{ProjectId, Refusal, SecretId, Time};
pub use identity::{Bootstrapped, IssuedToken, NewToken, SIGN_IN_LASTS, SignedIn, hash_token};
pub use links::Links;
use projections::Live;
use projections::search::Search;
use providers::{Credential, Outbound};
use quick_cache::sync::Cache;
use store::{Log, StoreError};
use tokio::sync::RwLock;
use uuid::Uuid;

const KEPT_CREDENTIALS: usize = 10_000;

#[derive(Clone)]
pub struct Gateway(Arc<Parts>);

struct Parts {
    log: Log,
    live: Live,
    outbound: Outbound,
    clock: Clock,
    links: Links,
    search: Search,
    passwords: identity::Passwords,
    /// Opened credentials. An entry is reachable only through a permit, so a revoked one needs no eviction to be safe.
    credentials: Cache<SecretId, Arc<Credential>>,
    /// Changes of access take turns on a node, and a call that one has sent back gets a turn between them.
    turns: RwLock<()>,
}

impl Gateway {
    pub async fn open(log: Log, outbound: Outbound, links: Links, clock: Clock) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(Parts {
            live: Live::open(log.clone()).await?,
            log,
            outbound,
            clock,
            links,
            search: Search::default(),
            passwords: identity::Passwords::default(),
            credentials: Cache::new(KEPT_CREDENTIALS),
            turns: RwLock::new(()),
        })))
    }

    pub fn links(&self) -> &Links {
        &self.0.links
    }

    /// Succeeds if the log can be read, and the last attempt to write it did not fail.
    pub async fn check_ready(&self) -> Result<(), Refusal> {
        self.0.live.refresh().await?;
        Ok(self.0.log.check_writable().await?)
    }

    /// Waits for the outcomes of the calls in flight, and closes the log.
    pub async fn close(&self) {
        self.0.log.close().await;
    }

    fn now(&self) -> Time {
        self.0.clock.now()
    }

    /// Reads the model, with every change that any node acknowledged before now.
    async fn read<T>(&self, view: impl FnOnce(&Model, Time) -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.0.live.refresh().await?;
        view(&self.0.live.read().model, self.now())
    }

    async fn read_project<T>(
        &self,
        caller: &Caller,
        project: ProjectId,
        need: Need,
        view: impl FnOnce(&ProjectScope<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.read(|model, now| view(&model.project(caller, project, need, now)?)).await
    }
}

/// Ids rise with time, which keeps the log's index of streams append-only.
fn new_id<Id: From<Uuid>>() -> Id {
    Uuid::now_v7().into()
}
