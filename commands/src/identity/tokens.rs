//! Making, listing and revoking personal tokens.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::access::{Actor, Caller, CredentialKind, Directory, Need};
use domain::identity::{Grant, Scope, Token, TokenCommand};
use domain::session::{Session, SessionCommand};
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
        let name = text::name_field(&request.name)?;
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            let (user, _) = model.person(caller, Need::Member, plan.now)?;
            // A token that expires must not be able to make itself a successor that does not.
            if let Some(limit) = model
                .expiry_limit(caller, plan.now)?
                .filter(|limit| request.expires_at.is_none_or(|wanted| wanted > *limit))
            {
                let message = format!(
                    "This token expires at {limit}, and so must any that it makes. Set `expires_at`, or sign in."
                );
                return Err(Refusal::forbidden("token_outlives_parent", message));
            }
            Ok(issue_personal(plan, user, name.clone(), request.scope, request.expires_at))
        })
        .await
    }

    pub async fn tokens(&self, caller: &Caller) -> Result<TokenList, Refusal> {
        self.read(|state, now| people::tokens(&state.model, caller, now)).await
    }

    pub async fn revoke_token(&self, caller: &Caller, token: TokenId) -> Result<(), Refusal> {
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            model.person(caller, Need::Member, plan.now)?;
            revoke(plan, model.directory(), caller.actor(), token);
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
) -> IssuedToken {
    let (owner, kind) = (Actor::User(user), CredentialKind::PersonalAccessToken);
    issue(plan, "beeuni_pat_", |hash| Grant { owner, kind, name, hash, scope, expires_at })
}

pub(crate) fn issue(plan: &mut Plan<'_>, prefix: &str, grant: impl FnOnce(Digest) -> Grant) -> IssuedToken {
    let (token, hash) = new_token(prefix);
    IssuedToken { token_id: plan.create::<Token>([TokenCommand::Issue { grant: grant(hash), now: plan.now }]), token }
}

pub(crate) fn new_token(prefix: &str) -> (String, Digest) {
    let token = format!("{prefix}{}", URL_SAFE_NO_PAD.encode(store::random::<32>()));
    let hash = hash_token(&token);
    (token, hash)
}

/// The sessions that a token started end with it, or revoking a leaked token would leave its thief a way in.
pub(crate) fn revoke(plan: &mut Plan<'_>, directory: &Directory, owner: Actor, token: TokenId) {
    plan.amend::<Token>(token, TokenCommand::Revoke { owner });
    for (session, _) in directory.sessions_of(owner).filter(|(_, terms)| terms.parent == Some(token)) {
        plan.amend::<Session>(session, SessionCommand::End);
    }
}
