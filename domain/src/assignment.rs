//! The `Assignment` aggregate: one principal's role on one object. Memberships, roles and audiences are all of this kind.

use std::sync::Arc;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::identity::already_exists;
use crate::stream::domain_event;
use crate::{
    AssignmentId, ConnectionId, ConnectorId, GroupId, OrganisationId, ProjectId, Refusal, ServiceAccountId, Stream,
    UserId,
};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Assignment {
    assigned: Option<Assigned>,
    revoked: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Assigned {
    pub organisation: OrganisationId,
    pub principal: Principal,
    pub object: Object,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Principal {
    /// Everyone in it.
    Project(ProjectId),
    Group(GroupId),
    User(UserId),
    ServiceAccount(ServiceAccountId),
    /// By its name in the manifest of the object's project.
    Agent(Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PrincipalType {
    User,
    Group,
    Project,
    ServiceAccount,
    Agent,
}

/// A principal as a request names it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct PrincipalRef {
    pub principal_type: PrincipalType,
    /// An id. A user's email address or a name will do too, and an agent has only its name.
    pub principal_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Object {
    Organisation(OrganisationId),
    Group(GroupId),
    Project(ProjectId),
    Connector(ConnectorId),
    Connection(ConnectionId),
}

/// Among the roles of one kind of object, a later one includes an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Member,
    Manager,
    Admin,
    Owner,
    #[serde(rename = "agent_connector.user")]
    #[strum(serialize = "agent_connector.user")]
    ConnectorUser,
    /// May also say who else can use the connector.
    #[serde(rename = "agent_connector.admin")]
    #[strum(serialize = "agent_connector.admin")]
    ConnectorAdmin,
    /// In the audience of a shared account.
    #[serde(rename = "agent-user")]
    #[strum(serialize = "agent-user")]
    AgentUser,
}

/// `dormant` says that the principal is a person who is no longer in the object's project, so nobody's access changes.
pub enum AssignmentCommand {
    Grant(Assigned),
    ChangeRole { role: Role, dormant: bool },
    Revoke { dormant: bool },
}

/// An assignment also ends, without an event of its own, when its principal or its object is removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AssignmentEvent {
    Granted(Assigned),
    RoleChanged { was: Assigned, role: Role, dormant: bool },
    Revoked { was: Assigned, dormant: bool },
}
domain_event!(AssignmentEvent);

impl Principal {
    pub fn kind(&self) -> PrincipalType {
        match self {
            Self::Project(_) => PrincipalType::Project,
            Self::Group(_) => PrincipalType::Group,
            Self::User(_) => PrincipalType::User,
            Self::ServiceAccount(_) => PrincipalType::ServiceAccount,
            Self::Agent(_) => PrincipalType::Agent,
        }
    }

    pub fn id(&self) -> String {
        match self {
            Self::Project(id) => id.to_string(),
            Self::Group(id) => id.to_string(),
            Self::User(id) => id.to_string(),
            Self::ServiceAccount(id) => id.to_string(),
            Self::Agent(name) => name.to_string(),
        }
    }
}

impl Object {
    pub fn uuid(self) -> Uuid {
        match self {
            Self::Organisation(id) => id.into(),
            Self::Group(id) => id.into(),
            Self::Project(id) => id.into(),
            Self::Connector(id) => id.into(),
            Self::Connection(id) => id.into(),
        }
    }

    /// What it is called, the roles that it has, and who can hold them.
    fn rules(self) -> (&'static str, &'static [Role], &'static [PrincipalType]) {
        use PrincipalType::{Agent, Group, Project, ServiceAccount, User};
        match self {
            Self::Organisation(_) => ("an organisation", &[Role::Member, Role::Admin, Role::Owner], &[User]),
            Self::Group(_) => ("a group", &[Role::Member], &[User]),
            Self::Project(_) => ("a project", &[Role::Member, Role::Manager], &[User, Group, ServiceAccount]),
            Self::Connector(_) => {
                ("a connector", &[Role::ConnectorUser, Role::ConnectorAdmin], &[User, Group, ServiceAccount, Project])
            }
            Self::Connection(_) => ("a connection", &[Role::AgentUser], &[User, Group, ServiceAccount, Project, Agent]),
        }
    }

    pub fn admits(self, principal: PrincipalType, role: Role) -> Result<(), Refusal> {
        fn listed<T: Copy + Into<&'static str>>(choices: &[T]) -> String {
            choices.iter().map(|choice| format!("`{}`", (*choice).into())).collect::<Vec<_>>().join(", ")
        }
        let (noun, roles, principals) = self.rules();
        let message = match (roles.contains(&role), principals.contains(&principal)) {
            (true, true) => return Ok(()),
            (false, _) => format!("The role on {noun} must be one of {}.", listed(roles)),
            (_, false) => format!("A role on {noun} can be held only by {}.", listed(principals)),
        };
        Err(Refusal::invalid("invalid_assignment", message))
    }
}

impl Aggregate for Assignment {
    const TYPE: &'static str = "assignment";
    type Command = AssignmentCommand;
    type Event = AssignmentEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, self.assigned.clone()) {
            (AssignmentCommand::Grant(assigned), None) if !self.revoked => {
                assigned.object.admits(assigned.principal.kind(), assigned.role)?;
                AssignmentEvent::Granted(assigned)
            }
            (AssignmentCommand::Grant(_), _) => return Err(already_exists("assignment")),
            (_, None) => return Err(Refusal::not_found("assignment")),
            (AssignmentCommand::ChangeRole { role, .. }, Some(was)) if was.role == role => return Ok(()),
            (AssignmentCommand::ChangeRole { role, dormant }, Some(was)) => {
                was.object.admits(was.principal.kind(), role)?;
                AssignmentEvent::RoleChanged { was, role, dormant }
            }
            (AssignmentCommand::Revoke { dormant }, Some(was)) => AssignmentEvent::Revoked { was, dormant },
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: AssignmentEvent) {
        match event {
            AssignmentEvent::Granted(assigned) => self.assigned = Some(assigned),
            AssignmentEvent::RoleChanged { was, role, .. } => self.assigned = Some(Assigned { role, ..was }),
            AssignmentEvent::Revoked { .. } => (self.assigned, self.revoked) = (None, true),
        }
    }
}

impl Stream for Assignment {
    type Id = AssignmentId;
    const CONTROL: bool = true;
}
