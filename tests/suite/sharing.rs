//! Who can use which account, and what happens to accounts when that changes.

use beeuni_tests::{App, Client, Engine, column, on_both_engines, principal, text};
use serde_json::{Value, json};

on_both_engines!(sharing_a_private_account_is_one_step, losing_a_connector_by_any_route_erases_private_accounts);

async fn with_agents(engine: Engine) -> App {
    let app = App::start(engine).await;
    let agents =
        json!({"helper": {"connectors": ["crm"]}, "other": {"connectors": "all"}, "idle": {"connectors": "none"}});
    app.apply(json!({"connectors": [app.crm(json!({}))], "agents": agents})).await;
    app
}

async fn added(app: &App, who: &Client, label: &str, audience: Option<&[Value]>) -> String {
    text(&app.add_account(who, label, audience).await.ok()["connection_id"])
}

#[tokio::test]
async fn each_kind_of_caller_reaches_each_kind_of_account_as_recorded() {
    let app = with_agents(Engine::Sqlite).await;
    let (member, peer) = (app.colleague("member", "member").await, app.colleague("peer", "member").await);
    let (manager, outsider) = (app.colleague("manager", "manager").await, app.person("outsider").await);
    let (group, (service, robot)) = (app.group("team", &[&member, &outsider]).await, app.service_account("ci").await);
    app.assign(("service_account", &service), "member", None).await.ok();
    let mut accounts = vec![("private", added(&app, &member.api, "private", None).await)];
    accounts.push(("everyone", added(&app, &app.api, "everyone", Some(&[])).await));
    for (label, kind, id) in [
        ("person", "user", &*member.id),
        ("group", "group", &group),
        ("service", "service_account", &service),
        ("agent", "agent", "helper"),
    ] {
        accounts.push((label, added(&app, &app.api, label, Some(&[principal(kind, id)])).await));
    }
    let session = async |who: &Client, agent: &str, visibility: &str| {
        app.session(who, json!({"agent": agent, "visibility": visibility})).await.1
    };
    let callers = [
        ("the member", member.api.clone()),
        ("the member's browser", member.browser.clone()),
        ("another member", peer.api.clone()),
        ("a manager", manager.api),
        ("the organisation's owner", app.api.clone()),
        ("the service account", robot.clone()),
        ("the agent, the member's private session", session(&member.api, "helper", "private").await),
        ("the agent, the member's shared session", session(&member.api, "helper", "project").await),
        ("the agent, another's private session", session(&peer.api, "helper", "private").await),
        ("the agent, the service account's session", session(&robot, "helper", "private").await),
        ("another agent, the member's private session", session(&member.api, "other", "private").await),
        ("another agent, the member's shared session", session(&member.api, "other", "project").await),
        ("an agent without the connector", session(&member.api, "idle", "private").await),
        ("in the group but not the project", outsider.api),
    ];
    let row = |name: &str, cells: &[String]| {
        let cells: Vec<_> = cells.iter().map(|cell| format!("{cell:<9}")).collect();
        format!("{name:<45}{}", cells.join(" ")).trim_end().to_owned() + "\n"
    };
    let headings = accounts.iter().map(|(label, _)| *label).chain(["(unnamed)"]).map(str::to_owned);
    let mut grid = row("", &Vec::from_iter(headings));
    for (name, who) in callers {
        let mut cells = Vec::new();
        for (label, id) in &accounts {
            let by_id = app.reach(&who, Some(id)).await;
            assert_eq!(by_id, app.reach(&who, Some(label)).await, "{name}, {label}");
            assert!(by_id.as_ref().ok().is_none_or(|reached| reached == label));
            cells.push(if by_id.is_ok() { "yes" } else { "-" }.to_owned());
        }
        cells.push(app.reach(&who, None).await.unwrap_or_else(|reason| reason));
        grid += &row(name, &cells);
    }
    insta::assert_snapshot!(grid);
}

async fn sharing_a_private_account_is_one_step(engine: Engine) {
    let app = with_agents(engine).await;
    let (friend, other) = (app.colleague("friend", "member").await, app.colleague("other", "member").await);
    let path = app.p(&format!("/connections/{}", added(&app, &app.api, "mine", None).await));
    let share = async |people: &[&str]| {
        let principals = Vec::from_iter(people.iter().map(|person| principal("user", person)));
        app.api.post(&format!("{path}/share"), json!({"principals": principals})).await
    };
    assert_eq!(app.api.get(&path).await.ok()["owner_id"], app.user);
    let before = app.audit("*").await;
    assert!(share(&[&friend.id, "nobody@example.com"]).await.status >= 400);
    assert_eq!(app.audit("*").await, before, "a share that fails changes nothing");
    share(&[&friend.email]).await.ok();
    assert_eq!(app.reach(&friend.api, Some("mine")).await.unwrap(), "mine");
    assert!(app.reach(&other.api, Some("mine")).await.is_err());
    // An audience that empties is nobody, and not everyone.
    app.api.delete(&app.a(&format!("/members/{}", friend.id))).await.ok();
    assert!(app.reach(&other.api, Some("mine")).await.is_err());
    let view = app.api.get(&path).await.ok();
    assert_eq!(view.get("owner_id"), Some(&Value::Null));
    assert_eq!((&view["everyone"], &view["shared_with"], &view["usable"]), (&json!(false), &json!([]), &json!(false)));
}

