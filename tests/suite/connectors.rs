//! What applying a manifest does to connectors, their catalogues and their credentials.

use beeuni_tests::{Answer, App, Engine, SECRET, Upstream, column, on_both_engines, operation, text};
use serde_json::json;

on_both_engines!(a_restart_needs_no_upstream_and_a_failed_reading_keeps_the_last_catalogue);

async fn a_restart_needs_no_upstream_and_a_failed_reading_keeps_the_last_catalogue(engine: Engine) {
    let mut app = App::with_crm(engine, json!({})).await;
    app.upstream.serve("/crm.json", "<html>maintenance</html>");
    let applied = app.apply(json!({"connectors": [app.crm(json!({}))]})).await;
    assert_eq!(
        (&applied[0]["status"], &applied[0]["error"]["code"], &applied[0]["actions"]),
        (&json!("error"), &json!("invalid_spec"), &json!(3))
    );
    app.server.kill().await;
    app.resume(&App::FLAGS, &[]).await;
    app.get_contact("1").await.ok();
    assert_eq!(app.api.get(&app.c("/connectors")).await.ok()["connectors"], applied);
}

#[tokio::test]
async fn an_invalid_or_repeated_manifest_changes_nothing() {
    let app = App::start(Engine::Sqlite).await;
    let manifest = format!(
        "# 顧客\nconnectors:\n  - {}\n",
        app.crm(json!({"policies": [{"match": "delte_*", "action": "block"}]}))
    );
    let applied = app.api.raw("PUT", &app.p("/manifest"), manifest.clone()).await.ok();
    assert_eq!(
        (&applied["revision"], &applied["connectors"][0]["warnings"]),
        (&json!(1), &json!(["Rule 1 (`delte_*`) matches no action."]))
    );
    let before = app.audit("*").await;
    assert_eq!(app.api.raw("PUT", &app.p("/manifest"), manifest.clone()).await.ok(), applied);
    let invalid = app.api.raw("PUT", &app.p("/manifest"), "connectors: []\npolices: []\n").await;
    invalid.refused(422, "invalid_manifest");
    assert_eq!(
        (&invalid.is(422)["problems"][0]["line"], &invalid.is(422)["problems"][0]["column"]),
        (&json!(2), &json!(1))
    );
    assert_eq!((app.audit("*").await, app.api.get(&app.p("/manifest")).await.text), (before, manifest));
}

#[tokio::test]
async fn an_edit_suspends_a_connector_with_accounts_and_undoing_it_restores_it() {
    let (app, elsewhere) = (App::with_crm(Engine::Sqlite, json!({})).await, Upstream::start().await);
    let mut moved = app.anyone().at(&app.upstream.origin).get("/crm.json").await.ok();
    moved["servers"][0]["url"] = elsewhere.origin.as_str().into();
    let edits = [
        json!([]),
        json!([app.crm(json!({"base_url": elsewhere.origin}))]),
        json!([app.crm(json!({"spec": app.upstream.serve("/moved.json", moved.to_string())}))]),
        json!([{"slug": "crm", "provider": "mcp", "url": format!("{}/mcp", elsewhere.origin), "auth": {"type": "bearer"}}]),
    ];
    for connectors in edits {
        assert_eq!(app.apply(json!({"connectors": connectors})).await[0]["error"]["code"], "connector_suspended");
        assert!(
            text(&app.get_contact("1").await.denied(403, "connector_suspended")["hint"]).contains("Undo that edit")
        );
        let account = json!({"connector": "crm", "owner_type": "project", "label": "New", "credential": {"value": "for-the-new-origin"}});
        app.api.post(&app.p("/connections"), account).await.refused(409, "connector_suspended");
        assert_eq!(app.apply(json!({"connectors": [app.crm(json!({}))]})).await[0]["status"], "active");
        app.get_contact("1").await.ok();
    }
    assert!(!format!("{:?}", elsewhere.seen()).contains(SECRET));
    assert_eq!(app.audit("agent_connector.d*").await, json!([]));
}

