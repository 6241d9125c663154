//! The access model: every live control stream, folded and indexed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use cqrs_es::Aggregate;
use foldhash::HashMap;

use super::holdings::Holdings;
use super::{Actor, Directory, Grants};
use crate::assignment::{Assigned, AssignmentEvent, Object, Principal};
use crate::catalog::Catalog;
use crate::connection::{Connection, ConnectionEvent, Owner};
use crate::connector::{Connector, ConnectorEvent};
use crate::identity::{NamedEvent, OrganisationEvent, Profile, Project};
use crate::{AssignmentId, ConnectionId, ConnectorId, Digest, Event, Position, ProjectId, UserId};

#[derive(Debug, Default)]
pub struct Model {
    position: Position,
    pub(super) directory: Directory,
    pub(super) grants: Grants,
    pub(super) projects: BTreeMap<ProjectId, ProjectEntry>,
    pub(super) connectors: HashMap<ConnectorId, ConnectorEntry>,
    pub(super) connections: HashMap<ConnectionId, Connection>,
    pub(super) catalogs: HashMap<Digest, Arc<Catalog>>,
    private_accounts: HashMap<UserId, BTreeSet<ConnectionId>>,
    pub(super) forfeited: BTreeSet<ConnectionId>,
}

#[derive(Debug, Default)]
pub(super) struct ProjectEntry {
    pub project: Project,
    pub slugs: BTreeMap<String, ConnectorId>,
}

#[derive(Debug, Default)]
pub(super) struct ConnectorEntry {
    pub connector: Connector,
    pub holdings: Holdings,
}

impl Model {
    /// The position of the last control event folded in: the fence of whatever is decided on this model.
    pub fn position(&self) -> Position {
        self.position
    }

    pub fn has_owner(&self) -> bool {
        !self.directory.organisations.is_empty()
    }

    pub fn directory(&self) -> &Directory {
        &self.directory
    }

    pub fn user(&self, id: UserId) -> Option<&Profile> {
        self.directory.user(id)
    }

    /// Private accounts whose owner lost their connector. They are unusable from that event on, even if the owner
    /// gets the connector back, and wait here for the system to disconnect them.
    pub fn forfeited(&self) -> impl Iterator<Item = ConnectionId> {
        self.forfeited.iter().copied()
    }

