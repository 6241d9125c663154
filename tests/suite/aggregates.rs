//! Given these events, when this command, then these events. The snapshots pin how events are stored.

use std::time::Duration;

use cqrs_es::test::TestFramework;
use cqrs_es::{Aggregate, DomainEvent};
use domain::access::{Actor, CredentialKind, Reason};
use domain::call::*;
use domain::catalog::Risk;
use domain::connection::{Connection, ConnectionCommand, ConnectionEvent, Credential, Label, Owner};
use domain::connector::*;
use domain::identity::*;
use domain::manifest::Manifest;
use domain::policy::Basis;
use domain::{Digest, Event, NodeId, Origin, Refusal, Sealed, Stream, Time};
use uuid::Uuid;

const NOW: Time = Time::from_millis(1_900_000_000_000);

fn id<Id: From<Uuid>>(number: u128) -> Id {
    Uuid::from_u128(number).into()
}

fn when<A: Stream>(given: &[A::Event], command: A::Command) -> Result<Vec<A::Event>, Refusal> {
    TestFramework::<A>::with(()).given(given.to_vec()).when(command).inspect_result()
}

fn refusal<A: Stream>(given: &[A::Event], command: A::Command) -> &'static str {
    when::<A>(given, command).unwrap_err().code
}

/// The events of these commands, each given all before it.
fn history<A: Stream>(commands: impl IntoIterator<Item = A::Command>) -> Vec<A::Event> {
    commands
        .into_iter()
        .fold(Vec::new(), |given, command| [given.clone(), when::<A>(&given, command).unwrap()].concat())
}

/// As the log holds them. Each must also read back.
fn stored<A: Stream>(events: &[A::Event]) -> String {
    let line = |event: &A::Event| {
        let (payload, version) = (serde_json::to_string(event).unwrap(), event.event_version());
        assert_eq!(&serde_json::from_str::<A::Event>(&payload).unwrap(), event);
        Event::decode(<A as Aggregate>::TYPE, &Uuid::nil().to_string(), &version, &payload).unwrap();
        format!("{} {} v{version} {payload}\n", <A as Aggregate>::TYPE, event.event_type())
    };
    events.iter().map(line).collect()
}

mod connector {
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
        ConnectorCommand::Create {
            project: id(1),
            declaration: declaration(""),
            reading: read("https://api.example/v1"),
        }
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
        assert_eq!(
            when::<Connector>(&given, redeclare(moved, unreadable(), false)),
            Ok(vec![ConnectorEvent::Deleted {}])
        );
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
}

mod connection {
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
}

