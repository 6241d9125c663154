//! Which verdict a call gets.

use domain::access::{Actor, CredentialKind};
use domain::catalog::Risk;
use domain::connection::OwnerType;
use domain::identity::Email;
use domain::manifest::Manifest;
use domain::policy::Verdict::{AlwaysRun, Block, RequireApproval};
use domain::policy::{AccountVariable, Basis, CallerVariable, Judgement, Subject, judge};
use proptest::prelude::*;
use serde_json::{Value, json};
use uuid::Uuid;

fn judged(mut root: Value, mut connector: Value, action: &str, risk: Risk, args: Value) -> Judgement {
    (connector["slug"], connector["provider"], connector["url"]) =
        ("crm".into(), "mcp".into(), "https://crm.example".into());
    root["connectors"] = json!([connector]);
    let (manifest, email) = (Manifest::parse(&root.to_string()).unwrap(), Email::parse("owner@example.com").unwrap());
    let account = Some(AccountVariable { id: Uuid::nil().into(), label: "Production", owner_type: OwnerType::Project });
    let caller = CallerVariable {
        actor: Actor::User(Uuid::nil().into()),
        email: Some(&email),
        agent: None,
        credential_kind: CredentialKind::PersonalAccessToken,
    };
    judge(
        &manifest.guardrails,
        &manifest.connectors[0],
        &Subject { action, args: args.as_object().unwrap(), risk, account, caller },
    )
}

fn by_rules(rules: Value, args: Value) -> Judgement {
    judged(json!({}), json!({"policies": rules}), "pay", Risk::Write, args)
}

/// Whether the condition holds, or None if it cannot be evaluated.
fn holds(condition: &str, args: Value) -> Option<bool> {
    let judgement = by_rules(json!([{"match": "*", "when": condition, "action": "block"}]), args);
    (!judgement.in_doubt).then_some(judgement.verdict == Block)
}

#[test]
fn project_rules_come_first_then_connector_rules_sensitive_and_the_default_mode() {
    let root = json!({"policy": {"default_mode": "risk"}, "policies": [{"match": "other.*", "action": "block"}, {"match": "*.DELETE_*", "action": "block"}]});
    let rules = json!([{"match": "delete_*", "action": "always_run"}, {"match": "send_?", "action": "always_run"}]);
    let cases = [
        ("delete_contact", Risk::Destructive, true, Block, Basis::ProjectRule(2)),
        ("send_a", Risk::Write, true, AlwaysRun, Basis::ConnectorRule(2)),
        ("resend_a", Risk::Read, true, RequireApproval, Basis::Sensitive),
        ("send_ab", Risk::Write, false, RequireApproval, Basis::DefaultMode),
        ("drop", Risk::Destructive, false, RequireApproval, Basis::DefaultMode),
        ("get", Risk::Read, false, AlwaysRun, Basis::DefaultMode),
    ];
    for (action, risk, sensitive, verdict, basis) in cases {
        let judgement =
            judged(root.clone(), json!({"sensitive": sensitive, "policies": rules}), action, risk, json!({}));
        assert_eq!((judgement.verdict, judgement.basis), (verdict, basis), "{action}");
    }
    assert_eq!(judged(json!({}), json!({}), "drop", Risk::Destructive, json!({})).verdict, AlwaysRun);
}

#[test]
fn conditions_see_the_arguments_risk_account_and_caller() {
    let args =
        json!({"body": {"amount": 10000.5, "id": 9007199254740993_u64, "to": ["a@example.com", "B@Other.example"]}});
    for (condition, expected) in [
        ("args.body.amount > 10000", true),
        ("args.body.id == 9007199254740993", true),
        ("args.body.id == 9007199254740992", false),
        ("args.body.to.exists(to, !to.endsWith('@example.com'))", true),
        ("args.body.to.exists(to, to.lowerAscii().matches('^b@'))", true),
        ("has(args.body.cc) && size(args.body.cc) > 0", false),
        ("risk == 'write' && account.label == 'Production' && account.owner_type == 'project'", true),
        (
            "caller.type == 'user' && caller.email == 'owner@example.com' && caller.credential_kind == 'personal_access_token'",
            true,
        ),
        ("type(args.body.amount) == double", true),
    ] {
        assert_eq!(holds(condition, args.clone()), Some(expected), "{condition}");
    }
}

#[test]
fn numbers_beyond_64_bits_still_compare() {
    for number in ["18446744073709551615", "100000000000000000000000000", "1e999"] {
        assert_eq!(
            holds("args.n > 10000", serde_json::from_str(&format!(r#"{{"n": {number}}}"#)).unwrap()),
            Some(true),
            "{number}"
        );
    }
}

#[test]
fn a_condition_cannot_be_evaluated_on_the_wrong_shape_or_past_its_budget() {
    assert_eq!(holds("args.n > 1", json!({})), None);
    assert_eq!(holds("args.n > 1", json!({"n": "2"})), None);
    assert_eq!(holds("args.n", json!({"n": 2})), None);
    assert_eq!(holds("args.n.all(a, args.n.all(b, a + b >= 0))", json!({"n": Vec::from_iter(0..400)})), None);
}

#[test]
fn doubt_never_runs_a_call_and_keeps_the_second_person() {
    let doubtful = |action: &str| json!({"match": "*", "when": "args.missing", "action": action});
    assert_eq!(by_rules(json!([doubtful("always_run"), {"match": "*", "action": "block"}]), json!({})).verdict, Block);
    let mut second_person = doubtful("require_approval");
    second_person["self_approval"] = false.into();
    assert!(!by_rules(json!([second_person, {"match": "*", "action": "require_approval"}]), json!({})).self_approval);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_doubtful_rule_gives_the_strictest_of_every_reading(rules in prop::collection::vec((0..3_usize, 0..3_usize), 0..5)) {
        let verdict = |reading: &dyn Fn(usize) -> &'static str| {
            let rules = rules.iter().enumerate().map(|(index, (condition, action))| {
                let (when, action) = (["true", "false", reading(index)][*condition], ["always_run", "require_approval", "block"][*action]);
                json!({"match": "*", "when": when, "action": action})
            });
            by_rules(rules.collect(), json!({})).verdict
        };
        let readings = (0..1 << rules.len()).map(|bits: usize| verdict(&|index| if bits >> index & 1 == 1 { "true" } else { "false" }));
        prop_assert_eq!(Some(verdict(&|_| "args.missing")), readings.max());
    }
}
