//! How long each feature takes through each door, on a small and a large input. Each request opens a new connection.

use std::time::Duration;

use beeuni_tests::{Answer, App, Engine, SECRET, node_folder, text};
use serde_json::{Value, json};

use crate::load::Load;
use crate::peers::MARKER;
use crate::timings::{Timings, fetch};

pub async fn report(engines: [Engine; 2]) {
    let (first, second) = (measure(engines[0]).await, measure(engines[1]).await);
    Timings::print([&format!("{:?}, ms", engines[0]), &format!("{:?}, ms", engines[1])], [&first, &second]);
}

async fn measure(engine: Engine) -> Timings {
    let mut app = App::start(engine).await;
    let mut timings = Timings::default();
    catalogues(&app, &mut timings).await;
    calls(&app, &mut timings).await;
    approvals(&app, &mut timings).await;
    history(&mut app, &mut timings).await;
    timings
}

async fn catalogues(app: &App, timings: &mut Timings) {
    let file =
        std::fs::read(node_folder().join("node_modules/@octokit/openapi/generated/api.github.com.json")).unwrap();
    let github = json!({"slug": "github", "provider": "openapi", "spec": app.upstream.serve("/github.json", file)});
    let crm = app.crm(
        json!({"policies": [{"match": "send_email", "when": "has(args.body.hold)", "action": "require_approval"}]}),
    );
    let cases = [
        ("3 actions", json!([crm]), "crm", "crm.send_email"),
        ("GitHub's 13 MB", json!([crm, github]), "github", "github.issues_create"),
    ];
    for (size, connectors, slug, tool) in cases {
        let mut revision = 0;
        let apply = async || {
            revision += 1;
            // Taken out first, so that each run stores and loads the catalogue anew.
            app.apply(json!({"connectors": []})).await;
            app.apply(json!({"connectors": connectors, "agents": {format!("a{revision}"): {}}})).await
        };
        timings.time(format!("Apply a manifest, {size}: REST"), apply).await;
        let use_tool = async |name: &str, mut arguments: Value| {
            arguments["project_id"] = app.project.as_str().into();
            assert!(!app.api.tool(name, arguments).await.0);
        };
        timings
            .time(format!("Search, {size}: MCP"), async || {
                use_tool("search_connector_actions", json!({"query": "create an issue or email"})).await
            })
            .await;
        timings
            .time(format!("Describe an action, {size}: MCP"), async || {
                use_tool("describe_connector_action", json!({"tool": tool})).await
            })
            .await;
        timings
            .time(format!("Whole catalogue, {size}: REST"), async || fetch(&app.api, &app.c("/catalog")).await)
            .await;
        timings
            .time(format!("Show a connector, {size}: CLI"), async || {
                app.cli(&["connectors", "show", slug], "").await.exits(0)
            })
            .await;
    }
    app.connect("crm", "Shared", SECRET).await;
}

fn records(count: usize) -> Value {
    (0..count).map(|n| json!({"id": n, "name": format!("Contact {n} {MARKER}"), "email": format!("c{n}@example.com"), "score": 0.5, "tags": ["a", "顧客"]})).collect()
}

async fn calls(app: &App, timings: &mut Timings) {
    for (size, count) in [("100 B", 1), ("1 MB", 10_000), ("50 MB", 460_000)] {
        let answer = Answer::json(200, records(count));
        app.upstream.on("/v2/contacts/1", move |_| answer.clone());
        let arguments = json!({"project_id": app.project, "tool": "crm.get_contact", "args": {"id": "1"}});
        timings
            .time(format!("Call, {size} reply: REST"), async || assert_eq!(app.get_contact("1").await.status, 200))
            .await;
        timings
            .time(format!("Call, {size} reply: MCP"), async || {
                assert!(!app.api.tool("call_connector", arguments.clone()).await.0)
            })
            .await;
        timings
            .time(format!("Call, {size} reply: CLI"), async || {
                app.cli(&["connectors", "call", "crm.get_contact", r#"{"id":"1"}"#], "").await.exits(0)
            })
            .await;
    }
    for (size, count) in [("50 KB", 500), ("5 MB", 48_000)] {
        let body =
            json!({"connector": "crm", "action": "send_email", "args": {"body": {"rows": records(count)}}}).to_string();
        timings
            .time(format!("Call, {size} of arguments: REST"), async || {
                app.api.raw("POST", &app.c("/call"), body.clone()).await.ok()
            })
            .await;
    }
}

async fn approvals(app: &App, timings: &mut Timings) {
    timings.time("Sign in: REST", async || app.browser().await).await;
    let (browser, mut serial) = (app.browser().await, 0);
    for (size, count) in [("100 B", 1), ("1 MB", 10_000)] {
        let (rows, mut url) = (records(count).to_string(), String::new());
        let hold = async || {
            serial += 1;
            let body = format!(
                r#"{{"connector": "crm", "action": "send_email", "args": {{"body": {{"hold": {serial}, "rows": {rows}}}}}}}"#
            );
            url = text(&app.api.raw("POST", &app.c("/call"), body).await.is(202)["approval_url"]);
        };
        timings.time(format!("Hold a call, {size}: REST"), hold).await;
        timings.time(format!("Approval, {size}: page"), async || fetch(&browser, &url).await).await;
    }
    timings.time("100 pending calls: page", async || fetch(&browser, "/").await).await;
}

async fn history(app: &mut App, timings: &mut Timings) {
    app.upstream.on("/v2/contacts/1", |_| Answer::json(200, json!(MARKER)));
    let call = json!({"connector": "crm", "action": "get_contact", "args": {"id": "1"}}).to_string();
    let (load, before) = (
        Load::post(&app.server.origin, &app.c("/call"), &app.token, &call),
        app.storage.number("SELECT max(position) FROM events").await,
    );
    while app.storage.number("SELECT max(position) FROM events").await < before + 200_000 {
        load.run(64, Duration::from_millis(200)).await;
    }
    for (name, query) in [
        ("1,000 records", "limit=1000"),
        ("Changes among 200,000 events", "code=connection.*"),
        ("No match in 200,000 events", "connector=none"),
    ] {
        timings
            .time(format!("Audit, {name}: REST"), async || {
                fetch(&app.api, &app.a(&format!("/audit?cursor={before}&{query}"))).await
            })
            .await;
    }
    let restart = async || {
        app.server.kill().await;
        app.resume(&App::FLAGS, &[]).await;
    };
    timings.time("Start, with GitHub's actions and 200,000 events", restart).await;
}
