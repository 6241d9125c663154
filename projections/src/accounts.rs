//! Account lists. None of them has a field that could hold a credential.

use domain::ConnectionId;
use domain::access::{AccountRef, ConnectorRef, ProjectScope};
use domain::connection::{Label, OwnerType};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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
    pub connector: String,
    pub is_default: bool,
    /// The login that the provider reports. A key or token reports none.
    pub connected_as: Option<String>,
    pub status: ConnectionStatus,
    /// Whether the caller may call as this account.
    pub usable: bool,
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
}

/// The accounts that a call can run as, starting with the one that it would take.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AccountList {
    pub connector: String,
    pub accounts: Vec<ConnectionView>,
}

impl From<AccountRef<'_>> for AccountUsed {
    fn from(AccountRef { id, account }: AccountRef<'_>) -> Self {
        Self { connection_id: id, label: account.label.clone(), owner_type: account.owner.kind() }
    }
}

pub fn connections(scope: &ProjectScope<'_>) -> ConnectionList {
    let of_connector = |connector| scope.accounts(&connector).into_iter().map(move |found| view(&connector, found));
    ConnectionList { connections: scope.connectors().flat_map(of_connector).collect() }
}

pub fn usable<'a>(scope: &ProjectScope<'a>, connector: &ConnectorRef<'a>) -> AccountList {
    let accounts =
        scope.accounts(connector).into_iter().filter(AccountRef::is_connected).map(|found| view(connector, found));
    AccountList { connector: connector.declared.declaration.slug.clone(), accounts: accounts.collect() }
}

fn view(connector: &ConnectorRef<'_>, found: AccountRef<'_>) -> ConnectionView {
    ConnectionView {
        account: found.into(),
        connector: connector.declared.declaration.slug.clone(),
        is_default: found.account.is_default,
        connected_as: None,
        status: if found.is_connected() { ConnectionStatus::Active } else { ConnectionStatus::NeedsAuth },
        usable: true,
    }
}
