//! Listing connectors, and searching and describing their actions.

use domain::access::{Caller, Need};
use domain::limits::SELECTOR_CHARS;
use domain::{ProjectId, Refusal, text};
use projections::accounts::{self, AccountList};
use projections::connectors::{self, ConnectorDetail, ConnectorList, ConnectorView, Shelf};
use projections::search::Found;

use crate::Gateway;

const DEFAULT_HITS: usize = 10;
const MAX_HITS: usize = 100;

impl Gateway {
    pub async fn connectors(&self, caller: &Caller, project: ProjectId) -> Result<ConnectorList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope| Ok(connectors::list(scope))).await
    }

    pub async fn connector(&self, caller: &Caller, project: ProjectId, slug: &str) -> Result<ConnectorDetail, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope| {
            Ok(connectors::detail(scope, &connectors::find(scope, slug)?))
        })
        .await
    }

    /// Every connector, or the named one, with the accounts that the caller can call it as.
    pub async fn connectors_with_accounts(
        &self,
        caller: &Caller,
        project: ProjectId,
        only: Option<&str>,
    ) -> Result<Vec<(ConnectorView, AccountList)>, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope| {
            let selected = connectors::select(scope, only)?;
            Ok(selected
                .iter()
                .map(|connector| (connectors::view(scope, connector), accounts::usable(scope, connector)))
                .collect())
        })
        .await
    }

    pub async fn accounts(&self, caller: &Caller, project: ProjectId, slug: &str) -> Result<AccountList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope| {
            Ok(accounts::usable(scope, &connectors::find(scope, slug)?))
        })
        .await
    }

    pub async fn shelf(&self, caller: &Caller, project: ProjectId, only: Option<&str>) -> Result<Shelf, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope| Shelf::of(scope, only)).await
    }

    pub async fn search_actions(
        &self,
        caller: &Caller,
        project: ProjectId,
        query: &str,
        only: Option<&str>,
        limit: Option<usize>,
    ) -> Result<Found, Refusal> {
        text::at_most("query", query, 4 * SELECTOR_CHARS)?;
        let shelf = self.shelf(caller, project, only).await?;
        Ok(self.0.search.find(&shelf, query, limit.unwrap_or(DEFAULT_HITS).clamp(1, MAX_HITS)))
    }
}
