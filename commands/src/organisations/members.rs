//! An organisation's members and their roles.

use domain::access::{Actor, Caller};
use domain::assignment::{Assignment, AssignmentCommand, Object, Role};
use domain::identity::{Invite, InviteCommand};
use domain::{OrganisationId, Refusal, UserId};
use projections::organisations::{self, MemberList};

use crate::Gateway;

impl Gateway {
    pub async fn members(&self, caller: &Caller, organisation: OrganisationId) -> Result<MemberList, Refusal> {
        self.read_organisation(caller, organisation, Role::Member, |scope| {
            Ok(organisations::members(scope, Object::Organisation(organisation)))
        })
        .await
    }

    pub async fn change_member_role(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        user: UserId,
        role: Role,
    ) -> Result<(), Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            let (membership, was) = scope.member(user)?;
            Object::Organisation(organisation).admits(domain::assignment::PrincipalType::User, role)?;
            scope.may_give(was.max(role))?;
            if role != Role::Owner {
                scope.keeps_an_owner_without(user)?;
            }
            plan.amend::<Assignment>(membership, AssignmentCommand::ChangeRole { role, dormant: false });
            Ok(())
        })
        .await
    }

    /// Ends the person's roles, grants, sessions and unused invites here. Anyone may remove themselves.
    pub async fn remove_member(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        user: UserId,
    ) -> Result<(), Refusal> {
        self.change_organisation(caller, organisation, Role::Member, |scope, plan| {
            let (membership, role) = scope.member(user)?;
            if user != scope.user {
                scope.may_give(role)?;
            }
            scope.keeps_an_owner_without(user)?;
            plan.end_sessions(scope.sessions_of(Actor::User(user)));
            for (invite, _) in scope.invites().filter(|(_, invitation)| invitation.sender == user) {
                plan.amend::<Invite>(invite, InviteCommand::Revoke);
            }
            plan.revoke(membership);
            Ok(())
        })
        .await
    }
}
