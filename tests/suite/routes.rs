//! What holds for every route in the API's description, so that a new route cannot be left unguarded.

use beeuni_tests::{App, Engine, column};
use serde_json::{Value, json};

/// A valid body for each route that takes one, so that a refusal can only be about the caller.
fn body(operation_id: &str) -> Value {
    match operation_id {
        "login" => json!({"email": "nobody@example.com", "password": "wrong"}),
        "create_token" => json!({"name": "t"}),
        "apply_manifest" => json!({"connectors": []}),
        "add_connection" => json!({"connector": "crm", "owner_type": "member"}),
        "replace_credential" => json!({"value": "v"}),
        "call" => json!({"connector": "crm", "action": "get_contact", "args": {"id": "1"}}),
        "decide" => json!({"decision": "approve"}),
        "mcp" => json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}),
        other => panic!("add a body for {other}"),
    }
}

#[tokio::test]
async fn each_route_answers_each_kind_of_caller_as_recorded() {
    let app = App::with_crm(Engine::Sqlite, json!({"sensitive": true})).await;
    let (agent, call) = (app.api.bearer(&app.agent_token().await), app.get_contact("1").await.held());
    let connection = column(&app.api.get(&app.p("/connections")).await.ok()["connections"], "/connection_id").remove(0);
    let token = column(&app.api.get("/v1/accounts/tokens").await.ok()["tokens"], "/token_id").remove(0);
    let (before, stranger) = (app.audit("*").await, uuid::Uuid::now_v7().to_string());
    let mut grid = format!("{:<86} nobody  call-only  elsewhere\n", "");
    for (template, item) in app.anyone().get("/v1/openapi.json").await.ok()["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            let method = method.to_uppercase();
            let status = async |who: &beeuni_tests::Client, organisation: &str, project: &str| {
                let values = [
                    ("accountId", organisation),
                    ("projectId", project),
                    ("connectionId", &connection),
                    ("executionId", &call),
                    ("tokenId", &token),
                ];
                let path = values
                    .into_iter()
                    .chain([("slug", "crm"), ("action", "get_contact")])
                    .fold(template.clone(), |path, (name, value)| path.replace(&format!("{{{name}}}"), value));
                assert!(!path.contains('{'), "add a value for {path}");
                let body =
                    operation.get("requestBody").map(|_| body(operation["operationId"].as_str().unwrap()).to_string());
                who.raw(&method, &path, body.unwrap_or_default()).await.status
            };
            let (nobody, narrow) = (
                status(&app.anyone(), &app.organisation, &app.project).await,
                status(&agent, &app.organisation, &app.project).await,
            );
            assert!(nobody == 401 || operation["security"] == json!([{}]), "{method} {template} is open");
            let scoped = template.contains("{projectId}") || template.contains("{accountId}");
            let elsewhere = if scoped { status(&app.api, &stranger, &stranger).await.to_string() } else { "-".into() };
            grid += &format!("{method:<6} {template:<79} {nobody:<7} {narrow:<10} {elsewhere}\n");
        }
    }
    insta::assert_snapshot!(grid);
    assert_eq!(app.audit("*").await, before, "none of it changed anything");
}

#[tokio::test]
async fn the_description_is_whole() {
    let app = App::start(Engine::Sqlite).await;
    let reply = app.anyone().get("/v1/openapi.json").await;
    let document = reply.ok();
    for reference in regex::Regex::new(r##""\$ref":"#([^"]+)""##).unwrap().captures_iter(&reply.text) {
        assert!(document.pointer(&reference[1]).is_some(), "{} refers to nothing", &reference[1]);
    }
    // The gateway can import its own description, with every operation under a name of its own.
    let imported = app.apply(json!({"connectors": [{"slug": "own", "provider": "openapi", "spec": format!("{}/v1/openapi.json", app.server.origin)}]})).await;
    let operations: usize =
        document["paths"].as_object().unwrap().values().map(|item| item.as_object().unwrap().len()).sum();
    assert_eq!((&imported[0]["actions"], &imported[0]["warnings"]), (&json!(operations), &json!([])));
}
