//! The rules of Beeuni: aggregates, events, the manifest, policy and the access decision.
//!
//! Nothing here does I/O or reads a clock or a random source, so every decision can be made again from the log.

pub mod access;
pub mod assignment;
pub mod call;
pub mod callback;
pub mod catalog;
pub mod connect_link;
pub mod connection;
pub mod connector;
mod digest;
mod event;
pub mod identity;
mod ids;
pub mod json;
pub mod limits;
pub mod manifest;
mod origin;
pub mod policy;
mod refusal;
pub mod session;
mod stream;
pub mod text;
mod time;

pub use digest::{Digest, Sealed};
pub use event::{Event, Recorded, Stamp, Undecodable};
pub use ids::*;
pub use origin::{Origin, web_url};
pub use refusal::{Refusal, RefusalKind};
pub use stream::{Lifetime, Position, Stream};
pub use time::Time;