mod pending_call {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);
    const DONE: Outcome = Outcome { result: Ending::Succeeded, status: Some(200), ms: 12 };

    fn facts() -> Facts {
        let (slug, action, args) = ("crm".into(), "send_email".into(), Arguments::Sealed(Sealed("key.text".into())));
        let (connector, connection, basis) = (Some(id(2)), Some(id(3)), Some(Basis::ConnectorRule(1)));
        Facts { project: id(1), slug, action, selector: Some("me".into()), connector, connection, basis, args }
    }

    fn hold(self_approval: bool) -> CallCommand {
        let request = ApprovalRequest {
            requester: Actor::User(id(4)),
            digest: Digest([2; 32]),
            risk: Risk::Write,
            self_approval,
            context: None,
        };
        CallCommand::Hold { call: facts(), request, now: NOW }
    }

    fn decide(choice: Choice, by: u128, after: Duration) -> CallCommand {
        CallCommand::Decide { choice, by: id(by), note: Some(Sealed("key.note".into())), now: NOW + after }
    }

    fn start(after: Duration) -> CallCommand {
        CallCommand::Start { call: facts(), node: NodeId(5), now: NOW + after }
    }

    #[test]
    fn events() {
        let refuse = CallCommand::Refuse {
            call: Facts { args: Arguments::Digest(Digest([3; 32])), ..facts() },
            reason: Reason::PolicyBlock,
        };
        let streams = [
            history::<PendingCall>([
                hold(true),
                decide(Choice::Approve, 4, MINUTE),
                start(MINUTE),
                CallCommand::Lose,
                CallCommand::Finish(DONE),
            ]),
            history::<PendingCall>([hold(true), decide(Choice::Deny, 4, MINUTE)]).split_off(1),
            history::<PendingCall>([hold(true), CallCommand::Expire { now: NOW + UNDECIDED_FOR }]).split_off(1),
            history::<PendingCall>([refuse]),
        ];
        insta::assert_snapshot!(stored::<PendingCall>(&streams.concat()));
    }

    #[test]
    fn only_an_approved_call_starts_and_only_once() {
        let approve = || decide(Choice::Approve, 4, MINUTE);
        assert_eq!(
            when::<PendingCall>(&history::<PendingCall>([hold(true), approve()]), start(MINUTE * 15)),
            Ok(vec![CallEvent::Started { call: facts(), node: NodeId(5) }])
        );
        for given in [
            vec![hold(true)],
            vec![hold(true), decide(Choice::Deny, 4, MINUTE)],
            vec![hold(true), approve(), start(MINUTE)],
        ] {
            assert_eq!(refusal::<PendingCall>(&history::<PendingCall>(given), start(MINUTE * 2)), "already_settled");
        }
    }

    #[test]
    fn deadlines_bind_before_the_log_hears_of_them() {
        let held = history::<PendingCall>([hold(true)]);
        assert_eq!(refusal::<PendingCall>(&held, decide(Choice::Approve, 4, UNDECIDED_FOR)), "already_settled");
        assert_eq!(when::<PendingCall>(&held, CallCommand::Expire { now: NOW + MINUTE }), Ok(vec![]));
        let approved = history::<PendingCall>([hold(true), decide(Choice::Approve, 4, MINUTE)]);
        assert_eq!(refusal::<PendingCall>(&approved, start(MINUTE * 16)), "already_settled");
    }

    #[test]
    fn a_rule_can_require_a_second_person() {
        let held = history::<PendingCall>([hold(false)]);
        assert_eq!(refusal::<PendingCall>(&held, decide(Choice::Approve, 4, MINUTE)), "self_approval_forbidden");
        assert!(matches!(
            when::<PendingCall>(&held, decide(Choice::Approve, 9, MINUTE)).unwrap()[..],
            [CallEvent::Approved(_)]
        ));
        assert!(matches!(
            when::<PendingCall>(&held, decide(Choice::Deny, 4, MINUTE)).unwrap()[..],
            [CallEvent::Denied(_)]
        ));
    }

    #[test]
    fn a_call_has_one_outcome_and_no_approval_unless_held() {
        let finished = history::<PendingCall>([start(MINUTE), CallCommand::Finish(DONE)]);
        assert_eq!(when::<PendingCall>(&finished, CallCommand::Finish(DONE)), Ok(vec![]));
        assert_eq!(when::<PendingCall>(&finished, CallCommand::Lose), Ok(vec![]));
        assert_eq!(refusal::<PendingCall>(&finished, decide(Choice::Approve, 4, MINUTE)), "not_found");
    }
}

mod identity {
    use super::*;

    fn issue() -> TokenCommand {
        let (kind, expires_at) = (CredentialKind::PersonalAccessToken, Some(NOW + Duration::from_secs(60)));
        TokenCommand::Issue {
            grant: Grant {
                owner: Actor::User(id(1)),
                kind,
                name: "ci".into(),
                hash: Digest([4; 32]),
                scope: Scope::Execute,
                expires_at,
            },
            now: NOW,
        }
    }

