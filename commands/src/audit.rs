//! Reading the audit feed.

use domain::access::Caller;
use domain::assignment::Role;
use domain::{OrganisationId, Refusal};
use projections::audit::{self, Filter, Page};

use crate::Gateway;

impl Gateway {
    /// Shows everything that was acknowledged before the request began.
    pub async fn audit(&self, caller: &Caller, organisation: OrganisationId, filter: &Filter) -> Result<Page, Refusal> {
        self.await_outcomes().await;
        // The head comes first, so that the names are at least as new as every event that is read.
        let head = self.0.log.head().await?;
        self.read_organisation(caller, organisation, Role::Admin, |_| Ok(())).await?;
        audit::page(&self.0.log, &self.0.live, organisation, filter, head).await
    }

    /// An outcome rides with the next batch. A reader waits for that, but can still read while the disk is full.
    pub(crate) async fn await_outcomes(&self) {
        let _ = self.0.log.flush().await;
    }
}
