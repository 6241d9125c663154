//! The commands that talk to a running gateway, through its REST API.

mod access;
mod apply;
mod call;
mod connect;
mod connections;
mod connectors;
mod credential;
mod groups;
mod login;
mod members;
mod principals;
mod projects;
mod remote;
mod review;
mod saved;
mod service_accounts;
mod sessions;
mod tokens;

pub use access::Access;
pub use apply::Apply;
pub use connectors::Connectors;
pub use groups::Groups;
pub use login::Login;
pub use members::Members;
pub use projects::{Projects, Whoami};
pub use remote::{Refused, Remote};
pub use review::Review;
pub use service_accounts::ServiceAccounts;
pub use sessions::Sessions;
pub use tokens::Tokens;
