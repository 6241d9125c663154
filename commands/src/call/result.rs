//! What a call answers, through every door.

use domain::access::{NotAssigned, Reason};
use domain::call::Status;
use domain::connector::Provider;
use domain::{ConnectLinkId, ExecutionId, Time};
use projections::accounts::AccountUsed;
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum CallResult {
    Succeeded(Succeeded),
    Pending(Pending),
    Denied(Denied),
    Failed(Failed),
}

/// The upstream answered with 2xx.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = CallSucceeded)]
pub struct Succeeded {
    pub ok: bool,
    pub execution_id: ExecutionId,
    pub binding: Provider,
    pub upstream_status: u16,
    /// Null for a connector that needs no account.
    pub account: Option<AccountUsed>,
    /// A failure that the upstream reported inside its reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upstream_error: Option<String>,
    /// The payload without the protocol's envelope. Absent where it would equal `data`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Value>)]
    pub output: Option<Box<RawValue>>,
    /// The upstream's reply.
    #[schema(value_type = Value)]
    pub data: Box<RawValue>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = CallPending)]
pub struct Pending {
    pub ok: bool,
    pub status: Status,
    pub execution_id: ExecutionId,
    pub approval_url: String,
    pub approval_summary: String,
    pub expires_at: Option<Time>,
    pub account: Option<AccountUsed>,
    pub hint: &'static str,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = CallDenied)]
pub struct Denied {
    pub ok: bool,
    pub status: Status,
    pub execution_id: ExecutionId,
    pub reason: Reason,
    pub hint: String,
    /// A page on which a person can add an account.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connect_url: Option<String>,
    /// Look this link up to learn the label of the account that was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connect_link_id: Option<ConnectLinkId>,
    #[serde(flatten)]
    pub not_assigned: Option<Box<NotAssigned>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested_account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub available_accounts: Option<Vec<String>>,
    /// What the person who denied the call wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = CallFailed)]
pub struct Failed {
    pub ok: bool,
    /// `failed`, or `outcome_unknown` if the request may have been carried out.
    pub status: Status,
    pub execution_id: ExecutionId,
    /// A stable code, a colon, and the cause.
    pub reason: String,
    pub binding: Provider,
    pub upstream_status: Option<u16>,
    pub account: Option<AccountUsed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u64>,
}

impl Denied {
    pub(super) fn new(execution_id: ExecutionId, reason: Reason, hint: String) -> Self {
        let (connect_url, requested_account, available_accounts, note) = (None, None, None, None);
        Self {
            ok: false,
            status: Status::Denied,
            execution_id,
            reason,
            hint,
            connect_url,
            connect_link_id: None,
            not_assigned: None,
            requested_account,
            available_accounts,
            note,
        }
    }
}
