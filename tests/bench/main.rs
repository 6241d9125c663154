//! The benchmark. `scripts/bench` runs it, and `docs/performance.md` gives its method and figures.

mod features;
mod load;
mod peers;
mod throughput;

use std::time::Duration;

use beeuni_tests::Engine;
use clap::{Parser, ValueEnum};

#[derive(Parser)]
struct Options {
    /// Run only this part
    part: Option<Part>,
    /// How many connections send calls at once
    #[arg(long, default_value_t = 64)]
    connections: usize,
    /// How long each run lasts
    #[arg(long, default_value_t = 3)]
    seconds: u64,
    /// How many interleaved runs each median is taken from
    #[arg(long, default_value_t = 3)]
    rounds: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Throughput,
    Features,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Options { part, connections, seconds, rounds } = Options::parse();
    let engines = [Engine::Sqlite, Engine::Postgres];
    if part != Some(Part::Features) {
        throughput::report(engines, connections, Duration::from_secs(seconds), rounds).await;
    }
    if part != Some(Part::Throughput) {
        features::report(engines).await;
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The most memory that a process has had resident.
fn peak_megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap().trim_end_matches("kB").trim();
    kilobytes.parse::<f64>().unwrap() * 1024.0 / 1e6
}
