//! Accounts: which one a call takes, and what can be stored in one.

use beeuni_tests::{App, Engine, SECRET, column, on_both_engines, text};
use futures_util::future::join_all;
use serde_json::json;

on_both_engines!(racing_nodes_keep_labels_unique_and_the_default_single);

async fn racing_nodes_keep_labels_unique_and_the_default_single(engine: Engine) {
    let app = App::start(engine).await;
    let other = app.second_node().await;
    app.apply(json!({"connectors": [app.crm(json!({}))]})).await;
    let (nodes, path) = ([app.api.clone(), app.api.at(&other.origin)], app.p("/connections"));
    let add = |n: usize| {
        nodes[n % 2].post(
            &path,
            json!({"connector": "crm", "owner_type": "project", "label": (["Sales", "SALES", "Ops"][n % 3])}),
        )
    };
    let replies = join_all((0..12).map(add)).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 409).count(), 10, "{replies:?}");
    let ids = column(&app.api.get(&path).await.ok()["connections"], "/connection_id");
    join_all(
        (0..12).map(async |n| nodes[n % 2].put(&format!("{path}/{}/default", ids[n / 2 % 2]), json!({})).await.ok()),
    )
    .await;
    let listed = app.api.get(&path).await.ok();
    assert_eq!(
        listed["connections"].as_array().unwrap().iter().filter(|account| account["is_default"] == true).count(),
        1
    );
}

#[tokio::test]
async fn a_call_takes_the_named_account_else_a_default_else_the_only_one() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(json!({"connectors": [app.crm(json!({}))]})).await;
    let call = async |account: Option<&str>| {
        app.call_as(&app.api, "crm.get_contact", json!({"id": "1"}), json!({"account": account})).await
    };
    let used = async |account| text(&call(account).await.ok()["account"]["label"]);
    let disconnect = async |id: &str| app.api.delete(&app.p(&format!("/connections/{id}"))).await.ok();
    assert!(
        text(&call(None).await.denied(403, "connector_not_connected")["connect_url"]).starts_with(&app.server.origin)
    );

    let (first, second, third) = (
        app.connect("crm", "請求ﾁｰﾑ", SECRET).await,
        app.connect("crm", "Sales", SECRET).await,
        app.connect("crm", "Ops", SECRET).await,
    );
    assert_eq!(used(None).await, "請求ﾁｰﾑ");
    call(Some("me")).await.denied(403, "connector_not_connected");
    let private =
        json!({"connector": "crm", "owner_type": "member", "label": "Mine", "credential": {"value": "my-own-key"}});
    let mine = text(&app.api.post(&app.p("/connections"), private).await.ok()["connection_id"]);
    for (selector, label) in [
        (None, "Mine"),
        (Some("ME"), "Mine"),
        (Some("project"), "請求ﾁｰﾑ"),
        (Some("請求チーム"), "請求ﾁｰﾑ"),
        (Some("sales"), "Sales"),
        (Some(&third), "Ops"),
    ] {
        assert_eq!(used(selector).await, label, "{selector:?}");
    }
    assert_eq!(
        column(&app.api.get(&app.c("/connectors/crm/accounts")).await.ok()["accounts"], "/label"),
        ["Mine", "請求ﾁｰﾑ", "Ops", "Sales"]
    );

    disconnect(&mine).await;
    disconnect(&first).await;
    assert_eq!(call(None).await.denied(403, "account_required")["available_accounts"], json!(["Ops", "Sales"]));
    assert_eq!(call(Some(&first)).await.denied(403, "connector_not_connected")["requested_account"], first);
    disconnect(&second).await;
    assert_eq!(used(None).await, "Ops");
}

#[tokio::test]
async fn an_account_of_one_connector_never_serves_another() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(json!({"connectors": [app.crm(json!({})), app.crm(json!({"slug": "other"})), app.crm(json!({"slug": "open", "auth": null}))]})).await;
    let id = app.connect("crm", "Shared", SECRET).await;
    for tool in ["other.get_contact", "open.get_contact"] {
        app.call_as(&app.api, tool, json!({"id": "1"}), json!({"account": id}))
            .await
            .denied(403, "connector_not_connected");
    }
    app.api
        .post(&app.p("/connections"), json!({"connector": "open", "owner_type": "project"}))
        .await
        .refused(409, "no_account_needed");
    assert!(app.upstream.seen().is_empty());
}

#[tokio::test]
async fn a_credential_that_could_not_be_sent_is_refused_without_being_quoted() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(
        json!({"connectors": [app.crm(json!({})), app.crm(json!({"slug": "basic", "auth": {"type": "basic"}}))]}),
    )
    .await;
    for (connector, value) in [
        ("crm", " "),
        ("crm", "marker\r\nX-Evil: 1"),
        ("crm", "Bearer marker"),
        ("crm", &"marker".repeat(3000)),
        ("basic", "marker"),
    ] {
        let account = json!({"connector": connector, "owner_type": "project", "credential": {"value": value}});
        assert!(
            !app.api.post(&app.p("/connections"), account).await.refused(400, "invalid_credential").contains("marker")
        );
    }
    let added = app.api.post(&app.p("/connections"), json!({"connector": "crm", "owner_type": "project"})).await.ok();
    assert_eq!(column(&app.api.get(&app.p("/connections")).await.ok()["connections"], "/status"), ["needs_auth"]);
    app.get_contact("1").await.denied(403, "connector_not_connected");
    app.api
        .put(&app.p(&format!("/connections/{}/credential", text(&added["connection_id"]))), json!({"value": SECRET}))
        .await
        .ok();
    app.get_contact("1").await.ok();
}
