//! The shape of an audit record. It has no field that could hold arguments, paths, replies or secrets.

use domain::access::{CredentialKind, Reason};
use domain::assignment::Role;
use domain::call::Ending;
use domain::connection::OwnerType;
use domain::connector::AuthScope;
use domain::identity::Scope;
use domain::policy::Basis;
use domain::session::{Bindings, Visibility};
use domain::{ExecutionId, Position, Time, TokenId};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = AuditRecord)]
pub struct Record {
    /// The event's place in the log.
    pub position: Position,
    pub event: Heading,
    pub actor: Actor,
    /// The project, as `workspace`, or else the organisation.
    pub scope: Thing,
    pub resource: Resource,
    #[serde(skip_serializing_if = "Context::is_empty")]
    pub context: Context,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outbound: Option<Outbound>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grant: Option<Grant>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Option<Extra>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = AuditEvent)]
pub struct Heading {
    pub id: String,
    pub code: &'static str,
    pub time: Time,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
#[schema(as = AuditActor)]
pub enum Actor {
    /// A `user`, a `service_account` or an `agent`.
    Known {
        #[serde(flatten)]
        who: Thing,
        /// Absent when a person proved who they are in that very request.
        #[serde(skip_serializing_if = "Option::is_none")]
        credential_kind: Option<CredentialKind>,
        #[serde(skip_serializing_if = "Option::is_none")]
        credential_uid: Option<TokenId>,
        /// Whoever started an agent's session.
        #[serde(skip_serializing_if = "Option::is_none")]
        on_behalf_of: Option<Thing>,
    },
    System {
        #[serde(rename = "type")]
        kind: &'static str,
    },
}

/// Anything, under the name that it had at the time.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Thing {
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub uid: String,
    #[serde(flatten)]
    pub name: Name,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ThingName)]
pub enum Name {
    Name(String),
    EmailAddr(String),
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Reference {
    #[serde(flatten)]
    pub thing: Thing,
    pub relation: &'static str,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = AuditGrant)]
pub struct Grant {
    pub target: Thing,
    pub grantee: Thing,
    pub role: RoleChange,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct RoleChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Role>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Role>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AiAgent {
    pub ai_profile: Thing,
    pub session: Thing,
    /// On the record of a dispatched call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<&'static str>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Resource {
    #[serde(flatten)]
    pub thing: Thing,
    pub path: String,
    pub parts: Vec<Thing>,
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
#[schema(as = AuditContext)]
pub struct Context {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution_id: Option<ExecutionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ai_agent: Option<AiAgent>,
    /// The account that was used or changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connection: Option<Thing>,
    /// What in the policy decided the call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub policy: Option<Basis>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Outbound {
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Target {
    #[serde(flatten)]
    pub thing: Thing,
    pub tool: String,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Change {
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Field {
    pub name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Value>,
    pub new: Value,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub enum Extra {
    Creation {
        connector_type: &'static str,
        auth_scope: AuthScope,
        auth_type: &'static str,
    },
    Credential {
        auth_scope: AuthScope,
    },
    Connection {
        owner_type: OwnerType,
        is_default: bool,
    },
    Catalog {
        actions: usize,
        warnings: usize,
    },
    Cause {
        reason: String,
    },
    Manifest {
        revision: u64,
    },
    Invite {
        role: Role,
    },
    Sharing {
        everyone: bool,
    },
    Session {
        agent: String,
        visibility: Visibility,
        #[schema(value_type = Object)]
        bindings: Bindings,
    },
    Scope {
        #[schema(value_type = Object)]
        bindings: Bindings,
    },
    Token {
        scope: Scope,
        expires_at: Option<Time>,
    },
    Denial {
        connector: String,
        tool: String,
        reason: Reason,
    },
    Outcome {
        tool: String,
        result: Ending,
        upstream_status: Option<u16>,
        duration_ms: u64,
    },
    Call {
        tool: String,
    },
}

impl Thing {
    pub(super) fn new(kind: &'static str, uid: impl ToString, name: impl ToString) -> Self {
        Self { kind, uid: uid.to_string(), name: Name::Name(name.to_string()) }
    }
}

impl From<Thing> for Resource {
    fn from(thing: Thing) -> Self {
        Self { path: format!("{}/{}", thing.kind, thing.uid), parts: vec![thing.clone()], thing }
    }
}

impl Context {
    fn is_empty(&self) -> bool {
        self.execution_id.is_none() && self.connection.is_none() && self.ai_agent.is_none()
    }
}

impl Change {
    pub(super) fn of(name: &'static str, old: impl Into<Value>, new: impl Into<Value>) -> Option<Self> {
        Some(Self { fields: vec![Field { name, old: Some(old.into()), new: new.into() }] })
    }
}
