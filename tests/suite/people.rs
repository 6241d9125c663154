//! Invites, the organisation's roles, service accounts, passwords, and who may approve.

use beeuni_tests::{App, EMAIL, Engine, Finished, PASSWORD, text};
use serde_json::json;

#[tokio::test]
async fn an_invite_works_once_and_never_takes_over_a_user() {
    let app = App::start(Engine::Sqlite).await;
    let accept = async |token: &str| {
        app.anyone().post("/v1/auth/accept-invite", json!({"token": token, "password": "another long password"})).await
    };
    let (replaced, token) =
        (app.invite("new@example.com", "owner").await, app.invite("NEW@example.com", "member").await);
    assert!(accept(&replaced).await.status >= 400);
    accept(&token).await.ok();
    assert!(accept(&token).await.status >= 400);

    let leaver = app.person("leaver").await;
    app.api.delete(&app.a(&format!("/members/{}", leaver.id))).await.ok();
    accept(&app.invite(&leaver.email, "member").await).await.refused(403, "sign_in_required");
    assert!(!app.storage.holds(&token).await);
}

#[tokio::test]
async fn nobody_gives_more_than_they_have_and_one_owner_stays() {
    let app = App::start(Engine::Sqlite).await;
    let admin = app.person("admin").await;
    let (own, owners) = (app.a(&format!("/members/{}", admin.id)), app.a(&format!("/members/{}", app.user)));
    app.api.put(&own, json!({"role": "admin"})).await.ok();
    admin.api.put(&own, json!({"role": "owner"})).await.is(403);
    admin.api.post(&app.a("/invites"), json!({"email": "ally@example.com", "role": "owner"})).await.is(403);
    admin.api.delete(&owners).await.is(403);
    app.api.delete(&owners).await.is(409);
    app.api.put(&owners, json!({"role": "member"})).await.is(409);

    let sent = admin.api.post(&app.a("/invites"), json!({"email": "ally@example.com", "role": "admin"})).await.ok();
    app.api.delete(&own).await.ok();
    let accepted =
        app.anyone().post("/v1/auth/accept-invite", json!({"token": sent["token"], "password": PASSWORD})).await;
    assert!(accepted.status >= 400, "an invite is no better than its sender");
}

#[tokio::test]
async fn rotating_a_service_account_ends_its_token_and_its_sessions() {
    let app = App::start(Engine::Sqlite).await;
    app.apply(json!({"agents": {"helper": {"connectors": "all"}}})).await;
    let (id, old) = app.service_account("ci").await;
    app.assign(("service_account", &id), "member", None).await.ok();
    let (_, agent) = app.session(&old, json!({"agent": "helper"})).await;
    let path = app.a(&format!("/service-accounts/{id}"));
    let new = old.bearer(&text(&app.api.raw("POST", &format!("{path}/token"), "").await.ok()["token"]));
    let statuses =
        async || [old.get("/v1/me").await.status, agent.get("/v1/me").await.status, new.get("/v1/me").await.status];
    assert_eq!(statuses().await, [401, 401, 200]);
    app.api.delete(&path).await.ok();
    assert_eq!(statuses().await, [401; 3]);
}

#[tokio::test]
async fn a_new_password_signs_other_browsers_out() {
    let app = App::start(Engine::Sqlite).await;
    let (here, there) = (app.browser().await, app.browser().await);
    let change = |current| json!({"current_password": current, "new_password": "the second password"});
    let login = async |password: &str| {
        app.anyone().post("/v1/auth/login", json!({"email": EMAIL, "password": password})).await.status
    };
    app.api.put("/v1/auth/password", change(PASSWORD)).await.is(403);
    here.put("/v1/auth/password", change("a wrong guess")).await.is(403);
    here.put("/v1/auth/password", change(PASSWORD)).await.ok();
    assert_eq!([here.get("/v1/me").await.status, there.get("/v1/me").await.status], [200, 401]);
    assert_eq!([login(PASSWORD).await, login("the second password").await], [401, 200]);

    let recover = ["recover", "--email", EMAIL, "--password-stdin", "--compromised"];
    Finished::run(&mut app.storage.command(&recover), "the third password\n").await.exits(0);
    assert_eq!([here.get("/v1/me").await.status, app.api.get("/v1/me").await.status], [401; 2]);
    assert_eq!([login("the second password").await, login("the third password").await], [401, 200]);
}

#[tokio::test]
async fn without_self_approval_only_another_manager_decides() {
    let app = App::start(Engine::Sqlite).await;
    let rules = json!([{"match": "*", "action": "require_approval", "self_approval": false}]);
    app.apply(
        json!({"connectors": [app.crm(json!({"policies": rules}))], "agents": {"helper": {"connectors": "all"}}}),
    )
    .await;
    app.connect("crm", "Shared", "a-key").await;
    let (starter, member) = (app.colleague("starter", "manager").await, app.colleague("member", "member").await);
    let (_, agent) = app.session(&starter.api, json!({"agent": "helper"})).await;
    let call = async || app.call_as(&agent, "crm.get_contact", json!({"id": "1"}), json!({})).await;
    let url = text(&call().await.is(202)["approval_url"]);
    let mut statuses = Vec::new();
    for browser in [&starter.browser, &member.browser, &app.browser().await] {
        statuses.push(browser.form(&url, &[("decision", "approve")]).await.status);
    }
    assert_eq!(statuses, [403, 404, 303]);
    call().await.ok();
}

#[tokio::test]
async fn the_command_line_manages_people_and_access() {
    let _steady = crate::steady_snapshots();
    let mut settings = insta::Settings::clone_current();
    settings.add_filter(r"beeuni_[a-z]+_[\w-]+", "<token>");
    let _tokens = settings.bind_to_scope();
    let app = App::start(Engine::Sqlite).await;
    app.apply(
        json!({"connectors": [app.crm(json!({"sensitive": true}))], "agents": {"helper": {"connectors": ["crm"]}}}),
    )
    .await;
    app.person("member").await;
    let account = text(&app.add_account(&app.api, "Mine", None).await.ok()["connection_id"]);
    let (session, agent) = app.session(&app.api, json!({"agent": "helper", "name": "Triage"})).await;
    let call = app.call_as(&agent, "crm.get_contact", json!({"id": "1"}), json!({})).await.held();
    let script = format!(
        "whoami; members invite new@example.com --role admin; members invites; members ls
        groups new 営業; groups add 営業 member@example.com; groups show 営業; groups ls; service-accounts new ci
        access grant --group 営業 --role member; access grant --service-account ci --connector crm; access grant --user nobody@example.com
        connectors connections add crm Sales team --group 営業; connectors connections share {account} --agent helper
        connectors connections rename {account} Ours; connectors connections default {account}; connectors connections ls
        access ls; access who {account}; access what --user member@example.com
        connectors connect crm --label Work; sessions ls; sessions scope {session} --bind crm={account}; review; review show {call}
        sessions rm {session}; connectors connections rm {account}; members rm member@example.com
        access revoke {everyones}; projects ls; projects new Second",
        session = text(&session["session_id"]), everyones = text(&app.assignments().await[0]["assignment_id"]),
    );
    let mut transcript = String::new();
    for line in script.split([';', '\n']).map(str::trim) {
        let Finished { code, stdout, stderr } = app.cli(&Vec::from_iter(line.split(' ')), "a-key").await;
        transcript += &format!("$ beeuni {line}\n{stdout}{stderr}[exit {code}]\n\n");
    }
    insta::assert_snapshot!(transcript);
}
