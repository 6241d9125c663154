//! The load generator. It does as little as it can, because it shares the cores with what it measures.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use memchr::memmem::find;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::peers::MARKER;

/// One HTTP request, to be sent over and over.
#[derive(Clone)]
pub struct Load {
    address: String,
    request: Vec<u8>,
}

pub struct Run {
    pub began: Instant,
    /// Of the right answers, sorted.
    pub latencies: Vec<Duration>,
    pub wrong: usize,
}

impl Load {
    pub fn post(origin: &str, path: &str, token: &str, body: &str) -> Self {
        let address = origin.trim_start_matches("http://").to_owned();
        let head = format!(
            "POST {path} HTTP/1.1\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json\r\n"
        );
        let request = format!(
            "{head}Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        Self { address, request: request.into_bytes() }
    }

    /// Each connection sends its next request when it has the answer to the last.
    pub async fn run(&self, connections: usize, duration: Duration) -> Run {
        let began = Instant::now();
        let tasks = (0..connections).map(|_| tokio::spawn(self.clone().converse(began + duration)));
        let (latencies, wrong): (Vec<_>, Vec<_>) = join_all(tasks).await.into_iter().map(Result::unwrap).unzip();
        let mut latencies = latencies.concat();
        latencies.sort();
        Run { began, latencies, wrong: wrong.iter().sum() }
    }

    async fn converse(self, until: Instant) -> (Vec<Duration>, usize) {
        let mut stream = TcpStream::connect(&self.address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let (mut reply, mut latencies, mut wrong, mut sent) = (Vec::with_capacity(4096), Vec::new(), 0, Instant::now());
        while sent < until {
            stream.write_all(&self.request).await.unwrap();
            reply.clear();
            while !is_whole(&reply) {
                assert_ne!(stream.read_buf(&mut reply).await.unwrap(), 0, "the server closed the connection");
            }
            let latency = sent.elapsed();
            sent += latency;
            match reply.starts_with(b"HTTP/1.1 200") && find(&reply, MARKER.as_bytes()).is_some() {
                true => latencies.push(latency),
                false => wrong += 1,
            }
        }
        (latencies, wrong)
    }
}

impl Run {
    /// In microseconds.
    pub fn percentile(&self, percent: usize) -> f64 {
        self.latencies[self.latencies.len() * percent / 100].as_secs_f64() * 1e6
    }
}

fn is_whole(reply: &[u8]) -> bool {
    let Some(end) = find(reply, b"\r\n\r\n") else { return false };
    let mut headers = std::str::from_utf8(&reply[..end]).unwrap().lines().filter_map(|line| line.split_once(": "));
    let (_, length) =
        headers.find(|(name, _)| name.eq_ignore_ascii_case("content-length")).expect("a reply of stated length");
    reply.len() >= end + 4 + length.parse::<usize>().unwrap()
}
