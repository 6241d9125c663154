//! Where the gateway connects. The address table is tested as a function, so no test dials anything but loopback.

use beeuni_tests::{App, Engine, Upstream, column, text};
use providers::egress::{Guard, tls_provider};
use serde_json::json;

#[test]
fn only_public_addresses_are_admitted_and_only_over_tls() {
    let guard = Guard::default();
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 100.100.100.200 127.0.0.1 168.63.129.16 169.254.169.254 172.16.0.1 172.31.255.255 192.0.0.192 \
        192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2001::1 \
        2001:db8::1 2002:7f00:1::1 fc00::1 fd00:ec2::254 fe80::1 ff02::1";
    for address in private.split(' ') {
        assert!(!guard.admits(address.parse().unwrap(), true), "{address}");
    }
    for address in
        "1.1.1.1 100.128.0.1 172.32.0.1 223.255.255.255 ::ffff:8.8.8.8 64:ff9b::808:808 2606:4700::1111".split(' ')
    {
        assert!(
            guard.admits(address.parse().unwrap(), true) && !guard.admits(address.parse().unwrap(), false),
            "{address}"
        );
    }
}

#[test]
fn an_allowed_range_admits_itself_over_plain_http_and_nothing_more() {
    let guard = Guard::new(vec!["10.1.0.0/16".parse().unwrap(), "fd00::/64".parse().unwrap()]);
    for url in [
        "http://10.1.2.3/",
        "http://10.1.2.3:8080/a",
        "http://[::ffff:a01:203]/",
        "http://[fd00::1]:80/",
        "https://api.example/",
    ] {
        assert!(guard.check_url(url).is_ok(), "{url}");
    }
    for url in ["https://10.2.0.1/", "http://1.1.1.1/", "https://[::1]/", "https://[::1]:8443/10.1.2.3"] {
        assert!(guard.check_url(url).is_err(), "{url}");
    }
    assert!(Guard::default().check_url("http://api.example/").is_err());
}

#[tokio::test]
async fn by_default_loopback_is_refused_however_it_is_spelt() {
    let mut app = App::with_crm(Engine::Sqlite, json!({})).await;
    let port = app.upstream.origin.rsplit(':').next().unwrap().to_owned();
    let named = app.crm(json!({"slug": "named", "auth": null, "base_url": format!("https://localhost:{port}")}));
    app.apply(json!({"connectors": [app.crm(json!({})), named]})).await;
    app.server.stop().await;
    app.resume(&[], &[]).await;
    app.get_contact("1").await.denied(403, "egress_blocked");
    assert_eq!(app.audit("agent_connector.call_api").await, json!([]));
    app.call("named.get_contact", json!({"id": "1"})).await.denied(403, "egress_blocked");
    assert_eq!(column(&app.audit("call.finish").await, "/extra/result"), ["not_sent"]);

    for host in ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433", "0x7f.1"] {
        let applied = app
            .apply(
                json!({"connectors": [{"slug": "a", "provider": "mcp", "url": format!("https://{host}:{port}/mcp")}]}),
            )
            .await;
        assert_eq!(applied[0]["error"]["code"], "egress_blocked", "{host}");
        app.call("a.anything", json!({})).await.denied(403, "egress_blocked");
    }
    assert!(app.upstream.seen().is_empty());
}

#[tokio::test]
async fn https_trusts_the_systems_certificates_and_ignores_ambient_proxies() {
    let rcgen::CertifiedKey { cert, signing_key } = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(tls_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap();
    let config = config
        .with_no_client_auth()
        .with_single_cert(vec![cert.der().clone()], signing_key.serialize_der().try_into().unwrap());
    let (mut app, secure, proxy) =
        (App::start(Engine::Sqlite).await, Upstream::start_tls(config.unwrap()).await, Upstream::start().await);
    app.apply(json!({"connectors": [app.crm(json!({"auth": null, "base_url": secure.origin}))]})).await;
    assert!(text(&app.get_contact("1").await.failed(500, "upstream_unreachable")["reason"]).contains("certificate"));

    let trusted = app.storage.folder().join("ca.pem");
    std::fs::write(&trusted, cert.pem()).unwrap();
    app.server.stop().await;
    app.resume(
        &App::FLAGS,
        &[("SSL_CERT_FILE", trusted.to_str().unwrap()), ("HTTPS_PROXY", &proxy.origin), ("ALL_PROXY", &proxy.origin)],
    )
    .await;
    app.get_contact("1").await.ok();
    assert_eq!((secure.seen().len(), proxy.seen().len()), (1, 0));
}
