//! Signing in through OpenID Connect. An identity reaches a user by an invite or by that user's own hand, never by its address.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::access::{Caller, Need};
use domain::identity::{User, UserCommand};
use domain::{Digest, Refusal, RefusalKind, Stamp, Time, UserId, json};
use providers::{Failure, OpenIdAttempt, OpenIdClient};
use serde::{Deserialize, Serialize};

use super::{SignedIn, hash_token, sign_in_as};
use crate::organisations::Proof;
use crate::{Gateway, new_id};

pub const OPEN_ID_ATTEMPT_LASTS: Duration = Duration::from_secs(600);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Intent {
    /// Then go to this path.
    SignIn(String),
    /// Accept the invite with this token, as a new user.
    Join(String),
    /// Add the identity to this signed-in user.
    Link(UserId),
}

/// What the browser keeps in a cookie meanwhile. The state, nonce and verifier are derived from it, so no node keeps anything.
#[derive(Serialize, Deserialize)]
struct Memo {
    intent: Intent,
    salt: Digest,
    expires_at: Time,
}

/// The query with which the provider sends the browser back.
#[derive(Debug, Deserialize)]
pub struct OpenIdReply {
    state: Option<String>,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
}

impl Gateway {
    pub fn offers_open_id(&self) -> bool {
        self.0.open_id.is_some()
    }

    /// Returns the provider's URL, and the memo for the cookie.
    pub async fn begin_open_id(&self, intent: Intent) -> Result<(String, String), Refusal> {
        let memo = Memo { intent, salt: Digest(store::random()), expires_at: self.now() + OPEN_ID_ATTEMPT_LASTS };
        let memo = URL_SAFE_NO_PAD.encode(json::to_string(&memo));
        Ok((
            self.0.outbound.open_id_url(self.open_id_client()?, self.attempt(&memo)).await.map_err(provider_failed)?,
            memo,
        ))
    }

    /// `caller` is whoever is signed in already. Linking signs nobody in.
    pub async fn finish_open_id(
        &self,
        memo: &str,
        reply: OpenIdReply,
        caller: Option<&Caller>,
    ) -> Result<(Intent, Option<SignedIn>), Refusal> {
        let (client, attempt) = (self.open_id_client()?, self.attempt(memo));
        let is_ours = reply.state.is_some_and(|state| hash_token(&state) == hash_token(&attempt.state))
            && reply.iss.is_none_or(|issuer| issuer == client.issuer);
        let memo = URL_SAFE_NO_PAD.decode(memo).ok().and_then(|memo| serde_json::from_slice::<Memo>(&memo).ok());
        let Some(Memo { intent, .. }) = memo.filter(|memo| is_ours && self.now() < memo.expires_at) else {
            return Err(Refusal::invalid(
                "sign_in_expired",
                "This sign-in did not start in this browser, or took more than ten minutes. Start again.",
            ));
        };
        let declined = || {
            Refusal::forbidden(
                "sign_in_declined",
                format!(
                    "The provider did not sign you in ({}).",
                    domain::text::shortened(reply.error.as_deref().unwrap_or("no code"), 60)
                ),
            )
        };
        let identity = self
            .0
            .outbound
            .open_id_identity(client, attempt, reply.code.ok_or_else(declined)?)
            .await
            .map_err(provider_failed)?;

        let known = self.read(|state, _| Ok(state.model.directory().user_by_open_id(&identity))).await?;
        let signed_in = match (&intent, known) {
            (Intent::Join(token), _) => Some(self.join(token, new_id(), Proof::OpenId(identity)).await?),
            (Intent::SignIn(_), Some(user)) => {
                let signed_in = self.change(Stamp::of(user, self.now()), |model, plan| {
                    if model.directory().user_by_open_id(&identity) == Some(user) {
                        Ok(sign_in_as(plan, user))
                    } else {
                        Err(unknown_identity())
                    }
                });
                Some(signed_in.await?)
            }
            (Intent::SignIn(_), None) => return Err(unknown_identity()),
            (Intent::Link(user), _) => {
                let caller = caller.filter(|caller| caller.user() == Ok(*user)).ok_or_else(Refusal::unauthenticated)?;
                let linked = self.change(Stamp::by(caller, self.now()), |model, plan| {
                    model.person(caller, Need::Browser, plan.now)?;
                    if model.directory().user_by_open_id(&identity).is_some_and(|holder| holder != *user) {
                        return Err(identity_taken());
                    }
                    plan.amend::<User>(*user, UserCommand::Link(Some(identity.clone())));
                    Ok(None)
                });
                linked.await?
            }
        };
        Ok((intent, signed_in))
    }

    fn open_id_client(&self) -> Result<&OpenIdClient, Refusal> {
        let message = "This gateway has no OpenID provider. Its operator can set one with --oidc-issuer.";
        self.0.open_id.as_ref().ok_or_else(|| Refusal::new(RefusalKind::NotFound, "oidc_not_configured", message))
    }

    fn attempt(&self, memo: &str) -> OpenIdAttempt {
        let [state, nonce, verifier] = ["oidc state", "oidc nonce", "oidc verifier"]
            .map(|purpose| self.0.log.keys().digest(purpose, memo.as_bytes()).to_string());
        OpenIdAttempt { redirect_url: self.links().open_id_callback(), state, nonce, verifier }
    }
}

pub(crate) fn identity_taken() -> Refusal {
    Refusal::conflict("identity_taken", "That identity belongs to another user here. Sign in with it instead.")
}

fn unknown_identity() -> Refusal {
    let message = "That identity has no user here. Open your invite link, or sign in with your password and link it under Account.";
    Refusal::forbidden("unknown_identity", message)
}

fn provider_failed(failure: Failure) -> Refusal {
    tracing::warn!("the OpenID provider failed: {}", domain::text::revealed(&failure.message));
    Refusal::new(
        RefusalKind::Unavailable,
        "oidc_failed",
        "Signing in through the provider failed. Try again; the gateway's operator can see the cause in its output.",
    )
}
