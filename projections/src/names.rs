//! What things were called, and where they belonged, at any position. Call events carry only ids.

use std::collections::HashMap;

use domain::assignment::{Assigned, AssignmentEvent, Object, Principal};
use domain::connection::{ConnectionEvent, Label, Owner};
use domain::connector::{ConnectorEvent, Provider};
use domain::identity::{Email, Listing, NamedEvent, OrganisationEvent, ProjectEvent, UserEvent};
use domain::{ConnectionId, ConnectorId, Event, OrganisationId, Origin, Position, ProjectId, Recorded, UserId};

/// Unlike the access model, it keeps what has been deleted.
#[derive(Default)]
pub struct Names {
    pub(crate) organisations: HashMap<OrganisationId, String>,
    pub(crate) users: HashMap<UserId, Email>,
    /// The positions at which a person joined and left, in turn.
    memberships: HashMap<(OrganisationId, UserId), Vec<Position>>,
    /// Projects, groups and service accounts.
    pub(crate) listings: HashMap<Principal, Listing>,
    pub(crate) connectors: HashMap<ConnectorId, ConnectorNames>,
    pub(crate) connections: HashMap<ConnectionId, ConnectionNames>,
}

pub(crate) struct ConnectorNames {
    pub project: ProjectId,
    pub slug: String,
    pub origin: Origin,
    pub provider: Provider,
    pub names: History<String>,
}

pub(crate) struct ConnectionNames {
    pub connector: ConnectorId,
    pub states: History<(Label, Owner)>,
}

pub(crate) struct History<T> {
    first: T,
    /// Each with the position that brought it, oldest first.
    later: Vec<(Position, T)>,
}

impl<T> History<T> {
    fn new(first: T) -> Self {
        Self { first, later: Vec::new() }
    }

    pub fn at(&self, position: Position) -> &T {
        self.later.iter().rfind(|(since, _)| *since <= position).map_or(&self.first, |(_, value)| value)
    }

    pub fn latest(&self) -> &T {
        self.at(Position::MAX)
    }
}

impl Names {
    /// A person's address, or anything else's name.
    pub fn of<'a>(&'a self, principal: &'a Principal) -> &'a str {
        match principal {
            Principal::User(id) => self.users.get(id).map_or("", Email::as_str),
            Principal::Agent(name) => name,
            _ => self.listings.get(principal).map_or("", |listing| &listing.name),
        }
    }

    pub(crate) fn was_member(&self, organisation: OrganisationId, user: UserId, position: Position) -> bool {
        self.memberships
            .get(&(organisation, user))
            .is_some_and(|turns| turns.partition_point(|turn| *turn <= position) % 2 == 1)
    }

    pub(crate) fn apply(&mut self, Recorded { position, event, .. }: &Recorded) {
        match event {
            Event::Organisation(id, OrganisationEvent::Created { name }) => {
                drop(self.organisations.insert(*id, name.clone()))
            }
            Event::User(id, UserEvent::Registered(profile)) => drop(self.users.insert(*id, profile.email.clone())),
            Event::Group(id, NamedEvent::Created(listing)) => {
                drop(self.listings.insert(Principal::Group(*id), listing.clone()))
            }
            Event::ServiceAccount(id, NamedEvent::Created(listing)) => {
                drop(self.listings.insert(Principal::ServiceAccount(*id), listing.clone()))
            }
            Event::Project(id, ProjectEvent::Created { organisation, name }) => {
                self.listings
                    .insert(Principal::Project(*id), Listing { organisation: *organisation, name: name.clone() });
            }
            Event::Assignment(
                _,
                AssignmentEvent::Granted(assigned) | AssignmentEvent::Revoked { was: assigned, .. },
            ) => {
                if let Assigned { principal: Principal::User(user), object: Object::Organisation(id), .. } = assigned {
                    self.memberships.entry((*id, *user)).or_default().push(*position);
                }
            }
            Event::Connector(id, event) => self.apply_to_connector(*position, *id, event),
            Event::Connection(id, event) => self.apply_to_connection(*position, *id, event),
            _ => {}
        }
    }

    fn apply_to_connector(&mut self, position: Position, id: ConnectorId, event: &ConnectorEvent) {
        match (event, self.connectors.get_mut(&id)) {
            (ConnectorEvent::Created { project, origin, declaration }, _) => {
                let (slug, provider) = (declaration.slug.clone(), declaration.settings.source.provider());
                let names = History::new(declaration.name.clone());
                self.connectors
                    .insert(id, ConnectorNames { project: *project, slug, origin: origin.clone(), provider, names });
            }
            (ConnectorEvent::Renamed { new, .. }, Some(connector)) => {
                connector.names.later.push((position, new.clone()))
            }
            _ => {}
        }
    }

    fn apply_to_connection(&mut self, position: Position, id: ConnectionId, event: &ConnectionEvent) {
        match (event, self.connections.get_mut(&id).map(|connection| &mut connection.states)) {
            (ConnectionEvent::Added { connector, owner, label, .. }, _) => {
                self.connections.insert(
                    id,
                    ConnectionNames { connector: *connector, states: History::new((label.clone(), *owner)) },
                );
            }
            (ConnectionEvent::Renamed { new, .. }, Some(states)) => {
                states.later.push((position, (new.clone(), states.latest().1)))
            }
            (ConnectionEvent::Shared { .. }, Some(states)) if states.latest().1 != Owner::Project => {
                states.later.push((position, (states.latest().0.clone(), Owner::Project)));
            }
            _ => {}
        }
    }
}
