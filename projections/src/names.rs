//! What things were called, and where they belonged, at any position. Call events carry only ids.

use std::collections::HashMap;

use domain::connection::{ConnectionEvent, Label, Owner};
use domain::connector::{ConnectorEvent, Provider};
use domain::identity::{Email, OrganisationEvent, ProjectEvent, UserEvent};
use domain::{ConnectionId, ConnectorId, Event, OrganisationId, Origin, Position, ProjectId, Recorded, UserId};

/// Unlike the access model, it keeps what has been deleted.
#[derive(Default)]
pub struct Names {
    pub(crate) organisations: HashMap<OrganisationId, String>,
    pub(crate) users: HashMap<UserId, Email>,
    /// From which position a person was a member.
    pub(crate) joined: HashMap<(OrganisationId, UserId), Position>,
    pub(crate) projects: HashMap<ProjectId, (OrganisationId, String)>,
    pub(crate) connectors: HashMap<ConnectorId, ConnectorNames>,
    pub(crate) connections: HashMap<ConnectionId, ConnectionNames>,
}

pub(crate) struct ConnectorNames {
    pub project: ProjectId,
    pub slug: String,
    pub origin: Origin,
    pub provider: Provider,
    /// Each name with the position that gave it, oldest first.
    names: Vec<(Position, String)>,
}

pub(crate) struct ConnectionNames {
    pub connector: ConnectorId,
    pub owner: Owner,
    pub label: Label,
}

impl ConnectorNames {
    pub fn name_at(&self, position: Position) -> &str {
        self.names.iter().rfind(|(since, _)| *since <= position).map_or(&self.slug, |(_, name)| name)
    }
}

impl Names {
    pub(crate) fn apply(&mut self, Recorded { position, event, .. }: &Recorded) {
        match event {
            Event::Organisation(id, OrganisationEvent::Created { name }) => {
                self.organisations.insert(*id, name.clone());
            }
            Event::Organisation(id, OrganisationEvent::MemberAdded { user, .. }) => {
                self.joined.insert((*id, *user), *position);
            }
            Event::User(id, UserEvent::Registered(profile)) => {
                self.users.insert(*id, profile.email.clone());
            }
            Event::Project(id, ProjectEvent::Created { organisation, name }) => {
                self.projects.insert(*id, (*organisation, name.clone()));
            }
            Event::Connector(id, event) => self.apply_to_connector(*position, *id, event),
            Event::Connection(id, ConnectionEvent::Added { connector, owner, label, .. }) => {
                self.connections
                    .insert(*id, ConnectionNames { connector: *connector, owner: *owner, label: label.clone() });
            }
            _ => {}
        }
    }

    fn apply_to_connector(&mut self, position: Position, id: ConnectorId, event: &ConnectorEvent) {
        match (event, self.connectors.get_mut(&id)) {
            (ConnectorEvent::Created { project, origin, declaration }, _) => {
                let names = ConnectorNames {
                    project: *project,
                    slug: declaration.slug.clone(),
                    origin: origin.clone(),
                    provider: declaration.settings.source.provider(),
                    names: vec![(position, declaration.name.clone())],
                };
                self.connectors.insert(id, names);
            }
            (ConnectorEvent::Renamed { new, .. }, Some(connector)) => connector.names.push((position, new.clone())),
            _ => {}
        }
    }
}
