//! Who is asking, as proved by one of our own tokens.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use super::{Model, Need};
use crate::identity::{Grant, Profile, Scope};
use crate::{Digest, Refusal, Time, TokenId, UserId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CredentialKind {
    BrowserSession,
    PersonalAccessToken,
}

/// The hash of what a request carried. A token counts only in the place that it was issued for.
#[derive(Clone, Copy, Debug)]
pub enum Presented {
    Bearer(Digest),
    Cookie(Digest),
}

/// Only [`Model::authenticate`] makes one, and every use checks again that its token is still live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller {
    token: TokenId,
    user: UserId,
    kind: CredentialKind,
    scope: Scope,
}

impl Caller {
    pub fn token(&self) -> TokenId {
        self.token
    }

    pub fn user(&self) -> UserId {
        self.user
    }

    pub fn kind(&self) -> CredentialKind {
        self.kind
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// Whether the token allows this, whatever its owner's role.
    pub(super) fn may(&self, need: Need) -> Result<(), Refusal> {
        if need == Need::Decide && self.kind != CredentialKind::BrowserSession {
            let message = "Only a person in a signed-in browser can decide a call, since an agent may be holding any token. Open the approval link.";
            return Err(Refusal::forbidden("approval_requires_human", message));
        }
        if need != Need::Execute && self.scope != Scope::Full {
            let message = "This token can only find and call connectors. Use one with the `beeuni` scope.";
            return Err(Refusal::forbidden("insufficient_scope", message));
        }
        Ok(())
    }
}

impl Model {
    pub fn authenticate(&self, presented: Presented, now: Time) -> Result<Caller, Refusal> {
        let (Presented::Bearer(hash) | Presented::Cookie(hash)) = presented;
        let token = *self.tokens_by_hash.get(&hash).ok_or_else(Refusal::unauthenticated)?;
        let grant = self.live_grant(token, now)?;
        if matches!(presented, Presented::Cookie(_)) != (grant.kind == CredentialKind::BrowserSession) {
            return Err(Refusal::unauthenticated());
        }
        Ok(Caller { token, user: grant.user, kind: grant.kind, scope: grant.scope })
    }

    /// The caller's own profile, for what concerns no single project.
    pub fn profile(&self, caller: &Caller, need: Need, now: Time) -> Result<&Profile, Refusal> {
        self.live_grant(caller.token, now)?;
        caller.may(need)?;
        self.user(caller.user).ok_or_else(Refusal::unauthenticated)
    }

    /// The caller's live tokens, oldest first.
    pub fn tokens(&self, caller: &Caller, now: Time) -> Result<Vec<(TokenId, &Grant)>, Refusal> {
        self.profile(caller, Need::Member, now)?;
        let own = self.tokens.iter().filter(|(_, grant)| grant.user == caller.user && grant.is_live(now));
        let mut tokens: Vec<_> = own.map(|(id, grant)| (*id, grant)).collect();
        tokens.sort_by_key(|(id, _)| *id);
        Ok(tokens)
    }

    pub fn live_grant(&self, token: TokenId, now: Time) -> Result<&Grant, Refusal> {
        self.tokens.get(&token).filter(|grant| grant.is_live(now)).ok_or_else(Refusal::unauthenticated)
    }
}
