//! Making, listing and revoking personal tokens.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::access::{Caller, CredentialKind, Need};
use domain::identity::{Grant, Scope, Token, TokenCommand};
use domain::{Digest, Refusal, Stamp, Time, TokenId, UserId, text};
use projections::people::{self, TokenList};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Gateway;
use crate::change::Plan;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    /// Without it, the token lasts until it is revoked.
    pub expires_at: Option<Time>,
    #[serde(default)]
    pub scope: Scope,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct IssuedToken {
    pub token_id: TokenId,
    /// Shown only this once.
    pub token: String,
}

/// A token is 256 random bits, so a fast hash protects it.
pub fn hash_token(token: &str) -> Digest {
    Digest::of_hash(digest(&SHA256, token.as_bytes()))
}

impl Gateway {
    pub async fn create_token(&self, caller: &Caller, request: NewToken) -> Result<IssuedToken, Refusal> {
        let name =
            text::name(&request.name).map_err(|why| Refusal::invalid("invalid_request", format!("`name` {why}.")))?;
        let now = self.now();
        self.change(Stamp::by(caller, now), |model, plan| {
            model.profile(caller, Need::Member, now)?;
            // A token that expires must not be able to make itself a successor that does not.
            let parent = model.live_grant(caller.token(), now)?;
            let limit = parent.expires_at.filter(|_| parent.kind != CredentialKind::BrowserSession);
            if let Some(limit) = limit.filter(|limit| request.expires_at.is_none_or(|wanted| wanted > *limit)) {
                let message = format!(
                    "This token expires at {limit}, and so must any that it makes. Set `expires_at`, or sign in."
                );
                return Err(Refusal::forbidden("token_outlives_parent", message));
            }
            Ok(issue_personal(plan, caller.user(), name.clone(), request.scope, request.expires_at, now))
        })
        .await
    }

    pub async fn tokens(&self, caller: &Caller) -> Result<TokenList, Refusal> {
        self.read(|model, now| people::tokens(model, caller, now)).await
    }

    pub async fn revoke_token(&self, caller: &Caller, token: TokenId) -> Result<(), Refusal> {
        let now = self.now();
        self.change(Stamp::by(caller, now), |model, plan| {
            model.profile(caller, Need::Member, now)?;
            plan.amend::<Token>(token, TokenCommand::Revoke { by: caller.user() });
            Ok(())
        })
        .await
    }
}

pub(super) fn issue_personal(
    plan: &mut Plan<'_>,
    user: UserId,
    name: String,
    scope: Scope,
    expires_at: Option<Time>,
    now: Time,
) -> IssuedToken {
    let kind = CredentialKind::PersonalAccessToken;
    issue(plan, "beeuni_pat_", |hash| Grant { user, kind, name, hash, scope, expires_at }, now)
}

pub(super) fn issue(plan: &mut Plan<'_>, prefix: &str, grant: impl FnOnce(Digest) -> Grant, now: Time) -> IssuedToken {
    let token = format!("{prefix}{}", URL_SAFE_NO_PAD.encode(store::random::<32>()));
    IssuedToken {
        token_id: plan.create::<Token>([TokenCommand::Issue { grant: grant(hash_token(&token)), now }]),
        token,
    }
}
