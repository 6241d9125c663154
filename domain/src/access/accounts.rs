//! Which accounts a caller can see and use, and which one a call runs as.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{ConnectorRef, CredentialPermit, Need, ProjectScope};
use crate::connection::{Account, Label, Owner};
use crate::{ConnectionId, Refusal, text};

/// One owner's accounts of one connector.
#[derive(Debug, Default)]
pub(super) struct Holding {
    by_label: BTreeMap<String, ConnectionId>,
    default: Option<ConnectionId>,
}

impl Holding {
    pub fn insert(&mut self, id: ConnectionId, account: &Account) {
        self.by_label.insert(account.label.key(), id);
        if account.is_default {
            self.default = Some(id);
        }
    }

    /// Returns whether that was the last account.
    pub fn remove(&mut self, id: ConnectionId, account: &Account) -> bool {
        self.by_label.remove(&account.label.key());
        self.default = self.default.filter(|default| *default != id);
        self.by_label.is_empty()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct AccountRef<'a> {
    pub id: ConnectionId,
    pub account: &'a Arc<Account>,
}

impl AccountRef<'_> {
    pub fn is_connected(&self) -> bool {
        self.account.credential.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoAccount {
    NoneUsable,
    /// Several fit, and none is the default.
    Ambiguous,
}

impl<'a> ProjectScope<'a> {
    /// The account that the selector names, else the caller's private default, the shared default, or the only one.
    pub fn choose(&self, connector: &ConnectorRef<'a>, selector: Option<&str>) -> Result<AccountRef<'a>, NoAccount> {
        let [shared, own] = self.owners();
        let Some(selector) = selector.map(text::folded) else { return self.preferred(connector, &[own, shared]) };
        match (selector.as_str(), selector.parse::<ConnectionId>()) {
            ("me", _) => self.preferred(connector, &[own]),
            ("project", _) => self.preferred(connector, &[shared]),
            (_, Ok(id)) => only(self.visible(id).filter(|found| found.account.connector == connector.id).into_iter()),
            (label, _) => {
                let labelled = |owner: &Owner| self.visible(*connector.entry.holdings.get(owner)?.by_label.get(label)?);
                only([own, shared].iter().filter_map(labelled))
            }
        }
    }

    /// The accounts that the caller can see: the one that a call would take, then shared before private, defaults first.
    pub fn accounts(&self, connector: &ConnectorRef<'a>) -> Vec<AccountRef<'a>> {
        let chosen = self.choose(connector, None).ok().map(|chosen| chosen.id);
        let mut accounts: Vec<_> = self.held_by(connector, &self.owners()).collect();
        accounts.sort_by_key(|found| {
            (Some(found.id) != chosen, found.account.owner != Owner::Project, !found.account.is_default)
        });
        accounts
    }

    /// An account that the caller may change: their own, or a shared one if they manage the project.
    pub fn account_to_change(&self, id: ConnectionId) -> Result<(ConnectorRef<'a>, AccountRef<'a>), Refusal> {
        let found = self.visible(id).and_then(|found| Some((self.connector_by_id(found.account.connector)?, found)));
        let (connector, found) = found.ok_or_else(|| Refusal::not_found("connection"))?;
        self.may_change_accounts_of(found.account.owner)?;
        Ok((connector, found))
    }

    /// Checks that the caller may give this owner an account of this label. Returns whether it is the owner's first.
    pub fn admit_account(&self, connector: &ConnectorRef<'a>, owner: Owner, label: &Label) -> Result<bool, Refusal> {
        self.may_change_accounts_of(owner)?;
        let holding = connector.entry.holdings.get(&owner);
        if holding.is_some_and(|holding| holding.by_label.contains_key(&label.key())) {
            let message = format!("An account labelled `{}` exists already. Choose another label.", label.as_str());
            return Err(Refusal::conflict("label_taken", message));
        }
        Ok(holding.is_none())
    }

    pub fn default_of(&self, connector: &ConnectorRef<'a>, owner: Owner) -> Option<ConnectionId> {
        connector.entry.holdings.get(&owner)?.default
    }

    /// Every account of a connector, other people's included, for a manager who deletes it.
    pub fn accounts_to_erase(&self, connector: &ConnectorRef<'a>) -> Result<Vec<ConnectionId>, Refusal> {
        self.require(Need::Manage)?;
        let mut ids: Vec<_> =
            connector.entry.holdings.values().flat_map(|holding| holding.by_label.values().copied()).collect();
        ids.sort();
        Ok(ids)
    }

    /// The credential with which the caller may read the connector's catalogue at `url`. A shared one comes first.
    pub fn catalog_permit(&self, connector: &ConnectorRef<'a>, url: &str) -> Option<CredentialPermit> {
        let mut accounts = self.accounts(connector);
        accounts.sort_by_key(|found| found.account.owner != Owner::Project);
        accounts.iter().find_map(|found| CredentialPermit::new(found.account, url))
    }

    fn may_change_accounts_of(&self, owner: Owner) -> Result<(), Refusal> {
        self.require(if owner == Owner::Project { Need::Manage } else { Need::Member })
    }

    fn owners(&self) -> [Owner; 2] {
        [Owner::Project, Owner::Member(self.caller.user())]
    }

    fn visible(&self, id: ConnectionId) -> Option<AccountRef<'a>> {
        let account = self.model.connections.get(&id)?.account()?;
        self.owners().contains(&account.owner).then_some(AccountRef { id, account })
    }

    fn held_by(&self, connector: &ConnectorRef<'a>, owners: &[Owner]) -> impl Iterator<Item = AccountRef<'a>> {
        let holdings = owners.iter().filter_map(|owner| connector.entry.holdings.get(owner));
        holdings.flat_map(|holding| holding.by_label.values()).filter_map(|id| self.visible(*id))
    }

    fn preferred(&self, connector: &ConnectorRef<'a>, owners: &[Owner]) -> Result<AccountRef<'a>, NoAccount> {
        let mut defaults = owners.iter().filter_map(|owner| self.visible(self.default_of(connector, *owner)?));
        defaults.find(AccountRef::is_connected).map_or_else(|| only(self.held_by(connector, owners)), Ok)
    }
}

fn only<'a>(accounts: impl Iterator<Item = AccountRef<'a>>) -> Result<AccountRef<'a>, NoAccount> {
    let mut usable = accounts.filter(AccountRef::is_connected);
    match (usable.next(), usable.next()) {
        (Some(account), None) => Ok(account),
        (Some(_), Some(_)) => Err(NoAccount::Ambiguous),
        (None, _) => Err(NoAccount::NoneUsable),
    }
}
