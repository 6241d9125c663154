//! `/v1/mcp`.

use beeuni_tests::{Answer, App, Engine, column, text};
use serde_json::json;

#[tokio::test]
async fn it_speaks_stateless_streamable_http() {
    let app = App::start(Engine::Sqlite).await;
    for (asked, agreed) in [("2025-03-26", "2025-03-26"), ("2025-11-25", "2025-11-25"), ("1999-01-01", "2025-11-25")] {
        let hello = app.api.rpc("initialize", json!({"protocolVersion": asked, "capabilities": {}})).await;
        assert_eq!(
            (&hello.ok()["result"]["protocolVersion"], hello.headers.get("mcp-session-id")),
            (&json!(agreed), None)
        );
    }
    app.api.post("/v1/mcp", json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await.is(202);
    let tools = column(&app.api.rpc("tools/list", json!({})).await.ok()["result"]["tools"], "/name");
    assert_eq!(
        tools,
        ["list_projects", "list_connectors", "search_connector_actions", "describe_connector_action", "call_connector"]
    );
    assert_eq!(
        app.api.post("/v1/mcp", json!({"jsonrpc": "2.0", "id": "a", "method": "ping"})).await.ok(),
        json!({"jsonrpc": "2.0", "id": "a", "result": {}})
    );

    assert_eq!((app.api.get("/v1/mcp").await.status, app.api.delete("/v1/mcp").await.status), (405, 405));
    assert!(app.anyone().rpc("ping", json!({})).await.header("www-authenticate").starts_with("Bearer"));
    app.browser().await.rpc("ping", json!({})).await.refused(401, "unauthenticated");
    app.api.with("origin", "http://127.0.0.1:1").rpc("ping", json!({})).await.refused(403, "origin_mismatch");
    let errors = [
        (app.api.rpc("resources/list", json!({})).await.ok(), -32601),
        (app.api.rpc("tools/call", json!({"name": "nothing"})).await.ok(), -32602),
        (app.api.raw("POST", "/v1/mcp", "{").await.is(400), -32700),
        (app.api.raw("POST", "/v1/mcp", "[]").await.is(400), -32600),
        (app.api.with("mcp-protocol-version", "1999-01-01").rpc("ping", json!({})).await.is(400), -32600),
    ];
    for (reply, code) in errors {
        assert_eq!(reply["error"]["code"], code, "{reply}");
    }
}

#[tokio::test]
async fn an_agent_finds_describes_and_calls() {
    let rules = json!([{"match": "send_*", "action": "require_approval"}, {"match": "delete_*", "action": "block"}]);
    let app = App::with_crm(Engine::Sqlite, json!({"policies": rules})).await;
    let agent = app.api.bearer(&app.agent_token().await);
    let tool = async |name: &str, mut arguments: serde_json::Value| {
        arguments["project_id"] = app.project.as_str().into();
        agent.tool(name, arguments).await
    };
    assert_eq!(
        column(&agent.tool("list_projects", json!({})).await.1["projects"], "/project_id"),
        [app.project.as_str()]
    );
    let crm = &tool("list_connectors", json!({})).await.1["connectors"][0];
    assert_eq!(
        (&crm["connected"], &crm["actions"], &crm["accounts"][0]["label"]),
        (&json!(true), &json!(3), &json!("Shared"))
    );
    let search = async |query| tool("search_connector_actions", json!({"query": query})).await.1["actions"].take();
    assert_eq!(
        search("send an email").await,
        json!([{"tool": "crm.send_email", "risk": "write", "description": "Send an email"}])
    );
    assert_eq!(search("remove contacts").await[0]["tool"], "crm.delete_contact");
    assert_eq!((search("").await.as_array().unwrap().len(), search("zebra").await), (3, json!([])));
    assert_eq!(
        tool("describe_connector_action", json!({"tool": "crm.get_contact"})).await.1["inputSchema"]["required"],
        json!(["id"])
    );

    let (is_error, ran) = tool("call_connector", json!({"tool": "crm.get_contact", "args": {"id": "42"}})).await;
    assert_eq!(
        (is_error, &ran["data"]["path"], &ran["account"]["label"]),
        (false, &json!("/v2/contacts/42"), &json!("Shared"))
    );
    let (is_error, held) =
        tool("call_connector", json!({"tool": "crm.send_email", "args": {"body": {}}, "reason": "Asked to"})).await;
    assert_eq!((is_error, &held["status"]), (false, &json!("pending_approval")));
    assert_eq!(
        app.api.get(&app.p(&format!("/approvals/{}", text(&held["execution_id"])))).await.ok()["approval_context"],
        "Asked to"
    );

    app.upstream.on("/v2/contacts/500", |_| Answer::json(500, json!({})));
    for (name, arguments, key, value) in [
        ("call_connector", json!({"tool": "crm.delete_contact", "args": {"id": "1"}}), "reason", "policy_block"),
        ("call_connector", json!({"tool": "crm.get_contact", "args": {"id": "500"}}), "status", "failed"),
        ("call_connector", json!({"tool": "get_contact"}), "error", "invalid_request"),
        ("call_connector", json!({"tool": "crm.get_contact", "arguments": {}}), "error", "invalid_request"),
        ("describe_connector_action", json!({"tool": "crm.nothing"}), "error", "action_not_found"),
        ("list_connectors", json!({"connector": "nothing"}), "error", "connector_not_found"),
    ] {
        let (is_error, result) = tool(name, arguments).await;
        assert!(is_error && result[key] == value, "{result}");
    }
}

#[tokio::test]
async fn a_result_too_long_for_a_model_becomes_a_preview() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    for (text, truncated) in [("あ".repeat(39_000), false), ("あ".repeat(41_000), true), ("\"".repeat(500_000), true)]
    {
        app.upstream.on("/v2/contacts/1", move |_| Answer::json(200, json!({"text": text})));
        let (_, result) = app
            .api
            .tool("call_connector", json!({"project_id": app.project, "tool": "crm.get_contact", "args": {"id": "1"}}))
            .await;
        assert_eq!((result["data_truncated"] == true, &result["ok"]), (truncated, &json!(true)));
        assert!(result.to_string().chars().count() < 60_000);
    }
}
