//! Calling MCP servers.

use std::collections::HashMap;
use std::sync::Arc;

use beeuni_tests::{Answer, App, Engine, SECRET, Seen, column, text};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// A server without sessions, whose tools come in two pages.
fn respond(message: &Value) -> Option<Value> {
    let (params, schema) =
        (&message["params"], json!({"type": "object", "properties": {"say": {}}, "required": ["say"]}));
    let result = match (message["method"].as_str()?, params["arguments"]["say"].as_str()) {
        ("initialize", _) => {
            json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}})
        }
        ("tools/list", _) if params["cursor"] == "2" => {
            json!({"tools": [{"name": "Wipe.all", "annotations": {"destructiveHint": true}}, {"name": 7}]})
        }
        ("tools/list", _) => {
            json!({"tools": [{"name": "echo", "inputSchema": schema, "annotations": {"readOnlyHint": true}}], "nextCursor": "2"})
        }
        ("tools/call", Some("refuse")) => {
            return Some(
                json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32602, "message": "refused"}}),
            );
        }
        ("tools/call", Some("fail")) => json!({"content": [{"type": "text", "text": "it broke"}], "isError": true}),
        ("tools/call", _) => json!({"content": [], "structuredContent": params["arguments"]}),
        _ => return None,
    };
    Some(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
}

fn plain(seen: &Seen) -> Answer {
    respond(&seen.json()).map_or_else(|| Answer::bytes(202, "text/plain", ""), |response| Answer::json(200, response))
}

async fn declare(app: &App, auth: Value) -> Value {
    app.apply(json!({"connectors": [{"slug": "docs", "provider": "mcp", "url": format!("{}/mcp", app.upstream.origin), "auth": auth}]})).await[0].take()
}

fn methods(seen: &[Seen]) -> Vec<String> {
    seen.iter().map(|seen| seen.json()["method"].as_str().unwrap_or(&seen.method).to_owned()).collect()
}

#[tokio::test]
async fn a_server_without_sessions_gets_only_the_calls() {
    let app = App::start(Engine::Sqlite).await;
    app.upstream.on("/mcp", plain);
    assert!(text(&declare(&app, json!(null)).await["warnings"][0]).contains("was left out"));
    let actions = app.api.get(&app.c("/connectors/docs")).await.ok()["actions"].take();
    assert_eq!(
        (column(&actions, "/tool"), column(&actions, "/risk")),
        (vec!["docs.Wipe.all".into(), "docs.echo".into()], vec!["destructive".into(), "read".into()])
    );
    let read = app.upstream.seen().len();

    let echoed = app.call("docs.echo", json!({"say": 9007199254740993_u64})).await.ok();
    assert_eq!((&echoed["binding"], &echoed["output"]), (&json!("mcp"), &json!({"say": 9007199254740993_u64})));
    assert_eq!(
        (&echoed["data"]["result"]["structuredContent"], echoed.get("upstream_error")),
        (&echoed["output"], None)
    );
    let failed = app.call("docs.echo", json!({"say": "fail"})).await.ok();
    assert_eq!(
        (&failed["ok"], &failed["upstream_error"], &failed["output"][0]["text"]),
        (&json!(true), &json!("it broke"), &json!("it broke"))
    );
    assert_eq!(
        app.call("docs.echo", json!({"say": "refuse"})).await.ok()["upstream_error"],
        "JSON-RPC error -32602: refused"
    );
    app.call("docs.Wipe.all", json!({"anything": 1})).await.ok();
    for args in [json!({}), json!({"say": 1, "shout": 2})] {
        app.call("docs.echo", args).await.denied(400, "invalid_arguments");
    }
    assert_eq!(methods(&app.upstream.seen()[read..]), ["tools/call"; 4]);
    assert_eq!(app.upstream.last().header("mcp-protocol-version"), Some("2025-06-18"));
}

