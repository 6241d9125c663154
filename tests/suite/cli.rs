//! The command line.

use std::os::unix::fs::PermissionsExt;

use beeuni_tests::{App, Client, EMAIL, Engine, Finished, PASSWORD, SECRET, Server, Storage, column, text};
use serde_json::json;

#[tokio::test]
async fn from_login_to_a_call() {
    let _steady = crate::steady_snapshots();
    let app = App::start(Engine::Sqlite).await;
    let rules = json!([{"match": "send_*", "action": "require_approval"}, {"match": "delete_*", "action": "block"}]);
    let write = |name: &str, content: String| std::fs::write(app.storage.folder().join(name), content).unwrap();
    write(
        "beeuni.yaml",
        format!("\u{feff}connectors:\r\n  - {}\r\n", app.crm(json!({"name": "顧客 CRM", "policies": rules}))),
    );
    write("bad.yaml", "policies:\n  - match: '*'\n    action: blok\n".into());
    write("args.json", "\u{feff}{\"id\": 9007199254740993}\r\n".into());
    let (password, secret) = (format!("{PASSWORD}\r\n"), format!("{SECRET}\n"));
    let session: [(&[&str], &str); 21] = [
        (&["connectors", "ls", "--host", &app.server.origin], ""),
        (&["login", "--host", &app.server.origin, "--email", EMAIL], "wrong"),
        (&["login", "--host", &app.server.origin, "--email", EMAIL], &password),
        (&["connectors", "ls"], ""),
        (&["apply", "-f", "bad.yaml"], ""),
        (&["apply"], ""),
        (&["connectors", "credential", "crm"], "first-key"),
        (&["connectors", "credential", "crm"], &secret),
        (&["connectors", "credential", "crm", "--label", "Second"], "second-key"),
        (&["connectors", "credential", "crm"], "which-one"),
        (&["connectors", "accounts", "crm"], ""),
        (&["connectors", "show", "crm"], ""),
        (&["connectors", "show", "crm.get_contact"], ""),
        (&["connectors", "search", "send", "mail"], ""),
        (&["connectors", "call", "crm", "get_contact", "@args.json"], ""),
        (&["connectors", "call", "crm.get_contact", "-", "--account", "second"], r#"{"id": "7"}"#),
        (&["connectors", "call", "crm.send_email", r#"{"body": {}}"#, "--reason", "Asked to"], ""),
        (&["connectors", "call", "crm.delete_contact", r#"{"id": "7"}"#], ""),
        (&["connectors", "call", "crm.get_contact", "{id: 7}"], ""),
        (&["connectors", "rm", "crm"], ""),
        (&["connectors", "rm", "crm", "--yes"], ""),
    ];
    let mut transcript = String::new();
    for (words, stdin) in session {
        let Finished { code, stdout, stderr } = Finished::run(&mut app.storage.command(words), stdin).await;
        transcript += &format!("$ beeuni {}\n{stdout}{stderr}[exit {code}]\n\n", words.join(" "));
    }
    insta::assert_snapshot!(transcript.replace(app.storage.folder().to_str().unwrap(), "~"));
    let keys = Vec::from_iter(app.upstream.seen().iter().map(|seen| seen.header("authorization").unwrap().to_owned()));
    assert_eq!(keys, [format!("Bearer {SECRET}"), "Bearer second-key".into()]);
    assert_eq!(
        app.storage.folder().join("config/beeuni/login.json").metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(column(&app.audit("sign_in.*").await, "/event/code"), ["sign_in.fail", "sign_in.start", "sign_in.end"]);
}

#[tokio::test]
async fn a_saved_token_goes_to_no_other_host() {
    let app = App::start(Engine::Sqlite).await;
    Finished::run(&mut app.storage.command(&["login", "--host", &app.server.origin, "--token-stdin"]), &app.token)
        .await
        .exits(0);
    let elsewhere = Finished::run(&mut app.storage.command(&["connectors", "ls", "--host", &app.upstream.origin]), "")
        .await
        .exits(1);
    assert!(elsewhere.stderr.contains("not signed in") && app.upstream.seen().is_empty());
}

#[tokio::test]
async fn with_json_both_results_and_errors_are_json() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    assert_eq!(
        app.cli(&["connectors", "ls", "--json"], "").await.exits(0).json(),
        app.api.get(&app.c("/connectors")).await.ok()
    );
    assert_eq!(
        app.cli(&["--json", "connectors", "show", "nothing"], "").await.exits(1).json()["error"],
        "connector_not_found"
    );
    assert_eq!(app.cli(&["apply", "-f", "-", "--json"], "polices: []").await.exits(1).json()["problems"][0]["line"], 1);
    assert_eq!(app.cli(&["connectors", "call", "crm", "--json"], "").await.exits(2).json()["error"], "bad_usage");

    let made = app.cli(&["tokens", "new", "agent", "--scope", "connector:execute", "--json"], "").await.exits(0).json();
    assert!(app.cli(&["tokens", "ls"], "").await.exits(0).stdout.contains("connector:execute"));
    app.cli(&["tokens", "rm", &text(&made["token_id"])], "").await.exits(0);
    app.api.bearer(&text(&made["token"])).get("/v1/me").await.is(401);
}

#[tokio::test]
async fn an_upstreams_text_cannot_command_the_terminal() {
    let app = App::start(Engine::Sqlite).await;
    app.import(json!({"paths": {"/p": {"get": {"summary": "Safe\u{1b}[2J\u{202e}"}}}}), json!({})).await;
    for words in [["connectors", "show", "api"], ["connectors", "show", "api.get_p"]] {
        assert!(app.cli(&words, "").await.exits(0).stdout.contains("Safe⟦U+001B⟧[2J⟦U+202E⟧"));
    }
}

#[tokio::test]
async fn the_demo_shows_three_calls_lets_one_be_approved_and_leaves_nothing() {
    let storage = Storage::new(Engine::Sqlite).await;
    let temporary = tempfile::tempdir().unwrap();
    let mut demo = Server::start(storage.command(&["demo"]).env("TMPDIR", temporary.path()), storage.folder()).await;
    demo.await_line("Press Ctrl-C").await;
    let shown = demo.output();
    assert!(
        ["1. Allowed", "Example Ltd", "2. Blocked", "policy_block", "3. Held"].iter().all(|part| shown.contains(part)),
        "{shown}"
    );

    let anyone = Client::new(&demo.origin);
    let snippet: serde_json::Value =
        serde_json::from_str(&format!(r#"{{"mcpServers"{}"#, demo.await_line(r#"{"mcpServers""#).await)).unwrap();
    let agent = anyone.with("authorization", &text(&snippet["mcpServers"]["beeuni"]["headers"]["Authorization"]));
    assert_eq!(agent.get("/v1/me").await.ok()["scope"], "connector:execute");
    assert!(!agent.tool("list_projects", json!({})).await.0);
    let login = json!({"email": demo.await_line("Email:").await, "password": demo.await_line("Password:").await});
    let browser = anyone.browser(&anyone.post("/v1/auth/login", login).await);
    browser.form(&demo.await_line("deny it at").await, &[("decision", "approve")]).await.is(303);
    demo.await_line(r#""queued":true"#).await;
    demo.stop().await;
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}
