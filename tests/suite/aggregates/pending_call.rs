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
    assert!(matches!(when::<PendingCall>(&held, decide(Choice::Deny, 4, MINUTE)).unwrap()[..], [CallEvent::Denied(_)]));
}

#[test]
fn a_call_has_one_outcome_and_no_approval_unless_held() {
    let finished = history::<PendingCall>([start(MINUTE), CallCommand::Finish(DONE)]);
    assert_eq!(when::<PendingCall>(&finished, CallCommand::Finish(DONE)), Ok(vec![]));
    assert_eq!(when::<PendingCall>(&finished, CallCommand::Lose), Ok(vec![]));
    assert_eq!(refusal::<PendingCall>(&finished, decide(Choice::Approve, 4, MINUTE)), "not_found");
}
