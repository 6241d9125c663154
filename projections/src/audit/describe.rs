//! Says what each event is in the audit feed. Every event makes exactly one record.

use domain::access::{Actor, CredentialKind};
use domain::assignment::{Assigned, AssignmentEvent, Object, Principal};
use domain::call::{CallEvent, Facts};
use domain::callback::CallbackEvent;
use domain::connect_link::LinkEvent;
use domain::connection::{ConnectionEvent, Owner};
use domain::connector::{AuthScope, ConnectorEvent, Provider, Suspension};
use domain::identity::{AttemptEvent, InviteEvent, NamedEvent, ProjectEvent, TokenEvent, UserEvent};
use domain::session::{SessionEvent, Terms};
use domain::{ConnectionId, ConnectorId, Event, InviteId, Recorded, SessionId, TokenId};
use serde_json::Value;
use url::Url;

use super::record::{Change, Extra, Field, RoleChange};
use super::subject::Subject;
use crate::Names;

/// The codes of the events that are not control events.
pub const ACTIVITY_CODES: [&str; 17] = [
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
    "connect_link.create",
    "connect_link.use",
    "callback.queue",
    "callback.attempt",
    "callback.deliver",
    "callback.fail",
    "callback.abandon",
];

pub struct Description<'a> {
    pub code: &'static str,
    pub subject: Subject<'a>,
    pub connection: Option<ConnectionId>,
    /// The person whose private account someone else, or the system, disconnected.
    pub target: Option<Principal>,
    pub grant: Option<(&'a Assigned, RoleChange)>,
    pub change: Option<Change>,
    pub extra: Option<Extra>,
}