    #[test]
    fn events() {
        let Manifest { guardrails, agents, .. } = Manifest::parse(
            "{policy: {default_mode: risk}, policies: [{match: '*', action: block}], agents: {bot: {connectors: all}}}",
        )
        .unwrap();
        let apply = ProjectCommand::ApplyManifest { source: Digest([5; 32]), guardrails, agents };
        let profile =
            Profile { email: Email::parse("Owner@Example.com").unwrap(), password: Some(id(2)), open_id: None };
        let lines = [
            stored::<Organisation>(&history::<Organisation>(["Default".into()])),
            stored::<User>(&history::<User>([
                UserCommand::Register(profile),
                UserCommand::SetPassword(id(6)),
                UserCommand::Link(Some(OpenId { issuer: "https://id.example".into(), subject: "7".into() })),
            ])),
            stored::<Project>(&history::<Project>([
                ProjectCommand::Create { organisation: id(3), name: "Default".into() },
                apply,
            ])),
            stored::<Token>(&history::<Token>([issue(), TokenCommand::Revoke { owner: Actor::User(id(1)) }])),
            stored::<Token>(
                &history::<Token>([issue(), TokenCommand::Expire { now: NOW + Duration::from_secs(60) }])[1..],
            ),
            stored::<Attempt>(&history::<Attempt>([Some(id(1))])),
        ];
        insta::assert_snapshot!(lines.concat());
    }

    #[test]
    fn only_its_owner_revokes_a_token() {
        assert_eq!(
            refusal::<Token>(&history::<Token>([issue()]), TokenCommand::Revoke { owner: Actor::User(id(9)) }),
            "not_found"
        );
    }
}

mod sharing {
    use domain::assignment::*;
    use domain::callback::*;
    use domain::connect_link::*;
    use domain::connection::OwnerType;
    use domain::session::*;

    use super::*;

    fn grant(principal: Principal, object: Object, role: Role) -> AssignmentCommand {
        AssignmentCommand::Grant(Assigned { organisation: id(1), principal, object, role })
    }

    fn invite() -> InviteCommand {
        let email = Email::parse("new@example.com").unwrap();
        InviteCommand::Send(Invitation {
            organisation: id(1),
            email,
            role: Role::Admin,
            sender: id(2),
            hash: Digest([6; 32]),
            expires_at: NOW + INVITE_LASTS,
        })
    }

    fn session() -> SessionCommand {
        let (agent, name, starter, visibility) =
            ("bot".into(), "Weekly report".into(), Actor::ServiceAccount(id(2)), Visibility::Private);
        let (parent, callback, expires_at) = (Some(id(3)), Some(id(4)), NOW + SESSION_LASTS);
        SessionCommand::Start(
            Terms {
                project: id(1),
                agent,
                name,
                starter,
                parent,
                visibility,
                bindings: Bindings::new(),
                callback,
                hash: Digest([7; 32]),
                expires_at,
            }
            .into(),
        )
    }

    fn offer() -> LinkCommand {
        let (requester, owner_type) = (Actor::User(id(3)), OwnerType::Member);
        LinkCommand::Offer(Offer {
            project: id(1),
            connector: id(2),
            requester,
            session: Some(id(4)),
            owner_type,
            label: None,
            expires_at: NOW + LINK_LASTS,
        })
    }

    fn use_link(now: Time) -> LinkCommand {
        LinkCommand::Use {
            connected: Connected {
                connection: id(5),
                label: Label::parse("Mine").unwrap(),
                owner_type: OwnerType::Member,
            },
            now,
        }
    }

    fn queue() -> CallbackCommand {
        CallbackCommand::Queue(News { session: id(1), topic: Topic::Decided(id(2)), at: NOW })
    }

    fn fail(now: Time) -> [CallbackCommand; 2] {
        [CallbackCommand::Attempt { now }, CallbackCommand::Fail { reason: "status_500".into(), now }]
    }

