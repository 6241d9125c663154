//! Views of the log. Each can be dropped and built again from it.

pub mod accounts;
pub mod audit;
pub mod calls;
pub mod connectors;
mod live;
mod names;
pub mod people;
pub mod search;

pub use live::{Live, State};
pub use names::Names;