impl<'a> Description<'a> {
    /// `facts` are those of the call, and `session` is the one, that the event belongs to.
    /// None for a failed sign-in that concerns nobody.
    pub fn of(
        recorded: &'a Recorded,
        facts: Option<&Facts>,
        session: Option<(SessionId, &'a Terms)>,
        names: &Names,
    ) -> Option<Self> {
        let in_session = || session.map(|(id, terms)| Subject::Session(id, terms));
        Some(match &recorded.event {
            Event::Organisation(id, _) => Self::new("organisation.create", Subject::Organisation(*id)),
            Event::User(id, event) => {
                let code = match event {
                    UserEvent::Registered(_) => "user.register",
                    UserEvent::PasswordChanged { .. } => "user.change_password",
                    UserEvent::OpenIdChanged(_) => "user.change_open_id",
                };
                Self::new(code, Subject::Actor(Actor::User(*id)))
            }
            Event::Group(id, NamedEvent::Created(_)) => Self::new("group.create", Subject::Group(*id)),
            Event::Group(id, NamedEvent::Deleted {}) => Self::new("group.delete", Subject::Group(*id)),
            Event::ServiceAccount(id, event) => {
                let code = if *event == (NamedEvent::Deleted {}) {
                    "service_account.delete"
                } else {
                    "service_account.create"
                };
                Self::new(code, Subject::Actor(Actor::ServiceAccount(*id)))
            }
            Event::Invite(id, event) => Self::of_invite(*id, event),
            Event::Attempt(_, AttemptEvent::Failed { user }) => {
                Self::new("sign_in.fail", Subject::Actor(Actor::User((*user)?)))
            }
            Event::Token(id, event) => Self::of_token(*id, event),
            Event::Project(id, ProjectEvent::Created { .. }) => Self::new("project.create", Subject::Project(*id)),
            Event::Project(id, ProjectEvent::ManifestApplied { revision, .. }) => {
                Self::new("manifest.apply", Subject::Project(*id)).with(Extra::Manifest { revision: *revision })
            }
            Event::Assignment(_, event) => Self::of_assignment(event, names)?,
            Event::Session(_, event) => Self::of_session(in_session()?, event),
            Event::Connector(id, event) => Self::of_connector(*id, event),
            Event::Connection(id, event) => {
                let connection = names.connections.get(id)?;
                let (_, owner) = connection.states.at(recorded.position);
                Self {
                    connection: Some(*id),
                    ..Self::of_connection(connection.connector, *owner, event, recorded.stamp.actor())
                }
            }
            Event::ConnectLink(_, LinkEvent::Offered(offer)) => {
                Self::new("connect_link.create", Subject::Connector(offer.connector))
            }
            Event::ConnectLink(_, LinkEvent::Used { connector, connected }) => Self {
                connection: Some(connected.connection),
                ..Self::new("connect_link.use", Subject::Connector(*connector))
            },
            Event::Callback(_, event) => Self::of_callback(in_session()?, event),
            Event::Call(_, event) => Self { connection: facts?.connection, ..Self::of_call(event, facts?, names) },
        })
    }

    fn new(code: &'static str, subject: Subject<'a>) -> Self {
        Self { code, subject, connection: None, target: None, grant: None, change: None, extra: None }
    }

    fn with(self, extra: Extra) -> Self {
        Self { extra: Some(extra), ..self }
    }

    fn of_invite(id: InviteId, event: &'a InviteEvent) -> Self {
        let plain = |code, organisation, email| Self::new(code, Subject::Invite { id, organisation, email });
        match event {
            InviteEvent::Sent(sent) => {
                plain("invite.send", sent.organisation, &sent.email).with(Extra::Invite { role: sent.role })
            }
            InviteEvent::Accepted { organisation, email } => plain("invite.accept", *organisation, email),
            InviteEvent::Revoked { organisation, email } => plain("invite.revoke", *organisation, email),
            InviteEvent::Expired { organisation, email } => plain("invite.expire", *organisation, email),
        }
    }

    fn of_token(id: TokenId, event: &'a TokenEvent) -> Self {
        let (owner, kind, name, [token, browser], extra) = match event {
            TokenEvent::Issued(grant) => {
                let extra = Extra::Token { scope: grant.scope, expires_at: grant.expires_at };
                (grant.owner, grant.kind, &grant.name, ["token.create", "sign_in.start"], Some(extra))
            }
            TokenEvent::Revoked { owner, kind, name } => (*owner, *kind, name, ["token.revoke", "sign_in.end"], None),
            TokenEvent::Expired { owner, kind, name } => {
                (*owner, *kind, name, ["token.expire", "sign_in.expire"], None)
            }
        };
        let code = if kind == CredentialKind::BrowserSession { browser } else { token };
        Self { extra, ..Self::new(code, Subject::Token { id, name, owner }) }
    }

    fn of_assignment(event: &'a AssignmentEvent, names: &Names) -> Option<Self> {
        let (assigned, step, old, new, dormant) = match event {
            AssignmentEvent::Granted(assigned) => (assigned, 0, None, Some(assigned.role), false),
            AssignmentEvent::RoleChanged { was, role, dormant } => (was, 1, Some(was.role), Some(*role), *dormant),
            AssignmentEvent::Revoked { was, dormant } => (was, 2, Some(was.role), None, *dormant),
        };
        let (codes, subject) = match assigned.object {
            Object::Organisation(id) => (
                ["organisation.add_member", "organisation.change_role", "organisation.remove_member"],
                Subject::Organisation(id),
            ),
            Object::Group(id) => (["group.add_member", "group.change_role", "group.remove_member"], Subject::Group(id)),
            Object::Project(id) => {
                (["project.grant_role", "project.change_role", "project.revoke_role"], Subject::Project(id))
            }
            // Changing the role of someone who has left the project changes nobody's access, so it has codes of its own.
            Object::Connector(id) if dormant => (
                ["connector.grant_dormant", "connector.change_dormant", "connector.revoke_dormant"],
                Subject::Connector(id),
            ),
            Object::Connector(id) => (
                [
                    "agent_connector.add_access_permission",
                    "agent_connector.change_access_permission",
                    "agent_connector.remove_access_permission",
                ],
                Subject::Connector(id),
            ),
            Object::Connection(id) => (
                ["connection.grant", "connection.change_role", "connection.revoke"],
                Subject::Connector(names.connections.get(&id)?.connector),
            ),
        };
        let connection = if let Object::Connection(id) = assigned.object { Some(id) } else { None };
        Some(Self { connection, grant: Some((assigned, RoleChange { old, new })), ..Self::new(codes[step], subject) })
    }

    fn of_session(subject: Subject<'a>, event: &SessionEvent) -> Self {
        let plain = |code| Self::new(code, subject);
        match event {
            SessionEvent::Started(terms) => plain("session.start").with(Extra::Session {
                agent: terms.agent.to_string(),
                visibility: terms.visibility,
                bindings: terms.bindings.clone(),
            }),
            SessionEvent::ScopeChanged { bindings } => {
                plain("session.change_scope").with(Extra::Scope { bindings: bindings.clone() })
            }
            SessionEvent::VisibilityChanged { old, new } => Self {
                change: Change::of("visibility", <&str>::from(old), <&str>::from(new)),
                ..plain("session.change_visibility")
            },
            SessionEvent::Ended { .. } => plain("session.end"),
            SessionEvent::Expired { .. } => plain("session.expire"),
        }
    }

    fn of_callback(subject: Subject<'a>, event: &CallbackEvent) -> Self {
        let plain = |code| Self::new(code, subject);
        match event {
            CallbackEvent::Queued(_) => plain("callback.queue"),
            CallbackEvent::Attempted { .. } => plain("callback.attempt"),
            CallbackEvent::Delivered { .. } => plain("callback.deliver"),
            CallbackEvent::Failed { reason, .. } => {
                plain("callback.fail").with(Extra::Cause { reason: reason.clone() })
            }
            CallbackEvent::Abandoned { reason, .. } => {
                plain("callback.abandon").with(Extra::Cause { reason: reason.clone() })
            }
        }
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

    fn of_connection(connector: ConnectorId, owner: Owner, event: &ConnectionEvent, by: Option<Actor>) -> Self {
        let plain = |code| Self::new(code, Subject::Connector(connector));
        let credential = Extra::Credential {
            auth_scope: if owner == Owner::Project { AuthScope::Workspace } else { AuthScope::Account },
        };
        match event {
            ConnectionEvent::Added { is_default, .. } => {
                plain("connection.add").with(Extra::Connection { owner_type: owner.kind(), is_default: *is_default })
            }
            ConnectionEvent::CredentialStored { .. } => plain("agent_connector.change_credential").with(credential),
            ConnectionEvent::Renamed { old, new } => {
                Self { change: Change::of("label", old.as_str(), new.as_str()), ..plain("connection.rename") }
            }
            ConnectionEvent::Shared { restricted, .. } => {
                plain("connection.share").with(Extra::Sharing { everyone: !restricted })
            }
            ConnectionEvent::Restricted {} => plain("connection.restrict"),
            ConnectionEvent::DefaultChanged { is_default } => Self {
                change: Change::of("is_default", !is_default, *is_default),
                ..plain("connection.change_default")
            },
            ConnectionEvent::Disconnected { .. } => {
                let target = owner.member().filter(|user| by != Some(Actor::User(*user))).map(Principal::User);
                Self { target, ..plain("agent_connector.disconnect").with(credential) }
            }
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

fn prefix_list(prefixes: &[Url]) -> Value {
    if prefixes.is_empty() { Value::Null } else { prefixes.iter().map(Url::as_str).collect() }
}
