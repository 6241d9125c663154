//! Typed ids, so that one kind of id cannot stand in for another.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
        pub struct $name(Uuid);

        impl From<Uuid> for $name {
            fn from(id: Uuid) -> Self {
                Self(id)
            }
        }

        impl From<$name> for Uuid {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl FromStr for $name {
            type Err = uuid::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Uuid::try_parse(text).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

ids! {
    /// An organisation. Routes and replies call it `account_id`.
    OrganisationId,
    ProjectId,
    UserId,
    GroupId,
    ServiceAccountId,
    InviteId,
    AssignmentId,
    SessionId,
    TokenId,
    /// One failed sign-in.
    AttemptId,
    ConnectorId,
    ConnectionId,
    /// One call, from its decision to its outcome.
    ExecutionId,
    ConnectLinkId,
    /// One message to a session's `callback_url`, however often it is attempted.
    CallbackId,
    /// A row of the vault.
    SecretId,
}

/// One run of one gateway process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NodeId(pub i64);
