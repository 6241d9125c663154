//! The use cases. REST, MCP and the pages are thin doors to the methods of [`Gateway`].

mod approvals;
mod assignments;
mod audit;
mod call;
mod callbacks;
mod change;
mod clock;
mod connections;
mod connectors;
mod identity;
mod links;
mod organisations;
mod sessions;
mod upkeep;

use std::sync::Arc;

pub use assignments::NewAssignment;
pub use call::{Call, CallResult, Denied, Failed, Pending, Succeeded};
pub use clock::Clock;
pub use connections::{NewConnection, NewLink};
pub use connectors::{Applied, ApplyError};
use domain::access::{Caller, Need, OrganisationScope, ProjectScope};
use domain::assignment::Role;
use domain::{OrganisationId, ProjectId, Refusal, SecretId, Time};
pub use identity::{
    Bootstrapped, Intent, IssuedToken, NewToken, OPEN_ID_ATTEMPT_LASTS, OpenIdReply, SIGN_IN_LASTS, SignedIn,
    hash_token,
};
pub use links::Links;
pub use organisations::{InvitePreview, NewInvite, NewServiceAccount, SentInvite};
use projections::search::Search;
use projections::{Live, Names, State};
use providers::{Credential, OpenIdClient, Outbound};
use quick_cache::sync::Cache;
pub use sessions::{NewSession, StartedSession};
use store::{Log, StoreError};
use tokio::sync::{Notify, RwLock};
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
    open_id: Option<OpenIdClient>,
    search: Search,
    /// Rung when this node has queued a callback.
    callbacks: Notify,
    passwords: identity::Passwords,
    /// Opened credentials. An entry is reachable only through a permit, so a revoked one needs no eviction to be safe.
    credentials: Cache<SecretId, Arc<Credential>>,
    /// Changes of access take turns on a node, and a call that one has sent back gets a turn between them.
    turns: RwLock<()>,
}

impl Gateway {
    pub async fn open(
        log: Log,
        outbound: Outbound,
        links: Links,
        open_id: Option<OpenIdClient>,
        clock: Clock,
    ) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(Parts {
            live: Live::open(log.clone()).await?,
            log,
            outbound,
            clock,
            links,
            open_id,
            search: Search::default(),
            callbacks: Notify::new(),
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

    /// Reads the state, with every change that any node acknowledged before now.
    async fn read<T>(&self, view: impl FnOnce(&State, Time) -> Result<T, Refusal>) -> Result<T, Refusal> {
        self.0.live.refresh().await?;
        view(&self.0.live.read(), self.now())
    }

    async fn read_project<T>(
        &self,
        caller: &Caller,
        project: ProjectId,
        need: Need,
        view: impl FnOnce(&ProjectScope<'_>, &Names) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.read(|state, now| view(&state.model.project(caller, project, need, now)?, &state.names)).await
    }

    async fn read_organisation<T>(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        least: Role,
        view: impl FnOnce(&OrganisationScope<'_>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        self.read(|state, now| view(&state.model.organisation(caller, organisation, least, now)?)).await
    }
}

/// Ids rise with time, which keeps the log's index of streams append-only.
fn new_id<Id: From<Uuid>>() -> Id {
    Uuid::now_v7().into()
}
