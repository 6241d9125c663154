//! Policy: which verdict a call gets, and from which rule.

mod condition;
mod glob;

pub use condition::{AccountVariable, CallerVariable, Condition};
pub use glob::Glob;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::catalog::Risk;
use crate::connector::Declaration;
use crate::json::Object;

/// In rising strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    AlwaysRun,
    RequireApproval,
    Block,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    #[serde(rename = "match")]
    pub pattern: Glob,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Condition>,
    pub action: Verdict,
    pub self_approval: bool,
}

/// The project's own policy, above and below each connector's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guardrails {
    pub default_mode: DefaultMode,
    pub policies: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DefaultMode {
    #[default]
    AllowAll,
    /// Reads run; writes and destructive actions wait for a person.
    Risk,
}

/// What decided a call. Rules are counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    ProjectRule(usize),
    ConnectorRule(usize),
    Sensitive,
    DefaultMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Judgement {
    pub verdict: Verdict,
    pub basis: Basis,
    pub self_approval: bool,
    /// The rule decided because its condition could not be evaluated.
    pub in_doubt: bool,
}

/// The call as policy sees it.
pub struct Subject<'a> {
    pub action: &'a str,
    pub args: &'a Object,
    pub risk: Risk,
    pub account: Option<AccountVariable<'a>>,
    pub caller: CallerVariable<'a>,
}

/// The first matching rule decides: project rules, connector rules, `sensitive`, the default mode.
///
/// A rule whose condition cannot be evaluated might have matched, so the call gets the stricter of both readings.
pub fn judge(guardrails: &Guardrails, connector: &Declaration, subject: &Subject<'_>) -> Judgement {
    let qualified = match guardrails.policies.is_empty() {
        true => String::new(),
        false => format!("{}.{}", connector.slug, subject.action),
    };
    let project_rules = (1..).map(Basis::ProjectRule).zip(&guardrails.policies);
    let connector_rules = (1..).map(Basis::ConnectorRule).zip(&connector.settings.policies);
    let matching = project_rules
        .filter(|(_, rule)| rule.pattern.matches(&qualified))
        .chain(connector_rules.filter(|(_, rule)| rule.pattern.matches(subject.action)));

    let mut variables = None;
    let mut doubtful: Option<Judgement> = None;
    let stricter = |doubtful: Option<Judgement>, next: Judgement| {
        doubtful.filter(|earlier| earlier.strictness() > next.strictness()).unwrap_or(next)
    };
    for (basis, rule) in matching {
        let holds = match &rule.when {
            Some(condition) => condition.holds(variables.get_or_insert_with(|| condition::variables(subject))),
            None => Some(true),
        };
        let judgement =
            Judgement { verdict: rule.action, basis, self_approval: rule.self_approval, in_doubt: holds.is_none() };
        match holds {
            Some(true) => return stricter(doubtful, judgement),
            Some(false) => {}
            None => doubtful = Some(stricter(doubtful, judgement)),
        }
    }
    let (verdict, basis) = match (connector.settings.sensitive, guardrails.default_mode, subject.risk) {
        (true, ..) => (Verdict::RequireApproval, Basis::Sensitive),
        (_, DefaultMode::Risk, Risk::Write | Risk::Destructive) => (Verdict::RequireApproval, Basis::DefaultMode),
        _ => (Verdict::AlwaysRun, Basis::DefaultMode),
    };
    stricter(doubtful, Judgement { verdict, basis, self_approval: true, in_doubt: false })
}

impl Judgement {
    fn strictness(&self) -> (Verdict, bool) {
        (self.verdict, !self.self_approval)
    }
}

impl std::fmt::Display for Basis {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::ProjectRule(number) => write!(f, "rule {number} of the project's policies"),
            Self::ConnectorRule(number) => write!(f, "rule {number} of the connector's policies"),
            Self::Sensitive => f.write_str("the connector's `sensitive` setting"),
            Self::DefaultMode => f.write_str("the project's default mode"),
        }
    }
}
