//! Setting up, the master key, signing in and tokens.

use std::os::unix::fs::PermissionsExt;

use beeuni_tests::{App, Client, EMAIL, Engine, Finished, PASSWORD, Server, Storage, column, on_both_engines, text};
use futures_util::future::join_all;
use serde_json::json;

on_both_engines!(the_set_up_link_makes_one_owner, the_master_key_is_made_once_and_never_replaced);

const SERVE: [&str; 3] = ["serve", "--listen", "127.0.0.1:0"];

async fn the_set_up_link_makes_one_owner(engine: Engine) {
    let storage = Storage::new(engine).await;
    let mut server = Server::start(&mut storage.command(&SERVE), storage.folder()).await;
    let (token, visitor) =
        (server.await_line("/setup?token=").await, Client::new(&server.origin).with("origin", &server.origin));
    let submit = async |token: &str, email: &str, password| {
        visitor.form("/setup", &[("token", token), ("email", email), ("password", password)]).await
    };
    assert_eq!((visitor.get("/setup").await.status, submit("guess", EMAIL, PASSWORD).await.status), (403, 403));
    assert_eq!(
        (submit(&token, EMAIL, "short").await.status, submit(&token, "nobody", PASSWORD).await.status),
        (400, 400)
    );
    let replies =
        join_all((0..3).map(async |n| submit(&token, &format!("o{n}@example.com"), PASSWORD).await.status)).await;
    assert_eq!(
        (
            replies.iter().filter(|status| **status == 200).count(),
            visitor.get(&format!("/setup?token={token}")).await.status
        ),
        (1, 409)
    );

    let again =
        Finished::run(&mut storage.command(&["bootstrap", "--email", EMAIL, "--password-stdin", "--json"]), PASSWORD)
            .await
            .exits(1);
    assert_eq!(again.json()["error"], "already_set_up");
    server.stop().await;
    let mut restarted = Server::start(&mut storage.command(&SERVE), storage.folder()).await;
    Client::new(&restarted.origin).get("/readyz").await.ok();
    restarted.stop().await;
    assert!(!restarted.output().contains("/setup"));
}

async fn the_master_key_is_made_once_and_never_replaced(engine: Engine) {
    let storage = Storage::new(engine).await;
    let path = storage.folder().join("master.key");
    for _ in 0..2 {
        Server::start(storage.command(&SERVE).env_remove("BEEUNI_MASTER_KEY"), storage.folder()).await.stop().await;
    }
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let refusal = async |command: &mut _| Finished::run(command, "").await.exits(1).stderr;
    assert!(refusal(&mut storage.command(&SERVE)).await.contains("master key does not fit"));
    assert!(refusal(storage.command(&SERVE).env("BEEUNI_MASTER_KEY", "c2hvcnQ=")).await.contains("32 bytes in base64"));
    std::fs::remove_file(&path).unwrap();
    assert!(refusal(storage.command(&SERVE).env_remove("BEEUNI_MASTER_KEY")).await.contains("needs its master key"));
    assert!(!path.exists());
}

#[tokio::test]
async fn a_browser_signs_in_and_out() {
    let app = App::start(Engine::Sqlite).await;
    let login = async |who: Client, email: &str, password: &str| {
        who.post("/v1/auth/login", json!({"email": email, "password": password})).await
    };
    let unknown = login(app.anyone(), "nobody@example.com", PASSWORD).await.refused(401, "invalid_credentials");
    assert_eq!(login(app.anyone(), EMAIL, "wrong").await.refused(401, "invalid_credentials"), unknown);
    login(app.anyone().with("origin", "http://127.0.0.1:1"), EMAIL, PASSWORD).await.refused(403, "origin_mismatch");

    let signed_in = login(app.anyone(), " Owner@Example.com", PASSWORD).await;
    let (browser, cookie) = (app.anyone().browser(&signed_in), signed_in.header("set-cookie"));
    assert!(cookie.contains("HttpOnly") && cookie.contains("SameSite=Lax") && !cookie.contains("Secure"));
    assert_eq!(browser.get("/v1/me").await.ok()["credential_kind"], "browser_session");
    app.api.bearer(cookie.split(['=', ';']).nth(1).unwrap()).get("/v1/me").await.refused(401, "unauthenticated");
    browser.post("/v1/auth/logout", json!({})).await.ok();
    browser.get("/v1/me").await.refused(401, "unauthenticated");

    let guesses = join_all((0..12).map(|_| login(app.anyone(), EMAIL, "wrong"))).await;
    let throttled: Vec<_> = guesses.iter().filter(|reply| reply.status == 429).collect();
    assert!(throttled.len() >= 7 && throttled[0].header("retry-after").parse::<u64>().unwrap() <= 61);
}

#[tokio::test]
async fn behind_https_the_cookie_is_secure_and_links_use_the_public_url() {
    let mut app = App::with_crm(Engine::Sqlite, json!({"sensitive": true})).await;
    app.server.stop().await;
    app.resume(&App::FLAGS, &[("BEEUNI_PUBLIC_URL", "https://beeuni.example.com/")]).await;
    let signed_in = app.anyone().post("/v1/auth/login", json!({"email": EMAIL, "password": PASSWORD})).await;
    assert!(signed_in.header("set-cookie").starts_with("__Host-") && signed_in.header("set-cookie").contains("Secure"));
    assert!(
        text(&app.get_contact("1").await.is(202)["approval_url"]).starts_with("https://beeuni.example.com/projects/")
    );
}

#[tokio::test]
async fn personal_tokens_are_listed_without_their_value_and_revoked() {
    let app = App::start(Engine::Sqlite).await;
    let made = app
        .api
        .post("/v1/accounts/tokens", json!({"name": "ci", "expires_at": "2999-01-01T09:00:00+09:00"}))
        .await
        .ok();
    let (token, path) = (text(&made["token"]), format!("/v1/accounts/tokens/{}", text(&made["token_id"])));
    let listed = app.api.bearer(&token).get("/v1/accounts/tokens").await;
    assert_eq!(column(&listed.ok()["tokens"], "/expires_at"), ["", "2999-01-01T00:00:00.000Z"]);
    assert!(token.starts_with("beeuni_pat_") && !listed.text.contains(&token));
    app.api.delete(&path).await.ok();
    app.api.delete(&path).await.refused(404, "not_found");
    app.api.bearer(&token).get("/v1/me").await.refused(401, "unauthenticated");
    for request in [
        json!({"name": ""}),
        json!({"name": "a", "scope": "admin"}),
        json!({"name": "a", "expires_at": "2001-01-01T00:00:00Z"}),
        json!({"name": "a", "expires": 1}),
    ] {
        app.api.post("/v1/accounts/tokens", request).await.refused(400, "invalid_request");
    }
}
