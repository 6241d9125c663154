//! Held calls, and the decisions that release them.

use beeuni_tests::{App, Client, Engine, Reply, SECRET, column, on_both_engines};
use domain::json::Sorted;
use futures_util::future::join_all;
use proptest::prelude::*;
use serde_json::{Value, json};

on_both_engines!(an_approval_survives_a_crash_and_runs_once_across_nodes, a_denial_reaches_the_caller_with_its_note);

fn email() -> Value {
    json!({"body": {"to": ["kim@example.com"], "subject": "Hello"}})
}

async fn sensitive(engine: Engine) -> (App, Client) {
    let app = App::with_crm(engine, json!({"sensitive": true})).await;
    let browser = app.browser().await;
    (app, browser)
}

async fn decide(app: &App, who: &Client, call: &str, decision: &str) -> Reply {
    who.post(&app.p(&format!("/approvals/{call}")), json!({"decision": decision})).await
}

async fn an_approval_survives_a_crash_and_runs_once_across_nodes(engine: Engine) {
    let (mut app, browser) = sensitive(engine).await;
    let held =
        app.call_as(&app.api, "crm.send_email", email(), json!({"approval_context": "context-marker"})).await.held();
    assert_eq!(app.call("crm.send_email", email()).await.held(), held);
    assert_eq!(column(&browser.get(&app.p("/approvals")).await.ok()["approvals"], "/execution_id"), [held.as_str()]);
    let decisions = join_all((0..4).map(|_| decide(&app, &browser, &held, "approve"))).await;
    assert_eq!(decisions.iter().filter(|reply| reply.status == 409).count(), 3);
    assert_eq!(browser.get(&app.p("/approvals")).await.ok()["approvals"], json!([]));
    app.server.kill().await;
    app.resume(&App::FLAGS, &[]).await;
    assert_eq!((app.status(&held).await.as_str(), app.upstream.seen().len()), ("approved", 0));

    let other = app.second_node().await;
    let (nodes, reordered) = (
        [app.api.clone(), app.api.at(&other.origin)],
        json!({"body": {"subject": "Hello", "to": ["kim@example.com"]}}),
    );
    let replies = join_all(
        nodes.iter().cycle().take(20).map(|node| app.call_as(node, "crm.send_email", reordered.clone(), json!({}))),
    )
    .await;
    let (ran, waiting): (Vec<_>, Vec<_>) = replies.iter().partition(|reply| reply.status == 200);
    assert_eq!(Vec::from_iter(ran.iter().map(|reply| reply.ok()["execution_id"].clone())), [held.as_str()]);
    assert!(
        waiting.iter().all(|reply| reply.held() == waiting[0].held() && reply.held() != held),
        "the repeats share one new request"
    );
    let [sent] = &app.upstream.seen()[..] else { panic!("it ran more than once") };
    assert_eq!(sent.json(), email()["body"]);
    assert!(!format!("{sent:?}").contains("context-marker"));
}

async fn a_denial_reaches_the_caller_with_its_note(engine: Engine) {
    let (app, browser) = sensitive(engine).await;
    let held = app.call("crm.send_email", email()).await.held();
    browser
        .post(&app.p(&format!("/approvals/{held}")), json!({"decision": "deny", "note": "経理に確認して"}))
        .await
        .ok();
    decide(&app, &browser, &held, "approve").await.refused(409, "already_settled");
    assert_eq!(app.call("crm.send_email", email()).await.denied(403, "approval_denied")["note"], "経理に確認して");
    assert_eq!((app.status(&held).await.as_str(), app.upstream.seen().len()), ("denied", 0));
}

#[tokio::test]
async fn only_a_signed_in_person_on_the_gateways_own_page_decides() {
    let (app, browser) = sensitive(Engine::Sqlite).await;
    let held = app.call("crm.send_email", email()).await.held();
    for token in [app.token.clone(), app.agent_token().await] {
        decide(&app, &app.api.bearer(&token), &held, "approve").await.refused(403, "approval_requires_human");
        decide(&app, &browser.with("cookie", &format!("beeuni_session={token}")), &held, "approve")
            .await
            .refused(401, "unauthenticated");
    }
    for elsewhere in
        [browser.without("origin"), browser.with("origin", "http://127.0.0.1:1"), browser.with("origin", "null")]
    {
        decide(&app, &elsewhere, &held, "approve").await.refused(403, "origin_mismatch");
    }
    assert_eq!(app.status(&held).await, "pending_approval");
    let ran = app.call("crm.nothing", json!({})).await.denied(404, "action_not_found");
    decide(&app, &browser, ran["execution_id"].as_str().unwrap(), "approve").await.refused(404, "not_found");
}

