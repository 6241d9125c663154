//! Signing a browser in with a password, and out again.

use std::net::IpAddr;
use std::time::Duration;

use domain::access::{Actor, Caller, CredentialKind};
use domain::identity::{Attempt, Email, Grant, Profile, Scope};
use domain::{Refusal, RefusalKind, Stamp, UserId};
use secrecy::SecretString;
use store::{Append, Loaded};

use super::tokens;
use crate::change::Plan;
use crate::{Gateway, new_id};

pub const SIGN_IN_LASTS: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct SignedIn {
    pub user_id: UserId,
    pub cookie: String,
}

impl Gateway {
    pub async fn sign_in(&self, email: &str, password: SecretString, from: IpAddr) -> Result<SignedIn, Refusal> {
        let (user, profile) = self.check_password(&Email::parse(email)?, password, from).await?;
        self.change(Stamp::of(user, self.now()), |model, plan| {
            if model.user(user) != Some(&profile) { Err(wrong_password()) } else { Ok(sign_in_as(plan, user)) }
        })
        .await
    }

    /// Throttled, and a failure is recorded. The profile is as it was when the password fitted.
    pub(super) async fn check_password(
        &self,
        email: &Email,
        password: SecretString,
        from: IpAddr,
    ) -> Result<(UserId, Profile), Refusal> {
        let (passwords, log) = (&self.0.passwords, &self.0.log);
        let user = self
            .read(|state, _| {
                Ok(state.model.directory().user_by_email(email).map(|(id, profile)| (id, profile.clone())))
            })
            .await?;
        passwords.throttle.charge(email, from, self.now())?;
        let hash = match &user {
            Some((_, profile)) => log.password_hash(profile).await?,
            None => None,
        };
        match (passwords.verify(password, hash).await?, user) {
            (true, Some(user)) => {
                passwords.throttle.refund(email, from);
                Ok(user)
            }
            (_, user) => {
                let mut append = Append::unfenced();
                append
                    .execute(&mut Loaded::<Attempt>::new(new_id()), user.map(|(id, _)| id), &Stamp::system(self.now()))
                    .await?;
                log.append(append).await?;
                Err(wrong_password())
            }
        }
    }

    pub async fn sign_out(&self, caller: &Caller) -> Result<(), Refusal> {
        if caller.kind() != CredentialKind::BrowserSession {
            return Err(Refusal::invalid("not_a_sign_in", "Only a browser signs out. To end a token, revoke it."));
        }
        self.revoke_token(caller, caller.token()).await
    }
}

pub(crate) fn sign_in_as(plan: &mut Plan<'_>, user_id: UserId) -> SignedIn {
    let (owner, kind, expires_at) =
        (Actor::User(user_id), CredentialKind::BrowserSession, Some(plan.now + SIGN_IN_LASTS));
    let grant = |hash| Grant { owner, kind, name: "Browser".into(), hash, scope: Scope::Full, expires_at };
    SignedIn { user_id, cookie: tokens::issue(plan, "beeuni_web_", grant).token }
}

pub(super) fn wrong_password() -> Refusal {
    Refusal::new(RefusalKind::Unauthenticated, "invalid_credentials", "The email address or the password is wrong.")
}
