//! Every test, in one binary so that it is linked once.

mod accounts;
mod aggregates;
mod approvals;
mod audit;
mod bad_input;
mod callbacks;
mod calls;
mod cli;
mod connectors;
mod deadlines;
mod egress;
mod faults;
mod histories;
mod identity;
mod leaks;
mod log;
mod manifest;
mod mcp_server;
mod mcp_upstream;
mod openapi;
mod pages;
mod people;
mod policy;
mod real_world;
mod routes;
mod sharing;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded() -> Config {
    Config { cases: 256, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Snapshots in which ids, times, ports and durations are placeholders.
fn steady_snapshots() -> insta::internals::SettingsBindDropGuard {
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "<id>");
    settings.add_filter(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "<time>");
    settings.add_filter(r"127\.0\.0\.1:\d+", "<loopback>");
    settings.add_filter(r#""duration_ms": ?\d+"#, r#""duration_ms":0"#);
    settings.bind_to_scope()
}