    #[test]
    fn events() {
        let named =
            || [NamedCommand::Create(Listing { organisation: id(1), name: "Finance".into() }), NamedCommand::Delete];
        let roles = [
            grant(Principal::Group(id(2)), Object::Connector(id(3)), Role::ConnectorUser),
            AssignmentCommand::ChangeRole { role: Role::ConnectorAdmin, dormant: false },
            AssignmentCommand::Revoke { dormant: true },
        ];
        let bind = SessionCommand::Bind([("crm".into(), Binding { connection_id: id(5) })].into());
        let later = NOW + SESSION_LASTS;
        let lines = [
            stored::<Group>(&history::<Group>(named())),
            stored::<ServiceAccount>(&history::<ServiceAccount>(named())),
            stored::<Assignment>(&history::<Assignment>(roles)),
            stored::<Assignment>(&history::<Assignment>([grant(
                Principal::Agent("bot".into()),
                Object::Connection(id(4)),
                Role::AgentUser,
            )])),
            stored::<Invite>(&history::<Invite>([invite(), InviteCommand::Accept { now: NOW }])),
            stored::<Invite>(&history::<Invite>([invite(), InviteCommand::Revoke])[1..]),
            stored::<Invite>(&history::<Invite>([invite(), InviteCommand::Expire { now: later }])[1..]),
            stored::<Session>(&history::<Session>([
                session(),
                bind,
                SessionCommand::SetVisibility(Visibility::Project),
                SessionCommand::End,
            ])),
            stored::<Session>(&history::<Session>([session(), SessionCommand::Expire { now: later }])[1..]),
            stored::<ConnectLink>(&history::<ConnectLink>([offer(), use_link(NOW)])),
            stored::<Callback>(&history::<Callback>(
                [queue()].into_iter().chain(fail(NOW)).chain([CallbackCommand::Succeed]),
            )),
            stored::<Callback>(
                &history::<Callback>([queue(), CallbackCommand::Abandon { reason: "session_ended".into() }])[1..],
            ),
        ];
        insta::assert_snapshot!(lines.concat());
    }

    #[test]
    fn a_role_must_suit_its_object_and_its_principal() {
        for wrong in [
            grant(Principal::User(id(2)), Object::Project(id(3)), Role::Owner),
            grant(Principal::Agent("bot".into()), Object::Project(id(3)), Role::Manager),
            grant(Principal::Group(id(2)), Object::Group(id(3)), Role::Member),
        ] {
            assert_eq!(refusal::<Assignment>(&[], wrong), "invalid_assignment");
        }
    }

    #[test]
    fn invites_and_links_work_once_and_not_after_their_time() {
        assert_eq!(
            refusal::<Invite>(&history::<Invite>([invite()]), InviteCommand::Accept { now: NOW + INVITE_LASTS }),
            "not_found"
        );
        assert_eq!(
            refusal::<Invite>(
                &history::<Invite>([invite(), InviteCommand::Accept { now: NOW }]),
                InviteCommand::Accept { now: NOW }
            ),
            "not_found"
        );
        assert_eq!(
            refusal::<ConnectLink>(&history::<ConnectLink>([offer()]), use_link(NOW + LINK_LASTS)),
            "link_expired"
        );
        assert_eq!(
            refusal::<ConnectLink>(&history::<ConnectLink>([offer(), use_link(NOW)]), use_link(NOW)),
            "already_connected"
        );
    }

    #[test]
    fn a_callback_waits_longer_each_time_and_is_given_up_after_about_a_day() {
        let (mut given, mut now) = (history::<Callback>([queue()]), NOW);
        while !matches!(given.last(), Some(CallbackEvent::Abandoned { .. })) {
            for command in fail(now) {
                given.extend(when::<Callback>(&given, command).unwrap());
                assert_eq!(refusal::<Callback>(&given, CallbackCommand::Attempt { now }), "not_due");
            }
            if let Some(CallbackEvent::Failed { retry_at, .. }) = given.last() {
                now = *retry_at;
            }
        }
        assert_eq!(now.since(NOW).as_secs() / 3600, 24);
    }
}
