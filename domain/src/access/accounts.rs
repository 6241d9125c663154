//! Which accounts can be used from a standing, and which one a call runs as.

use std::sync::Arc;

use super::{Actor, ConnectorRef, Standing};
use crate::assignment::{Object, Principal};
use crate::connection::{Account, Owner, OwnerType};
use crate::session::Visibility;
use crate::{ConnectionId, text};

#[derive(Clone, Copy, Debug)]
pub struct AccountRef<'a> {
    pub id: ConnectionId,
    pub account: &'a Arc<Account>,
}

/// Why an account can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Via {
    Owner,
    /// The account is shared with this principal. One that was never narrowed is shared with the project.
    Audience(Principal),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoAccount {
    NoneUsable,
    /// Several fit, and none is the default.
    Ambiguous,
    BindingUnusable,
}

impl AccountRef<'_> {
    pub fn is_connected(&self) -> bool {
        self.account.credential.is_some()
    }
}

impl<'a> Standing<'a> {
    /// The one rule for accounts. Whether the connector may be used at all is for [`Self::admits`] to say.
    pub fn reaches(&self, AccountRef { id, account }: AccountRef<'_>) -> Option<Via> {
        match account.owner {
            owner @ Owner::Member(_) => {
                (self.own() == Some(owner) && !self.model.forfeited.contains(&id)).then_some(Via::Owner)
            }
            Owner::Project if !account.restricted => Some(Via::Audience(Principal::Project(self.id))),
            Owner::Project => self
                .principals()
                .find(|principal| self.grants().direct(Object::Connection(id), principal).is_some())
                .map(Via::Audience),
        }
    }

    /// The account that the selector names, else the session's binding, the private default, the shared default, or the only one.
    pub fn choose(&self, connector: &ConnectorRef<'a>, selector: Option<&str>) -> Result<AccountRef<'a>, NoAccount> {
        let holdings = &connector.entry.holdings;
        let callable = |id| self.usable(connector, id).filter(AccountRef::is_connected);
        let default_of = |owner: Option<Owner>| callable(holdings.default_of(owner?)?);
        let own = || self.own().into_iter().flat_map(|owner| holdings.of(owner));
        let only = |ids: &mut dyn Iterator<Item = ConnectionId>| {
            let mut found = ids.filter_map(callable);
            let first = found.next().ok_or(NoAccount::NoneUsable)?;
            if found.any(|other| other.id != first.id) { Err(NoAccount::Ambiguous) } else { Ok(first) }
        };
        let Some(selector) = selector.map(text::folded) else {
            if let Some(binding) = self.seat.and_then(|seat| seat.bindings?.get(&connector.declared.declaration.slug)) {
                return callable(binding.connection_id).ok_or(NoAccount::BindingUnusable);
            }
            let default = default_of(self.own()).or_else(|| default_of(Some(Owner::Project)));
            return default.map_or_else(|| only(&mut own().chain(self.shared(connector))), Ok);
        };
        match (selector.as_str(), selector.parse::<ConnectionId>()) {
            ("me", _) => default_of(self.own()).map_or_else(|| only(&mut own()), Ok),
            ("project", _) => default_of(Some(Owner::Project)).map_or_else(|| only(&mut self.shared(connector)), Ok),
            (_, Ok(id)) => callable(id).ok_or(NoAccount::NoneUsable),
            (label, _) => only(
                &mut self.own().into_iter().chain([Owner::Project]).filter_map(|owner| holdings.labelled(owner, label)),
            ),
        }
    }

    /// In the order of lists.
    pub fn usable_accounts(&self, connector: &ConnectorRef<'a>) -> impl Iterator<Item = AccountRef<'a>> + use<'a> {
        let (standing, connector) = (*self, *connector);
        self.listed(&connector, false).filter_map(move |id| standing.usable(&connector, id))
    }

    /// The account that a call would take, then shared before private, each with the default first and then by label.
    pub(super) fn listed(
        &self,
        connector: &ConnectorRef<'a>,
        all_shared: bool,
    ) -> impl Iterator<Item = ConnectionId> + use<'a> {
        /// Up to this many, sorting the accounts that can be used beats walking through all that there are.
        const FEW: usize = 2000;
        let (standing, connector, holdings) = (*self, *connector, &connector.entry.holdings);
        let few = (!all_shared)
            .then(|| self.shared(&connector).take(FEW + 1).collect::<Vec<_>>())
            .filter(|ids| ids.len() <= FEW);
        let shared: Box<dyn Iterator<Item = ConnectionId>> = match few {
            Some(mut ids) => {
                ids.sort_by_cached_key(|id| self.account(*id).map(|found| found.account.label.key()));
                ids.dedup();
                Box::new(ids.into_iter())
            }
            None => Box::new(holdings.of(Owner::Project)),
        };
        let default_first = move |owner: Owner, ids: Box<dyn Iterator<Item = ConnectionId> + 'a>| {
            let default = holdings.default_of(owner);
            default.into_iter().chain(ids.filter(move |id| Some(*id) != default))
        };
        let own = self.own().into_iter().flat_map(move |owner| default_first(owner, Box::new(holdings.of(owner))));
        let chosen = standing.choose(&connector, None).ok().map(|found| found.id);
        chosen.into_iter().chain(default_first(Owner::Project, shared).chain(own).filter(move |id| Some(*id) != chosen))
    }

    /// Whoever's it is, in any project.
    pub(super) fn account(&self, id: ConnectionId) -> Option<AccountRef<'a>> {
        Some(AccountRef { id, account: self.model.connections.get(&id)?.account()? })
    }

    pub(super) fn usable(&self, connector: &ConnectorRef<'_>, id: ConnectionId) -> Option<AccountRef<'a>> {
        self.account(id).filter(|found| found.account.connector == connector.id && self.reaches(*found).is_some())
    }

    /// The least shared kind of account that can be used from here.
    pub fn nearest_owner(&self) -> OwnerType {
        self.own().unwrap_or(Owner::Project).kind()
    }

    /// Whose private accounts are within reach.
    pub(super) fn own(&self) -> Option<Owner> {
        self.private_actor()?.user().map(Owner::Member)
    }

    /// In a shared session others can see what the agent does, so it has nothing of its starter's.
    fn private_actor(&self) -> Option<Actor> {
        self.actor.filter(|_| self.seat.is_none_or(|seat| seat.visibility == Visibility::Private))
    }

    /// Every principal whose place in an audience counts here.
    fn principals(&self) -> impl Iterator<Item = Principal> + use<'a> {
        let (actor, grants) = (self.private_actor(), self.grants());
        let groups = actor.into_iter().flat_map(move |actor| grants.groups_of(actor)).copied().map(Principal::Group);
        let agent = self.seat.map(|seat| Principal::Agent(seat.agent.clone()));
        [Some(Principal::Project(self.id)), agent, actor.map(Actor::principal)].into_iter().flatten().chain(groups)
    }

    /// The shared accounts within reach, in no order, and some more than once.
    fn shared(&self, connector: &ConnectorRef<'a>) -> impl Iterator<Item = ConnectionId> + use<'a> {
        let holdings = &connector.entry.holdings;
        let granted = self.principals().filter_map(|principal| holdings.granted.get(&principal)).flatten();
        holdings.open.iter().chain(granted).copied()
    }
}
