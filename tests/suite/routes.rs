//! What holds for every route in the API's description, so that a new route cannot be left unguarded.

use beeuni_tests::{App, Client, EMAIL, Engine, Person, column, principal, text};
use serde_json::{Value, json};

/// A valid body for each route that takes one, so that a refusal can only be about the caller.
fn body(operation_id: &str, project: &str) -> Value {
    match operation_id {
        "login" => json!({"email": "nobody@example.com", "password": "wrong"}),
        "accept_invite" => json!({"token": "beeuni_inv_wrong"}),
        "change_password" => json!({"current_password": "wrong", "new_password": "a long enough one"}),
        "create_token" | "create_organisation" | "create_project" | "create_group" | "create_service_account" => {
            json!({"name": "another"})
        }
        "invite" => json!({"email": "another@example.com", "role": "member"}),
        "change_member_role" => json!({"role": "admin"}),
        "assign" => json!({
            "principal_type": "user", "principal_id": EMAIL, "role_key": "manager", "scope_type": "project", "scope_id": project,
        }),
        "apply_manifest" => json!({"connectors": []}),
        "add_connection" => json!({"connector": "crm", "owner_type": "project", "label": "Another"}),
        "share" => json!({"principals": [principal("user", EMAIL)]}),
        "rename" => json!({"label": "Another"}),
        "replace_credential" => json!({"value": "v"}),
        "create_link" => json!({}),
        "start_session" => json!({"agent": "helper"}),
        "set_scope" => json!({"connector_bindings": {}}),
        "set_visibility" => json!({"visibility": "project"}),
        "call" => json!({"connector": "crm", "action": "get_contact", "args": {"id": "1"}}),
        "decide" => json!({"decision": "approve"}),
        "mcp" => json!({"jsonrpc": "2.0", "id": 1, "method": "ping"}),
        other => panic!("add a body for {other}"),
    }
}

/// Something of the owner's for each parameter of a path.
async fn targets(app: &App) -> Vec<(&'static str, String)> {
    let first = async |path: String, list: &str, id: &str| column(&app.api.get(&path).await.ok()[list], id).remove(0);
    let (session, _) = app.session(&app.api, json!({"agent": "helper"})).await;
    let link = app.api.post(&app.c("/connectors/crm/connect-links"), json!({})).await.ok();
    app.invite("invited@example.com", "member").await;
    vec![
        ("accountId", app.organisation.clone()),
        ("projectId", app.project.clone()),
        ("userId", app.person("target").await.id),
        ("groupId", app.group("team", &[]).await),
        ("serviceAccountId", app.service_account("ci").await.0),
        ("inviteId", first(app.a("/invites"), "invites", "/invite_id").await),
        ("assignmentId", text(&app.assignments().await[0]["assignment_id"])),
        ("connectionId", app.connect("crm", "Shared", "a-key").await),
        ("executionId", app.get_contact("1").await.held()),
        ("tokenId", first("/v1/accounts/tokens".into(), "tokens", "/token_id").await),
        ("sessionId", text(&session["session_id"])),
        ("linkId", text(&link["link_id"])),
        ("slug", "crm".into()),
        ("action", "get_contact".into()),
    ]
}

/// The owner of another organisation, who has no part in the first.
async fn stranger(app: &App) -> Person {
    let (stranger, path) = (app.person("stranger").await, app.a("/members/"));
    app.api.put(&format!("{path}{}", stranger.id), json!({"role": "owner"})).await.ok();
    stranger.api.post("/v1/accounts", json!({"name": "Elsewhere"})).await.ok();
    app.api.delete(&format!("{path}{}", stranger.id)).await.ok();
    stranger
}

#[tokio::test]
async fn each_route_answers_each_kind_of_caller_as_recorded() {
    let app = App::start(Engine::Sqlite).await;
    let agents = json!({"helper": {"connectors": "all"}});
    app.apply(json!({"connectors": [app.crm(json!({"sensitive": true}))], "agents": agents})).await;
    let targets = targets(&app).await;
    let callers: [(&str, Client); 6] = [
        ("nobody", app.anyone()),
        ("elsewhere", stranger(&app).await.api),
        ("no-project", app.person("outsider").await.api),
        ("member", app.colleague("member", "member").await.api),
        ("call-only", app.api.bearer(&app.agent_token().await)),
        ("session", app.session(&app.api, json!({"agent": "helper"})).await.1),
    ];
    let before = app.audit("*").await.as_array().unwrap().len();
    let mut grid = format!("{:<87}{}\n", "", callers.each_ref().map(|(name, _)| format!("{name:>11}")).concat());
    let paths = app.anyone().get("/v1/openapi.json").await.ok()["paths"].take();
    let mut routes = Vec::from_iter(paths.as_object().unwrap().iter().flat_map(|(template, item)| {
        item.as_object().unwrap().iter().map(move |(method, operation)| (template, method.to_uppercase(), operation))
    }));
    // Signing out ends the caller's token.
    routes.sort_by_key(|(template, ..)| template.ends_with("/logout"));
    for (template, method, operation) in routes {
        let path =
            targets.iter().fold(template.clone(), |path, (name, value)| path.replace(&format!("{{{name}}}"), value));
        assert!(!path.contains('{'), "add a value for {path}");
        let body =
            operation.get("requestBody").map(|_| body(&text(&operation["operationId"]), &app.project).to_string());
        grid += &format!("{method:<6} {template:<80}");
        for (name, who) in &callers {
            let status = who.raw(&method, &path, body.clone().unwrap_or_default()).await.status;
            match *name {
                "nobody" => {
                    assert!(status == 401 || operation["security"] == json!([{}]), "{method} {template} is open")
                }
                "elsewhere" => assert!(status == 404 || !template.contains('{'), "{method} {template}: {status}"),
                _ => {}
            }
            grid += &format!("{status:>11}");
        }
        grid += "\n";
    }
    let mut changes = column(&app.audit("*").await, "/event/code").split_off(before);
    changes.sort();
    changes.dedup();
    insta::assert_snapshot!(format!("{grid}\nAll that changed: {}", changes.join(", ")));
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
