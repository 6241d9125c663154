//! What a person sees of themselves: their projects and their tokens.

use domain::access::{Caller, CredentialKind, Model, Need, ProjectRole};
use domain::identity::{Email, Scope};
use domain::{OrganisationId, ProjectId, Refusal, Time, TokenId, UserId};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Me {
    pub user_id: UserId,
    pub email: Email,
    pub credential_kind: CredentialKind,
    pub scope: Scope,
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
    pub role: ProjectRole,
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

pub fn me(model: &Model, caller: &Caller, now: Time) -> Result<Me, Refusal> {
    let email = model.profile(caller, Need::Execute, now)?.email.clone();
    Ok(Me { user_id: caller.user(), email, credential_kind: caller.kind(), scope: caller.scope() })
}

pub fn projects(model: &Model, caller: &Caller, now: Time) -> Result<ProjectList, Refusal> {
    let projects = model.projects(caller, now)?.into_iter().map(|scope| ProjectView {
        project_id: scope.id,
        name: scope.project().name.clone(),
        account_id: scope.organisation,
        role: scope.role,
    });
    Ok(ProjectList { projects: projects.collect() })
}

pub fn tokens(model: &Model, caller: &Caller, now: Time) -> Result<TokenList, Refusal> {
    let personal =
        model.tokens(caller, now)?.into_iter().filter(|(_, grant)| grant.kind == CredentialKind::PersonalAccessToken);
    let tokens = personal.map(|(token_id, grant)| TokenView {
        token_id,
        name: grant.name.clone(),
        scope: grant.scope,
        expires_at: grant.expires_at,
    });
    Ok(TokenList { tokens: tokens.collect() })
}
