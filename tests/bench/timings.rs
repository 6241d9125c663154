//! One column of a table of figures.

use std::time::{Duration, Instant};

use beeuni_tests::Client;

use crate::median;

#[derive(Default)]
pub struct Timings(Vec<(String, String)>);

impl Timings {
    /// In milliseconds: the median of as many runs as fit in a third of a second, and of at least three.
    pub async fn time<T>(&mut self, name: impl Into<String>, mut work: impl AsyncFnMut() -> T) {
        let (began, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < 3 || began.elapsed() < Duration::from_millis(333) {
            let start = Instant::now();
            let result = work().await;
            runs.push(start.elapsed().as_secs_f64() * 1e3);
            drop(result);
        }
        self.note(name, format!("{:.1}", median(runs)));
    }

    pub fn note(&mut self, name: impl Into<String>, figure: String) {
        self.0.push((name.into(), figure));
    }

    pub fn print([left, right]: [&str; 2], [first, second]: [&Self; 2]) {
        println!("| | {left} | {right} |\n|---|--:|--:|");
        for ((name, first), (_, second)) in first.0.iter().zip(&second.0) {
            println!("| {name} | {first} | {second} |");
        }
        println!();
    }
}

/// Checks the status without the cost of parsing the body.
pub async fn fetch(client: &Client, path: &str) {
    assert_eq!(client.get(path).await.status, 200, "{path}");
}
