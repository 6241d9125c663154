//! Who can use an account, and what someone can use. Both ask the questions that a live call asks, and no others.

use domain::access::{AccountRef, Actor, ConnectorRef, ProjectScope, Standing, Via};
use domain::assignment::{Principal, PrincipalRef, Role};
use domain::connection::Owner;
use domain::{ConnectionId, Refusal};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Names;
use crate::accounts::AccountUsed;
use crate::assignments::PrincipalView;
use crate::connectors::in_service;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct WhoCanUse {
    pub account: AccountUsed,
    /// False while nobody's call would run: the account has no credential, or its connector is out of service.
    pub in_service: bool,
    /// People and service accounts, directly and in their private sessions; agents, in every session.
    pub principals: Vec<User>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AccountUser)]
pub struct User {
    #[serde(flatten)]
    pub principal: PrincipalView,
    /// The principal in the account's audience that this one comes under. Null for the owner of a private account.
    pub via: Option<PrincipalView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct WhatCanBeUsed {
    #[serde(flatten)]
    pub principal: PrincipalView,
    /// Null for an agent, and for someone who is not in the project.
    pub role: Option<Role>,
    pub connectors: Vec<UsableConnector>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UsableConnector {
    pub slug: String,
    pub in_service: bool,
    pub needs_account: bool,
    pub accounts: Vec<UsableAccount>,
    /// How many private accounts are left out of `accounts`, because they are someone else's.
    pub private_accounts: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct UsableAccount {
    #[serde(flatten)]
    pub account: AccountUsed,
    pub via: Option<PrincipalView>,
}

/// For whoever may change the account.
pub fn account(scope: &ProjectScope<'_>, names: &Names, id: ConnectionId) -> Result<WhoCanUse, Refusal> {
    let (connector, found) = scope.account_to_change(id)?;
    let population =
        found.account.owner.member().map_or_else(|| scope.population(), |owner| [Principal::User(owner)].into());
    let mut principals = Vec::new();
    for principal in &population {
        if let Some(via) = scope.standing_of(principal)?.and_then(|standing| reach(&standing, &connector, found)) {
            principals.push(User { principal: PrincipalView::of(principal, names), via: shown(via, names) });
        }
    }
    principals.sort_by(|a, b| {
        (a.principal.principal_type as u8, &a.principal.principal_name)
            .cmp(&(b.principal.principal_type as u8, &b.principal.principal_name))
    });
    let in_service = in_service(&connector).is_some() && connector.needs_account() && found.is_connected();
    Ok(WhoCanUse { account: found.into(), in_service, principals })
}

/// Without a principal, for the caller.
pub fn principal(
    scope: &ProjectScope<'_>,
    names: &Names,
    named: Option<&PrincipalRef>,
) -> Result<WhatCanBeUsed, Refusal> {
    let own = scope.caller.actor().principal();
    let principal = named.map_or_else(|| Ok(own.clone()), |named| scope.principal(named))?;
    let standing = scope.standing_of(&principal)?;
    let connectors = standing.iter().flat_map(|standing| {
        standing.connectors().filter(|connector| standing.admits(connector).is_ok()).map(|connector| {
            let callable =
                standing.usable_accounts(&connector).filter(|found| connector.needs_account() && found.is_connected());
            let (listed, hidden): (Vec<_>, Vec<_>) =
                callable.partition(|found| principal == own || found.account.owner == Owner::Project);
            let accounts = listed.into_iter().filter_map(|found| {
                Some(UsableAccount { account: found.into(), via: shown(standing.reaches(found)?, names) })
            });
            UsableConnector {
                slug: connector.declared.declaration.slug.clone(),
                in_service: in_service(&connector).is_some(),
                needs_account: connector.needs_account(),
                accounts: accounts.collect(),
                private_accounts: hidden.len(),
            }
        })
    });
    let role = standing.filter(|_| Actor::of(&principal).is_some()).map(|standing| standing.role);
    Ok(WhatCanBeUsed { principal: PrincipalView::of(&principal, names), role, connectors: connectors.collect() })
}

fn reach(standing: &Standing<'_>, connector: &ConnectorRef<'_>, found: AccountRef<'_>) -> Option<Via> {
    standing.reaches(found).filter(|_| standing.admits(connector).is_ok())
}

fn shown(via: Via, names: &Names) -> Option<PrincipalView> {
    match via {
        Via::Owner => None,
        Via::Audience(principal) => Some(PrincipalView::of(&principal, names)),
    }
}
