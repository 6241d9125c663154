//! Account lists. None of them has a field that could hold a credential.

use domain::access::{AccountRef, ConnectorRef, ProjectScope};
use domain::assignment::Object;
use domain::connection::{Label, Owner, OwnerType};
use domain::{AssignmentId, ConnectionId, Refusal, UserId};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::Names;
use crate::assignments::PrincipalView;

const PAGE: usize = 1000;

/// The account that a call runs as.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountUsed {
    pub connection_id: ConnectionId,
    pub label: Label,
    pub owner_type: OwnerType,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectionView {
    #[serde(flatten)]
    pub account: AccountUsed,
    /// The person whose private account it is. Null for a shared one.
    pub owner_id: Option<UserId>,
    pub connector: String,
    pub is_default: bool,
    /// The login that the provider reports. A key or token reports none.
    pub connected_as: Option<String>,
    pub status: ConnectionStatus,
    /// Whether it is shared with everyone in the project. If not, an empty `shared_with` means nobody.
    pub everyone: bool,
    pub shared_with: Vec<Share>,
    /// False for an account that the caller sees only because they manage it.
    pub usable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Share {
    pub assignment_id: AssignmentId,
    #[serde(flatten)]
    pub principal: PrincipalView,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionStatus {
    Active,
    /// It has no credential yet.
    NeedsAuth,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectionList {
    pub connections: Vec<ConnectionView>,
    /// Present if there are more.
    pub next_cursor: Option<ConnectionId>,
}

/// The accounts that a call can run as, starting with the one that it would take.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountList {
    pub connector: String,
    pub accounts: Vec<ConnectionView>,
    /// Present if there are more.
    pub next_cursor: Option<ConnectionId>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Only the connector with this slug.
    pub connector: Option<String>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<ConnectionId>,
}

impl From<AccountRef<'_>> for AccountUsed {
    fn from(AccountRef { id, account }: AccountRef<'_>) -> Self {
        Self { connection_id: id, label: account.label.clone(), owner_type: account.owner.kind() }
    }
}

pub fn connections(scope: &ProjectScope<'_>, names: &Names, filter: &Filter) -> Result<ConnectionList, Refusal> {
    let connectors = scope.visible_connectors(filter.connector.as_deref())?;
    let ids = connectors.iter().flat_map(|connector| scope.listed_accounts(connector));
    let (connections, next_cursor) = page(scope, names, ids, filter.cursor, PAGE)?;
    Ok(ConnectionList { connections, next_cursor })
}

/// At most `limit`, or a page.
pub fn usable<'a>(
    scope: &ProjectScope<'a>,
    names: &Names,
    connector: &ConnectorRef<'a>,
    cursor: Option<ConnectionId>,
    limit: Option<usize>,
) -> Result<AccountList, Refusal> {
    let admitted = scope.admits(connector).is_ok();
    let ids = scope
        .usable_accounts(connector)
        .take_while(|_| admitted)
        .filter(AccountRef::is_connected)
        .map(|found| found.id);
    let (accounts, next_cursor) = page(scope, names, ids, cursor, limit.unwrap_or(PAGE))?;
    Ok(AccountList { connector: connector.declared.declaration.slug.clone(), accounts, next_cursor })
}

pub fn connection(scope: &ProjectScope<'_>, names: &Names, id: ConnectionId) -> Option<ConnectionView> {
    let (connector, found) = scope.visible_account(id)?;
    let audience = scope.grants().on(Object::Connection(id));
    let shared_with: Vec<_> = audience
        .map(|(principal, assignment_id, _)| Share { assignment_id, principal: PrincipalView::of(principal, names) })
        .collect();
    let for_project =
        || shared_with.iter().any(|share| share.principal.principal_type == domain::assignment::PrincipalType::Project);
    Some(ConnectionView {
        account: found.into(),
        owner_id: found.account.owner.member(),
        connector: connector.declared.declaration.slug.clone(),
        is_default: found.account.is_default,
        connected_as: None,
        status: if found.is_connected() { ConnectionStatus::Active } else { ConnectionStatus::NeedsAuth },
        everyone: found.account.owner == Owner::Project && (!found.account.restricted || for_project()),
        usable: scope.admits(&connector).is_ok() && scope.reaches(found).is_some(),
        shared_with,
    })
}

fn page(
    scope: &ProjectScope<'_>,
    names: &Names,
    mut ids: impl Iterator<Item = ConnectionId>,
    cursor: Option<ConnectionId>,
    limit: usize,
) -> Result<(Vec<ConnectionView>, Option<ConnectionId>), Refusal> {
    if cursor.is_some_and(|cursor| !ids.any(|id| id == cursor)) {
        return Err(Refusal::invalid(
            "invalid_cursor",
            "The account at `cursor` is no longer in the list. Start from the first page.",
        ));
    }
    let mut views = ids.filter_map(|id| connection(scope, names, id));
    let page: Vec<_> = views.by_ref().take(limit).collect();
    let next_cursor = views.next().and(page.last()).map(|last| last.account.connection_id);
    Ok((page, next_cursor))
}
