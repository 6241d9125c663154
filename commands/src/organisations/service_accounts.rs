//! Service accounts: callers that are not people.

use domain::access::{Actor, Caller, CredentialKind, OrganisationScope};
use domain::assignment::Role;
use domain::identity::{Grant, NamedCommand, Scope, ServiceAccount};
use domain::{OrganisationId, Refusal, ServiceAccountId};
use projections::organisations::{self, ServiceAccountList};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Gateway;
use crate::change::Plan;
use crate::identity::{issue, revoke};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct NewServiceAccount {
    pub service_account_id: ServiceAccountId,
    /// Shown only this once.
    pub token: String,
}

impl Gateway {
    /// It starts with no role.
    pub async fn create_service_account(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        name: &str,
    ) -> Result<NewServiceAccount, Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            let listing = scope.new_listing::<ServiceAccountId>(name)?;
            let id = plan.create::<ServiceAccount>([NamedCommand::Create(listing.clone())]);
            Ok(with_token(plan, id, listing.name))
        })
        .await
    }

    pub async fn service_accounts(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
    ) -> Result<ServiceAccountList, Refusal> {
        self.read_organisation(caller, organisation, Role::Member, |scope| Ok(organisations::service_accounts(scope)))
            .await
    }

    /// The old token stops at once, and the sessions that it started end. Roles stay.
    pub async fn rotate_service_account(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        id: ServiceAccountId,
    ) -> Result<NewServiceAccount, Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            let name = revoke_tokens(scope, plan, id)?;
            Ok(with_token(plan, id, name))
        })
        .await
    }

    pub async fn delete_service_account(
        &self,
        caller: &Caller,
        organisation: OrganisationId,
        id: ServiceAccountId,
    ) -> Result<(), Refusal> {
        self.change_organisation(caller, organisation, Role::Admin, |scope, plan| {
            revoke_tokens(scope, plan, id).map(|_| plan.amend::<ServiceAccount>(id, NamedCommand::Delete))
        })
        .await
    }
}

fn with_token(plan: &mut Plan<'_>, id: ServiceAccountId, name: String) -> NewServiceAccount {
    let (owner, kind) = (Actor::ServiceAccount(id), CredentialKind::ServiceAccount);
    let issued =
        issue(plan, "beeuni_sa_", |hash| Grant { owner, kind, name, hash, scope: Scope::Full, expires_at: None });
    NewServiceAccount { service_account_id: id, token: issued.token }
}

/// Returns the account's name.
fn revoke_tokens(scope: &OrganisationScope<'_>, plan: &mut Plan<'_>, id: ServiceAccountId) -> Result<String, Refusal> {
    let (listing, owner) = (scope.listing(id)?, Actor::ServiceAccount(id));
    scope.directory().tokens_of(owner).for_each(|(token, _)| revoke(plan, scope.directory(), owner, token));
    Ok(listing.name.clone())
}
