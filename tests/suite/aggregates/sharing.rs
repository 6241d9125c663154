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
        connected: Connected { connection: id(5), label: Label::parse("Mine").unwrap(), owner_type: OwnerType::Member },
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
    assert_eq!(refusal::<ConnectLink>(&history::<ConnectLink>([offer()]), use_link(NOW + LINK_LASTS)), "link_expired");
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
