//! Sessions: starting one for an agent, and its scope, visibility and end.

use domain::access::{Caller, CredentialKind, Need};
use domain::assignment::{PrincipalRef, PrincipalType};
use domain::limits::CREDENTIAL_BYTES;
use domain::session::{Binding, Bindings, SESSION_LASTS, Session, SessionCommand, Terms, Visibility};
use domain::{ProjectId, Refusal, SessionId, Time, text, web_url};
use projections::sessions::{self, SessionList, SessionScope, SessionView};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Gateway;
use crate::change::Plan;
use crate::identity::new_token;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSession {
    /// An agent of the manifest.
    pub agent: String,
    /// For people. The agent's name if left out.
    pub name: Option<String>,
    #[serde(default)]
    pub visibility: Visibility,
    #[schema(value_type = Option<HashMap<String, Binding>>)]
    pub connector_bindings: Option<Bindings>,
    /// Is told of each approval decision and each account that is connected for the session.
    pub callback_url: Option<String>,
    /// At most 30 days ahead, which is the default.
    pub expires_at: Option<Time>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StartedSession {
    pub session_id: SessionId,
    /// The agent's credential. Shown only this once.
    pub token: String,
    pub expires_at: Time,
    /// Verifies the signatures of callbacks. Shown only this once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callback_secret: Option<String>,
}

impl Gateway {
    pub async fn start_session(
        &self,
        caller: &Caller,
        project: ProjectId,
        request: NewSession,
    ) -> Result<StartedSession, Refusal> {
        self.change_project(caller, project, Need::Member, |scope, plan| {
            scope
                .principal(&PrincipalRef { principal_type: PrincipalType::Agent, principal_id: request.agent.clone() })
                .map_err(|unknown| {
                    Refusal::invalid("agent_not_found", format!("{} Declare it under `agents`.", unknown.message))
                })?;
            let latest =
                plan.model.expiry_limit(caller, plan.now)?.into_iter().fold(plan.now + SESSION_LASTS, Time::min);
            let expires_at = request.expires_at.unwrap_or(latest);
            if expires_at <= plan.now || expires_at > latest {
                return Err(Refusal::invalid(
                    "invalid_request",
                    format!("`expires_at` must be in the future, and no later than {latest}."),
                ));
            }
            let callback = request.callback_url.as_deref().map(|url| self.checked_callback(url)).transpose()?;
            let (token, hash) = new_token("beeuni_ses_");
            let terms = Terms {
                project,
                agent: request.agent.as_str().into(),
                name: text::name_field(request.name.as_ref().unwrap_or(&request.agent))?,
                starter: caller.actor(),
                parent: (caller.kind() != CredentialKind::BrowserSession).then(|| caller.token()),
                visibility: request.visibility,
                bindings: request.connector_bindings.clone().unwrap_or_default(),
                callback: callback.as_ref().map(|url| plan.put_secret(url)),
                hash,
                expires_at,
            };
            scope.check_bindings(&terms)?;
            let session_id = plan.create::<Session>([SessionCommand::Start(terms.into())]);
            let callback_secret = callback.map(|_| providers::webhook_secret(self.callback_key(session_id)));
            Ok(StartedSession { session_id, token, expires_at, callback_secret })
        })
        .await
    }

    pub async fn sessions(
        &self,
        caller: &Caller,
        project: ProjectId,
        cursor: Option<SessionId>,
    ) -> Result<SessionList, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, names| Ok(sessions::list(scope, names, cursor))).await
    }

    pub async fn session(&self, caller: &Caller, project: ProjectId, id: SessionId) -> Result<SessionView, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, names| {
            Ok(sessions::view(id, scope.session(id)?, names))
        })
        .await
    }

    pub async fn session_scope(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: SessionId,
    ) -> Result<SessionScope, Refusal> {
        self.read_project(caller, project, Need::Execute, |scope, _| {
            Ok(SessionScope { connector_bindings: scope.session(id)?.bindings.clone() })
        })
        .await
    }

    /// Replaces the bindings, from the next call.
    pub async fn set_session_scope(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: SessionId,
        bindings: &Bindings,
    ) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Member, |scope, plan| {
            scope.check_bindings(&Terms { bindings: bindings.clone(), ..scope.session_to_change(id)?.clone() })?;
            plan.amend::<Session>(id, SessionCommand::Bind(bindings.clone()));
            Ok(())
        })
        .await
    }

    pub async fn set_session_visibility(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: SessionId,
        visibility: Visibility,
    ) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Member, |scope, plan| {
            scope.check_sharing(&Terms { visibility, ..scope.session_to_change(id)?.clone() })?;
            plan.amend::<Session>(id, SessionCommand::SetVisibility(visibility));
            Ok(())
        })
        .await
    }

    /// Its starter or a manager can.
    pub async fn end_session(&self, caller: &Caller, project: ProjectId, id: SessionId) -> Result<(), Refusal> {
        self.change_project(caller, project, Need::Member, |scope, plan| {
            if scope.session(id)?.starter != caller.actor() {
                scope.require(Need::Manage)?;
            }
            plan.end_sessions([id]);
            Ok(())
        })
        .await
    }

    fn checked_callback(&self, url: &str) -> Result<SecretString, Refusal> {
        text::at_most("callback_url", url, CREDENTIAL_BYTES)?;
        let url =
            web_url(url, None).map_err(|why| Refusal::invalid("invalid_request", format!("`callback_url` {why}.")))?;
        self.0
            .outbound
            .precheck(url.as_str())
            .map_err(|blocked| Refusal::forbidden(blocked.kind.code(), blocked.message))?;
        Ok(url.as_str().into())
    }
}

impl Plan<'_> {
    pub fn end_sessions(&mut self, ids: impl IntoIterator<Item = SessionId>) {
        ids.into_iter().for_each(|id| self.amend::<Session>(id, SessionCommand::End));
    }
}
