//! What a session's `callback_url` is told.

use beeuni_tests::{
    Answer, App, Engine, Finished, Seen, Upstream, column, eventually, node_folder, on_both_engines, text,
};
use serde_json::{Value, json};
use tokio::process::Command;

on_both_engines!(a_decision_is_delivered_signed_across_a_crash);

async fn sensitive_crm(engine: Engine) -> App {
    let app = App::start(engine).await;
    let agents = json!({"helper": {"connectors": "all"}});
    app.apply(json!({"connectors": [app.crm(json!({"sensitive": true}))], "agents": agents})).await;
    app
}

/// The body, once the Standard Webhooks project's own library has checked its signature.
async fn verified(secret: &Value, request: &Seen) -> Value {
    let headers =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| (name.into(), json!(request.header(name))));
    let arguments =
        ["verify-webhook.mjs".into(), text(secret), Value::Object(headers.into_iter().collect()).to_string()];
    Finished::run(Command::new("node").current_dir(node_folder()).args(arguments), &request.body).await.exits(0).json()
}

async fn a_decision_is_delivered_signed_across_a_crash(engine: Engine) {
    let (mut app, receiver) = (sensitive_crm(engine).await, Upstream::start().await);
    app.connect("crm", "Shared", "a-key").await;
    receiver.on("/hook", |_| Answer::json(503, json!({})));
    let url = format!("{}/hook?key=a-capability-url", receiver.origin);
    let (started, agent) = app.session(&app.api, json!({"agent": "helper", "callback_url": url})).await;
    let held = app.call_as(&agent, "crm.get_contact", json!({"id": "1"}), json!({})).await.is(202);
    let decision = [("decision", "deny"), ("note", "経理に確認")];
    assert_eq!(app.browser().await.form(&text(&held["approval_url"]), &decision).await.status, 303);
    let count = async |app: &App, kind: &str| {
        app.storage
            .number(&format!("SELECT count(*) FROM events WHERE aggregate_type = 'callback' AND event_type = '{kind}'"))
            .await
    };
    eventually(async || (count(&app, "failed").await > 0).then_some(())).await;
    app.server.kill().await;
    receiver.on("/hook", |_| Answer::json(200, json!({})));
    app.resume(&App::FLAGS, &[]).await;
    eventually(async || (count(&app, "delivered").await == 1).then_some(())).await;

    let (first, last) = (receiver.seen().remove(0), receiver.last());
    assert_eq!((first.header("webhook-id"), &first.body), (last.header("webhook-id"), &last.body));
    let message = verified(&started["callback_secret"], &last).await;
    assert_eq!((&message["type"], &message["session_id"]), (&json!("approval.decided"), &started["session_id"]));
    let data = ["execution_id", "decision", "note"].map(|field| message["data"][field].clone());
    assert_eq!(data, [held["execution_id"].clone(), json!("deny"), json!("経理に確認")]);
    assert!(!app.storage.holds("a-capability-url").await);
}

#[tokio::test]
async fn a_connect_link_makes_one_new_account_and_reports_its_label() {
    let (app, receiver) = (sensitive_crm(Engine::Sqlite).await, Upstream::start().await);
    let member = app.colleague("member", "member").await;
    let (started, agent) = app.session(&member.api, json!({"agent": "helper", "callback_url": receiver.origin})).await;
    let denial = app
        .call_as(&agent, "crm.get_contact", json!({"id": "1"}), json!({}))
        .await
        .denied(403, "connector_not_connected");
    let submit = async |label, owner_type| {
        let fields = [("label", label), ("credential", "pasted"), ("owner_type", owner_type)];
        member.browser.form(&text(&denial["connect_url"]), &fields).await.status
    };
    assert_eq!(submit("For all", "project").await, 403, "sharing needs a manager");
    assert!(submit("Work", "member").await < 400);
    submit("Again", "member").await;
    assert_eq!(column(&agent.get(&app.c("/connectors/crm/accounts")).await.ok()["accounts"], "/label"), ["Work"]);
    let link = agent.get(&app.c(&format!("/connect-links/{}", text(&denial["connect_link_id"])))).await.ok();
    receiver.await_requests(1).await;
    let message = verified(&started["callback_secret"], &receiver.last()).await;
    assert_eq!([&link["account"]["label"], &message["data"]["account"]["label"]], ["Work"; 2]);
}

#[tokio::test]
async fn a_shared_session_is_offered_a_shared_account() {
    let app = sensitive_crm(Engine::Sqlite).await;
    let (_, agent) = app.session(&app.api, json!({"agent": "helper", "visibility": "project"})).await;
    let denial = app.call_as(&agent, "crm.get_contact", json!({"id": "1"}), json!({})).await.is(403);
    let link = agent.get(&app.c(&format!("/connect-links/{}", text(&denial["connect_link_id"])))).await.ok();
    assert_eq!(link["owner_type"], "project");
}
