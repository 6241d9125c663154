//! The way into a project. Nothing in one can be read from the model without saying who asks, and for what.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::model::{ConnectorEntry, ProjectEntry};
use super::{Caller, Model};
use crate::catalog::Catalog;
use crate::connector::{Auth, Declared};
use crate::identity::{OrganisationRole, Profile, Project};
use crate::{ConnectorId, OrganisationId, ProjectId, Refusal, Time, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Find and call connectors.
    Execute,
    /// Whatever else a member may do.
    Member,
    /// Approve or deny a held call.
    Decide,
    /// Change the manifest, connectors and shared accounts.
    Manage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProjectRole {
    Manager,
}

/// One project, as one caller may see it.
#[derive(Clone, Copy)]
pub struct ProjectScope<'a> {
    pub id: ProjectId,
    pub organisation: OrganisationId,
    pub caller: &'a Caller,
    pub role: ProjectRole,
    pub(super) profile: &'a Profile,
    pub(super) model: &'a Model,
    entry: &'a ProjectEntry,
}

#[derive(Clone, Copy)]
pub struct ConnectorRef<'a> {
    pub id: ConnectorId,
    pub declared: &'a Arc<Declared>,
    pub catalog: Option<&'a Arc<Catalog>>,
    pub(super) entry: &'a ConnectorEntry,
}

impl Model {
    pub fn project<'a>(
        &'a self,
        caller: &'a Caller,
        id: ProjectId,
        need: Need,
        now: Time,
    ) -> Result<ProjectScope<'a>, Refusal> {
        let profile = self.profile(caller, Need::Execute, now)?;
        let scope = self.projects.get(&id).and_then(|entry| self.scope(caller, profile, id, entry));
        let scope = scope.ok_or_else(|| Refusal::not_found("project"))?;
        scope.require(need)?;
        Ok(scope)
    }

    /// Every project that the caller can open, oldest first.
    pub fn projects<'a>(&'a self, caller: &'a Caller, now: Time) -> Result<Vec<ProjectScope<'a>>, Refusal> {
        let profile = self.profile(caller, Need::Execute, now)?;
        Ok(self.projects.iter().filter_map(|(id, entry)| self.scope(caller, profile, *id, entry)).collect())
    }

    /// Succeeds if the caller may read the organisation's audit feed.
    pub fn audit(&self, caller: &Caller, organisation: OrganisationId, now: Time) -> Result<(), Refusal> {
        self.profile(caller, Need::Execute, now)?;
        match self.role_in(organisation, caller.user()) {
            Some(OrganisationRole::Owner) => caller.may(Need::Manage),
            None => Err(Refusal::not_found("organisation")),
        }
    }

    fn role_in(&self, organisation: OrganisationId, user: UserId) -> Option<OrganisationRole> {
        self.organisations.get(&organisation)?.members.get(&user).copied()
    }

    fn scope<'a>(
        &'a self,
        caller: &'a Caller,
        profile: &'a Profile,
        id: ProjectId,
        entry: &'a ProjectEntry,
    ) -> Option<ProjectScope<'a>> {
        let organisation = entry.project.organisation?;
        let role = match self.role_in(organisation, caller.user())? {
            OrganisationRole::Owner => ProjectRole::Manager,
        };
        Some(ProjectScope { id, organisation, caller, role, profile, model: self, entry })
    }
}

impl<'a> ProjectScope<'a> {
    pub fn project(&self) -> &'a Project {
        &self.entry.project
    }

    pub fn require(&self, need: Need) -> Result<(), Refusal> {
        match self.role {
            ProjectRole::Manager => self.caller.may(need),
        }
    }

    /// Whether the caller may see, and in a browser decide, a call that `requester` made.
    pub fn oversees(&self, requester: UserId) -> bool {
        self.role == ProjectRole::Manager || self.caller.user() == requester
    }

    pub fn connector(&self, slug: &str) -> Option<ConnectorRef<'a>> {
        self.connector_by_id(*self.entry.slugs.get(slug)?)
    }

    /// In the order of their slugs.
    pub fn connectors(&self) -> impl Iterator<Item = ConnectorRef<'a>> + use<'a> {
        let scope = *self;
        self.entry.slugs.values().filter_map(move |id| scope.connector_by_id(*id))
    }

    pub(super) fn connector_by_id(&self, id: ConnectorId) -> Option<ConnectorRef<'a>> {
        let entry = self.model.connectors.get(&id)?;
        let declared = entry.connector.declared().filter(|declared| declared.project == self.id)?;
        let catalog = declared.catalog.as_ref().and_then(|catalog| self.model.catalogs.get(&catalog.digest));
        Some(ConnectorRef { id, declared, catalog, entry })
    }
}

impl ConnectorRef<'_> {
    pub fn needs_account(&self) -> bool {
        self.declared.declaration.settings.auth != Auth::None
    }

    pub fn holds_accounts(&self) -> bool {
        !self.entry.holdings.is_empty()
    }
}
