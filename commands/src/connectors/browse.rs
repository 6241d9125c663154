//! Listing connectors, and searching and describing their actions.

use domain::access::{Caller, Need};
use domain::limits::SELECTOR_CHARS;
use domain::{ConnectionId, ProjectId, Refusal, text};
use projections::accounts::{self, AccountList};
use projections::connectors::{self, ConnectorDetail, ConnectorList, ConnectorView, Shelf};
use projections::search::Found;

use crate::Gateway;

const DEFAULT_HITS: usize = 10;
const MAX_HITS: usize = 100;
/// How many accounts each connector shows in a list of all of them.
const FIRST_ACCOUNTS: usize = 5;
/// As many as fit in one tool result.
const ALL_ACCOUNTS: usize = 200;

impl Gateway {
    pub async fn connectors(&self, caller: &Caller, project: ProjectId) -> Result<ConnectorList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, _| Ok(connectors::list(scope))).await
    }

    pub async fn connector(&self, caller: &Caller, project: ProjectId, slug: &str) -> Result<ConnectorDetail, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, _| {
            Ok(connectors::detail(scope, &scope.visible_connector(slug)?))
        })
        .await
    }

    /// Every connector with the first accounts that the caller can call it as, or the named one with a page of them.
    pub async fn connectors_with_accounts(
        &self,
        caller: &Caller,
        project: ProjectId,
        only: Option<&str>,
    ) -> Result<Vec<(ConnectorView, AccountList)>, Refusal> {
        let limit = Some(if only.is_none() { FIRST_ACCOUNTS } else { ALL_ACCOUNTS });
        self.read_project(caller, project, Need::Execute, |scope, names| {
            let with_accounts = |connector| {
                Ok((connectors::view(scope, &connector), accounts::usable(scope, names, &connector, None, limit)?))
            };
            scope.visible_connectors(only)?.into_iter().map(with_accounts).collect()
        })
        .await
    }

    pub async fn accounts(
        &self,
        caller: &Caller,
        project: ProjectId,
        slug: &str,
        cursor: Option<ConnectionId>,
    ) -> Result<AccountList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, names| {
            accounts::usable(scope, names, &scope.visible_connector(slug)?, cursor, None)
        })
        .await
    }

    pub async fn shelf(&self, caller: &Caller, project: ProjectId, only: Option<&str>) -> Result<Shelf, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, _| Shelf::of(scope, only)).await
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
