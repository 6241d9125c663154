//! The aggregates that say who is who.

mod attempt;
mod invite;
mod named;
mod organisation;
mod project;
mod token;
mod user;

pub use attempt::{Attempt, AttemptEvent};
pub use invite::{INVITE_LASTS, Invitation, Invite, InviteCommand, InviteEvent};
pub use named::{Group, Kind, Listing, Named, NamedCommand, NamedEvent, ServiceAccount};
pub use organisation::{Organisation, OrganisationEvent};
pub use project::{Project, ProjectCommand, ProjectEvent};
pub use token::{Grant, Scope, Token, TokenCommand, TokenEvent};
pub use user::{Email, OpenId, Profile, User, UserCommand, UserEvent};

use crate::Refusal;

pub(crate) fn already_exists(what: &str) -> Refusal {
    Refusal::conflict("already_exists", format!("That {what} exists already."))
}
