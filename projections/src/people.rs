//! What a caller sees of themselves: who they are, their projects and their tokens.

use domain::access::{Caller, CredentialKind, Model, Need};
use domain::assignment::Role;
use domain::identity::Scope;
use domain::{OrganisationId, ProjectId, Refusal, SessionId, Time, TokenId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::State;
use crate::assignments::PrincipalView;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Me {
    /// For a session's token, whoever started the session.
    #[serde(flatten)]
    pub who: PrincipalView,
    pub credential_kind: CredentialKind,
    pub scope: Scope,
    pub session_id: Option<SessionId>,
    pub has_password: bool,
    pub has_open_id: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ProjectList {
    pub projects: Vec<ProjectView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ProjectView {
    pub project_id: ProjectId,
    pub name: String,
    pub account_id: OrganisationId,
    /// `member` or `manager`. A session is a member, whoever started it.
    pub role: Role,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenList {
    pub tokens: Vec<TokenView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TokenView {
    pub token_id: TokenId,
    pub name: String,
    pub scope: Scope,
    pub expires_at: Option<Time>,
}

pub fn me(State { model, names, .. }: &State, caller: &Caller, now: Time) -> Result<Me, Refusal> {
    model.check(caller, Need::Execute, now)?;
    let profile = caller.actor().user().and_then(|user| model.user(user));
    Ok(Me {
        who: PrincipalView::of(&caller.actor().principal(), names),
        credential_kind: caller.kind(),
        scope: caller.scope(),
        session_id: caller.session(),
        has_password: profile.is_some_and(|profile| profile.password.is_some()),
        has_open_id: profile.is_some_and(|profile| profile.open_id.is_some()),
    })
}

pub fn projects(model: &Model, caller: &Caller, now: Time) -> Result<ProjectList, Refusal> {
    let projects = model.projects(caller, now)?.into_iter().map(|scope| ProjectView {
        project_id: scope.id,
        name: scope.project().name.clone(),
        account_id: scope.organisation,
        role: if caller.session().is_some() { Role::Member } else { scope.role },
    });
    Ok(ProjectList { projects: projects.collect() })
}

pub fn tokens(model: &Model, caller: &Caller, now: Time) -> Result<TokenList, Refusal> {
    model.person(caller, Need::Member, now)?;
    let live = model
        .directory()
        .tokens_of(caller.actor())
        .filter(|(_, grant)| grant.kind == CredentialKind::PersonalAccessToken && grant.is_live(now));
    let tokens = live.map(|(token_id, grant)| TokenView {
        token_id,
        name: grant.name.clone(),
        scope: grant.scope,
        expires_at: grant.expires_at,
    });
    Ok(TokenList { tokens: tokens.collect() })
}
