//! A call, from the request to its result.

use beeuni_tests::{Answer, App, Engine, SECRET, column, eventually, on_both_engines, text};
use serde_json::json;

on_both_engines!(
    a_call_is_on_disk_before_it_leaves_and_a_hang_up_cancels_nothing,
    a_change_on_one_node_binds_the_next_call_on_another
);

async fn a_call_is_on_disk_before_it_leaves_and_a_hang_up_cancels_nothing(engine: Engine) {
    let app = App::with_crm(engine, json!({})).await;
    let gate = app.upstream.stall("/v2/contacts/42");
    tokio::select! {
        reply = app.get_contact("42") => panic!("{reply:?}"),
        () = app.upstream.await_requests(1) => {}
    }
    assert_eq!(app.storage.number("SELECT count(*) FROM events WHERE event_type = 'started'").await, 1);
    let call = &column(&app.audit("agent_connector.call_api").await, "/context/execution_id")[0];
    assert_eq!(app.status(call).await, "running");
    gate.close();
    eventually(async || (app.status(call).await == "succeeded").then_some(())).await;
}

async fn a_change_on_one_node_binds_the_next_call_on_another(engine: Engine) {
    let app = App::start(engine).await;
    let other = app.second_node().await;
    app.apply(json!({"connectors": [app.crm(json!({}))]})).await;
    for round in 0..5 {
        let made = app.api.post("/v1/accounts/tokens", json!({"name": "brief"})).await.ok();
        let there = app.api.bearer(&text(&made["token"])).at(&other.origin);
        let call = async || app.call_as(&there, "crm.get_contact", json!({"id": "1"}), json!({})).await;
        let connection = app.p(&format!("/connections/{}", app.connect("crm", "Shared", SECRET).await));
        call().await.ok();
        app.api.put(&format!("{connection}/credential"), json!({"value": format!("rotated-{round}")})).await.ok();
        call().await.ok();
        assert_eq!(app.upstream.last().header("authorization").unwrap(), format!("Bearer rotated-{round}"));
        app.api.delete(&connection).await.ok();
        call().await.denied(403, "connector_not_connected");
        app.api.delete(&format!("/v1/accounts/tokens/{}", text(&made["token_id"]))).await.ok();
        if round % 2 == 0 { call().await } else { there.rpc("tools/list", json!({})).await }
            .refused(401, "unauthenticated");
    }
    assert_eq!(app.upstream.seen().len(), 10);
}

#[tokio::test]
async fn results_have_the_documented_shape() {
    let _steady = crate::steady_snapshots();
    let rules = json!([{"match": "delete_*", "action": "block"}, {"match": "send_*", "action": "require_approval"}]);
    let app = App::with_crm(Engine::Sqlite, json!({"policies": rules})).await;
    app.upstream
        .on("/v2/contacts/busy", |_| Answer::json(429, json!({"error": "slow down"})).header("retry-after", "7"));
    let replies = [
        app.get_contact("42").await,
        app.get_contact("busy").await,
        app.call("crm.send_email", json!({"body": {}})).await,
        app.call("crm.delete_contact", json!({"id": "42"})).await,
        app.call("crm.get_contact", json!({})).await,
        app.call("crm.get_contact", json!({"id": "42", "ID": "43"})).await,
        app.call("crm.nothing", json!({})).await,
        app.call("nothing.get_contact", json!({})).await,
        app.call_as(&app.api, "crm.get_contact", json!({"id": "42"}), json!({"account": "Nobody"})).await,
    ];
    assert_eq!(replies[1].header("retry-after"), "7");
    insta::assert_snapshot!(replies.map(|reply| format!("{} {}", reply.status, reply.text)).join("\n"));
    assert_eq!(app.upstream.seen().len(), 2);
}

#[tokio::test]
async fn each_kind_of_credential_goes_where_the_manifest_says() {
    let app = App::start(Engine::Sqlite).await;
    let cases = [
        (json!({"type": "bearer"}), "tok-1\n", "authorization", "Bearer tok-1"),
        (json!({"type": "basic"}), "ann:pä:ss", "authorization", "Basic YW5uOnDDpDpzcw=="),
        (json!({"type": "api_key", "name": "X-Key", "prefix": "Token "}), "k1", "x-key", "Token k1"),
        (json!({"type": "api_key", "in": "cookie", "name": "sid"}), "k2", "cookie", "sid=k2"),
        (
            json!({"type": "api_key", "in": "query", "name": "api key"}),
            "a+b&c",
            "",
            "/v2/contacts/1?api%20key=a%2Bb%26c",
        ),
    ];
    let connectors = cases.iter().enumerate().map(|(index, case)| {
        app.crm(json!({"slug": format!("c{index}"), "auth": case.0, "headers": {"X-Client": "tests"}}))
    });
    app.apply(json!({"connectors": Vec::from_iter(connectors)})).await;
    for (index, (_, value, header, expected)) in cases.into_iter().enumerate() {
        app.connect(&format!("c{index}"), "Shared", value).await;
        app.call_as(
            &app.api.with("x-from-caller", "1"),
            &format!("c{index}.get_contact"),
            json!({"id": "1"}),
            json!({}),
        )
        .await
        .ok();
        let sent = app.upstream.last();
        assert_eq!(if header.is_empty() { &sent.target } else { sent.header(header).unwrap() }, expected);
        let others: Vec<_> = sent.headers.keys().map(|name| name.as_str()).filter(|name| *name != header).collect();
        assert_eq!(others, ["x-client", "user-agent", "host"], "nothing of the caller's travels on");
    }
}

