//! A credential goes to its own origin, and shows up nowhere else.

use beeuni_tests::{Answer, App, Engine, PASSWORD, SECRET, Upstream, on_both_engines, text};
use serde_json::json;

on_both_engines!(nothing_secret_is_stored_in_the_clear_and_disconnecting_erases);

async fn nothing_secret_is_stored_in_the_clear_and_disconnecting_erases(engine: Engine) {
    let mut app = App::with_crm(
        engine,
        json!({"policies": [{"match": "send_email", "when": "has(args.body.hold)", "action": "require_approval"}]}),
    )
    .await;
    let browser = app.browser().await;
    app.upstream.on("/v2/contacts/path-value-marker", |_| Answer::json(500, json!({"error": "upstream-reply-marker"})));
    app.get_contact("path-value-marker").await.is(500);
    app.call("crm.send_email", json!({"body": {"text": "argument-marker".repeat(10_000)}})).await.ok();
    app.call("crm.send_email", json!({"stray-name-marker": 1})).await.is(400);
    let args = json!({"body": {"hold": "argument-marker"}});
    let held =
        app.call_as(&app.api, "crm.send_email", args, json!({"approval_context": "the-context-marker"})).await.held();
    browser
        .post(&app.p(&format!("/approvals/{held}")), json!({"decision": "deny", "note": "the-note-marker"}))
        .await
        .ok();
    app.anyone()
        .post("/v1/auth/login", json!({"email": "typed-here-marker@example.com", "password": "x"}))
        .await
        .is(401);
    let connections = app.api.get(&app.p("/connections")).await.ok();
    let shown = format!("{}{connections}", app.audit("*").await);
    assert!(!shown.contains("-marker") && !shown.contains(SECRET));
    assert!(
        app.storage.number("SELECT CAST(max(length(CAST(payload AS TEXT))) AS BIGINT) FROM events").await < 4096,
        "large arguments leave a digest"
    );

    let rows = app.storage.number("SELECT count(*) FROM vault").await;
    app.api
        .delete(&app.p(&format!("/connections/{}", text(&connections["connections"][0]["connection_id"]))))
        .await
        .ok();
    assert_eq!(app.storage.number("SELECT count(*) FROM vault").await, rows - 1);
    app.server.stop().await;
    assert!(app.storage.holds("Example CRM").await, "the search finds what is there");
    let markers = ["path-value", "upstream-reply", "argument", "stray-name", "the-context", "the-note", "typed-here"]
        .map(|name| format!("{name}-marker"));
    for marker in markers.iter().map(String::as_str).chain([SECRET, PASSWORD, &app.token]) {
        assert!(!app.storage.holds(marker).await, "{marker}");
    }
}

#[tokio::test]
async fn an_echoed_key_is_redacted_in_any_spelling() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(json!({"connectors": [app.crm(json!({"auth": {"type": "api_key", "in": "query", "name": "key"}}))]}))
        .await;
    app.connect("crm", "Shared", "Zk9v/YmFy+cXV4==").await;
    app.upstream.on("/v2/contacts/error", |sent| Answer::json(500, json!({"bad": sent.target})));
    app.upstream.on("/v2/contacts/drop", |_| Answer::hang_up());
    let spellings = r#"["Zk9v/YmFy+cXV4==", "Zk9v\/YmFy\u002BcXV4\u003d\u003d", "Zk9v%2fYmFy%2bcXV4%3d%3d", "\"Zk9v\\/YmFy+cXV4==\"", "Zk9v&#x2F;YmFy&#43;cXV4==", "YmFy"]"#;
    app.upstream.on("/v2/contacts/ok", move |_| Answer::bytes(200, "application/json", spellings));
    assert_eq!(
        app.get_contact("ok").await.ok()["data"],
        json!(["[redacted]", "[redacted]", "[redacted]", "\"[redacted]\"", "[redacted]", "YmFy"])
    );
    assert!(text(&app.get_contact("error").await.is(500)["reason"]).contains("?key=[redacted]"));
    assert!(!app.get_contact("drop").await.text.contains("cXV4") && !app.server.output().contains("cXV4"));
}

