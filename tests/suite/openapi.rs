//! Importing OpenAPI, and the bytes that its actions put on the wire.

use beeuni_tests::{Answer, App, Engine, column, operation, text};
use serde_json::{Value, json};

fn parameter(name: &str, place: &str, schema: Value, style: Option<(&str, bool)>) -> Value {
    json!({"name": name, "in": place, "schema": schema, "style": style.map(|style| style.0), "explode": style.map(|style| style.1)})
}

async fn actions(app: &App) -> Value {
    app.api.get(&app.c("/catalog")).await.ok()["connectors"][0]["actions"].take()
}

#[tokio::test]
async fn a_path_value_stays_one_segment() {
    let app = App::with_crm(Engine::Sqlite, json!({})).await;
    for (value, sent) in [
        ("a/b", "a%2Fb"),
        ("a?x=1#y", "a%3Fx%3D1%23y"),
        ("50%", "50%25"),
        ("%2e%2e", "%252e%252e"),
        ("..\\;", "..%5C%3B"),
        ("山", "%E5%B1%B1"),
    ] {
        app.get_contact(value).await.ok();
        assert_eq!(app.upstream.last().target, format!("/v2/contacts/{sent}"));
    }
    for value in
        [json!(".."), json!("."), json!(""), json!(null), json!(["a"]), json!({"a": 1}), json!("x".repeat(40_000))]
    {
        app.call("crm.get_contact", json!({"id": value})).await.denied(400, "invalid_arguments");
    }
}

#[tokio::test]
async fn every_parameter_style_is_written_as_openapi_defines_it() {
    let app = App::start(Engine::Sqlite).await;
    let (list, object) = (json!(["a b", "c,d"]), json!({"eq": "x&y", "n": 1}));
    let cases = [
        ("query", None, &list, "/p?v=a%20b&v=c%2Cd"),
        ("query", None, &object, "/p?eq=x%26y&n=1"),
        ("query", Some(("form", false)), &list, "/p?v=a%20b,c%2Cd"),
        ("query", Some(("form", false)), &object, "/p?v=eq,x%26y,n,1"),
        ("query", Some(("spaceDelimited", false)), &json!([1, 2]), "/p?v=1%202"),
        ("query", Some(("pipeDelimited", false)), &json!([1, 2]), "/p?v=1%7C2"),
        ("query", Some(("deepObject", true)), &json!({"a": {"b": [true]}}), "/p?v%5Ba%5D%5Bb%5D%5B0%5D=true"),
        ("query", None, &json!([]), "/p"),
        ("query", None, &json!(null), "/p"),
        ("query", None, &json!(9007199254740993_u64), "/p?v=9007199254740993"),
        ("path", None, &list, "/p/a%20b,c%2Cd"),
        ("path", Some(("simple", true)), &object, "/p/eq=x%26y,n=1"),
        ("path", Some(("label", true)), &json!([1, 2]), "/p/.1.2"),
        ("path", Some(("matrix", true)), &json!([1, 2]), "/p/;v=1;v=2"),
        ("path", Some(("matrix", false)), &json!([1, 2]), "/p/;v=1,2"),
        ("header", None, &list, "a b,c,d"),
        ("cookie", None, &json!("a;b"), "v=a%3Bb"),
    ];
    for (place, style, value, expected) in cases {
        let path = if place == "path" { "/p/{v}" } else { "/p" };
        app.import(
            json!({"paths": {path: {"get": operation("go", json!([parameter("v", place, json!({"type": ["array", "object", "integer", "string"]}), style)]), None)}}}),
            json!({}),
        )
        .await;
        app.call("api.go", json!({"v": value})).await.ok();
        let sent = app.upstream.last();
        let written = match place {
            "header" => sent.header("v").unwrap(),
            "cookie" => sent.header("cookie").unwrap(),
            _ => &sent.target,
        };
        assert_eq!(written, expected, "{place} {style:?}");
    }
}

