//! Inviting someone, and accepting an invite.

use domain::access::{Caller, Need};
use domain::assignment::{Object, Principal, PrincipalType, Role};
use domain::identity::{Email, INVITE_LASTS, Invitation, Invite, InviteCommand, OpenId, Profile, User, UserCommand};
use domain::{InviteId, OrganisationId, Refusal, Stamp, Time, UserId};
use projections::organisations::{self, InviteList};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::identity::{identity_taken, new_token, sign_in_as};
use crate::{Gateway, SignedIn, hash_token, new_id};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewInvite {
    pub email: String,
    /// `member`, `admin` or `owner`.
    pub role: Role,
}

/// The gateway sends no mail: pass `url` on yourself. Whoever holds it can join.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct SentInvite {
    pub invite_id: InviteId,
    pub token: String,
    pub url: String,
    pub expires_at: Time,
}

/// What the holder of an invite's token may know.
pub struct InvitePreview {
    pub organisation: String,
    pub email: Email,
    pub role: Role,
    /// The user who has that address already, and who alone can accept.
    pub user: Option<UserId>,
}

/// How the person who accepts will sign in.
pub(crate) enum Proof<'a> {
    PasswordHash(SecretString),
    OpenId(OpenId),
    SignedIn(&'a Caller),
}

impl Gateway {
    /// It replaces an earlier invite to the same address.
    pub async fn invite(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        NewInvite { email, role }: NewInvite,
    ) -> Result<SentInvite, Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            let email = Email::parse(&email)?;
            Object::Organisation(organisation).admits(PrincipalType::User, role)?;
            scope.may_give(role)?;
            if scope.directory().user_by_email(&email).is_some_and(|(user, _)| scope.member(user).is_ok()) {
                return Err(already_member(&email));
            }
            for (earlier, _) in scope.invites().filter(|(_, invitation)| invitation.email == email) {
                plan.amend::<Invite>(earlier, InviteCommand::Revoke);
            }
            let ((token, hash), expires_at) = (new_token("beeuni_inv_"), plan.now + INVITE_LASTS);
            let invite_id = plan.create::<Invite>([InviteCommand::Send(Invitation {
                organisation,
                email,
                role,
                sender: scope.user,
                hash,
                expires_at,
            })]);
            Ok(SentInvite { invite_id, url: self.links().invite(&token), token, expires_at })
        })
        .await
    }

    pub async fn invites(&self, caller: &Caller, organisation: OrganisationId) -> Result<InviteList, Refusal> {
        self.read_organisation(caller, organisation, Role::Admin, |scope| Ok(organisations::invites(scope, self.now())))
            .await
    }

    pub async fn revoke_invite(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        invite: InviteId,
    ) -> Result<(), Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            scope.invites().find(|(id, _)| *id == invite).ok_or_else(|| Refusal::not_found("invite"))?;
            plan.amend::<Invite>(invite, InviteCommand::Revoke);
            Ok(())
        })
        .await
    }

    pub async fn preview_invite(&self, token: &str) -> Result<InvitePreview, Refusal> {
        self.read(|state, now| {
            let (_, Invitation { email, role, .. }, sender) = state.model.invite(hash_token(token), now)?;
            let user = state.model.directory().user_by_email(email).map(|(user, _)| user);
            Ok(InvitePreview { organisation: sender.name.to_owned(), email: email.clone(), role: *role, user })
        })
        .await
    }

    /// A new user chooses a password. An existing one has to be signed in, and an invite never sets their password.
    pub async fn accept_invite(
        &self,
        token: &str,
        password: Option<SecretString>,
        caller: Option<&Caller>,
    ) -> Result<SignedIn, Refusal> {
        let InvitePreview { email, user, .. } = self.preview_invite(token).await?;
        match (user, password) {
            (Some(user), _) => {
                self.join(token, user, Proof::SignedIn(caller.ok_or_else(|| sign_in_first(&email))?)).await
            }
            (None, Some(password)) => {
                self.join(token, new_id(), Proof::PasswordHash(self.0.passwords.hash(password).await?)).await
            }
            (None, None) => Err(Refusal::invalid("invalid_password", "Choose a `password` for the new user.")),
        }
    }

    pub(crate) async fn join(&self, token: &str, user: UserId, proof: Proof<'_>) -> Result<SignedIn, Refusal> {
        self.change(Stamp::of(user, self.now()), |model, plan| {
            let (invite, Invitation { organisation, email, role, .. }, sender) =
                model.invite(hash_token(token), plan.now)?;
            let new_profile = |password, open_id| Some(Profile { email: email.clone(), password, open_id });
            let profile = match (&proof, model.directory().user_by_email(email)) {
                (Proof::PasswordHash(hash), None) => new_profile(Some(plan.put_secret(hash)), None),
                (Proof::OpenId(identity), None) if model.directory().user_by_open_id(identity).is_some() => {
                    return Err(identity_taken());
                }
                (Proof::OpenId(identity), None) => new_profile(None, Some(identity.clone())),
                (Proof::SignedIn(caller), Some((holder, _)))
                    if model.person(caller, Need::Browser, plan.now)?.0 == holder =>
                {
                    None
                }
                _ => return Err(sign_in_first(email)),
            };
            if sender.member(user).is_ok() {
                return Err(already_member(email));
            }
            plan.amend::<Invite>(invite, InviteCommand::Accept { now: plan.now });
            plan.grant(*organisation, Principal::User(user), Object::Organisation(*organisation), *role);
            profile.into_iter().for_each(|profile| plan.create_as::<User>(user, [UserCommand::Register(profile)]));
            Ok(sign_in_as(plan, user))
        })
        .await
    }
}

fn already_member(email: &Email) -> Refusal {
    Refusal::conflict("already_member", format!("{email} is a member of the organisation already."))
}

fn sign_in_first(email: &Email) -> Refusal {
    Refusal::forbidden(
        "sign_in_required",
        format!("{email} has a user here already. Sign in as that user, then open the invite again."),
    )
}