#[tokio::test]
async fn each_account_has_its_own_session_which_is_renewed_once_when_the_server_forgets_it() {
    let app = App::start(Engine::Sqlite).await;
    let (sessions, ran) = (Arc::new(Mutex::new(HashMap::<String, String>::new())), Arc::new(Mutex::new(0)));
    let (known, runs, forgotten) = (sessions.clone(), ran.clone(), Arc::new(Mutex::new(404)));
    let status = forgotten.clone();
    app.upstream.on("/mcp", move |seen| {
        let (message, Some(key)) = (seen.json(), seen.header("authorization")) else {
            return Answer::json(401, json!({}));
        };
        let fresh = uuid::Uuid::now_v7().to_string();
        if message["method"] == "initialize" {
            known.lock().insert(fresh.clone(), key.to_owned());
        } else if seen.header("mcp-session-id").and_then(|id| known.lock().get(id).cloned()).as_deref() != Some(key) {
            return Answer::json(*status.lock(), json!({"error": "No valid session ID"}));
        }
        *runs.lock() += usize::from(message["method"] == "tools/call");
        let Some(response) = respond(&message) else { return plain(seen) };
        let (notice, ping) = (
            json!({"jsonrpc": "2.0", "method": "notifications/progress"}),
            json!({"jsonrpc": "2.0", "id": message["id"], "method": "ping"}),
        );
        let stream = format!(
            "id: 1\ndata:\n\n: waiting\n\ndata: {notice}\n\ndata: {ping}\r\n\r\nevent: message\ndata: {response}\n\n"
        );
        Answer::bytes(200, "text/event-stream", stream).header("mcp-session-id", &fresh)
    });
    let waiting = declare(&app, json!({"type": "bearer"})).await;
    assert_eq!((&waiting["status"], &waiting["actions"]), (&json!("needs_auth"), &json!(0)));
    app.call("docs.echo", json!({"say": 1})).await.denied(403, "connector_not_connected");
    app.connect("docs", "First", SECRET).await;
    app.connect("docs", "Second", "another-key").await;
    assert_eq!(column(&app.api.get(&app.c("/connectors")).await.ok()["connectors"], "/status"), ["active"]);

    for (round, status) in [404, 404, 400].into_iter().enumerate() {
        sessions.lock().clear();
        *forgotten.lock() = status;
        let call = async |n: usize| {
            app.call_as(&app.api, "docs.echo", json!({"say": n}), json!({"account": (["First", "Second"][n % 2])}))
                .await
                .ok()
        };
        assert!(join_all((0..10).map(call)).await.iter().enumerate().all(|(n, result)| result["output"]["say"] == n));
        assert_eq!((sessions.lock().len(), *ran.lock()), (2, 10 * (round + 1)));
    }
}

#[tokio::test]
async fn a_call_that_gets_no_answer_is_never_sent_again() {
    let app = App::start(Engine::Sqlite).await;
    app.upstream.on("/mcp", plain);
    declare(&app, json!(null)).await;
    let answers = [
        (Answer::hang_up(), "upstream_outcome_unknown", "outcome_unknown"),
        (Answer::bytes(200, "text/event-stream", ": nothing more\n\n"), "upstream_outcome_unknown", "outcome_unknown"),
        (Answer::bytes(200, "text/html", "<p>hello</p>"), "upstream_invalid_response", "outcome_unknown"),
        (Answer::json(400, json!({"error": "bad date"})), "upstream_error", "failed"),
        (Answer::json(404, json!({})), "upstream_error", "failed"),
    ];
    for (answer, code, status) in answers {
        app.upstream.on("/mcp", move |_| answer.clone());
        let before = app.upstream.seen().len();
        assert_eq!(app.call("docs.echo", json!({"say": 1})).await.failed(500, code)["status"], status);
        assert_eq!(app.upstream.seen().len(), before + 1, "{code}");
    }
}

#[tokio::test]
async fn a_server_may_redirect_to_its_own_trailing_slash() {
    let app = App::start(Engine::Sqlite).await;
    app.upstream.on("/mcp", |_| Answer::redirect(307, "/mcp/"));
    app.upstream.on("/mcp/", plain);
    declare(&app, json!(null)).await;
    app.call("docs.echo", json!({"say": 1})).await.ok();
    assert_eq!(app.upstream.last().json()["params"]["arguments"], json!({"say": 1}));
}
