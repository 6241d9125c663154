//! Where someone stands in a project. A live call and every who-can-use view ask the same questions of it.

use std::sync::Arc;

use super::model::{ConnectorEntry, ProjectEntry};
use super::{Actor, Denial, Grants, Model, NotAssigned, Reason};
use crate::assignment::{Object, Principal, Role};
use crate::catalog::Catalog;
use crate::connector::{Auth, Declared};
use crate::identity::Project;
use crate::manifest::AgentGrant;
use crate::session::{Bindings, Terms, Visibility};
use crate::{ConnectorId, OrganisationId, ProjectId};

#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub id: ProjectId,
    pub organisation: OrganisationId,
    /// `Member` or `Manager`.
    pub role: Role,
    /// None for an agent as such, whoever may start it.
    pub(super) actor: Option<Actor>,
    pub(super) seat: Option<Seat<'a>>,
    pub(super) model: &'a Model,
    entry: &'a ProjectEntry,
}

/// An agent's place in a session.
#[derive(Clone, Copy)]
pub(super) struct Seat<'a> {
    pub agent: &'a Arc<str>,
    pub visibility: Visibility,
    pub bindings: Option<&'a Bindings>,
}

#[derive(Clone, Copy)]
pub struct ConnectorRef<'a> {
    pub id: ConnectorId,
    pub declared: &'a Arc<Declared>,
    pub catalog: Option<&'a Arc<Catalog>>,
    pub(super) entry: &'a ConnectorEntry,
}

impl<'a> From<&'a Terms> for Seat<'a> {
    fn from(terms: &'a Terms) -> Self {
        Self { agent: &terms.agent, visibility: terms.visibility, bindings: Some(&terms.bindings) }
    }
}

impl Model {
    /// None if the actor has no role in the project.
    pub(super) fn standing<'a>(
        &'a self,
        id: ProjectId,
        actor: Option<Actor>,
        seat: Option<Seat<'a>>,
    ) -> Option<Standing<'a>> {
        let entry = self.projects.get(&id)?;
        let organisation = entry.project.organisation?;
        let role = match actor {
            None => Role::Member,
            Some(actor) => match self.grants.direct(Object::Organisation(organisation), &actor.principal()) {
                Some((_, Role::Admin | Role::Owner)) => Role::Manager,
                _ => self.grants.roles(Object::Project(id), actor).max()?,
            },
        };
        Some(Standing { id, organisation, role, actor, seat, model: self, entry })
    }
}

impl<'a> Standing<'a> {
    pub fn project(&self) -> &'a Project {
        &self.entry.project
    }

    pub fn grants(&self) -> &'a Grants {
        &self.model.grants
    }

    /// Whether or not it may be used.
    pub fn connector(&self, slug: &str) -> Option<ConnectorRef<'a>> {
        self.connector_by_id(*self.entry.slugs.get(slug)?)
    }

    pub fn connector_by_id(&self, id: ConnectorId) -> Option<ConnectorRef<'a>> {
        let entry = self.model.connectors.get(&id)?;
        let declared = entry.connector.declared().filter(|declared| declared.project == self.id)?;
        let catalog = declared.catalog.as_ref().and_then(|catalog| self.model.catalogs.get(&catalog.digest));
        Some(ConnectorRef { id, declared, catalog, entry })
    }

    /// All of them, in the order of their slugs.
    pub fn connectors(&self) -> impl Iterator<Item = ConnectorRef<'a>> + use<'a> {
        let standing = *self;
        self.entry.slugs.values().filter_map(move |id| standing.connector_by_id(*id))
    }

    /// An agent needs its grant in the manifest as it is now. Whoever acts, or started the agent, needs a role on the connector.
    pub fn admits(&self, connector: &ConnectorRef<'_>) -> Result<(), Denial> {
        let slug = &connector.declared.declaration.slug;
        if let Some(Seat { agent, .. }) = self.seat {
            let grant = self.project().agents.get(&**agent);
            if !grant.is_some_and(|grant| grant.covers(slug)) {
                let granted = if let Some(AgentGrant::Only(slugs)) = grant { slugs.clone() } else { Vec::new() };
                let fields = NotAssigned {
                    agent: agent.to_string(),
                    granted,
                    manifest_revision: self.project().revision,
                    manifest_commit: None,
                };
                let hint = format!(
                    "The agent `{agent}` is not granted `{slug}`. A project manager can add it to `agents.{agent}.connectors` in beeuni.yaml."
                );
                return Err(Denial {
                    not_assigned: Some(fields.into()),
                    ..Denial::new(Reason::ConnectorNotAssigned, hint)
                });
            }
        }
        if self.actor.is_some() && self.connector_roles(connector.id).next().is_none() {
            let hint = format!(
                "You have no role on `{slug}`. A project manager can grant one with `beeuni access grant --connector {slug}`."
            );
            return Err(Denial::new(Reason::ConnectorAccessDenied, hint));
        }
        Ok(())
    }

    /// Managing the project gives none.
    pub(super) fn connector_roles(&self, connector: ConnectorId) -> impl Iterator<Item = Role> + use<'a> {
        let (grants, object) = (self.grants(), Object::Connector(connector));
        let everyones = grants.direct(object, &Principal::Project(self.id)).map(|(_, role)| role);
        everyones.into_iter().chain(self.actor.into_iter().flat_map(move |actor| grants.roles(object, actor)))
    }
}

impl ConnectorRef<'_> {
    pub fn needs_account(&self) -> bool {
        self.declared.declaration.settings.auth != Auth::None
    }

    pub fn holds_accounts(&self) -> bool {
        !self.entry.holdings.by_owner.is_empty()
    }
}
