//! What a record is about. That settles whose feed it is in, and what its resource is called.

use domain::access::Actor;
use domain::assignment::Principal;
use domain::identity::Email;
use domain::session::Terms;
use domain::{ConnectorId, GroupId, InviteId, OrganisationId, Position, ProjectId, SessionId, TokenId};

use super::record::{Name, Thing};
use crate::Names;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Organisation(OrganisationId),
    Actor(Actor),
    Group(GroupId),
    Invite { id: InviteId, organisation: OrganisationId, email: &'a Email },
    Token { id: TokenId, name: &'a str, owner: Actor },
    Project(ProjectId),
    Session(SessionId, &'a Terms),
    Connector(ConnectorId),
}

impl Subject<'_> {
    pub fn project(self, names: &Names) -> Option<ProjectId> {
        match self {
            Self::Project(id) => Some(id),
            Self::Session(_, terms) => Some(terms.project),
            Self::Connector(id) => Some(names.connectors.get(&id)?.project),
            _ => None,
        }
    }

    /// A person's own events are in the feed of each organisation that they belonged to then.
    pub fn concerns(self, organisation: OrganisationId, position: Position, names: &Names) -> bool {
        let belongs = |principal: Principal| {
            names.listings.get(&principal).is_some_and(|listing| listing.organisation == organisation)
        };
        match self {
            Self::Organisation(id) | Self::Invite { organisation: id, .. } => id == organisation,
            Self::Actor(Actor::User(user)) | Self::Token { owner: Actor::User(user), .. } => {
                names.was_member(organisation, user, position)
            }
            Self::Actor(actor) | Self::Token { owner: actor, .. } => belongs(actor.principal()),
            Self::Group(id) => belongs(Principal::Group(id)),
            Self::Project(_) | Self::Session(..) | Self::Connector(_) => {
                self.project(names).is_some_and(|id| belongs(Principal::Project(id)))
            }
        }
    }

    pub fn thing(self, position: Position, names: &Names) -> Thing {
        match self {
            Self::Organisation(id) => {
                Thing::new("organisation", id, names.organisations.get(&id).map_or("", String::as_str))
            }
            Self::Actor(actor) => someone(&actor.principal(), names),
            Self::Group(id) => someone(&Principal::Group(id), names),
            Self::Invite { id, email, .. } => {
                Thing { kind: "invite", uid: id.to_string(), name: Name::EmailAddr(email.to_string()) }
            }
            Self::Token { id, name, .. } => Thing::new("token", id, name),
            Self::Project(id) => someone(&Principal::Project(id), names),
            Self::Session(id, terms) => Thing::new("agent_session", id, &terms.name),
            Self::Connector(id) => Thing::new(
                "agent_connector",
                id,
                names.connectors.get(&id).map_or("", |connector| connector.names.at(position)),
            ),
        }
    }
}

pub fn someone(principal: &Principal, names: &Names) -> Thing {
    let (uid, name) = (principal.id(), names.of(principal).to_owned());
    match principal {
        Principal::User(_) => Thing { kind: "user", uid, name: Name::EmailAddr(name) },
        Principal::Project(_) => Thing { kind: "workspace", uid, name: Name::Name(name) },
        _ => Thing { kind: principal.kind().into(), uid, name: Name::Name(name) },
    }
}
