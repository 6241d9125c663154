//! Who may do what: the access model, and the one function that decides a call.

mod accounts;
mod caller;
mod decide;
mod denial;
mod model;
mod permit;
mod scope;

pub use accounts::{AccountRef, NoAccount};
pub use caller::{Caller, CredentialKind, Presented};
pub use decide::{CallRequest, Decided, Decision};
pub use denial::{Denial, Reason};
pub use model::Model;
pub use permit::{CredentialPermit, Hold, Permit, Request};
pub use scope::{ConnectorRef, Need, ProjectRole, ProjectScope};