#[tokio::test]
async fn any_change_needs_a_new_decision() {
    let (app, browser) = sensitive(Engine::Sqlite).await;
    let args = json!({"body": {"id": 9007199254740993_u64}});
    let approved = app.call("crm.send_email", args.clone()).await.held();
    decide(&app, &browser, &approved, "approve").await.ok();
    let asks_again = async |args: &Value| assert_ne!(app.call("crm.send_email", args.clone()).await.held(), approved);
    asks_again(&json!({"body": {"id": 9007199254740992_u64}})).await;

    let first = column(&app.api.get(&app.p("/connections")).await.ok()["connections"], "/connection_id").remove(0);
    let make_default =
        async |id: &str| app.api.put(&app.p(&format!("/connections/{id}/default")), json!({})).await.ok();
    make_default(&app.connect("crm", "Other", SECRET).await).await;
    asks_again(&args).await;
    make_default(&first).await;

    let mut moved = app.anyone().at(&app.upstream.origin).get("/crm.json").await.ok();
    moved["paths"] = json!({"/broadcasts": moved["paths"]["/emails"]});
    let second_person = json!([{"match": "*", "action": "require_approval", "self_approval": false}]);
    for edit in [
        json!({"sensitive": true, "spec": app.upstream.serve("/moved.json", moved.to_string())}),
        json!({"sensitive": true, "base_url": format!("{}/v3", app.upstream.origin)}),
        json!({"sensitive": true, "headers": {"X-Tenant": "other"}}),
        json!({"policies": second_person}),
    ] {
        app.apply(json!({"connectors": [app.crm(edit)]})).await;
        asks_again(&args).await;
    }
    let needs_two = app.call("crm.send_email", args.clone()).await.held();
    decide(&app, &browser, &needs_two, "approve").await.refused(403, "self_approval_forbidden");
    app.apply(json!({"connectors": [app.crm(json!({"policies": [{"match": "*", "action": "block"}]}))]})).await;
    app.call("crm.send_email", args.clone()).await.denied(403, "policy_block");
    assert!(app.upstream.seen().is_empty());

    app.apply(json!({"connectors": [app.crm(json!({"sensitive": true}))]})).await;
    assert_eq!(app.call("crm.send_email", args).await.ok()["execution_id"], approved);
    assert_eq!(app.upstream.last().body, r#"{"id":9007199254740993}"#);
}

#[tokio::test]
async fn the_approver_sees_every_argument_with_secrets_masked() {
    let (app, browser) = sensitive(Engine::Sqlite).await;
    let body = json!({
        "to": Vec::from_iter((0..500).map(|n| format!("r{n}@example.com"))), "text": "x".repeat(200_000),
        "login": [{"newPassword": "hunter2!", "pin_secret": 1234}], "page_token": "p2", "secret": {"to": "visible@example.com"},
    });
    let held = app
        .call_as(&app.api, "crm.send_email", json!({"body": body}), json!({"approval_context": "Asked to"}))
        .await
        .held();
    let shown = browser.get(&app.p(&format!("/approvals/{held}"))).await.ok();
    let mut expected = body;
    expected["login"] = json!([{"newPassword": "[masked: 8 characters]", "pin_secret": "[masked: 4 characters]"}]);
    assert_eq!(
        (&shown["args"]["body"], &shown["approval_context"], &shown["account"]["label"]),
        (&expected, &json!("Asked to"), &json!("Shared"))
    );
}

#[tokio::test]
async fn pending_calls_come_in_pages() {
    let (app, browser) = sensitive(Engine::Sqlite).await;
    let mut held = Vec::new();
    for number in 0..105 {
        held.push(app.get_contact(&number.to_string()).await.held());
    }
    let first = browser.get(&app.p("/approvals")).await.ok();
    let second =
        browser.get(&app.p(&format!("/approvals?cursor={}", first["next_cursor"].as_str().unwrap()))).await.ok();
    assert_eq!(
        [column(&first["approvals"], "/execution_id"), column(&second["approvals"], "/execution_id")].concat(),
        held
    );
    assert_eq!(second["next_cursor"], json!(null));
}

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        (0..3_u64).prop_map(|n| json!(9007199254740991 + n)),
        "[a1\"]{0,2}".prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec(("[ab]", inner), 0..3).prop_map(Value::from_iter)
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn arguments_digest_alike_exactly_when_they_are_equal(a in any_json(), b in any_json()) {
        let canonical = |value: Value| serde_json::to_string(&Sorted(value.as_object().unwrap())).unwrap();
        prop_assert_eq!(canonical(json!({"k": {"x": a, "y": b}})), canonical(json!({"k": {"y": b, "x": a}})));
        prop_assert_eq!(canonical(json!({"k": a})) == canonical(json!({"k": b})), a == b);
    }
}