#[tokio::test]
async fn without_accounts_a_new_origin_is_a_new_connector() {
    let (app, elsewhere) = (App::start(Engine::Sqlite).await, Upstream::start().await);
    let first = app.apply(json!({"connectors": [app.crm(json!({}))]})).await;
    let second = app.apply(json!({"connectors": [app.crm(json!({"base_url": elsewhere.origin}))]})).await;
    assert_ne!(first[0]["connector_id"], second[0]["connector_id"]);
    assert_eq!(app.apply(json!({"connectors": []})).await, json!([]));
    let records = column(&app.audit("agent_connector.*ete").await, "/resource/uid");
    assert_eq!(records, [text(&first[0]["connector_id"]), text(&second[0]["connector_id"])]);
}

#[tokio::test]
async fn only_an_explicit_delete_erases_credentials() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    app.api.delete(&app.c("/connectors/crm")).await.ok();
    app.get_contact("1").await.denied(404, "connector_not_found");
    assert_eq!(
        column(&app.audit("agent_connector.d*").await, "/event/code"),
        ["agent_connector.disconnect", "agent_connector.delete"]
    );
    assert_eq!(app.apply(json!({"connectors": [app.crm(json!({}))]})).await[0]["status"], "needs_auth");
    assert_eq!(app.apply(json!({"connectors": [app.crm(json!({"enabled": false}))]})).await[0]["status"], "disabled");
    app.get_contact("1").await.denied(403, "connector_disabled");
    assert_eq!(app.api.get(&app.c("/catalog")).await.ok()["connectors"], json!([]));
}

#[tokio::test]
async fn a_credential_reaches_only_the_origins_that_were_allowed_when_it_was_stored() {
    let (app, uploads) = (App::start(Engine::Sqlite).await, Upstream::start().await);
    let description = json!({"paths": {"/assets": {"servers": [{"url": format!("{}/up", uploads.origin)}], "post": operation("upload", json!([]), None)}}});
    let imported = app.import(description.clone(), json!({"auth": {"type": "bearer"}})).await;
    assert!(text(&imported["warnings"][0]).contains("allowed_url_prefixes"));
    let connection = app.connect("api", "Shared", SECRET).await;
    app.call("api.upload", json!({})).await.denied(403, "url_not_allowed");
    app.import(
        description,
        json!({"auth": {"type": "bearer"}, "allowed_url_prefixes": [format!("{}/up/", uploads.origin)]}),
    )
    .await;
    assert!(
        text(&app.call("api.upload", json!({})).await.denied(403, "url_not_allowed")["hint"])
            .contains("Store it again")
    );
    assert!(uploads.seen().is_empty());
    app.api.put(&app.p(&format!("/connections/{connection}/credential")), json!({"value": SECRET})).await.ok();
    app.call("api.upload", json!({})).await.ok();
    assert_eq!(uploads.last().target, "/up/assets");
}

#[tokio::test]
async fn nobody_is_asked_for_a_credential_while_its_destination_is_unknown() {
    let app = App::start(Engine::Sqlite).await;
    app.upstream.on("/gone.json", |_| Answer::json(404, json!({})));
    let applied = app
        .apply(json!({"connectors": [app.crm(json!({"spec": format!("{}/gone.json", app.upstream.origin)}))]}))
        .await;
    assert_eq!(
        applied[0]["error"],
        json!({"code": "upstream_error", "message": "The service answered with status 404."})
    );
    let account = json!({"connector": "crm", "owner_type": "project", "credential": {"value": SECRET}});
    app.api.post(&app.p("/connections"), account).await.refused(409, "endpoint_unknown");
    assert!(text(&app.get_contact("1").await.denied(404, "action_not_found")["hint"]).contains("status 404"));
}

#[tokio::test]
async fn a_catalogue_does_not_outlive_its_source() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    let spec = app.upstream.serve("/other.json", "<html>maintenance</html>");
    assert_eq!(app.apply(json!({"connectors": [app.crm(json!({"spec": spec}))]})).await[0]["actions"], 0);
    assert!(app.get_contact("1").await.status >= 400 && app.upstream.count() == 0);
}
