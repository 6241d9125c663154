//! Who is asking, as proved by one of our own tokens.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;
use uuid::Uuid;

use super::Model;
use crate::assignment::Principal;
use crate::identity::{Profile, Scope};
use crate::{Digest, Refusal, ServiceAccountId, SessionId, Time, TokenId, UserId};

/// Someone who can hold a token and start a session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Actor {
    User(UserId),
    ServiceAccount(ServiceAccountId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CredentialKind {
    BrowserSession,
    PersonalAccessToken,
    ServiceAccount,
    SessionToken,
}

/// The hash of what a request carried. A token counts only in the place that it was issued for.
#[derive(Clone, Copy, Debug)]
pub enum Presented {
    Bearer(Digest),
    Cookie(Digest),
}

/// What a request is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Find and call connectors. It is all that a session or a `connector:execute` token can do.
    Execute,
    /// Whatever else a member may do.
    Member,
    /// Approve or deny a held call.
    Decide,
    /// Change the manifest, connectors, shared accounts and roles.
    Manage,
    /// Change who can use an account.
    Share,
    /// Change how a person signs in.
    Browser,
}

/// Only [`Model::authenticate`] makes one, and every use checks again that its token is still live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller {
    token: TokenId,
    actor: Actor,
    kind: CredentialKind,
    scope: Scope,
}

impl Actor {
    pub fn user(self) -> Option<UserId> {
        if let Self::User(id) = self { Some(id) } else { None }
    }

    pub fn uuid(self) -> Uuid {
        match self {
            Self::User(id) => id.into(),
            Self::ServiceAccount(id) => id.into(),
        }
    }

    pub fn principal(self) -> Principal {
        match self {
            Self::User(id) => Principal::User(id),
            Self::ServiceAccount(id) => Principal::ServiceAccount(id),
        }
    }

    pub fn of(principal: &Principal) -> Option<Self> {
        match *principal {
            Principal::User(id) => Some(Self::User(id)),
            Principal::ServiceAccount(id) => Some(Self::ServiceAccount(id)),
            _ => None,
        }
    }
}

impl Caller {
    pub fn token(&self) -> TokenId {
        self.token
    }

    /// For a session's token, whoever started the session.
    pub fn actor(&self) -> Actor {
        self.actor
    }

    /// A session's token has the session's own id.
    pub fn session(&self) -> Option<SessionId> {
        (self.kind == CredentialKind::SessionToken).then(|| Uuid::from(self.token).into())
    }

    pub fn kind(&self) -> CredentialKind {
        self.kind
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// Refuses a service account.
    pub fn user(&self) -> Result<UserId, Refusal> {
        self.actor
            .user()
            .ok_or_else(|| Refusal::forbidden("requires_user", "Only a person can do this, not a service account."))
    }

    /// Whether the token allows this, whatever its owner's role.
    pub(super) fn may(&self, need: Need) -> Result<(), Refusal> {
        let (code, message) = match (need, self.kind, self.scope) {
            (Need::Execute, ..) | (_, CredentialKind::BrowserSession, _) => return Ok(()),
            (Need::Decide, ..) => (
                "approval_requires_human",
                "Only a person in a signed-in browser can decide a call, since an agent may be holding any token. Open the approval link.",
            ),
            (Need::Browser, ..) => ("requires_browser", "Only a signed-in browser can do this, not a token."),
            (_, CredentialKind::SessionToken, _) => (
                "insufficient_scope",
                "A session can only find and call connectors. Ask the user to do this themselves.",
            ),
            (.., Scope::Execute) => {
                ("insufficient_scope", "This token can only find and call connectors. Use one with the `beeuni` scope.")
            }
            (Need::Share, ..) => return self.user().map(drop),
            (Need::Member | Need::Manage, ..) => return Ok(()),
        };
        Err(Refusal::forbidden(code, message))
    }
}

impl Model {
    pub fn authenticate(&self, presented: Presented, now: Time) -> Result<Caller, Refusal> {
        let (Presented::Bearer(hash) | Presented::Cookie(hash)) = presented;
        let token = *self.directory.tokens_by_hash.get(&hash).ok_or_else(Refusal::unauthenticated)?;
        let grant = self.directory.live_grant(token, now)?;
        if matches!(presented, Presented::Cookie(_)) != (grant.kind == CredentialKind::BrowserSession) {
            return Err(Refusal::unauthenticated());
        }
        Ok(Caller { token, actor: grant.owner, kind: grant.kind, scope: grant.scope })
    }

    /// Succeeds if the caller's token is still live, and allows this.
    pub fn check(&self, caller: &Caller, need: Need, now: Time) -> Result<(), Refusal> {
        self.directory.live_grant(caller.token, now)?;
        caller.may(need)
    }

    /// The person behind the caller, for what concerns no single project.
    pub fn person(&self, caller: &Caller, need: Need, now: Time) -> Result<(UserId, &Profile), Refusal> {
        self.check(caller, need, now)?;
        let user = caller.user()?;
        Ok((user, self.user(user).ok_or_else(Refusal::unauthenticated)?))
    }

    /// When a credential that the caller makes must expire at the latest. A sign-in sets no limit.
    pub fn expiry_limit(&self, caller: &Caller, now: Time) -> Result<Option<Time>, Refusal> {
        Ok(self
            .directory
            .live_grant(caller.token, now)?
            .expires_at
            .filter(|_| caller.kind != CredentialKind::BrowserSession))
    }
}
