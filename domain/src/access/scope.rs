//! The way into a project. Nothing in one can be read from the model without saying who asks, and for what.

use std::ops::Deref;

use super::{AccountRef, Actor, Caller, ConnectorRef, CredentialPermit, Denial, Model, Need, Standing};
use crate::assignment::Role;
use crate::connection::{Label, Owner};
use crate::{ConnectionId, ProjectId, Refusal, SessionId, Time, text};

/// One project, as one authenticated caller may see and change it.
#[derive(Clone, Copy)]
pub struct ProjectScope<'a> {
    pub caller: &'a Caller,
    pub now: Time,
    standing: Standing<'a>,
}

impl<'a> Deref for ProjectScope<'a> {
    type Target = Standing<'a>;

    fn deref(&self) -> &Standing<'a> {
        &self.standing
    }
}

impl Model {
    pub fn project<'a>(
        &'a self,
        caller: &'a Caller,
        id: ProjectId,
        need: Need,
        now: Time,
    ) -> Result<ProjectScope<'a>, Refusal> {
        self.check(caller, Need::Execute, now)?;
        let scope = self.scope(caller, id, now).ok_or_else(|| Refusal::not_found("project"))?;
        scope.require(need)?;
        Ok(scope)
    }

    /// Every project that the caller can open, oldest first.
    pub fn projects<'a>(&'a self, caller: &'a Caller, now: Time) -> Result<Vec<ProjectScope<'a>>, Refusal> {
        self.check(caller, Need::Execute, now)?;
        Ok(self.projects.keys().filter_map(|id| self.scope(caller, *id, now)).collect())
    }

    fn scope<'a>(&'a self, caller: &'a Caller, id: ProjectId, now: Time) -> Option<ProjectScope<'a>> {
        let seat = match caller.session() {
            Some(session) => Some(self.directory.session(session).filter(|terms| terms.project == id)?.into()),
            None => None,
        };
        Some(ProjectScope { caller, now, standing: self.standing(id, Some(caller.actor()), seat)? })
    }
}

impl<'a> ProjectScope<'a> {
    pub fn require(&self, need: Need) -> Result<(), Refusal> {
        self.caller.may(need)?;
        if matches!(need, Need::Manage | Need::Share) { self.require_manager() } else { Ok(()) }
    }

    /// Looks only at the role, and not at what the token allows.
    pub fn require_manager(&self) -> Result<(), Refusal> {
        let refusal = || Refusal::forbidden("requires_manager", "Only a manager of the project can do this.");
        if self.role == Role::Manager { Ok(()) } else { Err(refusal()) }
    }

    pub fn manages(&self) -> bool {
        self.role == Role::Manager && self.caller.may(Need::Manage).is_ok()
    }

    /// Whether the caller may see what this requester asked for, and in a browser decide it. A session sees only its own.
    pub fn oversees(&self, requester: Actor, session: Option<SessionId>) -> bool {
        match self.caller.session() {
            Some(own) => session == Some(own),
            None => self.caller.actor() == requester || self.manages(),
        }
    }

    /// A connector that the caller may use, or manages.
    pub fn visible_connector(&self, slug: &str) -> Result<ConnectorRef<'a>, Refusal> {
        let connector = self.connector(slug).filter(|connector| self.sees(connector));
        connector.ok_or_else(|| Denial::no_connector(&text::shortened(slug, 80)).into())
    }

    /// All of those, or only the named one.
    pub fn visible_connectors(&self, only: Option<&str>) -> Result<Vec<ConnectorRef<'a>>, Refusal> {
        match only {
            Some(slug) => Ok(vec![self.visible_connector(slug)?]),
            None => Ok(self.connectors().filter(|connector| self.sees(connector)).collect()),
        }
    }

    pub(super) fn sees(&self, connector: &ConnectorRef<'_>) -> bool {
        self.manages() || self.admits(connector).is_ok()
    }

    /// The ids of the accounts that a list may show, in its order. [`Self::visible_account`] has the last word on each.
    pub fn listed_accounts(&self, connector: &ConnectorRef<'a>) -> impl Iterator<Item = ConnectionId> + use<'a> {
        self.listed(connector, self.manages())
    }

    /// An account that the caller can use, or for a manager any shared one. Nobody sees another's private account.
    pub fn visible_account(&self, id: ConnectionId) -> Option<(ConnectorRef<'a>, AccountRef<'a>)> {
        let found = self.account(id)?;
        let connector = self.connector_by_id(found.account.connector).filter(|connector| self.sees(connector))?;
        (found.account.owner == Owner::Project && self.manages() || self.reaches(found).is_some())
            .then_some((connector, found))
    }

    /// An account that the caller may change: their own, or a shared one if they manage the project.
    pub fn account_to_change(&self, id: ConnectionId) -> Result<(ConnectorRef<'a>, AccountRef<'a>), Refusal> {
        let (connector, found) = self.visible_account(id).ok_or_else(|| Refusal::not_found("connection"))?;
        self.require(if found.account.owner == Owner::Project { Need::Manage } else { Need::Member })?;
        Ok((connector, found))
    }

    /// Checks that the caller may give this owner an account of this label, other than `itself`.
    pub fn admit_label(
        &self,
        connector: &ConnectorRef<'a>,
        owner: Owner,
        label: &Label,
        itself: Option<ConnectionId>,
    ) -> Result<(), Refusal> {
        match owner {
            Owner::Project => self.require(Need::Manage)?,
            Owner::Member(_) => self.require(Need::Member).and(self.admits(connector).map_err(Refusal::from))?,
        }
        if connector.entry.holdings.labelled(owner, &label.key()).is_some_and(|holder| Some(holder) != itself) {
            let kind = if owner == Owner::Project { "A shared account" } else { "An account of yours" };
            return Err(Refusal::conflict(
                "label_taken",
                format!("{kind} is labelled `{}` already. Choose another label, or rename that one.", label.as_str()),
            ));
        }
        Ok(())
    }

    /// An owner's first account becomes their default.
    pub fn has_accounts(&self, connector: &ConnectorRef<'a>, owner: Owner) -> bool {
        connector.entry.holdings.by_owner.contains_key(&owner)
    }

    pub fn default_of(&self, connector: &ConnectorRef<'a>, owner: Owner) -> Option<ConnectionId> {
        connector.entry.holdings.default_of(owner)
    }

    /// Every account of a connector, other people's included, for a manager who deletes it.
    pub fn accounts_to_erase(&self, connector: &ConnectorRef<'a>) -> Result<Vec<ConnectionId>, Refusal> {
        self.require(Need::Manage)?;
        let holdings = &connector.entry.holdings;
        let mut ids: Vec<_> = holdings.by_owner.keys().flat_map(|owner| holdings.of(*owner)).collect();
        ids.sort();
        Ok(ids)
    }

    /// The credential with which the caller may read the connector's catalogue at `url`: that of a shared account
    /// that they can see, else their own.
    pub fn catalog_permit(&self, connector: &ConnectorRef<'a>, url: &str) -> Option<CredentialPermit> {
        let permit_of = |shared: bool| {
            let accounts = self.listed_accounts(connector).filter_map(|id| Some(self.visible_account(id)?.1.account));
            accounts
                .filter(|account| (account.owner == Owner::Project) == shared)
                .find_map(|account| CredentialPermit::new(account, url))
        };
        permit_of(true).or_else(|| permit_of(false))
    }
}
