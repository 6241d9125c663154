//! Says what each event is in the audit feed. Every event makes exactly one record.

use domain::access::CredentialKind;
use domain::call::{CallEvent, Facts};
use domain::connection::{ConnectionEvent, Owner};
use domain::connector::{AuthScope, ConnectorEvent, Provider, Suspension};
use domain::identity::{AttemptEvent, OrganisationEvent, ProjectEvent, TokenEvent};
use domain::{ConnectionId, ConnectorId, Event, OrganisationId, Position, ProjectId, TokenId, UserId};
use serde_json::Value;
use url::Url;

use super::record::{Change, Extra, Field};
use crate::Names;

/// The codes of the events that are not control events.
pub const ACTIVITY_CODES: [&str; 10] = [
    "agent_connector.call_api",
    "agent_connector.call_mcp_tool",
    "call.deny",
    "call.finish",
    "call.lose",
    "approval.request",
    "approval.approve",
    "approval.deny",
    "approval.expire",
    "sign_in.fail",
];

/// What a record is about. It settles whose feed the record is in.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Organisation(OrganisationId),
    Member(OrganisationId, UserId),
    User(UserId),
    Token { id: TokenId, name: &'a str, owner: UserId },
    Project(ProjectId),
    Connector(ConnectorId),
}

pub struct Description<'a> {
    pub code: &'static str,
    pub subject: Subject<'a>,
    pub connection: Option<ConnectionId>,
    pub change: Option<Change>,
    pub extra: Option<Extra>,
}

impl<'a> Description<'a> {
    /// `facts` are those of the call that the event belongs to. None for a failed sign-in that concerns nobody.
    pub fn of(event: &'a Event, facts: Option<&Facts>, names: &Names) -> Option<Self> {
        Some(match event {
            Event::Organisation(id, OrganisationEvent::Created { .. }) => {
                Self::new("organisation.create", Subject::Organisation(*id))
            }
            Event::Organisation(id, OrganisationEvent::MemberAdded { user, role }) => {
                Self::new("organisation.add_member", Subject::Member(*id, *user))
                    .with(Extra::Membership { role: *role })
            }
            Event::User(id, _) => Self::new("user.register", Subject::User(*id)),
            Event::Attempt(_, AttemptEvent::Failed { user }) => Self::new("sign_in.fail", Subject::User((*user)?)),
            Event::Token(id, event) => Self::of_token(*id, event),
            Event::Project(id, ProjectEvent::Created { .. }) => Self::new("project.create", Subject::Project(*id)),
            Event::Project(id, ProjectEvent::ManifestApplied { revision, .. }) => {
                Self::new("manifest.apply", Subject::Project(*id)).with(Extra::Manifest { revision: *revision })
            }
            Event::Connector(id, event) => Self::of_connector(*id, event),
            Event::Connection(id, event) => {
                let connection = names.connections.get(id)?;
                Self { connection: Some(*id), ..Self::of_connection(connection.connector, connection.owner, event) }
            }
            Event::Call(_, event) => Self { connection: facts?.connection, ..Self::of_call(event, facts?, names) },
        })
    }

    fn new(code: &'static str, subject: Subject<'a>) -> Self {
        Self { code, subject, connection: None, change: None, extra: None }
    }

    fn with(self, extra: Extra) -> Self {
        Self { extra: Some(extra), ..self }
    }

    fn of_token(id: TokenId, event: &'a TokenEvent) -> Self {
        let (owner, kind, name, [personal, browser], extra) = match event {
            TokenEvent::Issued(grant) => {
                let extra = Extra::Token { scope: grant.scope, expires_at: grant.expires_at };
                (grant.user, grant.kind, &grant.name, ["token.create", "sign_in.start"], Some(extra))
            }
            TokenEvent::Revoked { user, kind, name } => (*user, *kind, name, ["token.revoke", "sign_in.end"], None),
            TokenEvent::Expired { user, kind, name } => (*user, *kind, name, ["token.expire", "sign_in.expire"], None),
        };
        let code = if kind == CredentialKind::BrowserSession { browser } else { personal };
        Self { extra, ..Self::new(code, Subject::Token { id, name, owner }) }
    }

