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
    let profile = Profile { email: Email::parse("Owner@Example.com").unwrap(), password: Some(id(2)), open_id: None };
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
        stored::<Token>(&history::<Token>([issue(), TokenCommand::Expire { now: NOW + Duration::from_secs(60) }])[1..]),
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