#[tokio::test]
async fn failures_say_whether_the_request_may_have_run() {
    let mut app = App::with_crm(Engine::Sqlite, json!({})).await;
    let dated = |_: &_| {
        Answer::json(503, json!({}))
            .header("date", "Wed, 01 Jan 2031 00:00:00 GMT")
            .header("retry-after", "Wed, 01 Jan 2031 00:02:00 GMT")
    };
    app.upstream.on("/v2/contacts/down", dated);
    app.upstream.on("/v2/contacts/gone", |_| Answer::json(404, json!({"error": "no such contact"})));
    app.upstream.on("/v2/contacts/drop", |_| Answer::hang_up());
    app.upstream.on("/v2/contacts/huge", |_| Answer::bytes(200, "text/plain", vec![b' '; (64 << 20) + 1]));
    app.upstream.on("/v2/contacts/endless", |_| {
        Answer::bytes(200, "text/plain", vec![b' '; 65 << 20]).header("transfer-encoding", "chunked")
    });
    let _gate = app.upstream.stall("/v2/contacts/slow");
    let check = async |app: &App, id, status, code, upstream_status, standing| {
        let before = app.upstream.seen().len();
        let failed = app.get_contact(id).await.failed(status, code);
        assert_eq!(
            (&failed["upstream_status"], &failed["binding"], &failed["status"]),
            (&upstream_status, &json!("openapi"), &json!(standing)),
            "{id}"
        );
        assert_eq!(app.status(&text(&failed["execution_id"])).await, standing);
        assert_eq!(app.upstream.seen().len(), before + 1, "{id} was sent once");
        failed
    };
    assert_eq!(check(&app, "down", 503, "upstream_error", json!(503), "failed").await["retry_after_seconds"], 120);
    assert!(
        text(&check(&app, "gone", 500, "upstream_error", json!(404), "failed").await["reason"])
            .contains("no such contact")
    );
    check(&app, "drop", 500, "upstream_outcome_unknown", json!(null), "outcome_unknown").await;
    check(&app, "huge", 500, "upstream_response_too_large", json!(200), "failed").await;
    check(&app, "endless", 500, "upstream_response_too_large", json!(200), "failed").await;
    app.server.stop().await;
    app.resume(&App::FLAGS, &[("BEEUNI_UPSTREAM_TIMEOUT", "1")]).await;
    check(&app, "slow", 500, "upstream_timeout", json!(null), "outcome_unknown").await;

    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    app.apply(json!({"connectors": [app.crm(json!({"slug": "off", "auth": null, "base_url": format!("http://{}", closed.local_addr().unwrap())}))]})).await;
    let failed = app.call("off.get_contact", json!({"id": "1"})).await.failed(500, "upstream_unreachable");
    assert_eq!((&failed["status"], &failed["account"]), (&json!("failed"), &json!(null)));
}

#[tokio::test]
async fn any_reply_becomes_data_without_loss() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    let exact = r#"{"z": 9007199254740993, "a": 0.10000000000000000001, "e": 1E400}"#;
    let cases: [(&str, &[u8], &str); 9] = [
        ("application/json", exact.as_bytes(), exact),
        ("application/json", b"\xef\xbb\xbf[1]\r\n", "[1]"),
        ("text/html", b"{\"mislabelled\":true}", r#"{"mislabelled":true}"#),
        ("application/json", b"{broken", r#""{broken""#),
        ("text/plain", b"42", r#""42""#),
        ("text/csv; charset=Shift_JIS", b"\x8c\xda\x8bq", r#""顧客""#),
        ("image/png", b"\x89PNG", r#"{"content_type":"image/png","base64":"iVBORw=="}"#),
        (
            "application/octet-stream",
            b"\xff\xfea\0",
            r#"{"content_type":"application/octet-stream","base64":"//5hAA=="}"#,
        ),
        ("application/json", b"", "null"),
    ];
    for (media_type, body, data) in cases {
        app.upstream.on("/v2/contacts/1", move |_| Answer::bytes(200, media_type, body));
        let reply = app.get_contact("1").await;
        assert!(reply.text.ends_with(&format!(r#""data":{data}}}"#)), "{}", reply.text);
    }
}

#[tokio::test]
async fn calls_get_through_while_access_changes_without_pause() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    let change = async || loop {
        app.agent_token().await;
    };
    let calls = futures_util::future::join_all((0..8).map(async |_| {
        for _ in 0..20 {
            app.get_contact("1").await.ok();
        }
    }));
    tokio::select! {
        _ = futures_util::future::join_all([change(), change(), change()]) => unreachable!(),
        _ = calls => {}
    }
    assert_eq!(
        (app.upstream.seen().len(), app.audit("agent_connector.call_api").await.as_array().unwrap().len()),
        (160, 160)
    );
}
