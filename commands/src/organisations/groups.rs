//! Groups and their members.

use domain::access::Caller;
use domain::assignment::{Object, Principal, Role};
use domain::identity::{Group, NamedCommand};
use domain::{GroupId, OrganisationId, Refusal, UserId};
use projections::organisations::{self, GroupList, MemberList};

use crate::Gateway;

impl Gateway {
    pub async fn create_group(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        name: &str,
    ) -> Result<GroupId, Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            Ok(plan.create::<Group>([NamedCommand::Create(scope.new_listing::<GroupId>(name)?)]))
        })
        .await
    }

    pub async fn groups(&self, caller: &Caller, organisation: OrganisationId) -> Result<GroupList, Refusal> {
        self.read_organisation(caller, organisation, Role::Member, |scope| Ok(organisations::groups(scope))).await
    }

    /// Whatever was shared only with the group is then shared with nobody.
    pub async fn delete_group(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        group: GroupId,
    ) -> Result<(), Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            scope.listing(group).map(|_| plan.amend::<Group>(group, NamedCommand::Delete))
        })
        .await
    }

    pub async fn group_members(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        group: GroupId,
    ) -> Result<MemberList, Refusal> {
        self.read_organisation(caller, organisation, Role::Member, |scope| {
            scope.listing(group).map(|_| organisations::members(scope, Object::Group(group)))
        })
        .await
    }

    /// Does nothing if that is how things stand already.
    pub async fn set_group_member(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        group: GroupId,
        user: UserId,
        belongs: bool,
    ) -> Result<(), Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            scope.listing(group).and(scope.member(user))?;
            let (principal, object) = (Principal::User(user), Object::Group(group));
            match (scope.grants().direct(object, &principal), belongs) {
                (None, true) => _ = plan.grant(organisation, principal, object, Role::Member),
                (Some((membership, _)), false) => plan.revoke(membership),
                _ => {}
            }
            Ok(())
        })
        .await
    }
}
