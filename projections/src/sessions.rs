//! A project's live sessions.

use domain::access::ProjectScope;
use domain::session::{Binding, Bindings, Terms, Visibility};
use domain::{SessionId, Time};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Names;
use crate::assignments::PrincipalView;

const PAGE: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SessionList {
    pub sessions: Vec<SessionView>,
    /// Present if there may be more.
    pub next_cursor: Option<SessionId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SessionView {
    pub session_id: SessionId,
    pub name: String,
    pub agent: String,
    pub visibility: Visibility,
    pub started_by: PrincipalView,
    pub has_callback: bool,
    pub expires_at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionScope {
    /// By connector slug: the account that a call takes unless it names another.
    #[schema(value_type = HashMap<String, Binding>)]
    pub connector_bindings: Bindings,
}

/// Newest first, from the one before `cursor`.
pub fn list(scope: &ProjectScope<'_>, names: &Names, cursor: Option<SessionId>) -> SessionList {
    let older = scope.sessions().filter(|(id, _)| cursor.is_none_or(|cursor| *id < cursor));
    let sessions: Vec<_> = older.take(PAGE).map(|(id, terms)| view(id, terms, names)).collect();
    SessionList { next_cursor: sessions.get(PAGE - 1).map(|last| last.session_id), sessions }
}

pub fn view(session_id: SessionId, terms: &Terms, names: &Names) -> SessionView {
    SessionView {
        session_id,
        name: terms.name.clone(),
        agent: terms.agent.to_string(),
        visibility: terms.visibility,
        started_by: PrincipalView::of(&terms.starter.principal(), names),
        has_callback: terms.callback.is_some(),
        expires_at: terms.expires_at,
    }
}
