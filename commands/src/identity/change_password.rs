//! Changing one's password, and the operator's way to let a locked-out person back in.

use std::net::IpAddr;

use domain::access::{Actor, Caller, CredentialKind, Need};
use domain::identity::{Email, User, UserCommand};
use domain::{Refusal, Stamp, UserId};
use secrecy::SecretString;

use super::sign_in::wrong_password;
use super::tokens::revoke;
use crate::Gateway;

impl Gateway {
    /// Signs every other browser out. Someone who has no password cannot set one, which would outlive their provider's say.
    pub async fn change_password(
        &self,
        caller: &Caller,
        current: SecretString,
        new: SecretString,
        from: IpAddr,
    ) -> Result<(), Refusal> {
        let email = self.read(|state, now| Ok(state.model.person(caller, Need::Browser, now)?.1.email.clone())).await?;
        let (user, checked) =
            self.check_password(&email, current, from).await.map_err(|refusal| match refusal == wrong_password() {
                true => Refusal::forbidden(refusal.code, "The current password is wrong."),
                false => refusal,
            })?;
        let hash = self.0.passwords.hash(new).await?;
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            if *model.person(caller, Need::Browser, plan.now)?.1 != checked {
                return Err(wrong_password());
            }
            let password = plan.put_secret(&hash);
            plan.amend::<User>(user, UserCommand::SetPassword(password));
            let browsers = model
                .directory()
                .tokens_of(caller.actor())
                .filter(|(_, grant)| grant.kind == CredentialKind::BrowserSession);
            browsers
                .filter(|(id, _)| *id != caller.token())
                .for_each(|(id, _)| revoke(plan, model.directory(), caller.actor(), id));
            Ok(())
        })
        .await
    }

    /// For whoever holds the master key. It signs every browser out; if the account was `taken` over, it also revokes
    /// every token, ends every session and removes the OpenID identity.
    pub async fn recover(&self, email: &str, password: SecretString, taken: bool) -> Result<UserId, Refusal> {
        let (email, hash) = (Email::parse(email)?, self.0.passwords.hash(password).await?);
        self.change(Stamp::system(self.now()), |model, plan| {
            let directory = model.directory();
            let (user, _) = directory
                .user_by_email(&email)
                .ok_or_else(|| Refusal::invalid("user_not_found", format!("Nobody has the address {email}.")))?;
            let (actor, password) = (Actor::User(user), plan.put_secret(&hash));
            plan.amend_all::<User>(
                user,
                [UserCommand::SetPassword(password)].into_iter().chain(taken.then_some(UserCommand::Link(None))),
            );
            let ended =
                directory.tokens_of(actor).filter(|(_, grant)| taken || grant.kind == CredentialKind::BrowserSession);
            ended.for_each(|(id, _)| revoke(plan, directory, actor, id));
            plan.end_sessions(
                directory.sessions_of(actor).filter(|(_, terms)| taken && terms.parent.is_none()).map(|(id, _)| id),
            );
            Ok(user)
        })
        .await
    }
}
