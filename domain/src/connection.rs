//! The `Connection` aggregate: one account of a connector, and where its credential may go.

use std::sync::Arc;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;
use uuid::Uuid;

use crate::identity::already_exists;
use crate::stream::domain_event;
use crate::{ConnectionId, ConnectorId, Origin, Refusal, SecretId, Stream, UserId, text};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Connection {
    account: Option<Arc<Account>>,
    disconnected: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub connector: ConnectorId,
    pub owner: Owner,
    pub label: Label,
    pub is_default: bool,
    /// A shared account is for everyone until it is first narrowed. From then on only its assignments count, even if
    /// none is left, until someone asks for it to be opened again.
    pub restricted: bool,
    pub credential: Option<Credential>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Owner {
    Project,
    Member(UserId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OwnerType {
    /// A shared account.
    Project,
    /// A private account.
    Member,
}

impl Owner {
    pub fn member(self) -> Option<UserId> {
        if let Self::Member(user) = self { Some(user) } else { None }
    }

    pub fn kind(self) -> OwnerType {
        match self {
            Self::Project => OwnerType::Project,
            Self::Member(_) => OwnerType::Member,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Credential {
    pub secret: SecretId,
    /// The connector's origins when the credential was stored. No later edit adds to them.
    pub origins: Vec<Origin>,
}

/// An account's name. It can never be mistaken for another kind of selector.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Label(String);

impl Label {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let invalid = |why: &str| Refusal::invalid("invalid_label", format!("An account's label {why}."));
        let label = Self(text::name(text).map_err(|why| invalid(&why))?);
        let key = label.key();
        if key == "me" || key == "project" || Uuid::try_parse(&key).is_ok() {
            return Err(invalid("cannot be `me`, `project` or a UUID, since those select accounts in another way"));
        }
        Ok(label)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Labels with the same key are the same label.
    pub fn key(&self) -> String {
        text::folded(&self.0)
    }
}

pub enum ConnectionCommand {
    Add {
        connector: ConnectorId,
        owner: Owner,
        label: Label,
        is_default: bool,
    },
    StoreCredential(Credential),
    Rename(Label),
    /// Makes it a shared account, for everyone or only for its audience. A private one is the default if it is the `first`.
    Share {
        restricted: bool,
        first: bool,
    },
    /// It is about to get an assignment.
    Restrict,
    SetDefault(bool),
    Disconnect,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ConnectionEvent {
    Added { connector: ConnectorId, owner: Owner, label: Label, is_default: bool },
    CredentialStored { credential: Credential, erased: Option<SecretId> },
    Renamed { old: Label, new: Label },
    Shared { restricted: bool, is_default: bool },
    Restricted {},
    DefaultChanged { is_default: bool },
    Disconnected { erased: Option<SecretId> },
}
domain_event!(ConnectionEvent);

impl Connection {
    /// None before it is added and after it is disconnected.
    pub fn account(&self) -> Option<&Arc<Account>> {
        self.account.as_ref()
    }
}

impl Aggregate for Connection {
    const TYPE: &'static str = "connection";
    type Command = ConnectionCommand;
    type Event = ConnectionEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let erased = self.account.as_ref().and_then(|account| Some(account.credential.as_ref()?.secret));
        let event = match (command, &self.account) {
            (ConnectionCommand::Add { connector, owner, label, is_default }, None) if !self.disconnected => {
                ConnectionEvent::Added { connector, owner, label, is_default }
            }
            (ConnectionCommand::Add { .. }, _) => return Err(already_exists("connection")),
            (_, None) => return Err(Refusal::not_found("connection")),
            (ConnectionCommand::StoreCredential(credential), _) => {
                ConnectionEvent::CredentialStored { credential, erased }
            }
            (ConnectionCommand::Rename(new), Some(account)) if account.label == new => return Ok(()),
            (ConnectionCommand::Rename(new), Some(account)) => {
                ConnectionEvent::Renamed { old: account.label.clone(), new }
            }
            (ConnectionCommand::Share { restricted, first }, Some(account)) => {
                let is_default = if account.owner == Owner::Project { account.is_default } else { first };
                ConnectionEvent::Shared { restricted, is_default }
            }
            (ConnectionCommand::Restrict, Some(account)) if account.owner != Owner::Project => {
                return Err(Refusal::not_found("shared connection"));
            }
            (ConnectionCommand::Restrict, Some(account)) if account.restricted => return Ok(()),
            (ConnectionCommand::Restrict, _) => ConnectionEvent::Restricted {},
            (ConnectionCommand::SetDefault(wanted), Some(account)) if account.is_default == wanted => return Ok(()),
            (ConnectionCommand::SetDefault(is_default), _) => ConnectionEvent::DefaultChanged { is_default },
            (ConnectionCommand::Disconnect, _) => ConnectionEvent::Disconnected { erased },
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: ConnectionEvent) {
        match (event, self.account.as_mut().map(Arc::make_mut)) {
            (ConnectionEvent::Added { connector, owner, label, is_default }, _) => {
                self.account =
                    Some(Account { connector, owner, label, is_default, restricted: false, credential: None }.into());
            }
            (ConnectionEvent::CredentialStored { credential, .. }, Some(account)) => {
                account.credential = Some(credential)
            }
            (ConnectionEvent::Renamed { new, .. }, Some(account)) => account.label = new,
            (ConnectionEvent::Shared { restricted, is_default }, Some(account)) => {
                (account.owner, account.restricted, account.is_default) = (Owner::Project, restricted, is_default);
            }
            (ConnectionEvent::Restricted {}, Some(account)) => account.restricted = true,
            (ConnectionEvent::DefaultChanged { is_default }, Some(account)) => account.is_default = is_default,
            (ConnectionEvent::Disconnected { .. }, _) => (self.account, self.disconnected) = (None, true),
            (_, None) => {}
        }
    }
}

impl Stream for Connection {
    type Id = ConnectionId;
    const CONTROL: bool = true;

    fn erases(event: &ConnectionEvent) -> Option<SecretId> {
        match event {
            ConnectionEvent::CredentialStored { erased, .. } | ConnectionEvent::Disconnected { erased } => *erased,
            _ => None,
        }
    }
}
