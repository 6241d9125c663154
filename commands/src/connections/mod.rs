//! A connector's accounts: adding, sharing and changing them, and asking who can use them.

mod add;
mod credential;
mod edit;
mod links;
mod share;

pub use add::NewConnection;
use domain::access::{Caller, Need};
use domain::assignment::PrincipalRef;
use domain::{ConnectionId, ProjectId, Refusal};
pub use links::NewLink;
use projections::accounts::{self, ConnectionList, ConnectionView, Filter};
use projections::who_can_use::{self, WhatCanBeUsed, WhoCanUse};

use crate::Gateway;

impl Gateway {
    pub async fn connections(
        &self,
        caller: &Caller,
        project: ProjectId,
        filter: &Filter,
    ) -> Result<ConnectionList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, names| accounts::connections(scope, names, filter))
            .await
    }

    pub async fn connection(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectionId,
    ) -> Result<ConnectionView, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, names| {
            accounts::connection(scope, names, id).ok_or_else(|| Refusal::not_found("connection"))
        })
        .await
    }

    pub async fn who_can_use(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectionId,
    ) -> Result<WhoCanUse, Refusal> {
        self.read_project(caller, project, Need::Member, |scope, names| who_can_use::account(scope, names, id)).await
    }

    pub async fn what_can_be_used(
        &self,
        caller: &Caller,
        project: ProjectId,
        by: Option<&PrincipalRef>,
    ) -> Result<WhatCanBeUsed, Refusal> {
        self.read_project(caller, project, Need::Member, |scope, names| who_can_use::principal(scope, names, by)).await
    }
}
