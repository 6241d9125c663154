//! The commands that talk to a running gateway, through its REST API.

mod apply;
mod call;
mod connectors;
mod credential;
mod login;
mod remote;
mod saved;
mod tokens;

pub use apply::Apply;
pub use connectors::Connectors;
pub use login::Login;
pub use remote::{Refused, Remote};
pub use tokens::Tokens;
