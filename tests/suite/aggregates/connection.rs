use super::*;

fn add() -> ConnectionCommand {
    ConnectionCommand::Add {
        connector: id(1),
        owner: Owner::Member(id(2)),
        label: Label::parse(" 請求 ").unwrap(),
        is_default: true,
    }
}

fn store(secret: u128) -> ConnectionCommand {
    ConnectionCommand::StoreCredential(Credential {
        secret: id(secret),
        origins: vec![Origin::of(&"https://api.example/v1".parse().unwrap())],
    })
}

#[test]
fn events() {
    let commands = [
        add(),
        store(3),
        store(4),
        ConnectionCommand::SetDefault(false),
        ConnectionCommand::Rename(Label::parse("Billing").unwrap()),
        ConnectionCommand::Share { restricted: false, first: true },
        ConnectionCommand::Restrict,
        ConnectionCommand::Disconnect,
    ];
    insta::assert_snapshot!(stored::<Connection>(&history::<Connection>(commands)));
}

#[test]
fn replacing_or_disconnecting_erases_the_credential() {
    let given = history::<Connection>([add(), store(3)]);
    assert_eq!(Connection::erases(&when::<Connection>(&given, store(4)).unwrap()[0]), Some(id(3)));
    assert_eq!(
        when::<Connection>(&given, ConnectionCommand::Disconnect),
        Ok(vec![ConnectionEvent::Disconnected { erased: Some(id(3)) }])
    );
}

#[test]
fn a_disconnected_one_takes_no_command() {
    let given = history::<Connection>([add(), ConnectionCommand::Disconnect]);
    assert_eq!(refusal::<Connection>(&given, store(3)), "not_found");
    assert_eq!(refusal::<Connection>(&given, add()), "already_exists");
}

#[test]
fn a_label_cannot_pass_for_another_selector() {
    for label in ["me", "PROJECT", "ｍｅ", "7b1a16b2-0000-4000-8000-000000000000", "", "a\nb"] {
        assert_eq!(Label::parse(label).unwrap_err().code, "invalid_label", "{label}");
    }
}
