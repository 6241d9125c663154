//! The pages: in Chromium as a person uses them, and over HTTP for what a browser would refuse to send.

use beeuni_tests::{App, EMAIL, Engine, Finished, PASSWORD, Server, Storage, node_folder};
use serde_json::json;
use tokio::process::Command;

#[tokio::test]
async fn a_person_sets_up_connects_approves_and_denies_in_a_browser() {
    let (sample, storage) = (App::start(Engine::Sqlite).await, Storage::new(Engine::Sqlite).await);
    let mut server =
        Server::start(storage.command(&["serve", "--listen", "127.0.0.1:0"]).args(App::FLAGS), storage.folder()).await;
    let token = server.await_line("/setup?token=").await;
    let link = format!("{}/setup?token={token}", server.origin);
    let manifest = json!({"policy": {"default_mode": "risk"}, "connectors": [sample.crm(json!({}))]});
    Finished::run(
        Command::new("node").current_dir(node_folder()).args(["browser.mjs", &link, &manifest.to_string()]),
        "",
    )
    .await
    .exits(0);
    let [sent] = &sample.upstream.seen()[..] else { panic!("only the approved call is sent") };
    assert_eq!(
        (sent.header("authorization"), &sent.json()["to"][10]),
        (Some("Bearer typed-in-a-browser"), &json!("eleventh@other.example"))
    );
}

#[tokio::test]
async fn forms_work_only_from_the_gateways_own_pages() {
    let app = App::with_crm(Engine::Sqlite, json!({"sensitive": true})).await;
    let (browser, held) = (app.browser().await, app.get_contact("1").await.is(202));
    let url = held["approval_url"].as_str().unwrap();
    assert!(browser.get(url).await.header("content-security-policy").contains("frame-ancestors 'none'"));
    let approve = [("decision", "approve")];
    assert_eq!(browser.with("origin", "http://127.0.0.1:1").form(url, &approve).await.status, 403);
    assert_eq!(
        app.api.with("origin", &app.server.origin).form(url, &approve).await.status,
        303,
        "a token is sent to sign in"
    );
    assert_eq!(app.status(held["execution_id"].as_str().unwrap()).await, "pending_approval");
    assert_eq!(app.anyone().form("/sign-in", &[("email", EMAIL), ("password", PASSWORD)]).await.status, 403);
}

#[tokio::test]
async fn signing_in_never_leads_to_another_site() {
    let app = App::start(Engine::Sqlite).await;
    for next in [
        "//other.example",
        "https://other.example",
        "@other.example",
        ".other.example",
        "/\\other.example",
        "/\r\nSet-Cookie: a=b",
    ] {
        let reply = app
            .anyone()
            .with("origin", &app.server.origin)
            .form("/sign-in", &[("email", EMAIL), ("password", PASSWORD), ("next", next)])
            .await;
        assert_eq!(
            reply.header("location").parse::<url::Url>().unwrap().origin().ascii_serialization(),
            app.server.origin,
            "{next}"
        );
    }
}

#[tokio::test]
async fn people_join_link_and_sign_in_through_an_openid_provider() {
    let mut app = App::start(Engine::Sqlite).await;
    let node = |words: &[&str]| {
        let mut command = Command::new("node");
        command.current_dir(node_folder()).args(words);
        command
    };
    let redirect = format!("{}/sign-in/oidc/callback", app.server.origin);
    let provider = Server::start(&mut node(&["oidc-provider.mjs", &redirect]), app.storage.folder()).await;
    app.server.stop().await;
    let flags = [&App::FLAGS[..], &["--oidc-issuer", &provider.origin, "--oidc-client-id", "beeuni"]].concat();
    app.resume(&flags, &[("BEEUNI_OIDC_CLIENT_SECRET", "a secret: of+the/client")]).await;
    let invite = format!("{}/invite?token={}", app.server.origin, app.invite("newcomer@example.com", "member").await);
    let browsed = Finished::run(&mut node(&["single-sign-on.mjs", &invite, &provider.origin, PASSWORD]), "").await;
    assert_eq!(browsed.code, 0, "{}\n{}\n{}", browsed.stderr, app.server.output(), provider.output());
}
