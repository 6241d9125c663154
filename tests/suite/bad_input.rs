//! Bad input gets a stable code and a message that names the cause, and changes nothing.

use beeuni_tests::{App, Engine};
use serde_json::json;

fn call_with(body: &str) -> String {
    format!(r#"{{"connector": "crm", "action": "send_email", "args": {{"body": {body}}}}}"#)
}

fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
}

#[tokio::test]
async fn it_is_refused_with_its_cause() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    let (before, call) = (app.audit("*").await, app.c("/call"));
    let cases: [(Vec<u8>, u16, &str, &str); 12] = [
        (call_with(r#"{"$serde_json::private::Number": "1"}"#).into(), 400, "invalid_request", "$serde_json"),
        ("".into(), 400, "invalid_json", "EOF"),
        ("{\n  \"connector\": crm".into(), 400, "invalid_json", "line 2"),
        (r#"{"connector": "crm"}"#.into(), 400, "invalid_request", "`action`"),
        (r#"{"connector": "crm", "action": "a", "acount": "me"}"#.into(), 400, "invalid_request", "`acount`"),
        (r#"{"connector": "crm", "action": "a", "args": []}"#.into(), 400, "invalid_request", "expected a map"),
        (json!({"connector": "c".repeat(257), "action": "a"}).to_string().into(), 400, "invalid_request", "256"),
        (
            json!({"connector": "crm", "action": "a", "approval_context": "c".repeat(8001)}).to_string().into(),
            400,
            "invalid_request",
            "8000",
        ),
        (b"{\"connector\": \"\xff\"}".into(), 400, "invalid_encoding", "UTF-8"),
        (call_with(&nested(63)).into(), 400, "json_too_deep", "64"),
        (call_with(&nested(1_000_000)).into(), 400, "json_too_deep", "64"),
        (call_with(&format!("\"{}\"", "x".repeat(8 << 20))).into(), 413, "request_too_large", "8 MiB"),
    ];
    for (body, status, code, cause) in cases {
        let message = app.api.raw("POST", &call, body).await.refused(status, code);
        assert!(message.contains(cause), "{message}");
    }
    let chunked = app.api.with("transfer-encoding", "chunked");
    assert!(
        chunked
            .raw("PUT", &app.p("/manifest"), vec![b'#'; (1 << 20) + 1])
            .await
            .refused(413, "request_too_large")
            .contains("1 MiB")
    );
    let rpc =
        format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"arguments": {}}}}}"#, nested(100));
    assert_eq!(app.api.raw("POST", "/v1/mcp", rpc).await.is(400)["error"]["data"]["error"], "json_too_deep");
    app.api.get("/v1/projects/not-an-id/connections").await.refused(404, "not_found");
    app.api.get("/v1/nothing").await.refused(404, "not_found");
    app.api.get(&call).await.refused(405, "method_not_allowed");
    assert_eq!((app.audit("*").await, app.upstream.seen().len()), (before, 0));
}

#[tokio::test]
async fn input_at_the_limits_goes_through_whole() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    for body in
        [nested(62), format!("\"{}\"", r#"[{\"\\"#.repeat(1000)), format!("\"{}\"", "x".repeat((8 << 20) - 100))]
    {
        app.api.raw("POST", &app.c("/call"), format!("\u{feff}{}\r\n", call_with(&body))).await.ok();
        assert!(app.upstream.last().body == body);
    }
}

#[tokio::test]
async fn odd_text_in_names_is_only_text_to_postgresql() {
    let app = App::with_crm(Engine::Postgres, json!({})).await;
    let name = "'); DROP TABLE events; --\u{0}\\u0000\"{}";
    app.call(&format!("crm.{name}"), json!({})).await.denied(404, "action_not_found");
    assert_eq!(app.audit("call.deny").await[0]["extra"]["tool"], name);
}
