//! Makes the first owner, organisation, project and token: from the command line, or through the set-up link.

use domain::identity::{Email, Profile, Project, ProjectCommand, Scope, User, UserCommand};
use domain::{OrganisationId, ProjectId, Refusal, Stamp, UserId};
use secrecy::SecretString;
use serde::Serialize;

use super::tokens::{self, hash_token};
use crate::organisations::found;
use crate::{Gateway, new_id};

#[derive(Debug, Serialize)]
pub struct Bootstrapped {
    pub account_id: OrganisationId,
    pub project_id: ProjectId,
    pub user_id: UserId,
    pub token: String,
}

impl Gateway {
    pub async fn bootstrap(&self, email: &str, password: SecretString) -> Result<Bootstrapped, Refusal> {
        let email = Email::parse(email)?;
        let (hash, now) = (self.0.passwords.hash(password).await?, self.now());
        self.change(Stamp::system(now), |model, plan| {
            if model.has_owner() {
                return Err(already_set_up());
            }
            let user_id = new_id();
            let account_id = found(plan, "Default".into(), user_id);
            let profile = Profile { email: email.clone(), password: Some(plan.put_secret(&hash)), open_id: None };
            plan.create_as::<User>(user_id, [UserCommand::Register(profile)]);
            let project_id =
                plan.create::<Project>([ProjectCommand::Create { organisation: account_id, name: "Default".into() }]);
            let issued = tokens::issue_personal(plan, user_id, "Set-up".into(), Scope::Full, None);
            Ok(Bootstrapped { account_id, project_id, user_id, token: issued.token })
        })
        .await
    }

    /// None once there is an owner. Every node derives the same link, and none stores it.
    pub async fn setup_link(&self) -> Result<Option<String>, Refusal> {
        self.read(|state, _| Ok((!state.model.has_owner()).then(|| self.links().setup(&self.setup_token())))).await
    }

    /// Succeeds if this is the token of a set-up link that has not been used.
    pub async fn check_setup_token(&self, token: &str) -> Result<(), Refusal> {
        if self.setup_link().await?.is_none() {
            return Err(already_set_up());
        }
        // Comparing hashes tells a guesser nothing through its timing.
        if hash_token(token) != hash_token(&self.setup_token()) {
            return Err(Refusal::forbidden(
                "invalid_setup_link",
                "This is not the set-up link. Open the one that `beeuni serve` printed.",
            ));
        }
        Ok(())
    }

    fn setup_token(&self) -> String {
        self.0.log.keys().digest("setup", b"").to_string()
    }
}

fn already_set_up() -> Refusal {
    Refusal::conflict("already_set_up", "This gateway has an owner already. Sign in instead.")
}
