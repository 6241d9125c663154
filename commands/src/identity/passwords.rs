//! Argon2id hashes, a few at a time, because each takes 19 MiB and a core.

use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use domain::{Refusal, text};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Semaphore;

use super::throttle::Throttle;

const LENGTH: std::ops::RangeInclusive<usize> = 12..=1024;
const AT_ONCE: usize = 1;

pub(crate) struct Passwords {
    slots: Arc<Semaphore>,
    pub(super) throttle: Throttle,
}

impl Default for Passwords {
    fn default() -> Self {
        Self { slots: Arc::new(Semaphore::new(AT_ONCE)), throttle: Throttle::default() }
    }
}

impl Passwords {
    pub(crate) async fn hash(&self, password: SecretString) -> Result<SecretString, Refusal> {
        if !LENGTH.contains(&password.expose_secret().chars().count()) {
            let message = format!("A password must have {} to {} characters.", LENGTH.start(), LENGTH.end());
            return Err(Refusal::invalid("invalid_password", message));
        }
        let hash = self
            .run(password, |password| Argon2::default().hash_password(password).map(|hash| hash.to_string()))
            .await?;
        hash.map(SecretString::from)
            .map_err(|cause| Refusal::internal(format!("The password could not be hashed: {cause}.")))
    }

    /// Takes as long without a hash as with one, so that the time does not tell who has an account.
    pub(super) async fn verify(&self, password: SecretString, hash: Option<SecretString>) -> Result<bool, Refusal> {
        self.run(password, move |password| match hash.and_then(|hash| PasswordHash::new(hash.expose_secret()).ok()) {
            Some(hash) => Argon2::default().verify_password(password, &hash).is_ok(),
            None => {
                std::hint::black_box(Argon2::default().hash_password(password).ok());
                false
            }
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        password: SecretString,
        work: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        let slot = self.slots.clone().acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            work(text::normalised(password.expose_secret()).as_bytes())
        });
        done.await.map_err(|cause| Refusal::internal(cause.to_string()))
    }
}
