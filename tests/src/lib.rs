//! The harness of the tests and the benchmark: a real `beeuni` process, a real database, and servers on loopback.

mod app;
mod client;
mod database;
mod people;
mod process;
mod relay;
mod upstream;

use std::time::{Duration, Instant};

pub use app::{App, EMAIL, PASSWORD, SECRET, operation};
pub use client::{Client, Reply};
pub use database::{Engine, Storage};
pub use people::{Person, principal};
pub use process::{Finished, Server, binary, node_folder};
pub use relay::Relay;
pub use upstream::{Answer, Seen, Upstream};

/// Polls until there is a value. The deadline only keeps a broken test from hanging.
pub async fn eventually<T>(mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(Instant::now() < deadline, "it never happened");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// The string at each `pointer` of the items of a JSON array.
pub fn column(items: &serde_json::Value, pointer: &str) -> Vec<String> {
    let text =
        |item: &serde_json::Value| item.pointer(pointer).and_then(|value| value.as_str()).unwrap_or("").to_owned();
    items.as_array().unwrap_or_else(|| panic!("not an array: {items}")).iter().map(text).collect()
}

#[track_caller]
pub fn text(value: &serde_json::Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).to_owned()
}

/// Runs each named `async fn(Engine)` as two tests.
#[macro_export]
macro_rules! on_both_engines {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            #[tokio::test]
            async fn sqlite() {
                super::$name($crate::Engine::Sqlite).await;
            }

            #[tokio::test]
            async fn postgres() {
                super::$name($crate::Engine::Postgres).await;
            }
        }
    )*};
}
