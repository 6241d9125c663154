//! Any event of the log, as projections read it.

use cqrs_es::Aggregate;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::access::{Caller, CredentialKind};
use crate::call::{CallEvent, PendingCall};
use crate::connection::{Connection, ConnectionEvent};
use crate::connector::{Connector, ConnectorEvent};
use crate::identity::{
    Attempt, AttemptEvent, Organisation, OrganisationEvent, Project, ProjectEvent, Token, TokenEvent, User, UserEvent,
};
use crate::{
    AttemptId, ConnectionId, ConnectorId, ExecutionId, OrganisationId, Position, ProjectId, Time, TokenId, UserId,
};

pub(crate) const VERSION: &str = "1";

#[derive(Clone, Debug, PartialEq)]
pub struct Recorded {
    pub position: Position,
    pub sequence: i64,
    pub stamp: Stamp,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Organisation(OrganisationId, OrganisationEvent),
    User(UserId, UserEvent),
    Token(TokenId, TokenEvent),
    Attempt(AttemptId, AttemptEvent),
    Project(ProjectId, ProjectEvent),
    Connector(ConnectorId, Box<ConnectorEvent>),
    Connection(ConnectionId, ConnectionEvent),
    Call(ExecutionId, Box<CallEvent>),
}

/// When an event happened and who caused it: the `metadata` column. Every value is a string, as cqrs-es expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub at: Time,
    /// Absent when the gateway acted by itself or for its operator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<UserId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<TokenId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<CredentialKind>,
}

impl Stamp {
    pub fn system(at: Time) -> Self {
        Self { at, user: None, token: None, via: None }
    }

    pub fn by(caller: &Caller, at: Time) -> Self {
        Self { at, user: Some(caller.user()), token: Some(caller.token()), via: Some(caller.kind()) }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Undecodable {
    #[error("its kind, `{0}` at version {1}, is unknown to this version of Beeuni")]
    Unknown(String, String),
    #[error("its aggregate id is malformed: {0}")]
    Id(#[from] uuid::Error),
    #[error("its JSON is malformed: {0}")]
    Json(#[from] serde_json::Error),
}

impl Event {
    pub fn stream(&self) -> Uuid {
        match *self {
            Self::Organisation(id, _) => id.into(),
            Self::User(id, _) => id.into(),
            Self::Token(id, _) => id.into(),
            Self::Attempt(id, _) => id.into(),
            Self::Project(id, _) => id.into(),
            Self::Connector(id, _) => id.into(),
            Self::Connection(id, _) => id.into(),
            Self::Call(id, _) => id.into(),
        }
    }

    pub fn decode(aggregate_type: &str, aggregate_id: &str, version: &str, payload: &str) -> Result<Self, Undecodable> {
        let id = Uuid::try_parse(aggregate_id)?;
        Ok(match (aggregate_type, version) {
            (Organisation::TYPE, VERSION) => Self::Organisation(id.into(), serde_json::from_str(payload)?),
            (User::TYPE, VERSION) => Self::User(id.into(), serde_json::from_str(payload)?),
            (Token::TYPE, VERSION) => Self::Token(id.into(), serde_json::from_str(payload)?),
            (Attempt::TYPE, VERSION) => Self::Attempt(id.into(), serde_json::from_str(payload)?),
            (Project::TYPE, VERSION) => Self::Project(id.into(), serde_json::from_str(payload)?),
            (Connector::TYPE, VERSION) => Self::Connector(id.into(), serde_json::from_str(payload)?),
            (Connection::TYPE, VERSION) => Self::Connection(id.into(), serde_json::from_str(payload)?),
            (PendingCall::TYPE, VERSION) => Self::Call(id.into(), serde_json::from_str(payload)?),
            _ => return Err(Undecodable::Unknown(aggregate_type.into(), version.into())),
        })
    }
}
