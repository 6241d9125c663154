//! Why a call is refused, and what to do about it.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use crate::{Refusal, RefusalKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    ConnectorNotFound,
    ConnectorNotAssigned,
    ConnectorAccessDenied,
    ConnectorDisabled,
    ConnectorSuspended,
    ConnectorNotConnected,
    AccountRequired,
    ActionNotFound,
    InvalidArguments,
    UrlNotAllowed,
    PolicyBlock,
    ApprovalDenied,
    EgressBlocked,
}

impl Reason {
    pub fn kind(self) -> RefusalKind {
        match self {
            Self::ConnectorNotFound | Self::ActionNotFound => RefusalKind::NotFound,
            Self::InvalidArguments => RefusalKind::Invalid,
            _ => RefusalKind::Forbidden,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Denial {
    pub reason: Reason,
    pub hint: String,
    /// The labels that the caller could have named, where the choice of account was the trouble.
    pub available_accounts: Option<Vec<String>>,
    pub not_assigned: Option<Box<NotAssigned>>,
}

/// The grant that did not cover the connector, and the manifest that it came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct NotAssigned {
    pub agent: String,
    pub granted: Vec<String>,
    pub manifest_revision: u64,
    /// Null for a manifest that was applied through the API.
    pub manifest_commit: Option<String>,
}

impl Denial {
    pub fn new(reason: Reason, hint: impl Into<String>) -> Self {
        Self { reason, hint: hint.into(), available_accounts: None, not_assigned: None }
    }

    pub fn no_connector(slug: &str) -> Self {
        let hint =
            format!("The project has no connector `{slug}`. List its connectors, or declare this one in beeuni.yaml.");
        Self::new(Reason::ConnectorNotFound, hint)
    }

    pub fn no_action(slug: &str, action: &str) -> Self {
        Self::new(
            Reason::ActionNotFound,
            format!("`{slug}` has no action `{action}`. Search its actions for the right name."),
        )
    }
}

/// For the routes that look a connector or action up without calling it.
impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        Self::new(denial.reason.kind(), denial.reason.into(), denial.hint)
    }
}
