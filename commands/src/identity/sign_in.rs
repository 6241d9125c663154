//! Signing a browser in with a password, and out again.

use std::net::IpAddr;
use std::time::Duration;

use domain::access::{Caller, CredentialKind};
use domain::identity::{Attempt, Email, Grant, Scope};
use domain::{Refusal, RefusalKind, Stamp, UserId};
use secrecy::SecretString;
use store::{Append, Loaded};

use super::tokens;
use crate::{Gateway, new_id};

pub const SIGN_IN_LASTS: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct SignedIn {
    pub user_id: UserId,
    pub cookie: String,
}

impl Gateway {
    pub async fn sign_in(&self, email: &str, password: SecretString, from: IpAddr) -> Result<SignedIn, Refusal> {
        let (email, passwords, log) = (Email::parse(email)?, &self.0.passwords, &self.0.log);
        let user =
            self.read(|model, _| Ok(model.user_by_email(&email).map(|(id, profile)| (id, profile.clone())))).await?;
        passwords.throttle.charge(&email, from, self.now())?;
        let hash = match &user {
            Some((_, profile)) => log.password_hash(profile).await?,
            None => None,
        };
        let (verified, now) = (passwords.verify(password, hash).await?, self.now());
        let (user_id, profile) = match user {
            Some(user) if verified => user,
            _ => {
                let mut append = Append::unfenced();
                append
                    .execute(&mut Loaded::<Attempt>::new(new_id()), user.map(|(id, _)| id), &Stamp::system(now))
                    .await?;
                log.append(append).await?;
                return Err(wrong_password());
            }
        };
        passwords.throttle.refund(&email, from);
        self.change(Stamp { user: Some(user_id), ..Stamp::system(now) }, |model, plan| {
            if model.user(user_id) != Some(&profile) {
                return Err(wrong_password());
            }
            let (kind, expires_at) = (CredentialKind::BrowserSession, Some(now + SIGN_IN_LASTS));
            let grant =
                |hash| Grant { user: user_id, kind, name: "Browser".into(), hash, scope: Scope::Full, expires_at };
            Ok(SignedIn { user_id, cookie: tokens::issue(plan, "beeuni_web_", grant, now).token })
        })
        .await
    }

    pub async fn sign_out(&self, caller: &Caller) -> Result<(), Refusal> {
        if caller.kind() != CredentialKind::BrowserSession {
            return Err(Refusal::invalid("not_a_sign_in", "Only a browser signs out. To end a token, revoke it."));
        }
        self.revoke_token(caller, caller.token()).await
    }
}

fn wrong_password() -> Refusal {
    Refusal::new(RefusalKind::Unauthenticated, "invalid_credentials", "The email address or the password is wrong.")
}
