use super::*;

fn declaration(fields: &str) -> Declaration {
    let text =
        format!("connectors: [{{slug: crm, provider: openapi, spec: 'https://docs.example/crm.json', {fields}}}]");
    Manifest::parse(&text).unwrap().connectors.remove(0)
}

fn read(server: &str) -> Reading {
    Ok(CatalogRef { digest: Digest([1; 32]), server: Some(server.parse().unwrap()), actions: 3, warnings: vec![] })
}

fn unreadable() -> Reading {
    Err(CatalogError { code: "upstream_error".into(), message: "The service answered with status 500.".into() })
}

fn create() -> ConnectorCommand {
    ConnectorCommand::Create { project: id(1), declaration: declaration(""), reading: read("https://api.example/v1") }
}

fn redeclare(fields: &str, reading: Reading, holds_accounts: bool) -> ConnectorCommand {
    ConnectorCommand::Redeclare { declaration: declaration(fields), reading, holds_accounts }
}

#[test]
fn events() {
    let changed = "name: CRM, enabled: false, allowed_url_prefixes: ['https://files.example/up/'], headers: {X-Client: a}, \
            auth: {type: api_key, in: query, name: key}, policies: [{match: 'get_*', when: 'args.id == \"1\"', action: block}]";
    insta::assert_snapshot!(stored::<Connector>(&history::<Connector>([
        create(),
        redeclare(changed, unreadable(), true),
        ConnectorCommand::Withdraw { holds_accounts: true },
        redeclare(changed, read("https://other.example"), true),
        redeclare(changed, read("https://api.example/v1"), true),
        ConnectorCommand::Delete,
    ])));
}

#[test]
fn the_same_declaration_changes_nothing() {
    assert_eq!(
        when::<Connector>(&history::<Connector>([create()]), redeclare("", read("https://api.example/v1"), true)),
        Ok(vec![])
    );
}

#[test]
fn a_new_origin_deletes_it_unless_it_holds_accounts() {
    let (given, moved) = (history::<Connector>([create()]), "base_url: 'https://api.example:8443'");
    let to = Origin::of(&"https://api.example:8443".parse().unwrap());
    assert_eq!(when::<Connector>(&given, redeclare(moved, unreadable(), false)), Ok(vec![ConnectorEvent::Deleted {}]));
    assert_eq!(
        when::<Connector>(&given, redeclare(moved, unreadable(), true)),
        Ok(vec![ConnectorEvent::Suspended(Suspension::EndpointChanged { to })])
    );
}

#[test]
fn it_is_suspended_once_and_restored_whole() {
    let given = history::<Connector>([create(), ConnectorCommand::Withdraw { holds_accounts: true }]);
    assert_eq!(when::<Connector>(&given, ConnectorCommand::Withdraw { holds_accounts: true }), Ok(vec![]));
    assert_eq!(
        when::<Connector>(&given, redeclare("", read("https://api.example/v1"), true)),
        Ok(vec![ConnectorEvent::Restored {}])
    );
}

#[test]
fn a_deleted_one_stays_deleted() {
    let given = history::<Connector>([create(), ConnectorCommand::Delete]);
    assert_eq!(refusal::<Connector>(&given, create()), "already_exists");
    assert_eq!(refusal::<Connector>(&given, redeclare("", unreadable(), false)), "not_found");
}
