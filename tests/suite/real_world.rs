//! Other people's clients, servers and descriptions.

use std::collections::HashMap;

use beeuni_tests::{App, Engine, Finished, SECRET, Server, column, node_folder, text};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::process::Command;

#[tokio::test]
async fn the_official_typescript_client_calls_server_everything_through_the_gateway() {
    let mut app = App::start(Engine::Sqlite).await;
    let node = || {
        let mut node = Command::new("node");
        node.current_dir(node_folder());
        node
    };
    let everything = Server::start(node().arg("everything.mjs"), app.storage.folder()).await;
    let connector = json!({"slug": "everything", "provider": "mcp", "url": format!("{}/mcp", everything.origin), "policies": [{"match": "get-env", "action": "block"}]});
    assert_eq!(app.apply(json!({"connectors": [connector]})).await[0]["warnings"], json!([]));
    // A node that did not read the catalogue itself has to make its own session.
    app.server.stop().await;
    app.resume(&App::FLAGS, &[]).await;
    Finished::run(
        node().args(["mcp-client.mjs", &format!("{}/v1/mcp", app.server.origin)]).env("TOKEN", app.agent_token().await),
        "",
    )
    .await
    .exits(0);
    let tools = column(&app.audit("agent_connector.call_mcp_tool").await, "/outbound/targets/0/tool");
    assert_eq!(
        tools,
        ["echo", "get-sum", "get-structured-content", "get-tiny-image", "trigger-long-running-operation", "get-sum"]
    );
}

/// A value that is valid for a parameter's schema, as far as the wire cares.
fn sample(schema: &Value, definitions: &Value) -> Value {
    if let Some(name) = schema["$ref"].as_str() {
        return sample(&definitions[name.trim_start_matches("#/$defs/")], definitions);
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("integer" | "number") => json!(7),
        Some("boolean") => json!(true),
        Some("array") => json!([sample(&schema["items"], definitions)]),
        Some("object") => json!({}),
        _ => json!("AAAA"),
    }
}

#[tokio::test]
async fn every_operation_of_githubs_description_can_be_called() {
    let app = App::start(Engine::Sqlite).await;
    let file =
        std::fs::read(node_folder().join("node_modules/@octokit/openapi/generated/api.github.com.json")).unwrap();
    let description: Value = serde_json::from_slice(&file).unwrap();
    let mut routes = HashMap::new();
    for (path, item) in description["paths"].as_object().unwrap() {
        for (method, operation) in item.as_object().unwrap() {
            routes.insert(
                text(&operation["operationId"]).to_lowercase().replace(['/', '-', '_'], ""),
                (method.to_uppercase(), path),
            );
        }
    }
    let connector = json!({"slug": "github", "provider": "openapi", "spec": app.upstream.serve("/github.json", file), "base_url": app.upstream.origin, "auth": {"type": "bearer"}});
    let imported = app.apply(json!({"connectors": [connector]})).await;
    assert_eq!((&imported[0]["actions"], &imported[0]["warnings"]), (&json!(routes.len()), &json!([])));
    app.connect("github", "Shared", SECRET).await;

    let (catalog, references) =
        (app.api.get(&app.c("/catalog")).await.ok(), regex::Regex::new(r##""\$ref":"#?([^"]*)""##).unwrap());
    let call = async |action: &Value| {
        let (name, schema) = (text(&action["name"]), &action["inputSchema"]);
        assert!(
            references.captures_iter(&schema.to_string()).all(|found| schema.pointer(&found[1]).is_some()),
            "{name}"
        );
        let args = Value::from_iter(
            schema["properties"]
                .as_object()
                .unwrap()
                .iter()
                .map(|(name, property)| (name, sample(property, &schema["$defs"]))),
        );
        let (method, template) = &routes[&name.replace('_', "")];
        let fill = |path: String, (name, value): (&String, &Value)| {
            path.replace(&format!("{{{name}}}"), value.to_string().trim_matches('"'))
        };
        let expected = args.as_object().unwrap().iter().fold((*template).clone(), fill);
        app.call(&format!("github.{name}"), args).await.ok();
        format!("{method} {expected}")
    };
    let mut expected: Vec<_> = stream::iter(catalog["connectors"][0]["actions"].as_array().unwrap())
        .map(call)
        .buffer_unordered(16)
        .collect()
        .await;
    let mut sent: Vec<_> = app
        .upstream
        .seen()
        .iter()
        .map(|seen| format!("{} {}", seen.method, seen.target.split('?').next().unwrap()))
        .collect();
    expected.sort();
    sent.sort();
    assert_eq!((sent.len(), sent), (routes.len(), expected));

    for (query, tool) in [
        ("create an issue", "issues_create"),
        ("merge pull request", "pulls_merge"),
        ("star a repository", "activity_star_repo_for_authenticated_user"),
    ] {
        let found = app.api.get(&app.c(&format!("/search?limit=3&query={query}"))).await.ok();
        assert!(column(&found["actions"], "/tool").contains(&format!("github.{tool}")), "{query}: {found}");
    }
}