async fn losing_a_connector_by_any_route_erases_private_accounts(engine: Engine) {
    let app = with_agents(engine).await;
    let everyones = app.assignments().await.remove(0);
    app.revoke(&everyones).await.ok();
    let connector = text(&everyones["object_id"]);
    // The first call stores the day's key for arguments.
    app.reach(&app.api, None).await.unwrap_err();
    let secrets = async || app.storage.number("SELECT count(*) FROM vault").await;
    for route in ["grant", "membership", "group", "project", "organisation"] {
        let person = app.person(route).await;
        let group = app.group(route, &[&person]).await;
        let role = app.assign(("user", &person.id), "member", None).await.ok();
        let grant = app.assign(("group", &group), "agent_connector.user", Some(("connector", &connector))).await.ok();
        let without = secrets().await;
        let account = added(&app, &person.api, "mine", None).await;
        assert_eq!((app.reach(&person.api, None).await.unwrap(), secrets().await), ("mine".into(), without + 1));
        match route {
            "grant" => app.revoke(&grant).await,
            "membership" => app.api.delete(&app.a(&format!("/groups/{group}/members/{}", person.id))).await,
            "group" => app.api.delete(&app.a(&format!("/groups/{group}"))).await,
            "project" => app.revoke(&role).await,
            _ => app.api.delete(&app.a(&format!("/members/{}", person.id))).await,
        }
        .ok();
        assert!(app.reach(&person.api, Some(&account)).await.is_err(), "{route}");
        assert_eq!(secrets().await, without, "{route}");
    }
    assert_eq!(column(&app.audit("agent_connector.disconnect*").await, "/actor/type"), ["system"; 5]);
}

#[tokio::test]
async fn a_session_with_a_bound_private_account_cannot_be_shared() {
    let app = with_agents(Engine::Sqlite).await;
    added(&app, &app.api, "everyone", Some(&[])).await;
    added(&app, &app.api, "default", None).await;
    let bound = added(&app, &app.api, "bound", None).await;
    let terms = json!({"agent": "helper", "connector_bindings": {"crm": {"connection_id": bound}}});
    let (started, agent) = app.session(&app.api, terms).await;
    let path = app.p(&format!("/sessions/{}", text(&started["session_id"])));
    let share = async || app.api.put(&format!("{path}/visibility"), json!({"visibility": "project"})).await;
    assert_eq!(app.reach(&agent, None).await.unwrap(), "bound");
    share().await.is(409);
    agent.put(&format!("{path}/scope"), json!({"connector_bindings": {}})).await.is(403);
    app.api.delete(&app.p(&format!("/connections/{bound}"))).await.ok();
    assert_eq!(app.reach(&agent, None).await.unwrap_err(), "connector_not_connected", "no other account stands in");
    app.api.put(&format!("{path}/scope"), json!({"connector_bindings": {}})).await.ok();
    assert_eq!(app.reach(&agent, None).await.unwrap(), "default");
    share().await.ok();
    assert_eq!(app.reach(&agent, None).await.unwrap(), "everyone");
    app.api.delete(&path).await.ok();
    agent.get("/v1/me").await.is(401);
}

#[tokio::test]
async fn an_agents_grant_follows_the_manifest_from_the_next_call() {
    let app = with_agents(Engine::Sqlite).await;
    added(&app, &app.api, "everyone", Some(&[])).await;
    let (_, agent) = app.session(&app.api, json!({"agent": "helper"})).await;
    assert_eq!(app.reach(&agent, None).await.unwrap(), "everyone");
    let connectors = [app.crm(json!({})), app.crm(json!({"slug": "other"}))];
    app.apply(json!({"connectors": connectors, "agents": {"helper": {"connectors": ["other"]}}})).await;
    let reply = app.call_as(&agent, "crm.get_contact", json!({"id": "1"}), json!({})).await;
    let denial = reply.denied(403, "connector_not_assigned");
    let fields = ["agent", "granted", "manifest_revision", "manifest_commit"].map(|field| denial.get(field).unwrap());
    assert_eq!(json!(fields), json!(["helper", ["other"], 2, null]));
}
