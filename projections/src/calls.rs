//! One call, as its stream tells it: its status, and what an approver needs to see.

use domain::access::Actor;
use domain::call::{Arguments, Choice, Facts, PendingCall, Status};
use domain::catalog::Risk;
use domain::identity::Email;
use domain::json::Object;
use domain::policy::Basis;
use domain::session::Session;
use domain::{ExecutionId, ProjectId, Refusal, Sealed, SessionId, Stamp, Time};
use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use store::{Log, Purpose};
use utoipa::ToSchema;

use crate::Names;
use crate::accounts::AccountUsed;

/// A value is masked if its key is one of these, or ends in `_` and one of these.
const SECRET_KEYS: [&str; 14] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "secret_key",
    "api_key",
    "apikey",
    "private_key",
    "access_key",
    "authorization",
    "access_token",
    "refresh_token",
    "auth_token",
    "api_token",
];

/// A call's stream, read for one project.
pub struct CallRecord {
    pub id: ExecutionId,
    pub call: PendingCall,
    pub facts: Facts,
    pub requester: Actor,
    pub session: Option<SessionId>,
    pub requested_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct CallView {
    pub execution_id: ExecutionId,
    pub status: Status,
    pub connector: String,
    pub action: String,
    pub account: Option<AccountUsed>,
    /// The address of a person, or the name of a service account.
    pub requested_by: String,
    /// If an agent made the call.
    pub session_id: Option<SessionId>,
    pub requested_at: Time,
    /// When a pending or approved call expires.
    pub expires_at: Option<Time>,
    pub upstream_status: Option<u16>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ApprovalList {
    pub approvals: Vec<CallView>,
    /// Present if there may be more.
    pub next_cursor: Option<ExecutionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ApprovalView {
    #[serde(flatten)]
    pub call: CallView,
    pub agent: Option<String>,
    pub connector_name: Option<String>,
    /// The connector's origin.
    pub endpoint: Option<String>,
    pub risk: Risk,
    pub held_by: Option<Basis>,
    /// Whole, with secrets masked. Null once erased.
    #[schema(value_type = Option<Object>)]
    pub args: Option<Object>,
    /// The agent's own explanation. Nobody has verified it.
    pub approval_context: Option<String>,
    /// False if policy wants someone other than the reader to approve.
    pub may_approve: bool,
    pub decided_by: Option<Email>,
    pub note: Option<String>,
}

/// The sealed parts of a held call, opened.
pub struct Opened {
    agent: Option<String>,
    args: Option<Object>,
    context: Option<String>,
    note: Option<String>,
}

impl CallRecord {
    pub async fn load(log: &Log, project: ProjectId, id: ExecutionId) -> Result<Self, Refusal> {
        let (mut loaded, opened) = log.load_with_stamp::<PendingCall>(id).await?;
        match (loaded.state.facts.take(), opened, opened.and_then(|stamp| stamp.actor())) {
            (Some(facts), Some(Stamp { at, session, .. }), Some(requester)) if facts.project == project => {
                Ok(Self { id, call: loaded.state, facts, requester, session, requested_at: at })
            }
            _ => Err(Refusal::not_found("call")),
        }
    }

    pub fn view(&self, names: &Names, now: Time) -> CallView {
        let account = self.facts.connection.and_then(|id| {
            let (label, owner) = names.connections.get(&id)?.states.latest();
            Some(AccountUsed { connection_id: id, label: label.clone(), owner_type: owner.kind() })
        });
        CallView {
            execution_id: self.id,
            status: self.call.status(now).unwrap_or(Status::OutcomeUnknown),
            connector: self.facts.slug.clone(),
            action: self.facts.action.clone(),
            account,
            requested_by: names.of(&self.requester.principal()).to_owned(),
            session_id: self.session,
            requested_at: self.requested_at,
            expires_at: self.call.deadline,
            upstream_status: self.call.outcome.and_then(|outcome| outcome.status),
        }
    }

    pub async fn open(&self, log: &Log) -> Result<Opened, Refusal> {
        let sealed_args = match &self.facts.args {
            Arguments::Sealed(sealed) => Some(sealed),
            Arguments::Digest(_) => None,
        };
        let args = unseal(log, self.id, Purpose::Arguments, sealed_args).await?;
        let mut args = args.map(|text| domain::json::parse::<Object>(&text)).transpose()?;
        args.iter_mut().for_each(mask);
        let context = self.call.request.as_ref().and_then(|request| request.context.as_ref());
        let note = self.call.ruling.as_ref().and_then(|ruling| ruling.note.as_ref());
        let session = match self.session {
            Some(id) => log.load::<Session>(id).await?.state.terms,
            None => None,
        };
        Ok(Opened {
            agent: session.map(|terms| terms.agent.to_string()),
            args,
            context: unseal(log, self.id, Purpose::Context, context).await?,
            note: unseal(log, self.id, Purpose::Note, note).await?,
        })
    }

    /// None unless the call was held.
    pub fn approval(&self, opened: Opened, names: &Names, reader: Actor, now: Time) -> Option<ApprovalView> {
        let connector = self.facts.connector.and_then(|id| names.connectors.get(&id));
        Some(ApprovalView {
            call: self.view(names, now),
            agent: opened.agent,
            connector_name: connector.map(|connector| connector.names.latest().clone()),
            endpoint: connector.map(|connector| connector.origin.to_string()),
            risk: self.call.request.as_ref()?.risk,
            held_by: self.facts.basis,
            args: opened.args,
            approval_context: opened.context,
            may_approve: reader.user().is_some_and(|user| self.call.accepts(Choice::Approve, user)),
            decided_by: self.call.ruling.as_ref().and_then(|ruling| names.users.get(&ruling.by)).cloned(),
            note: opened.note,
        })
    }
}

pub async fn unseal(
    log: &Log,
    call: ExecutionId,
    purpose: Purpose,
    sealed: Option<&Sealed>,
) -> Result<Option<String>, Refusal> {
    match sealed {
        Some(sealed) => Ok(log.unseal(call, purpose, sealed).await?),
        None => Ok(None),
    }
}

/// Only single values are masked, and their length stays visible, so that little can hide behind a mask.
fn mask(fields: &mut Object) {
    for (key, value) in fields {
        match value {
            Value::String(text) if is_secret(key) => *text = format!("[masked: {} characters]", text.chars().count()),
            Value::Number(digits) if is_secret(key) => {
                *value = format!("[masked: {} characters]", digits.as_str().len()).into()
            }
            _ => mask_within(value),
        }
    }
}

fn mask_within(value: &mut Value) {
    match value {
        Value::Object(fields) => mask(fields),
        Value::Array(items) => items.iter_mut().for_each(mask_within),
        _ => {}
    }
}

fn is_secret(key: &str) -> bool {
    let key = key.to_snake_case();
    key == "token"
        || SECRET_KEYS
            .iter()
            .any(|secret| key.strip_suffix(secret).is_some_and(|rest| rest.is_empty() || rest.ends_with('_')))
}
