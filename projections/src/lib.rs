//! Views of the log. Each can be dropped and built again from it.

pub mod accounts;
pub mod assignments;
pub mod audit;
pub mod calls;
pub mod connectors;
pub mod links;
mod live;
mod names;
pub mod organisations;
pub mod people;
pub mod search;
pub mod sessions;
pub mod who_can_use;

pub use live::{Live, State};
pub use names::Names;