    pub fn apply(&mut self, position: Position, event: Event) {
        match event {
            Event::Organisation(id, OrganisationEvent::Created { name }) => {
                drop(self.directory.organisations.insert(id, name))
            }
            Event::User(id, event) => self.directory.apply_to_user(id, event),
            Event::Group(id, event) => self.apply_to_named(Principal::Group(id), event),
            Event::ServiceAccount(id, event) => self.apply_to_named(Principal::ServiceAccount(id), event),
            Event::Invite(id, event) => self.directory.apply_to_invite(id, event),
            Event::Token(id, event) => self.directory.apply_to_token(id, event),
            Event::Session(id, event) => self.directory.apply_to_session(id, event),
            Event::Project(id, event) => self.projects.entry(id).or_default().project.apply(event),
            Event::Assignment(id, event) => self.apply_to_assignment(id, event),
            Event::Connector(id, event) => self.apply_to_connector(id, event),
            Event::Connection(id, event) => self.apply_to_connection(id, event),
            Event::Call(..) | Event::Attempt(..) | Event::ConnectLink(..) | Event::Callback(..) => return,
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

    fn apply_to_named(&mut self, principal: Principal, event: NamedEvent) {
        if event == (NamedEvent::Deleted {}) {
            let people = self.people_in(&principal, None);
            self.grants.ids_of(&principal).into_iter().for_each(|id| self.unassign(id));
            if let Principal::Group(group) = principal {
                self.unassign_all_on(Object::Group(group));
            }
            self.review(people);
        }
        self.directory.apply_to_named(principal, event);
    }

    fn apply_to_assignment(&mut self, id: AssignmentId, event: AssignmentEvent) {
        let (was, next) = match event {
            AssignmentEvent::Granted(assigned) => return self.assign(id, assigned),
            AssignmentEvent::RoleChanged { was, role, .. } => (was.clone(), Some(Assigned { role, ..was })),
            AssignmentEvent::Revoked { was, .. } => (was, None),
        };
        self.unassign(id);
        match (next, was.object) {
            (Some(assigned), _) => self.assign(id, assigned),
            (None, Object::Organisation(left)) => {
                for id in self.grants.ids_of(&was.principal) {
                    if self.grants.get(id).is_some_and(|other| other.organisation == left) {
                        self.unassign(id);
                    }
                }
            }
            (None, _) => {}
        }
        if !matches!(was.object, Object::Connection(_)) {
            self.review(self.people_in(&was.principal, Some(was.object)));
        }
    }

    fn assign(&mut self, id: AssignmentId, assigned: Assigned) {
        if let Some((connection, holdings)) = self.holdings_under(assigned.object) {
            holdings.granted.entry(assigned.principal.clone()).or_default().insert(connection);
        }
        self.grants.insert(id, assigned);
    }

    fn unassign(&mut self, id: AssignmentId) {
        if let Some(assigned) = self.grants.remove(id)
            && let Some((connection, holdings)) = self.holdings_under(assigned.object)
        {
            holdings.granted.entry(assigned.principal).or_default().remove(&connection);
        }
    }

    fn unassign_all_on(&mut self, object: Object) {
        let ids: Vec<_> = self.grants.on(object).map(|(_, id, _)| id).collect();
        ids.into_iter().for_each(|id| self.unassign(id));
    }

    fn holdings_under(&mut self, object: Object) -> Option<(ConnectionId, &mut Holdings)> {
        let Object::Connection(id) = object else { return None };
        Some((id, &mut self.connectors.get_mut(&self.connections.get(&id)?.account()?.connector)?.holdings))
    }

    /// The people who could lose a private account along with this principal's assignment on this object.
    fn people_in(&self, principal: &Principal, object: Option<Object>) -> Vec<UserId> {
        let user = |principal: &Principal| Actor::of(principal)?.user();
        match (principal, object) {
            (Principal::Group(group), _) => {
                self.grants.on(Object::Group(*group)).filter_map(|(member, ..)| user(member)).collect()
            }
            (Principal::Project(_), Some(Object::Connector(id))) => {
                let owners = self.connectors.get(&id).into_iter().flat_map(|entry| entry.holdings.by_owner.keys());
                owners.filter_map(|owner| owner.member()).collect()
            }
            _ => user(principal).into_iter().collect(),
        }
    }

    fn review(&mut self, people: Vec<UserId>) {
        let keeps = |user: UserId, id: &ConnectionId| {
            let connector = self.connections.get(id)?.account()?.connector;
            let project = self.connectors.get(&connector)?.connector.declared()?.project;
            self.standing(project, Some(Actor::User(user)), None)?.connector_roles(connector).next()
        };
        let owned = people
            .into_iter()
            .flat_map(|user| self.private_accounts.get(&user).into_iter().flatten().map(move |id| (user, id)));
        let lost: Vec<_> = owned.filter(|(user, id)| keeps(*user, id).is_none()).map(|(_, id)| *id).collect();
        self.forfeited.extend(lost);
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
            self.unassign_all_on(Object::Connector(id));
        }
    }

    fn apply_to_connection(&mut self, id: ConnectionId, event: ConnectionEvent) {
        if matches!(event, ConnectionEvent::Disconnected { .. }) {
            self.unassign_all_on(Object::Connection(id));
            self.forfeited.remove(&id);
        }
        let mut connection = self.connections.remove(&id).unwrap_or_default();
        if let Some(before) = connection.account() {
            self.connectors.entry(before.connector).or_default().holdings.remove(id, before);
            if let Owner::Member(user) = before.owner {
                self.private_accounts.entry(user).or_default().remove(&id);
            }
        }
        connection.apply(event);
        if let Some(after) = connection.account() {
            self.connectors.entry(after.connector).or_default().holdings.insert(id, after);
            if let Owner::Member(user) = after.owner {
                self.private_accounts.entry(user).or_default().insert(id);
            }
            self.connections.insert(id, connection);
        }
    }
}
