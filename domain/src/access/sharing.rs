//! Granting roles in a project, and asking where others stand in it.

use std::collections::BTreeSet;

use super::standing::Seat;
use super::{Actor, Caller, Model, Need, ProjectScope, Standing};
use crate::assignment::{Assigned, Object, Principal, PrincipalRef, PrincipalType, Role};
use crate::connection::Owner;
use crate::session::Visibility;
use crate::{AssignmentId, OrganisationId, ProjectId, Refusal, Time, text};

impl Model {
    /// An assignment on a project, connector or connection, with the project in which the caller may change it.
    pub fn assignment<'a>(
        &'a self,
        caller: &'a Caller,
        organisation: OrganisationId,
        id: AssignmentId,
        now: Time,
    ) -> Result<(ProjectScope<'a>, &'a Assigned), Refusal> {
        self.check(caller, Need::Execute, now)?;
        let assigned = self.grants.get(id).filter(|assigned| assigned.organisation == organisation);
        let found = assigned.and_then(|assigned| {
            Some((self.project(caller, self.project_of(assigned.object)?, Need::Execute, now).ok()?, assigned))
        });
        let (scope, assigned) = found.ok_or_else(|| Refusal::not_found("assignment"))?;
        scope.may_assign(assigned.object)?;
        Ok((scope, assigned))
    }

    pub fn project_of(&self, object: Object) -> Option<ProjectId> {
        match object {
            Object::Project(id) => Some(id),
            Object::Connector(id) => Some(self.connectors.get(&id)?.connector.declared()?.project),
            Object::Connection(id) => {
                self.project_of(Object::Connector(self.connections.get(&id)?.account()?.connector))
            }
            Object::Organisation(_) | Object::Group(_) => None,
        }
    }
}

impl<'a> ProjectScope<'a> {
    /// Succeeds if the object is in this project, and the caller may say who has a role on it.
    pub fn may_assign(&self, object: Object) -> Result<(), Refusal> {
        self.require(Need::Member)?;
        match object {
            Object::Project(id) if id == self.id => self.require(Need::Manage),
            Object::Connector(id) => {
                self.connector_by_id(id)
                    .filter(|connector| self.sees(connector))
                    .ok_or_else(|| Refusal::not_found("connector"))?;
                if self.connector_roles(id).any(|role| role == Role::ConnectorAdmin) {
                    Ok(())
                } else {
                    self.require(Need::Manage)
                }
            }
            Object::Connection(id) => {
                self.require(Need::Share)?;
                let shared = self.visible_account(id).filter(|(_, found)| found.account.owner == Owner::Project);
                shared.map(drop).ok_or_else(|| Refusal::not_found("shared connection"))
            }
            _ => Err(Refusal::not_found("project")),
        }
    }

    /// Finds a principal of this project or its organisation.
    pub fn principal(&self, named: &PrincipalRef) -> Result<Principal, Refusal> {
        let id = named.principal_id.as_str();
        let (found, place) = match named.principal_type {
            PrincipalType::Project => (
                id.parse().ok().filter(|id| *id == self.id).map(Principal::Project),
                "where this project's id should be",
            ),
            PrincipalType::Agent => {
                (self.project().agents.contains_key(id).then(|| Principal::Agent(id.into())), "in the manifest")
            }
            kind => (self.model.find_principal(self.organisation, kind, id), "in the organisation"),
        };
        found.ok_or_else(|| {
            let kind = <&str>::from(named.principal_type).replace('_', " ");
            Refusal::invalid(
                "principal_not_found",
                format!("There is no {kind} `{}` {place}.", text::shortened(id, 120)),
            )
        })
    }

    /// Whether this is a person or service account that no longer has a role in the project.
    pub fn is_dormant(&self, principal: &Principal) -> bool {
        Actor::of(principal).is_some_and(|actor| self.model.standing(self.id, Some(actor), None).is_none())
    }

    /// Where a person or service account stands when acting directly, or an agent in every one of its sessions.
    /// Anyone may ask about themselves, and a manager about anyone.
    pub fn standing_of<'b>(&self, principal: &'b Principal) -> Result<Option<Standing<'b>>, Refusal>
    where
        'a: 'b,
    {
        let actor = Actor::of(principal);
        self.require(if actor == Some(self.caller.actor()) { Need::Member } else { Need::Manage })?;
        match principal {
            Principal::Agent(agent) => Ok(self.model.standing(
                self.id,
                None,
                Some(Seat { agent, visibility: Visibility::Project, bindings: None }),
            )),
            _ if actor.is_some() => Ok(self.model.standing(self.id, actor, None)),
            _ => Err(Refusal::invalid("invalid_request", "Ask about a `user`, a `service_account` or an `agent`.")),
        }
    }

    /// Every person, service account and agent that might stand in the project.
    pub fn population(&self) -> BTreeSet<Principal> {
        let grants = self.grants();
        let leaders = grants.on(Object::Organisation(self.organisation)).filter(|(.., role)| *role > Role::Member);
        let mut population: BTreeSet<_> =
            self.project().agents.keys().map(|name| Principal::Agent(name.as_str().into())).collect();
        for (principal, ..) in leaders.chain(grants.on(Object::Project(self.id))) {
            match principal {
                Principal::Group(group) => {
                    population.extend(grants.on(Object::Group(*group)).map(|(member, ..)| member.clone()))
                }
                _ => drop(population.insert(principal.clone())),
            }
        }
        population
    }
}