    fn of_connector(id: ConnectorId, event: &ConnectorEvent) -> Self {
        let plain = |code| Self::new(code, Subject::Connector(id));
        let changed = |code, change| Self { change, ..plain(code) };
        match event {
            ConnectorEvent::Created { origin, declaration, .. } => {
                let prefixes = prefix_list(&declaration.allowed_url_prefixes);
                let fields = [
                    ("enabled", declaration.enabled.into()),
                    ("endpoint", origin.as_str().into()),
                    ("allowed_url_prefixes", prefixes),
                ];
                let fields = fields.into_iter().filter(|(_, new)| !new.is_null()).map(|(name, new)| Field {
                    name,
                    old: None,
                    new,
                });
                let connector_type = match declaration.settings.source.provider() {
                    Provider::Openapi => "direct_api",
                    Provider::Mcp => "mcp",
                };
                let extra = Extra::Creation {
                    connector_type,
                    auth_scope: declaration.settings.auth_scope,
                    auth_type: "api_key",
                };
                changed("agent_connector.create", Some(Change { fields: fields.collect() })).with(extra)
            }
            ConnectorEvent::Renamed { old, new } => {
                changed("agent_connector.rename", Change::of("display_name", old.as_str(), new.as_str()))
            }
            ConnectorEvent::StatusChanged { enabled } => {
                changed("agent_connector.change_status", Change::of("enabled", !enabled, *enabled))
            }
            ConnectorEvent::AllowedUrlsChanged { old, new } => changed(
                "agent_connector.change_allowed_urls",
                Change::of("allowed_url_prefixes", prefix_list(old), prefix_list(new)),
            ),
            ConnectorEvent::Deleted {} => plain("agent_connector.delete"),
            ConnectorEvent::Reconfigured(_) => plain("connector.configure"),
            ConnectorEvent::CatalogRead(catalog) => plain("catalog.read")
                .with(Extra::Catalog { actions: catalog.actions, warnings: catalog.warnings.len() }),
            ConnectorEvent::CatalogFailed(error) => {
                plain("catalog.fail").with(Extra::Cause { reason: error.code.clone() })
            }
            ConnectorEvent::Suspended(reason) => {
                let reason = if *reason == Suspension::LeftManifest { "left_manifest" } else { "endpoint_changed" };
                plain("connector.suspend").with(Extra::Cause { reason: reason.into() })
            }
            ConnectorEvent::Restored {} => plain("connector.restore"),
        }
    }

    fn of_connection(connector: ConnectorId, owner: Owner, event: &ConnectionEvent) -> Self {
        let plain = |code| Self::new(code, Subject::Connector(connector));
        let credential = Extra::Credential {
            auth_scope: if owner == Owner::Project { AuthScope::Workspace } else { AuthScope::Account },
        };
        match *event {
            ConnectionEvent::Added { is_default, .. } => {
                plain("connection.add").with(Extra::Connection { owner_type: owner.kind(), is_default })
            }
            ConnectionEvent::CredentialStored { .. } => plain("agent_connector.change_credential").with(credential),
            ConnectionEvent::DefaultChanged { is_default } => {
                Self { change: Change::of("is_default", !is_default, is_default), ..plain("connection.change_default") }
            }
            ConnectionEvent::Disconnected { .. } => plain("agent_connector.disconnect").with(credential),
        }
    }

    fn of_call(event: &CallEvent, facts: &Facts, names: &Names) -> Self {
        let plain = |code| Self::new(code, facts.connector.map_or(Subject::Project(facts.project), Subject::Connector));
        let tool = || facts.action.clone();
        let of_tool = |code| plain(code).with(Extra::Call { tool: tool() });
        match event {
            CallEvent::Started { .. } => {
                match facts.connector.and_then(|id| names.connectors.get(&id)).map(|names| names.provider) {
                    Some(Provider::Mcp) => plain("agent_connector.call_mcp_tool"),
                    _ => plain("agent_connector.call_api"),
                }
            }
            CallEvent::Refused { reason, .. } => {
                plain("call.deny").with(Extra::Denial { connector: facts.slug.clone(), tool: tool(), reason: *reason })
            }
            CallEvent::Held { .. } => of_tool("approval.request"),
            CallEvent::Approved(_) => of_tool("approval.approve"),
            CallEvent::Denied(_) => of_tool("approval.deny"),
            CallEvent::Expired {} => of_tool("approval.expire"),
            CallEvent::Finished(outcome) => plain("call.finish").with(Extra::Outcome {
                tool: tool(),
                result: outcome.result,
                upstream_status: outcome.status,
                duration_ms: outcome.ms,
            }),
            CallEvent::Lost {} => of_tool("call.lose"),
        }
    }
}

impl Subject<'_> {
    pub fn project(self, names: &Names) -> Option<ProjectId> {
        match self {
            Self::Project(id) => Some(id),
            Self::Connector(id) => Some(names.connectors.get(&id)?.project),
            _ => None,
        }
    }

    /// A person's own events are in the feed of each organisation that they belonged to then.
    pub fn concerns(self, organisation: OrganisationId, position: Position, names: &Names) -> bool {
        match self {
            Self::Organisation(id) | Self::Member(id, _) => id == organisation,
            Self::User(user) | Self::Token { owner: user, .. } => {
                names.joined.get(&(organisation, user)).is_some_and(|since| *since <= position)
            }
            Self::Project(_) | Self::Connector(_) => {
                self.project(names).and_then(|id| names.projects.get(&id)).is_some_and(|(id, _)| *id == organisation)
            }
        }
    }
}

fn prefix_list(prefixes: &[Url]) -> Value {
    if prefixes.is_empty() { Value::Null } else { prefixes.iter().map(Url::as_str).collect() }
}
