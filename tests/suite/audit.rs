//! The audit feed.

use beeuni_tests::{App, EMAIL, Engine, SECRET, column, on_both_engines, text};
use serde_json::json;

on_both_engines!(every_event_is_one_record_with_the_names_of_its_time, filters_and_cursors_select_records);

async fn a_history(engine: Engine) -> App {
    let rules = json!([{"match": "send_*", "action": "require_approval"}, {"match": "delete_*", "action": "block"}]);
    let app = App::with_crm(engine, json!({"name": "CRM", "policies": rules})).await;
    app.anyone().post("/v1/auth/login", json!({"email": EMAIL, "password": "wrong"})).await.is(401);
    let browser = app.browser().await;
    app.get_contact("1").await.ok();
    app.call("crm.delete_contact", json!({"id": "1"})).await.is(403);
    app.call("nothing.get", json!({})).await.is(404);
    for (n, decision) in [(1, "deny"), (2, "approve")] {
        let held = app.call("crm.send_email", json!({"body": n})).await.held();
        browser.post(&app.p(&format!("/approvals/{held}")), json!({"decision": decision})).await.ok();
    }
    app.call("crm.send_email", json!({"body": 2})).await.ok();
    let second = app.connect("crm", "Second", SECRET).await;
    app.api.put(&app.p(&format!("/connections/{second}/default")), json!({})).await.ok();
    let edited =
        app.crm(json!({"enabled": false, "allowed_url_prefixes": [format!("{}/upload/", app.upstream.origin)]}));
    for connectors in [json!([edited]), json!([]), json!([edited])] {
        app.apply(json!({"connectors": connectors})).await;
    }
    app.api.delete(&app.c("/connectors/crm")).await.ok();
    browser.post("/v1/auth/logout", json!({})).await.ok();
    app
}

async fn every_event_is_one_record_with_the_names_of_its_time(engine: Engine) {
    let _steady = crate::steady_snapshots();
    let mut app = a_history(engine).await;
    let feed = app.audit("*").await;
    let records = feed.as_array().unwrap();
    assert_eq!(records.len() as i64, app.storage.number("SELECT count(*) FROM events").await);
    insta::allow_duplicates! {
        insta::assert_snapshot!("feed", records.iter().map(|record| format!("{record}\n")).collect::<String>());
    }
    for code in column(&feed, "/event/code") {
        assert_eq!(
            app.audit(&code).await,
            json!(Vec::from_iter(records.iter().filter(|record| record["event"]["code"] == code))),
            "{code}"
        );
    }
    app.server.kill().await;
    app.resume(&App::FLAGS, &[]).await;
    assert_eq!(app.audit("*").await, feed, "the feed is the log's, and no node's");
}

async fn filters_and_cursors_select_records(engine: Engine) {
    let app = a_history(engine).await;
    let (feed, page) =
        (app.audit("*").await, async |query: &str| app.api.get(&app.a(&format!("/audit?{query}"))).await);
    let (mut paged, mut cursor) = (Vec::new(), json!("0"));
    while let Some(after) = cursor.as_str() {
        let mut one = page(&format!("limit=1&cursor={after}")).await.ok();
        paged.append(one["events"].as_array_mut().unwrap());
        cursor = one["next_cursor"].take();
    }
    assert_eq!(json!(paged), feed);

    let codes = async |query: &str| column(&page(query).await.ok()["events"], "/event/code");
    assert_eq!(codes("code=CALL.*&connector=crm").await, ["call.finish", "call.deny", "call.finish"]);
    assert_eq!(codes("connector=nothing").await, ["call.deny"]);
    assert_eq!(codes("code=sign_in.*&actor=system").await, ["sign_in.fail"]);
    assert_eq!(codes("code=sign_in.*&actor=Owner@example.com").await, ["sign_in.start", "sign_in.end"]);
    assert_eq!(
        codes(&format!("code=*.create&project_id={}", app.project)).await,
        ["project.create", "agent_connector.create"]
    );
    let signed_in = text(&app.audit("sign_in.start").await[0]["event"]["time"]);
    assert_eq!(codes(&format!("code=sign_in.*&to={signed_in}")).await, ["sign_in.fail"]);
    assert_eq!(
        codes(&format!("code=sign_in.*&from={signed_in}&actor={}", app.user)).await,
        ["sign_in.start", "sign_in.end"]
    );
    for query in ["limit=1001", "limit=0", "from=yesterday", "actr=system"] {
        page(query).await.refused(400, "invalid_request");
    }
    page("cursor=-1").await.refused(400, "invalid_cursor");
}
