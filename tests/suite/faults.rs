//! The log is away, or the process dies: nothing leaves unrecorded, and nothing is sent twice.

use std::collections::HashSet;

use beeuni_tests::{App, Engine, Relay, SECRET, Storage, column, eventually, on_both_engines, text};
use futures_util::future::join_all;
use rlimit::{Resource, prlimit};
use serde_json::json;

on_both_engines!(
    after_a_kill_under_load_every_request_is_on_record_and_gets_an_ending,
    stopping_waits_for_calls_in_flight
);

async fn after_a_kill_under_load_every_request_is_on_record_and_gets_an_ending(engine: Engine) {
    let mut app = App::with_crm(engine, json!({})).await;
    let _gate = app.upstream.stall("/v2/contacts/stalled");
    let (api, path) = (app.api.clone(), app.c("/call"));
    let work = async |id: &str| {
        let mut answered = Vec::new();
        while let Ok(reply) = api
            .request("POST", &path)
            .json(&json!({"connector": "crm", "action": "get_contact", "args": {"id": id}}))
            .send()
            .await
        {
            answered.extend(reply.json::<serde_json::Value>().await.map(|result| text(&result["execution_id"])));
        }
        answered
    };
    let kill = async {
        app.upstream.await_requests(200).await;
        app.server.kill().await;
    };
    let (answered, ()) = tokio::join!(join_all(["stalled", "1", "2", "3", "4", "5", "6", "7"].map(work)), kill);
    app.resume(&App::FLAGS, &[]).await;

    let started: HashSet<_> =
        column(&app.audit("agent_connector.call_api").await, "/context/execution_id").into_iter().collect();
    assert!(started.len() >= app.upstream.seen().len() && answered.concat().iter().all(|id| started.contains(id)));
    eventually(async || (app.storage.number("SELECT count(*) FROM nodes").await == 0).then_some(())).await;
    let lost = column(&app.audit("call.lose").await, "/context/execution_id");
    assert_eq!(app.status(&lost[0]).await, "outcome_unknown");
    assert_eq!(
        HashSet::from_iter([lost, column(&app.audit("call.finish").await, "/context/execution_id")].concat()),
        started
    );
    assert_eq!(app.upstream.seen().iter().filter(|seen| seen.target.ends_with("stalled")).count(), 1);
}

async fn stopping_waits_for_calls_in_flight(engine: Engine) {
    let mut app = App::with_crm(engine, json!({})).await;
    let gate = app.upstream.stall("/v2/contacts/1");
    let (api, path) = (app.api.clone(), app.c("/call"));
    let call = tokio::spawn(async move {
        api.post(&path, json!({"connector": "crm", "action": "get_contact", "args": {"id": "1"}})).await
    });
    app.upstream.await_requests(1).await;
    let anyone = app.anyone();
    let release = async {
        eventually(async || anyone.request("GET", "/healthz").send().await.err()).await;
        gate.close();
    };
    tokio::join!(app.server.stop(), release);
    call.await.unwrap().ok();
    assert_eq!(app.storage.number("SELECT count(*) FROM events WHERE event_type = 'finished'").await, 1);
    assert_eq!(app.storage.number("SELECT count(*) FROM nodes").await, 0);
}

/// One call is upstream when the log goes away. Others are refused, and it still gets its outcome.
async fn check_outage(app: &App, begin: impl FnOnce(), end: impl FnOnce()) {
    let gate = app.upstream.stall("/v2/contacts/slow");
    let outage = async {
        app.upstream.await_requests(1).await;
        begin();
        for reply in join_all((0..10).map(|_| app.get_contact("1"))).await {
            reply.refused(503, "log_unavailable");
            assert_eq!(reply.header("retry-after"), "1");
        }
        let tool = json!({"name": "call_connector", "arguments": {"project_id": app.project, "tool": "crm.get_contact", "args": {"id": "1"}}});
        app.api.rpc("tools/call", tool).await.refused(503, "log_unavailable");
        app.api.post("/v1/accounts/tokens", json!({"name": "never"})).await.refused(503, "log_unavailable");
        assert_eq!((app.anyone().get("/readyz").await.status, app.anyone().get("/healthz").await.status), (503, 200));
        gate.close();
    };
    let (slow, ()) = tokio::join!(app.get_contact("slow"), outage);
    assert_eq!(app.upstream.seen().len(), 1, "nothing went upstream unrecorded");
    end();
    eventually(async || (app.anyone().get("/readyz").await.status == 200).then_some(())).await;
    app.get_contact("1").await.ok();
    eventually(async || (app.status(&text(&slow.ok()["execution_id"])).await == "succeeded").then_some(())).await;
    assert_eq!(column(&app.api.get("/v1/accounts/tokens").await.ok()["tokens"], "/name"), ["Set-up"]);
}

#[tokio::test]
async fn with_the_disk_full_calls_get_503_and_nothing_leaves() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    let limit = |bytes| {
        prlimit(app.server.pid().cast_signed(), Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None).unwrap()
    };
    check_outage(&app, || limit(0), || limit(rlimit::INFINITY)).await;
}

async fn behind_a_relay() -> (App, Relay) {
    let mut storage = Storage::new(Engine::Postgres).await;
    let relay = Relay::start(storage.database_url.as_ref().unwrap()).await;
    storage.database_url = Some(relay.url.clone());
    let app = App::on(storage).await;
    app.apply(json!({"connectors": [app.crm(json!({}))]})).await;
    app.connect("crm", "Shared", SECRET).await;
    (app, relay)
}

#[tokio::test]
async fn with_the_database_down_calls_get_503_and_nothing_leaves() {
    let (app, relay) = behind_a_relay().await;
    check_outage(&app, || relay.down(), || relay.up()).await;
}

#[tokio::test]
async fn a_start_whose_commit_was_never_confirmed_ends_as_not_sent() {
    let (app, relay) = behind_a_relay().await;
    let count = async |kind| {
        app.storage.number(&format!("SELECT count(*) FROM events WHERE event_type = '{kind}'")).await as usize
    };
    // A cut loses the commit instead when it hits a batch with a heartbeat, so this goes on until one got through.
    eventually(async || {
        app.get_contact("1").await.ok();
        relay.cut_after(r#"{"started""#);
        app.get_contact("never").await.refused(503, "log_unavailable");
        (count("started").await > app.upstream.seen().len()).then_some(())
    })
    .await;
    eventually(async || (count("finished").await == count("started").await).then_some(())).await;
    assert!(column(&app.audit("call.finish").await, "/extra/result").contains(&"not_sent".into()));
    assert!(app.upstream.seen().iter().all(|seen| seen.target.ends_with("/1")));
}

#[tokio::test]
async fn a_gateway_does_not_start_on_a_forged_control_event() {
    let mut app = App::with_crm(Engine::Sqlite, json!({})).await;
    app.agent_token().await;
    app.server.stop().await;
    app.storage.tamper("UPDATE events SET payload = replace(payload, 'connector:execute', 'beeuni')").await;
    let refused =
        beeuni_tests::Finished::run(&mut app.storage.command(&["serve", "--listen", "127.0.0.1:0"]), "").await.exits(1);
    assert!(refused.stderr.contains("is damaged"), "{refused:?}");
}
