//! The aggregates that say who is who.

mod attempt;
mod organisation;
mod project;
mod token;
mod user;

pub use attempt::{Attempt, AttemptEvent};
pub use organisation::{Organisation, OrganisationCommand, OrganisationEvent, OrganisationRole};
pub use project::{Project, ProjectCommand, ProjectEvent};
pub use token::{Grant, Scope, Token, TokenCommand, TokenEvent};
pub use user::{Email, Profile, User, UserCommand, UserEvent};

use crate::Refusal;

pub(crate) fn already_exists(what: &str) -> Refusal {
    Refusal::conflict("already_exists", format!("That {what} exists already."))
}
