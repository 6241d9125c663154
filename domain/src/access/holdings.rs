//! One connector's accounts, indexed so that choosing one does not depend on how many there are.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;

use crate::ConnectionId;
use crate::assignment::Principal;
use crate::connection::{Account, Owner};

#[derive(Debug, Default)]
pub(super) struct Holdings {
    /// Only owners who have an account.
    pub by_owner: HashMap<Owner, Holding>,
    /// Shared accounts that have never been narrowed, or have been opened again.
    pub open: BTreeSet<ConnectionId>,
    /// The others, under each principal of their audience.
    pub granted: HashMap<Principal, BTreeSet<ConnectionId>>,
}

#[derive(Debug, Default)]
pub(super) struct Holding {
    pub by_label: BTreeMap<String, ConnectionId>,
    pub default: Option<ConnectionId>,
}

impl Holdings {
    pub fn insert(&mut self, id: ConnectionId, account: &Account) {
        let holding = self.by_owner.entry(account.owner).or_default();
        holding.by_label.insert(account.label.key(), id);
        if account.is_default {
            holding.default = Some(id);
        }
        if account.owner == Owner::Project && !account.restricted {
            self.open.insert(id);
        }
    }

    pub fn remove(&mut self, id: ConnectionId, account: &Account) {
        self.open.remove(&id);
        let Some(holding) = self.by_owner.get_mut(&account.owner) else { return };
        holding.by_label.remove(&account.label.key());
        holding.default = holding.default.filter(|default| *default != id);
        if holding.by_label.is_empty() {
            self.by_owner.remove(&account.owner);
        }
    }

    /// In the order of their labels.
    pub fn of(&self, owner: Owner) -> impl Iterator<Item = ConnectionId> {
        self.by_owner.get(&owner).into_iter().flat_map(|holding| holding.by_label.values().copied())
    }

    pub fn default_of(&self, owner: Owner) -> Option<ConnectionId> {
        self.by_owner.get(&owner)?.default
    }

    pub fn labelled(&self, owner: Owner, key: &str) -> Option<ConnectionId> {
        self.by_owner.get(&owner)?.by_label.get(key).copied()
    }
}
