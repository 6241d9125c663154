//! What the log keeps about a call.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use crate::access::{Actor, Reason};
use crate::catalog::Risk;
use crate::policy::Basis;
use crate::stream::domain_event;
use crate::{ConnectionId, ConnectorId, Digest, NodeId, ProjectId, Sealed, Time, UserId};

/// A stream opens with `Started`, `Refused` or `Held`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CallEvent {
    /// On disk before the request leaves `node`.
    Started {
        call: Facts,
        node: NodeId,
    },
    Refused {
        call: Facts,
        reason: Reason,
    },
    Held {
        call: Facts,
        request: ApprovalRequest,
        expires_at: Time,
    },
    Approved(Ruling),
    Denied(Ruling),
    /// Nobody decided in time, or the approval was not used in time.
    Expired {},
    Finished(Outcome),
    /// The node died with the request in flight.
    Lost {},
}
domain_event!(CallEvent);

/// What was asked, and how far the decision got. With the access model at that position, it reproduces the decision.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub project: ProjectId,
    pub slug: String,
    pub action: String,
    /// The account that the caller named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connector: Option<ConnectorId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ConnectionId>,
    /// Present if the call reached policy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub basis: Option<Basis>,
    pub args: Arguments,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arguments {
    Sealed(Sealed),
    /// A keyed digest of arguments that were too large to keep.
    Digest(Digest),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovalRequest {
    pub requester: Actor,
    /// An approval releases only a call with this digest.
    pub digest: Digest,
    pub risk: Risk,
    pub self_approval: bool,
    /// The agent's own explanation.
    pub context: Option<Sealed>,
}

/// A person's decision, which holds for repeats of the call `until` then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub by: UserId,
    pub note: Option<Sealed>,
    pub until: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub result: Ending,
    /// The upstream's HTTP status.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    pub ms: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Succeeded,
    /// The upstream reported a failure inside a 2xx reply.
    ReportedError,
    Failed,
    /// The request never left.
    NotSent,
    /// The request left, and no answer came.
    Unknown,
}

impl Facts {
    /// A copy that is small whatever the call carried.
    pub fn without_arguments(&self) -> Self {
        let (slug, action, selector) = (self.slug.clone(), self.action.clone(), self.selector.clone());
        Self { slug, action, selector, args: Arguments::Digest(Digest::default()), ..*self }
    }
}

impl CallEvent {
    pub fn facts(&self) -> Option<&Facts> {
        match self {
            Self::Started { call, .. } | Self::Refused { call, .. } | Self::Held { call, .. } => Some(call),
            _ => None,
        }
    }
}
