//! Organisations: their projects, members, invites, groups and service accounts.

mod groups;
mod invites;
mod members;
mod service_accounts;

use domain::access::Caller;
use domain::assignment::{Object, Principal, Role};
use domain::identity::{Organisation, Project, ProjectCommand};
use domain::{OrganisationId, ProjectId, Refusal, Stamp, UserId, text};
pub(crate) use invites::Proof;
pub use invites::{InvitePreview, NewInvite, SentInvite};
use projections::organisations::OrganisationList;
pub use service_accounts::NewServiceAccount;

use crate::Gateway;
use crate::change::Plan;

impl Gateway {
    pub async fn organisations(&self, caller: &Caller) -> Result<OrganisationList, Refusal> {
        self.read(|state, now| {
            Ok(OrganisationList {
                accounts: state.model.organisations(caller, now)?.into_iter().map(Into::into).collect(),
            })
        })
        .await
    }

    /// An owner's manifests can reach whatever the operator has admitted, so a member cannot make themselves one this way.
    pub async fn create_organisation(&self, caller: &Caller, name: &str) -> Result<OrganisationId, Refusal> {
        self.change(Stamp::by(caller, self.now()), |model, plan| {
            let owned = model.organisations(caller, plan.now)?.into_iter().find(|scope| scope.role == Role::Owner);
            let owner = owned
                .ok_or_else(|| {
                    Refusal::forbidden("requires_owner", "Only the owner of an organisation can create another.")
                })?
                .user;
            Ok(found(plan, text::name_field(name)?, owner))
        })
        .await
    }

    pub async fn create_project(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        name: &str,
    ) -> Result<ProjectId, Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |_, plan| {
            Ok(plan.create::<Project>([ProjectCommand::Create { organisation, name: text::name_field(name)? }]))
        })
        .await
    }
}

pub(crate) fn found(plan: &mut Plan<'_>, name: String, owner: UserId) -> OrganisationId {
    let id = plan.create::<Organisation>([name]);
    plan.grant(id, Principal::User(owner), Object::Organisation(id), Role::Owner);
    id
}
