//! Roles on projects, connectors and connections, as those who may change them see them.

use std::collections::HashMap;

use domain::access::{Caller, Need};
use domain::assignment::{Assigned, Object, Principal, PrincipalType, Role};
use domain::{AssignmentId, OrganisationId, ProjectId, Refusal, Time};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::{Names, State};

const PAGE: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PrincipalView {
    pub principal_type: PrincipalType,
    pub principal_id: String,
    /// A person's address, or anything else's name.
    pub principal_name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ObjectType {
    Connector,
    Connection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScopeType {
    Project,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AssignmentView {
    pub assignment_id: AssignmentId,
    #[serde(flatten)]
    pub principal: PrincipalView,
    pub role_key: Role,
    pub scope_type: ScopeType,
    pub scope_id: ProjectId,
    /// Null for a role on the project itself.
    pub object_type: Option<ObjectType>,
    pub object_id: Option<Uuid>,
    /// A connector's slug, or an account's label.
    pub object_name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct AssignmentList {
    pub assignments: Vec<AssignmentView>,
    /// Present if there may be more.
    pub next_cursor: Option<AssignmentId>,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// A project, connector or connection.
    pub object_id: Option<Uuid>,
    pub scope_id: Option<ProjectId>,
    pub principal_id: Option<String>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<AssignmentId>,
}

impl PrincipalView {
    pub fn of(principal: &Principal, names: &Names) -> Self {
        Self {
            principal_type: principal.kind(),
            principal_id: principal.id(),
            principal_name: names.of(principal).to_owned(),
        }
    }
}

/// Oldest first.
pub fn list(
    State { model, names, .. }: &State,
    caller: &Caller,
    organisation: OrganisationId,
    filter: &Filter,
    now: Time,
) -> Result<AssignmentList, Refusal> {
    let projects = model.projects(caller, now)?.into_iter().filter(|scope| scope.organisation == organisation);
    let scopes: HashMap<_, _> = projects.map(|scope| (scope.id, scope)).collect();
    let Some(any) = scopes.values().next() else {
        return model
            .organisation(caller, organisation, Role::Member, now)
            .map(|_| AssignmentList { assignments: Vec::new(), next_cursor: None });
    };
    any.require(Need::Member)?;
    let grants = any.grants();
    let candidates: Box<dyn Iterator<Item = (AssignmentId, &Assigned)>> = match filter.object_id {
        None => Box::new(grants.after(filter.cursor)),
        Some(id) => {
            let objects = [Object::Project(id.into()), Object::Connector(id.into()), Object::Connection(id.into())];
            let mut ids: Vec<_> = objects
                .into_iter()
                .flat_map(|object| grants.on(object))
                .map(|(_, id, _)| id)
                .filter(|id| Some(*id) > filter.cursor)
                .collect();
            ids.sort();
            Box::new(ids.into_iter().filter_map(|id| Some((id, grants.get(id)?))))
        }
    };
    let view = |(assignment_id, assigned): (AssignmentId, &Assigned)| {
        let scope = scopes
            .get(&model.project_of(assigned.object)?)
            .filter(|scope| filter.scope_id.is_none_or(|wanted| scope.id == wanted))?;
        if filter.principal_id.as_ref().is_some_and(|wanted| assigned.principal.id() != *wanted)
            || !scope.manages() && scope.may_assign(assigned.object).is_err()
        {
            return None;
        }
        let (object_type, object_name) = match assigned.object {
            Object::Connector(id) => Some((ObjectType::Connector, names.connectors.get(&id)?.slug.clone())),
            Object::Connection(id) => {
                Some((ObjectType::Connection, names.connections.get(&id)?.states.latest().0.as_str().to_owned()))
            }
            _ => None,
        }
        .unzip();
        let (principal, object_id) =
            (PrincipalView::of(&assigned.principal, names), object_type.map(|_| assigned.object.uuid()));
        Some(AssignmentView {
            assignment_id,
            principal,
            role_key: assigned.role,
            scope_type: ScopeType::Project,
            scope_id: scope.id,
            object_type,
            object_id,
            object_name,
        })
    };
    let assignments: Vec<_> = candidates.filter_map(view).take(PAGE).collect();
    Ok(AssignmentList { next_cursor: assignments.get(PAGE - 1).map(|last| last.assignment_id), assignments })
}
