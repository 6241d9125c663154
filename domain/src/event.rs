//! Any event of the log, as projections read it.

use cqrs_es::Aggregate;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::access::{Actor, Caller, CredentialKind};
use crate::assignment::Assignment;
use crate::call::PendingCall;
use crate::callback::Callback;
use crate::connect_link::ConnectLink;
use crate::connection::Connection;
use crate::connector::Connector;
use crate::identity::{Attempt, Group, Invite, Organisation, Project, ServiceAccount, Token, User};
use crate::session::Session;
use crate::{Position, ServiceAccountId, SessionId, Stream, Time, TokenId, UserId};

pub(crate) const VERSION: &str = "1";

#[derive(Clone, Debug, PartialEq)]
pub struct Recorded {
    pub position: Position,
    pub sequence: i64,
    pub stamp: Stamp,
    pub event: Event,
}

macro_rules! events {
    ($($variant:ident: $aggregate:ty,)*) => {
        /// An event, with the id of its stream.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Event {
            $($variant(<$aggregate as Stream>::Id, <$aggregate as Aggregate>::Event),)*
        }

        impl Event {
            pub fn stream(&self) -> Uuid {
                match *self {
                    $(Self::$variant(id, _) => id.into(),)*
                }
            }

            pub fn decode(aggregate_type: &str, aggregate_id: &str, version: &str, payload: &str) -> Result<Self, Undecodable> {
                let id = Uuid::try_parse(aggregate_id)?;
                match (aggregate_type, version) {
                    $((<$aggregate>::TYPE, VERSION) => Ok(Self::$variant(id.into(), serde_json::from_str(payload)?)),)*
                    _ => Err(Undecodable::Unknown(aggregate_type.into(), version.into())),
                }
            }
        }
    };
}

events! {
    Call: PendingCall,
    Organisation: Organisation,
    User: User,
    Group: Group,
    ServiceAccount: ServiceAccount,
    Invite: Invite,
    Token: Token,
    Attempt: Attempt,
    Project: Project,
    Assignment: Assignment,
    Session: Session,
    Connector: Connector,
    Connection: Connection,
    ConnectLink: ConnectLink,
    Callback: Callback,
}

/// When an event happened and who caused it: the `metadata` column. Every value is a string, as cqrs-es expects.
/// With neither a user nor a service account, the gateway acted by itself or for its operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    user: Option<UserId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    service_account: Option<ServiceAccountId>,
    /// An agent acted, in this session of that user or service account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub token: Option<TokenId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<CredentialKind>,
}

impl Stamp {
    pub fn system(at: Time) -> Self {
        Self { at, user: None, service_account: None, session: None, token: None, via: None }
    }

    /// For a person who proves who they are in this very request, and has no token yet.
    pub fn of(user: UserId, at: Time) -> Self {
        Self { user: Some(user), ..Self::system(at) }
    }

    pub fn by(caller: &Caller, at: Time) -> Self {
        let (user, service_account) = match caller.actor() {
            Actor::User(id) => (Some(id), None),
            Actor::ServiceAccount(id) => (None, Some(id)),
        };
        let token = caller.session().is_none().then(|| caller.token());
        Self { at, user, service_account, session: caller.session(), token, via: Some(caller.kind()) }
    }

    pub fn actor(&self) -> Option<Actor> {
        self.user.map(Actor::User).or(self.service_account.map(Actor::ServiceAccount))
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