#[tokio::test]
async fn bodies_are_sent_in_the_media_type_of_the_operation() {
    let app = App::start(Engine::Sqlite).await;
    let exact = r#"{"z":9007199254740993,"a":[0.10000000000000000001,123456789012345678901234567890],"s":"é\n"}"#;
    let cases: [(&str, Value, &[u8]); 5] = [
        ("application/json", serde_json::from_str(exact).unwrap(), exact.as_bytes()),
        ("application/merge-patch+json", json!({"a": null}), br#"{"a":null}"#),
        (
            "application/x-www-form-urlencoded",
            json!({"amount": 5, "metadata": {"k": "v w"}, "to": ["a", "b"]}),
            b"amount=5&metadata%5Bk%5D=v%20w&to=a&to=b",
        ),
        ("text/plain", json!("一行目\r\n"), "一行目\r\n".as_bytes()),
        ("application/octet-stream", json!("AP8K"), b"\0\xff\n"),
    ];
    for (media_type, body, expected) in cases {
        app.import(
            json!({"paths": {"/p": {"post": operation("go", json!([]), Some((media_type, json!({}))))}}}),
            json!({}),
        )
        .await;
        app.call("api.go", json!({"body": body})).await.ok();
        let sent = app.upstream.last();
        assert_eq!((sent.header("content-type").unwrap(), &sent.body[..]), (media_type, expected));
        app.call("api.go", json!({})).await.denied(400, "invalid_arguments");
    }
}

#[tokio::test]
async fn policy_cannot_be_dodged_by_spelling_an_argument_differently() {
    let app = App::start(Engine::Sqlite).await;
    let parameters = json!([
        parameter("id", "path", json!({"type": "string"}), None),
        parameter("limit", "query", json!({"$ref": "#/components/schemas/Count"}), None),
        parameter("force", "query", json!({"type": "boolean"}), None),
        parameter("tag", "query", json!({"type": "array", "items": {"type": "string"}}), None),
        parameter("filter", "query", json!({"type": "object"}), None),
        parameter("key", "query", json!({"type": "string"}), None),
        parameter("X-Trace", "header", json!({"type": "string"}), None),
        parameter("Host", "header", json!({"type": "string"}), None),
    ]);
    let when = "args.id == '7' || has(args.limit) && args.limit == 100 || has(args.force) && args.force == true || has(args.tag) && '1' in args.tag";
    let description = json!({"paths": {"/p/{id}": {"get": operation("go", parameters, None)}}, "components": {"schemas": {"Count": {"type": "integer"}}}});
    app.import(description, json!({"auth": {"type": "api_key", "in": "query", "name": "key"}, "policies": [{"match": "go", "when": when, "action": "block"}]})).await;
    app.connect("api", "Shared", "k").await;
    for args in [
        json!({"id": 7}),
        json!({"id": "a", "limit": "100"}),
        json!({"id": "a", "force": "true"}),
        json!({"id": "a", "tag": 1}),
    ] {
        app.call("api.go", args).await.denied(403, "policy_block");
    }
    let smuggled = [
        ("limit", json!("0100")),
        ("limit", json!([100])),
        ("force", json!(1)),
        ("filter", json!({"limit": 100})),
        ("filter", json!({"key": "x"})),
    ];
    for (name, value) in
        smuggled.into_iter().chain([("key", json!("x")), ("Host", json!("x")), ("X-Trace", json!("a\r\nHost: x"))])
    {
        app.call("api.go", json!({"id": "a", name: value})).await.denied(400, "invalid_arguments");
    }
    // Of two keys of one name, the one that was judged is the one that is sent.
    app.api
        .raw("POST", &app.c("/call"), r#"{"connector": "api", "action": "go", "args": {"id": "7", "id": "8"}}"#)
        .await
        .ok();
    assert_eq!(Vec::from_iter(app.upstream.seen().into_iter().map(|seen| seen.target)), ["/p/8?key=k"]);
}

#[tokio::test]
async fn names_are_distinct_whatever_the_order_of_the_description() {
    let app = App::start(Engine::Sqlite).await;
    let named = |id: &str| json!({"get": operation(id, json!([]), None)});
    let long = "x".repeat(300);
    let mut paths = vec![
        ("/a", named("listUsers")),
        ("/b", named("list-users")),
        ("/c", named("repos/get-content")),
        ("/d/{id}", json!({"delete": {}})),
    ];
    paths.extend([("/e", named(&format!("{long}1"))), ("/f", named(&format!("{long}2"))), ("/g", named("顧客一覧"))]);
    app.import(json!({"paths": Value::from_iter(paths.clone())}), json!({})).await;
    let first = actions(&app).await;
    app.import(json!({"paths": Value::from_iter(paths.into_iter().rev())}), json!({})).await;
    assert_eq!(actions(&app).await, first);
    let names = column(&first, "/name");
    assert_eq!([&names[0], &names[3], &names[6]], ["delete_d_id", "repos_get_content", "顧客一覧"]);
    assert_eq!(first[0]["risk"], "destructive");
    for name in &names[1..] {
        app.call(&format!("api.{name}"), json!({})).await.ok();
    }
    assert_eq!(
        std::collections::HashSet::<String>::from_iter(app.upstream.seen().into_iter().map(|seen| seen.target)).len(),
        6
    );
}

#[tokio::test]
async fn arguments_of_one_name_in_several_places_stay_apart() {
    let app = App::start(Engine::Sqlite).await;
    let parameters = [("id", "query"), ("id", "path"), ("body", "query")]
        .map(|(name, place)| parameter(name, place, json!({}), None));
    app.import(json!({"paths": {"/p/{id}": {"put": operation("go", json!(parameters), Some(("application/json", json!({}))))}}}), json!({})).await;
    app.call("api.go", json!({"id": 1, "id_query": 2, "body_query": 3, "body": 4})).await.ok();
    assert_eq!((app.upstream.last().target.as_str(), app.upstream.last().json()), ("/p/1?id=2&body=3", json!(4)));
}

#[tokio::test]
async fn a_schema_carries_all_that_it_reaches_and_no_more() {
    let app = App::start(Engine::Sqlite).await;
    let reference = |name: &str| json!({"$ref": format!("#/components/schemas/{name}")});
    let schemas = json!({
        "List": {"type": "array", "items": reference("Person")},
        "Person": {"allOf": [reference("Person")], "properties": {"name": reference("Full%20name"), "example": {"type": "number", "minimum": 0, "exclusiveMinimum": true}}},
        "Full name": {"type": "string", "nullable": true, "example": {"$ref": "not a reference"}, "x-internal": true},
        "Unused": {},
    });
    app.import(json!({"paths": {"/p": {"post": operation("go", json!([]), Some(("application/json", reference("List"))))}}, "components": {"schemas": schemas}}), json!({})).await;
    insta::assert_snapshot!(format!("{:#}", actions(&app).await[0]));
}

#[tokio::test]
async fn a_broken_operation_is_a_warning_and_the_rest_import() {
    let app = App::start(Engine::Sqlite).await;
    let with = |parameters: Value| json!({"get": operation("broken", parameters, None)});
    let description = json!({
        "paths": {
            "/fine": {"get": operation("fine", json!([]), None), "trace": {}},
            "/dangling": with(json!([{"$ref": "#/components/parameters/Nothing"}])),
            "/loop": with(json!([{"$ref": "#/components/parameters/Loop"}])),
            "/unclosed/{id": with(json!([])),
            "@evil.example/": with(json!([])),
            "/upload": {"post": operation("upload", json!([]), Some(("multipart/form-data", json!({}))))},
            "/nonsense": 7,
        },
        "components": {"parameters": {"Loop": {"$ref": "#/components/parameters/Loop"}}},
    });
    let imported = app.import(description, json!({})).await;
    assert_eq!((&imported["status"], &imported["actions"]), (&json!("active"), &json!(1)));
    insta::assert_snapshot!(column(&imported["warnings"], "").join("\n"));
}

#[tokio::test]
async fn a_description_may_be_yaml_saved_on_windows_behind_a_redirect() {
    let app = App::start(Engine::Sqlite).await;
    let yaml = "\u{feff}openapi: 3.1.0\nservers:\n  - url: ./{version}\n    variables: {version: {default: v7}}\npaths:\n  /p:\n    get:\n      operationId: go\n      \
        parameters:\n        - {name: country, in: query, schema: {enum: [no, se]}}\n      responses:\n        200:\n          content: {application/vnd.api+json: {}}\n";
    app.upstream.serve("/specs/api.yaml", yaml.replace('\n', "\r\n"));
    app.upstream.on("/latest", |_| Answer::redirect(302, "/specs/api.yaml"));
    app.apply(json!({"connectors": [{"slug": "api", "provider": "openapi", "spec": format!("{}/latest", app.upstream.origin)}]})).await;
    assert_eq!(actions(&app).await[0]["inputSchema"]["properties"]["country"]["enum"], json!(["no", "se"]));
    app.call("api.go", json!({"country": "no"})).await.ok();
    let sent = app.upstream.last();
    assert_eq!(
        (sent.target.as_str(), sent.header("accept")),
        ("/specs/v7/p?country=no", Some("application/vnd.api+json"))
    );

    let swagger = app.import(json!({"openapi": null, "swagger": "2.0"}), json!({})).await;
    assert!(text(&swagger["error"]["message"]).contains("not OpenAPI 3"));
}

#[tokio::test]
async fn no_value_turns_a_call_into_another_request() {
    let app = App::start(Engine::Sqlite).await;
    let parameters = json!([
        parameter("id", "path", json!({"type": "string"}), None),
        parameter("untyped", "query", json!({}), None),
        parameter("filter", "query", json!({"type": "object"}), Some(("deepObject", true))),
        parameter("tenant", "header", json!({"type": "string"}), None),
    ]);
    let paths = json!({
        "/users/{id}": {"get": operation("get_user", parameters, None)},
        "/users/export": {"get": operation("export", json!([]), None)},
    });
    app.import(json!({"paths": paths}), json!({})).await;
    for args in [
        json!({"id": "export"}),
        json!({"id": "Export"}),
        json!({"id": "1", "untyped": {"admin": true}}),
        json!({"id": "1", "filter": {"a][role": "admin"}}),
        json!({"id": "1", "tenant": " other"}),
        json!({"id": "1", "filter": {"k".repeat(100_000): vec![0; 100_000]}}),
    ] {
        app.call("api.get_user", args).await.denied(400, "invalid_arguments");
    }
    assert_eq!(app.upstream.count(), 0);
    app.call("api.get_user", json!({"id": "exports", "untyped": 1})).await.ok();
}
