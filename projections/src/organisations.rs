//! An organisation's members, invites, groups and service accounts.

use domain::access::OrganisationScope;
use domain::assignment::{Object, Principal, Role};
use domain::identity::Email;
use domain::{GroupId, InviteId, OrganisationId, ServiceAccountId, Time, UserId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OrganisationList {
    pub accounts: Vec<OrganisationView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OrganisationView {
    pub account_id: OrganisationId,
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MemberList {
    pub members: Vec<MemberView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct MemberView {
    pub user_id: UserId,
    pub email: Email,
    pub role: Role,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct InviteList {
    pub invites: Vec<InviteView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct InviteView {
    pub invite_id: InviteId,
    pub email: Email,
    pub role: Role,
    pub expires_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GroupList {
    pub groups: Vec<GroupView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct GroupView {
    pub group_id: GroupId,
    pub name: String,
    pub member_count: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServiceAccountList {
    pub service_accounts: Vec<ServiceAccountView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ServiceAccountView {
    pub service_account_id: ServiceAccountId,
    pub name: String,
}

impl From<OrganisationScope<'_>> for OrganisationView {
    fn from(scope: OrganisationScope<'_>) -> Self {
        Self { account_id: scope.id, name: scope.name.to_owned(), role: scope.role }
    }
}

/// Those of the organisation or of one of its groups, by address, each with their role in the organisation.
pub fn members(scope: &OrganisationScope<'_>, of: Object) -> MemberList {
    let member = |(principal, ..): (&Principal, _, _)| {
        let Principal::User(user_id) = *principal else { return None };
        Some(MemberView {
            user_id,
            email: scope.directory().user(user_id)?.email.clone(),
            role: scope.member(user_id).ok()?.1,
        })
    };
    let mut members: Vec<_> = scope.grants().on(of).filter_map(member).collect();
    members.sort_unstable_by(|a, b| a.email.cmp(&b.email));
    MemberList { members }
}

pub fn invites(scope: &OrganisationScope<'_>, now: Time) -> InviteList {
    let live = scope.invites().filter(|(_, invitation)| now < invitation.expires_at);
    let invites = live.map(|(invite_id, sent)| InviteView {
        invite_id,
        email: sent.email.clone(),
        role: sent.role,
        expires_at: sent.expires_at,
    });
    InviteList { invites: invites.collect() }
}

pub fn groups(scope: &OrganisationScope<'_>) -> GroupList {
    let groups = scope.listings::<GroupId>().filter_map(|(principal, listing)| {
        let Principal::Group(group_id) = *principal else { return None };
        Some(GroupView {
            group_id,
            name: listing.name.clone(),
            member_count: scope.grants().on(Object::Group(group_id)).count(),
        })
    });
    GroupList { groups: groups.collect() }
}

pub fn service_accounts(scope: &OrganisationScope<'_>) -> ServiceAccountList {
    let accounts = scope.listings::<ServiceAccountId>().filter_map(|(principal, listing)| {
        let Principal::ServiceAccount(service_account_id) = *principal else { return None };
        Some(ServiceAccountView { service_account_id, name: listing.name.clone() })
    });
    ServiceAccountList { service_accounts: accounts.collect() }
}
