//! The benchmark. `scripts/bench` runs it, and `docs/performance.md` gives its method and figures.

mod company;
mod features;
mod load;
mod peers;
mod scale;
mod throughput;
mod timings;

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
    Scale,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let Options { part, connections, seconds, rounds } = Options::parse();
    let engines = [Engine::Sqlite, Engine::Postgres];
    let (wants, duration) = (|wanted| part.is_none_or(|part| part == wanted), Duration::from_secs(seconds));
    if wants(Part::Throughput) {
        throughput::report(engines, connections, duration, rounds).await;
    }
    if wants(Part::Features) {
        features::report(engines).await;
    }
    if wants(Part::Scale) {
        scale::report(engines, connections, duration, rounds).await;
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
