//! Connectors: applying the manifest, finding actions, and deleting.

mod apply;
mod browse;
mod delete;
mod reading;

pub use apply::{Applied, ApplyError};
