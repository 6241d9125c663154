//! Reading `beeuni.yaml`.

use domain::manifest::{AgentGrant, Manifest};
use domain::text;

const SAMPLE: &str = "\
# 請求まわりのコネクタ
policy: { default_mode: risk }
agents:
  release-bot: { connectors: [crm], connectors_required: [crm] }
  anything: { connectors: all }
  nothing:
connectors:
  - slug: crm
    name: 顧客管理
    provider: openapi
    spec: https://api.example.com/openapi.json
    authorization_strategy: project
    auth: { type: api_key, in: header, name: X-Api-Key, prefix: 'Token ' }
    headers: { X-Version: 2024, X-Debug: no }
    policies:
      - match: create_refund
        when: >
          args.body.amount > 10000
        action: require_approval
";

#[test]
fn it_reads_as_written_and_ignores_the_deprecated_keys() {
    let manifest = Manifest::parse(SAMPLE).unwrap();
    assert_eq!(
        Vec::from_iter(manifest.agents.values()),
        [&AgentGrant::All, &AgentGrant::default(), &AgentGrant::Only(vec!["crm".into()])]
    );
    let crm = &manifest.connectors[0];
    assert_eq!((crm.name.as_str(), crm.enabled), ("顧客管理", true));
    assert_eq!(Vec::from_iter(crm.settings.headers.values()), ["no", "2024"]);
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let crlf = SAMPLE.replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{crlf}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in
        [format!("\u{feff}{SAMPLE}").into_bytes(), crlf.into_bytes(), utf16, format!("---\n{SAMPLE}\n\n").into_bytes()]
    {
        assert_eq!(Manifest::parse(&text::decode(&bytes).unwrap()), Manifest::parse(SAMPLE));
    }
    assert_eq!(text::decode(b"name: \x8c\xda\x8bq").unwrap_err().code, "invalid_encoding");
}

#[test]
fn each_problem_has_its_place_and_cause() {
    let connector = |fields: &str| {
        format!("connectors:\n  - slug: crm\n    provider: mcp\n    url: https://crm.example\n    {fields}\n")
    };
    let rule = |fields: &str| format!("policies:\n  - match: '*'\n    {fields}\n");
    let cases = [
        "".into(),
        "# nothing\n".into(),
        "polices: []\n".into(),
        "policy: {default_mode: safe}\n".into(),
        "policies: []\npolicies: []\n".into(),
        "connectors: []\n---\nconnectors: []\n".into(),
        "connectors:\n\t- slug: a\n".into(),
        "agents: {bot: {connectors: some}}\n".into(),
        "policies:\n  - match: *\n    action: block\n".into(),
        "policies:\n  - {match: 'get_*|list_*', action: block}\n".into(),
        rule("action: blok"),
        rule("action:"),
        rule("when:\n    action: always_run"),
        rule("when: 'args.'\n    action: block"),
        rule("when: 'arg.id == 1'\n    action: block"),
        rule("when: 'args.id.beginsWith(\"a\")'\n    action: block"),
        rule("self_approval: false\n    action: always_run"),
        connector("sensitive:"),
        connector("enabled: maybe"),
        connector("spec: https://crm.example/spec\n    name: ''"),
        connector("auth: {type: api_key}"),
        connector("auth: {type: bearer, name: X-Key}"),
        connector("headers: {Host: other.example, Authorization: Bearer x, 'A B': c}"),
        connector("allowed_url_prefixes: ['ftp://files.example', 'https://u:p@files.example']"),
        "connectors:\n  - {slug: My.CRM, provider: openapi}\n  - {slug: My.CRM, provider: openapi, spec: ../spec.json}\n".into(),
    ];
    let report = cases.map(|text: String| {
        let problems = Manifest::parse(&text)
            .unwrap_err()
            .into_iter()
            .map(|problem| format!("=> {}:{} {}\n", problem.line, problem.column, problem.message));
        format!("{text}{}", String::from_iter(problems))
    });
    insta::assert_snapshot!(report.join("\n"));
}

#[test]
fn an_alias_bomb_and_a_bottomless_condition_are_refused() {
    let levels =
        (1..12).map(|level| format!("      - &a{level} [{}]\n", vec![format!("*a{}", level - 1); 10].join(", ")));
    let bomb = format!("agents:\n  bot:\n    connectors_required:\n      - &a0 [x]\n{}", String::from_iter(levels));
    assert!(Manifest::parse(&bomb).is_err());
    let parse = |when: String| Manifest::parse(&format!("policies: [{{match: '*', action: block, when: '{when}'}}]"));
    for deep in [
        "[".repeat(5000) + &"]".repeat(5000),
        format!("args{}", ".a".repeat(5000)),
        "1 + ".repeat(3000) + "1",
        " ".repeat(20_000) + "true",
    ] {
        assert!(parse(deep).unwrap_err()[0].message.contains("`when`"));
    }
    assert!(parse("args.a == 1 || ".repeat(500) + "false").is_ok());
}
