//! The way into an organisation: its members, invites, groups and service accounts.

use super::{Actor, Caller, Directory, Grants, Model, Need};
use crate::assignment::{Object, Principal, PrincipalType, Role};
use crate::identity::{Email, Invitation, Kind, Listing};
use crate::{AssignmentId, Digest, InviteId, OrganisationId, Refusal, RefusalKind, SessionId, Time, UserId, text};

/// One organisation, as one of its members may see and change it.
#[derive(Clone, Copy)]
pub struct OrganisationScope<'a> {
    pub id: OrganisationId,
    pub name: &'a str,
    pub user: UserId,
    pub role: Role,
    model: &'a Model,
}

impl Model {
    /// `least` is the role that the caller needs.
    pub fn organisation(
        &self,
        caller: &Caller,
        id: OrganisationId,
        least: Role,
        now: Time,
    ) -> Result<OrganisationScope<'_>, Refusal> {
        self.check(caller, Need::Execute, now)?;
        let principal = caller.actor().principal();
        let membership = self.grants.direct(Object::Organisation(id), &principal);
        if membership.is_none() && self.directory.listing(&principal).is_none_or(|listing| listing.organisation != id) {
            return Err(Refusal::not_found("organisation"));
        }
        let (user, _) = self.person(caller, Need::Member, now)?;
        let scope = self.membership(id, user).ok_or_else(|| Refusal::not_found("organisation"))?;
        scope.require(least)?;
        Ok(scope)
    }

    /// Those that the caller belongs to, oldest first.
    pub fn organisations(&self, caller: &Caller, now: Time) -> Result<Vec<OrganisationScope<'_>>, Refusal> {
        let (user, _) = self.person(caller, Need::Member, now)?;
        Ok(self.directory.organisations.keys().filter_map(|id| self.membership(*id, user)).collect())
    }

    /// The invite with this token, in its sender's organisation, if the sender could still send it.
    pub fn invite(&self, hash: Digest, now: Time) -> Result<(InviteId, &Invitation, OrganisationScope<'_>), Refusal> {
        let found = self
            .directory
            .invites
            .iter()
            .find(|(_, invitation)| invitation.hash == hash && now < invitation.expires_at);
        let live = found.and_then(|(id, invitation)| {
            let sender = self.membership(invitation.organisation, invitation.sender)?;
            sender.may_give(invitation.role).ok().map(|()| (*id, invitation, sender))
        });
        let message = "This invite is unknown, used, withdrawn or more than a week old. Ask for a new one.";
        live.ok_or_else(|| Refusal::new(RefusalKind::NotFound, "invalid_invite", message))
    }

    /// A member, group or service account, by its id, address or name.
    pub(super) fn find_principal(
        &self,
        organisation: OrganisationId,
        kind: PrincipalType,
        named: &str,
    ) -> Option<Principal> {
        let by_name = || self.directory.by_name.get(&(organisation, kind.into(), text::folded(named))).cloned();
        let by_id = match kind {
            PrincipalType::Group => named.parse().ok().map(Principal::Group),
            PrincipalType::ServiceAccount => named.parse().ok().map(Principal::ServiceAccount),
            _ => {
                let user =
                    named.parse().ok().or_else(|| Some(self.directory.user_by_email(&Email::parse(named).ok()?)?.0))?;
                return self.membership(organisation, user).map(|_| Principal::User(user));
            }
        };
        by_id
            .filter(|found| self.directory.listing(found).is_some_and(|listing| listing.organisation == organisation))
            .or_else(by_name)
    }

    fn membership(&self, id: OrganisationId, user: UserId) -> Option<OrganisationScope<'_>> {
        let (_, role) = self.grants.direct(Object::Organisation(id), &Principal::User(user))?;
        Some(OrganisationScope { id, name: self.directory.organisations.get(&id)?, user, role, model: self })
    }
}

impl<'a> OrganisationScope<'a> {
    pub fn directory(&self) -> &'a Directory {
        &self.model.directory
    }

    pub fn grants(&self) -> &'a Grants {
        &self.model.grants
    }

    pub fn require(&self, least: Role) -> Result<(), Refusal> {
        match least {
            _ if self.role >= least => Ok(()),
            Role::Owner => Err(Refusal::forbidden("requires_owner", "Only an owner of the organisation can do this.")),
            _ => Err(Refusal::forbidden("requires_admin", "Only an owner or admin of the organisation can do this.")),
        }
    }

    /// Owners and admins give and take roles, up to their own.
    pub fn may_give(&self, role: Role) -> Result<(), Refusal> {
        self.require(role.max(Role::Admin))
    }

    pub fn member(&self, user: UserId) -> Result<(AssignmentId, Role), Refusal> {
        self.grants()
            .direct(Object::Organisation(self.id), &Principal::User(user))
            .ok_or_else(|| Refusal::not_found("member"))
    }

    /// Succeeds if some owner other than this person would be left.
    pub fn keeps_an_owner_without(&self, user: UserId) -> Result<(), Refusal> {
        let mut members = self.grants().on(Object::Organisation(self.id));
        match members.any(|(principal, _, role)| role == Role::Owner && *principal != Principal::User(user)) {
            true => Ok(()),
            false => Err(Refusal::conflict(
                "last_owner",
                "This is the organisation's last owner. Make someone else an owner first.",
            )),
        }
    }

    /// A group or service account of this organisation.
    pub fn listing<Id: Kind>(&self, id: Id) -> Result<&'a Listing, Refusal> {
        self.directory()
            .listing(&id.principal())
            .filter(|listing| listing.organisation == self.id)
            .ok_or_else(|| Refusal::not_found(Id::NOUN))
    }

    /// Its groups or its service accounts, by name.
    pub fn listings<Id: Kind>(&self) -> impl Iterator<Item = (&'a Principal, &'a Listing)> + use<'a, Id> {
        let (directory, id) = (self.directory(), self.id);
        let named = directory
            .by_name
            .range((id, Id::TYPE, String::new())..)
            .take_while(move |((owner, kind, _), _)| (*owner, *kind) == (id, Id::TYPE));
        named.filter_map(|(_, principal)| Some((principal, directory.listing(principal)?)))
    }

    /// For a new group or service account. Names are unique, so that they can stand for ids.
    pub fn new_listing<Id: Kind>(&self, name: &str) -> Result<Listing, Refusal> {
        let name = text::name_field(name)?;
        if self.directory().by_name.contains_key(&(self.id, Id::TYPE, text::folded(&name))) {
            return Err(Refusal::conflict(
                "name_taken",
                format!("A {} is called `{name}` already. Choose another name.", Id::NOUN),
            ));
        }
        Ok(Listing { organisation: self.id, name })
    }

    /// Those that have not been used or withdrawn, oldest first.
    pub fn invites(&self) -> impl Iterator<Item = (InviteId, &'a Invitation)> + use<'a> {
        let id = self.id;
        self.directory()
            .invites
            .iter()
            .filter(move |(_, invitation)| invitation.organisation == id)
            .map(|(id, invitation)| (*id, invitation))
    }

    /// The sessions that someone has in this organisation's projects.
    pub fn sessions_of(&self, starter: Actor) -> impl Iterator<Item = SessionId> + use<'a> {
        let (model, id) = (self.model, self.id);
        let here =
            move |project| model.projects.get(&project).is_some_and(|entry| entry.project.organisation == Some(id));
        model.directory.sessions_of(starter).filter(move |(_, terms)| here(terms.project)).map(|(id, _)| id)
    }
}
