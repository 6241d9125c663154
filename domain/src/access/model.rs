//! The access model: every live control stream, folded and indexed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use cqrs_es::Aggregate;

use super::accounts::Holding;
use crate::catalog::Catalog;
use crate::connection::{Connection, ConnectionEvent, Owner};
use crate::connector::{Connector, ConnectorEvent};
use crate::identity::{Email, Grant, Organisation, Profile, Project, TokenEvent, User, UserEvent};
use crate::{ConnectionId, ConnectorId, Digest, Event, OrganisationId, Position, ProjectId, TokenId, UserId};

#[derive(Debug, Default)]
pub struct Model {
    position: Position,
    pub(super) organisations: HashMap<OrganisationId, Organisation>,
    users: HashMap<UserId, User>,
    users_by_email: HashMap<Email, UserId>,
    pub(super) tokens: HashMap<TokenId, Grant>,
    pub(super) tokens_by_hash: HashMap<Digest, TokenId>,
    pub(super) projects: BTreeMap<ProjectId, ProjectEntry>,
    pub(super) connectors: HashMap<ConnectorId, ConnectorEntry>,
    pub(super) connections: HashMap<ConnectionId, Connection>,
    pub(super) catalogs: HashMap<Digest, Arc<Catalog>>,
}

#[derive(Debug, Default)]
pub(super) struct ProjectEntry {
    pub project: Project,
    pub slugs: BTreeMap<String, ConnectorId>,
}

#[derive(Debug, Default)]
pub(super) struct ConnectorEntry {
    pub connector: Connector,
    /// Only owners who have an account.
    pub holdings: HashMap<Owner, Holding>,
}

impl Model {
    /// The position of the last control event folded in: the fence of whatever is decided on this model.
    pub fn position(&self) -> Position {
        self.position
    }

    pub fn has_owner(&self) -> bool {
        !self.organisations.is_empty()
    }

    pub fn user(&self, id: UserId) -> Option<&Profile> {
        self.users.get(&id)?.profile.as_ref()
    }

    pub fn user_by_email(&self, email: &Email) -> Option<(UserId, &Profile)> {
        let id = *self.users_by_email.get(email)?;
        Some((id, self.user(id)?))
    }

    pub fn apply(&mut self, position: Position, event: Event) {
        match event {
            Event::Organisation(id, event) => self.organisations.entry(id).or_default().apply(event),
            Event::User(id, event) => {
                let UserEvent::Registered(profile) = &event;
                self.users_by_email.insert(profile.email.clone(), id);
                self.users.entry(id).or_default().apply(event);
            }
            Event::Token(id, TokenEvent::Issued(grant)) => {
                self.tokens_by_hash.insert(grant.hash, id);
                self.tokens.insert(id, grant);
            }
            Event::Token(id, TokenEvent::Revoked { .. } | TokenEvent::Expired { .. }) => {
                if let Some(grant) = self.tokens.remove(&id) {
                    self.tokens_by_hash.remove(&grant.hash);
                }
            }
            Event::Project(id, event) => self.projects.entry(id).or_default().project.apply(event),
            Event::Connector(id, event) => self.apply_to_connector(id, *event),
            Event::Connection(id, event) => self.apply_to_connection(id, event),
            Event::Call(..) | Event::Attempt(..) => return,
        }
        self.position = position;
    }

    /// Passes over the events of streams that have ended, which start-up does not read.
    pub fn skip_to(&mut self, position: Position) {
        self.position = self.position.max(position);
    }

    pub fn has_catalog(&self, digest: Digest) -> bool {
        self.catalogs.contains_key(&digest)
    }

    /// The catalogues that live connectors refer to. Events name them, and the log keeps them as blobs.
    pub fn wanted_catalogs(&self) -> HashSet<Digest> {
        let wanted = |entry: &ConnectorEntry| Some(entry.connector.declared()?.catalog.as_ref()?.digest);
        self.connectors.values().filter_map(wanted).collect()
    }

    /// Takes these catalogues, and lets go of those that nothing refers to any more.
    pub fn supply_catalogs(&mut self, catalogs: Vec<(Digest, Arc<Catalog>)>) {
        let wanted = self.wanted_catalogs();
        self.catalogs.extend(catalogs);
        self.catalogs.retain(|digest, _| wanted.contains(digest));
    }

    fn apply_to_connector(&mut self, id: ConnectorId, event: ConnectorEvent) {
        if let ConnectorEvent::Created { project, declaration, .. } = &event {
            self.projects.entry(*project).or_default().slugs.insert(declaration.slug.clone(), id);
        }
        if !matches!(event, ConnectorEvent::Deleted {}) {
            self.connectors.entry(id).or_default().connector.apply(event);
        } else if let Some(entry) = self.connectors.remove(&id)
            && let Some(declared) = entry.connector.declared()
        {
            self.projects.entry(declared.project).or_default().slugs.remove(&declared.declaration.slug);
        }
    }

    fn apply_to_connection(&mut self, id: ConnectionId, event: ConnectionEvent) {
        let mut connection = self.connections.remove(&id).unwrap_or_default();
        if let Some(before) = connection.account()
            && let Some(entry) = self.connectors.get_mut(&before.connector)
            && entry.holdings.get_mut(&before.owner).is_some_and(|holding| holding.remove(id, before))
        {
            entry.holdings.remove(&before.owner);
        }
        connection.apply(event);
        if let Some(after) = connection.account() {
            if let Some(entry) = self.connectors.get_mut(&after.connector) {
                entry.holdings.entry(after.owner).or_default().insert(id, after);
            }
            self.connections.insert(id, connection);
        }
    }
}