#[tokio::test]
async fn an_echoed_basic_login_is_redacted_but_its_user_is_not() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(json!({"connectors": [app.crm(json!({"auth": {"type": "basic"}}))]})).await;
    app.connect("crm", "Shared", "ann@example.com:s3cret-pass").await;
    app.upstream.on("/v2/contacts/1", |sent| {
        Answer::json(200, json!([sent.header("authorization"), "ann@example.com", "s3cret-pass"]))
    });
    assert_eq!(app.get_contact("1").await.ok()["data"], json!(["Basic [redacted]", "ann@example.com", "[redacted]"]));
}

#[tokio::test]
async fn no_credential_follows_a_redirect_to_another_origin() {
    let (app, elsewhere) = (App::start(Engine::Sqlite).await, Upstream::start().await);
    let prefixes = [format!("{}/files", elsewhere.origin)];
    let fields = json!({"auth": {"type": "api_key", "name": "X-Api-Key"}, "headers": {"X-Tenant": "t"}, "allowed_url_prefixes": prefixes});
    app.apply(json!({"connectors": [app.crm(fields)]})).await;
    app.connect("crm", "Shared", SECRET).await;
    let redirect = |path: &str, status, to: String| app.upstream.on(path, move |_| Answer::redirect(status, &to));

    redirect("/v2/contacts/1", 301, "/v2/contacts/renamed".into());
    assert_eq!(app.get_contact("1").await.ok()["data"]["path"], "/v2/contacts/renamed");
    assert_eq!(app.upstream.last().header("x-api-key"), Some(SECRET));

    redirect("/v2/contacts/1", 302, format!("{}/files/a", elsewhere.origin));
    assert_eq!(app.get_contact("1").await.ok()["data"]["path"], "/files/a");
    assert_eq!((elsewhere.last().header("x-api-key"), elsewhere.last().header("x-tenant")), (None, None));

    for target in [
        format!("{}/files-not", elsewhere.origin),
        format!("{}/files/a?key={SECRET}", elsewhere.origin),
        "/v2/contacts/1".into(),
    ] {
        redirect("/v2/contacts/1", 302, target);
        let reply = app.get_contact("1").await;
        assert!(reply.failed(500, "upstream_error")["upstream_status"] == 302 && !reply.text.contains(SECRET));
    }
    redirect("/v2/emails", 307, format!("{}/files/a", elsewhere.origin));
    app.call("crm.send_email", json!({"body": {}})).await.failed(500, "upstream_error");
    assert_eq!(elsewhere.seen().len(), 1);
}

#[tokio::test]
async fn a_write_is_repeated_only_where_its_redirect_says_that_it_did_not_run() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    for (status, expected) in [(302, None), (303, Some(("GET", ""))), (308, Some(("POST", r#"{"n":1}"#)))] {
        app.upstream.on("/v2/emails", move |_| Answer::redirect(status, "/v2/next"));
        let (reply, last) = (app.call("crm.send_email", json!({"body": {"n": 1}})).await, app.upstream.last());
        let followed =
            (last.target == "/v2/next").then(|| (last.method.as_str(), std::str::from_utf8(&last.body).unwrap()));
        assert_eq!((followed, reply.status == 200), (expected, expected.is_some()), "{status}");
    }
}

#[tokio::test]
async fn a_key_in_the_user_half_of_a_basic_login_is_redacted() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(json!({"connectors": [app.crm(json!({"auth": {"type": "basic"}}))]})).await;
    app.connect("crm", "Shared", &format!("{SECRET}:x")).await;
    app.upstream.on("/v2/contacts/1", |_| Answer::json(200, json!([SECRET, "example"])));
    assert_eq!(app.get_contact("1").await.ok()["data"], json!(["[redacted]", "example"]));
}

#[tokio::test]
async fn a_write_whose_result_cannot_be_fetched_has_an_unknown_outcome() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    app.upstream.on("/v2/emails", |_| Answer::redirect(303, "/v2/next"));
    app.upstream.on("/v2/next", |_| Answer::json(404, json!({})));
    app.call("crm.send_email", json!({"body": {}})).await.failed(500, "upstream_outcome_unknown");
}
