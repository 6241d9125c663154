//! Governed calls per second, for each engine, provider and door, beside nginx.

use std::time::Duration;

use beeuni_tests::{App, Engine, SECRET};
use serde_json::json;

use crate::load::Load;
use crate::peers::{Nginx, start_upstream};
use crate::{median, peak_megabytes};

pub async fn report(engines: [Engine; 2], connections: usize, duration: Duration, rounds: usize) {
    let (upstream, folder) = (start_upstream(), tempfile::tempdir().unwrap());
    let nginx = Nginx::start(&upstream, folder.path()).await;
    let mut footprints = String::new();
    println!("| Log | Provider | Door | Calls/s | nginx/s | Ratio | p50 µs | p99 µs | Alone, p50 µs | nginx alone |");
    println!("|---|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for engine in engines {
        let mut app = gateway(engine, &upstream).await;
        let (token, mut answered) = (app.agent_token().await, 0);
        for (provider, upstream_path) in [("openapi", "/contacts/42"), ("mcp", "/mcp")] {
            let rest = json!({"connector": provider, "action": "get_contact", "args": {"id": "42"}});
            let arguments =
                json!({"project_id": app.project, "tool": format!("{provider}.get_contact"), "args": {"id": "42"}});
            let mcp = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "call_connector", "arguments": arguments}});
            for (door, path, body) in [("REST", app.c("/call"), rest), ("MCP", "/v1/mcp".into(), mcp)] {
                let governed = Load::post(&app.server.origin, &path, &token, &body.to_string());
                let plain = Load::post(&nginx.origin, upstream_path, &token, &body.to_string());
                let mut measure = async |load: &Load, is_gateway: bool, connections, duration| {
                    let run = load.run(connections, duration).await;
                    if is_gateway {
                        // The clock runs on until the last outcome is on disk, which a reader of the feed waits for.
                        app.api.get(&app.a("/audit?limit=1")).await.ok();
                        answered += run.latencies.len() as i64;
                    }
                    assert_eq!(run.wrong, 0, "wrong answers");
                    [
                        run.latencies.len() as f64 / run.began.elapsed().as_secs_f64(),
                        run.percentile(50),
                        run.percentile(99),
                    ]
                };
                let [_, alone, _] = measure(&governed, true, 1, duration / 3).await;
                let [_, nginx_alone, _] = measure(&plain, false, 1, duration / 3).await;
                let mut runs = Vec::new();
                for _ in 0..rounds {
                    let [limit, ..] = measure(&plain, false, connections, duration).await;
                    let [rate, p50, p99] = measure(&governed, true, connections, duration).await;
                    runs.push([rate, limit, rate / limit, p50, p99]);
                }
                let [rate, limit, ratio, p50, p99] =
                    [0, 1, 2, 3, 4].map(|column| median(runs.iter().map(|run| run[column]).collect()));
                println!(
                    "| {engine:?} | {provider} | {door} | {rate:.0} | {limit:.0} | {ratio:.2} | {p50:.0} | {p99:.0} | {alone:.0} | {nginx_alone:.0} |"
                );
            }
        }
        let peak = peak_megabytes(app.server.pid());
        app.server.stop().await;
        for kind in ["started", "finished"] {
            assert_eq!(
                app.storage.number(&format!("SELECT count(*) FROM events WHERE event_type = '{kind}'")).await,
                answered,
                "{kind} events"
            );
        }
        let bytes = app.storage.number(match engine {
            Engine::Sqlite => "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
            Engine::Postgres => "SELECT pg_total_relation_size('events')",
        });
        footprints += &format!(
            "{engine:?}: {answered} calls, each with both events; {} bytes of log a call; {peak:.0} MB at most resident\n",
            bytes.await / answered
        );
    }
    println!("\n{footprints}");
}

/// Default settings, a stored credential, and a rule with a condition to evaluate on every call.
async fn gateway(engine: Engine, upstream: &str) -> App {
    let app = App::start(engine).await;
    let policies = json!([{"match": "get_*", "when": "args.id != 'root'", "action": "always_run"}, {"match": "*", "action": "block"}]);
    let mcp = json!({"slug": "mcp", "provider": "mcp", "url": format!("{upstream}/mcp"), "auth": {"type": "bearer"}, "policies": policies});
    app.apply(
        json!({"connectors": [app.crm(json!({"slug": "openapi", "base_url": upstream, "policies": policies})), mcp]}),
    )
    .await;
    for provider in ["openapi", "mcp"] {
        app.connect(provider, "Shared", SECRET).await;
    }
    app
}
