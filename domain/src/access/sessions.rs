//! Who may see and change a session, and which accounts can be bound to one.

use super::standing::Seat;
use super::{Need, ProjectScope};
use crate::session::{Terms, Visibility};
use crate::{Refusal, SessionId, text};

impl<'a> ProjectScope<'a> {
    /// The live sessions that the caller can see, newest first.
    pub fn sessions(&self) -> impl Iterator<Item = (SessionId, &'a Terms)> + use<'a> {
        let scope = *self;
        self.model.directory.sessions().rev().filter(move |(id, terms)| scope.sees_session(*id, terms))
    }

    pub fn session(&self, id: SessionId) -> Result<&'a Terms, Refusal> {
        self.model
            .directory
            .session(id)
            .filter(|terms| self.sees_session(id, terms))
            .ok_or_else(|| Refusal::not_found("session"))
    }

    /// Only its starter changes a session: its bindings and its privacy are in their name.
    pub fn session_to_change(&self, id: SessionId) -> Result<&'a Terms, Refusal> {
        self.require(Need::Member)?;
        let refusal = || Refusal::forbidden("requires_starter", "Only whoever started a session can change it.");
        Some(self.session(id)?).filter(|terms| terms.starter == self.caller.actor()).ok_or_else(refusal)
    }

    /// Succeeds if the caller, in a private session of this agent, could use each bound account.
    pub fn check_bindings(&self, terms: &Terms) -> Result<(), Refusal> {
        match self.first_unusable(terms, Visibility::Private) {
            Some(slug) => Err(Refusal::not_found(&format!("account of `{}`", text::shortened(slug, 80)))),
            None => self.check_sharing(terms),
        }
    }

    /// A session cannot be shared while it is bound to an account that is not for its agent or for everyone.
    pub fn check_sharing(&self, terms: &Terms) -> Result<(), Refusal> {
        match self.first_unusable(terms, Visibility::Project).filter(|_| terms.visibility == Visibility::Project) {
            Some(slug) => Err(Refusal::conflict(
                "session_not_shareable",
                format!(
                    "A shared session cannot use the account that is bound for `{slug}`. Remove that binding, or share the account with the agent `{}`.",
                    terms.agent
                ),
            )),
            None => Ok(()),
        }
    }

    fn first_unusable<'t>(&self, terms: &'t Terms, visibility: Visibility) -> Option<&'t str> {
        let standing = self.model.standing(self.id, Some(terms.starter), Some(Seat { visibility, ..terms.into() }));
        let usable = |slug: &str, id| standing?.usable(&self.visible_connector(slug).ok()?, id);
        terms
            .bindings
            .iter()
            .find(|(slug, binding)| usable(slug, binding.connection_id).is_none())
            .map(|(slug, _)| slug.as_str())
    }

    fn sees_session(&self, id: SessionId, terms: &Terms) -> bool {
        let shared = terms.visibility == Visibility::Project && self.caller.session().is_none();
        terms.project == self.id && self.now < terms.expires_at && (shared || self.oversees(terms.starter, Some(id)))
    }
}
