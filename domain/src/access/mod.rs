//! Who may do what: the access model, and the one function that decides a call.

mod accounts;
mod caller;
mod decide;
mod denial;
mod directory;
mod grants;
mod holdings;
mod model;
mod organisation;
mod permit;
mod scope;
mod sessions;
mod sharing;
mod standing;

pub use accounts::{AccountRef, NoAccount, Via};
pub use caller::{Actor, Caller, CredentialKind, Need, Presented};
pub use decide::{CallRequest, Decided, Decision};
pub use denial::{Denial, NotAssigned, Reason};
pub use directory::Directory;
pub use grants::Grants;
pub use model::Model;
pub use organisation::OrganisationScope;
pub use permit::{CredentialPermit, Hold, Permit, Request};
pub use scope::ProjectScope;
pub use standing::{ConnectorRef, Standing};
