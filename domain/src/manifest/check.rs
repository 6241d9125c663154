//! Turns a well-formed manifest into declarations, collecting every value that makes no sense.

use std::collections::{BTreeMap, HashSet};

use http::{HeaderName, HeaderValue};
use serde_saphyr::Spanned;
use url::Url;

use super::syntax::{self, AuthKind, Text};
use super::{Manifest, Problem};
use crate::connector::{Auth, Declaration, KeyPlace, Provider, Settings, Source, is_reserved_header};
use crate::limits::CONNECTORS;
use crate::policy::{Condition, Guardrails, Rule, Verdict};
use crate::{text, web_url};

pub fn manifest(file: syntax::File) -> Result<Manifest, Vec<Problem>> {
    let mut check = Check::default();
    let guardrails = Guardrails {
        default_mode: file.policy.map(|policy| policy.default_mode).unwrap_or_default(),
        policies: check.rules(file.policies),
    };
    let mut agents = BTreeMap::new();
    for (name, agent) in file.agents.unwrap_or_default() {
        check.slug(&agent, &name);
        agents.insert(name, agent.value.map(|agent| agent.connectors).unwrap_or_default());
    }
    let (mut slugs, mut connectors) = (HashSet::new(), Vec::new());
    for connector in file.connectors.unwrap_or_default() {
        if !slugs.insert(connector.slug.value.clone()) {
            check.flag(&connector.slug, format!("The slug `{}` is declared twice.", connector.slug.value));
        } else if slugs.len() == CONNECTORS + 1 {
            check.flag(&connector.slug, format!("A project may have at most {CONNECTORS} connectors."));
        }
        connectors.extend(check.connector(connector));
    }
    check.problems.sort_by_key(|problem| (problem.line, problem.column));
    if check.problems.is_empty() { Ok(Manifest { guardrails, agents, connectors }) } else { Err(check.problems) }
}

#[derive(Default)]
struct Check {
    problems: Vec<Problem>,
}

impl Check {
    fn connector(&mut self, written: syntax::Connector) -> Option<Declaration> {
        self.slug(&written.slug, &written.slug.value);
        let source = self.source(&written);
        let name = written.name.and_then(|name| self.accept(&name, "name", text::name(&name.value)));
        let auth_scope = written.auth.as_ref().map(|auth| auth.scope).unwrap_or_default();
        let auth = written.auth.and_then(|auth| self.auth(auth)).unwrap_or_default();
        let mut headers = BTreeMap::new();
        for (name, value) in written.headers.unwrap_or_default() {
            self.header(&value, &name, &value.value);
            if name.eq_ignore_ascii_case("authorization") || auth.occupies(KeyPlace::Header, &name) {
                self.flag(
                    &value,
                    format!("`{name}` is a credential. Declare it under `auth`, and store it in an account."),
                );
            } else if headers.insert(name.to_ascii_lowercase(), value.value.clone()).is_some() {
                self.flag(&value, format!("The header `{name}` is set twice."));
            }
        }
        let prefixes = written.allowed_url_prefixes.unwrap_or_default();
        let allowed_url_prefixes =
            prefixes.iter().filter_map(|prefix| self.base(prefix, "allowed_url_prefixes")).collect();
        let policies = self.rules(written.policies);
        Some(Declaration {
            name: name.unwrap_or_else(|| written.slug.value.clone()),
            slug: written.slug.value,
            enabled: written.enabled.unwrap_or(true),
            allowed_url_prefixes,
            settings: Settings { source: source?, auth, auth_scope, headers, sensitive: written.sensitive, policies },
        })
    }

    fn source(&mut self, written: &syntax::Connector) -> Option<Source> {
        let provider = &written.provider;
        let context = format!("the `{}` provider", <&str>::from(provider.value));
        match provider.value {
            Provider::Openapi => {
                self.misplaced(&written.url, "url", &context);
                self.misplaced(&written.transport, "transport", &context);
                let base_url = written.base_url.as_ref().and_then(|url| self.base(url, "base_url"));
                let spec = self.required(&written.spec, "spec", provider, &context)?;
                Some(Source::Openapi { spec: self.accept(spec, "spec", web_url(&spec.value, None))?, base_url })
            }
            Provider::Mcp => {
                self.misplaced(&written.spec, "spec", &context);
                self.misplaced(&written.base_url, "base_url", &context);
                let url = self.required(&written.url, "url", provider, &context)?;
                Some(Source::Mcp { url: self.accept(url, "url", web_url(&url.value, None))? })
            }
        }
    }

    fn auth(&mut self, written: syntax::Auth) -> Option<Auth> {
        let plain = match written.kind.value {
            AuthKind::None => Auth::None,
            AuthKind::Bearer => Auth::Bearer,
            AuthKind::Basic => Auth::Basic,
            AuthKind::ApiKey => {
                let place = written.place.map_or(KeyPlace::Header, |place| place.value);
                let name = self.required(&written.name, "name", &written.kind, "`api_key`")?;
                let prefix = written.prefix.map(|prefix| prefix.value).unwrap_or_default();
                match place {
                    KeyPlace::Header | KeyPlace::Cookie => self.header(name, &name.value, &prefix),
                    KeyPlace::Query => drop(self.accept(name, "name", text::name(&name.value))),
                }
                return Some(Auth::ApiKey { place, name: name.value.clone(), prefix });
            }
        };
        let context = format!("`{}`; it is for `api_key`", <&str>::from(&plain));
        self.misplaced(&written.place, "in", &context);
        self.misplaced(&written.name, "name", &context);
        self.misplaced(&written.prefix, "prefix", &context);
        Some(plain)
    }

    fn rules(&mut self, written: Option<Vec<syntax::Rule>>) -> Vec<Rule> {
        let rule = |rule: syntax::Rule| {
            let pattern = &rule.pattern.value;
            if pattern.is_empty() || pattern.contains(['[', '{', '|']) || pattern.trim() != pattern {
                self.flag(&rule.pattern, "`match` takes one name, in which only `*` and `?` are wildcards.");
            }
            if rule.action != Verdict::RequireApproval {
                self.misplaced(&rule.self_approval, "self_approval", "this rule; it is for `require_approval`");
            }
            Rule {
                pattern: rule.pattern.value.into(),
                when: rule.when.and_then(|when| self.accept(&when, "when", Condition::compile(&when.value))),
                action: rule.action,
                self_approval: rule.self_approval.is_none_or(|allowed| allowed.value),
            }
        };
        written.unwrap_or_default().into_iter().map(rule).collect()
    }

    /// Slugs hold no dot, so `<slug>.<action>` splits in only one way.
    fn slug<T>(&mut self, at: &Spanned<T>, slug: &str) {
        let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || matches!(byte, b'-' | b'_');
        if slug.is_empty() || slug.len() > 64 || slug.starts_with('-') || !slug.bytes().all(plain) {
            self.flag(
                at,
                format!("`{slug}` must be 1 to 64 lower-case letters, digits, `_` or `-`, and not start with `-`."),
            );
        }
    }

    fn header(&mut self, at: &Text, name: &str, value: &str) {
        if HeaderName::try_from(name).is_err() || HeaderValue::try_from(value).is_err() {
            self.flag(at, format!("The name or value of `{name}` has characters that a header cannot hold."));
        } else if is_reserved_header(name) {
            self.flag(at, format!("The gateway sets the header `{name}` itself."));
        }
    }

    /// A URL that paths are appended to.
    fn base(&mut self, written: &Text, key: &str) -> Option<Url> {
        let url = web_url(&written.value, None).and_then(|url| match url.query() {
            Some(_) => Err("must not have a query".to_owned()),
            None => Ok(url),
        });
        self.accept(written, key, url)
    }

    fn required<'a, T>(
        &mut self,
        value: &'a Option<Text>,
        key: &str,
        at: &Spanned<T>,
        context: &str,
    ) -> Option<&'a Text> {
        if value.is_none() {
            self.flag(at, format!("`{key}` is required for {context}."));
        }
        value.as_ref()
    }

    fn misplaced<T>(&mut self, value: &Option<Spanned<T>>, key: &str, context: &str) {
        if let Some(value) = value {
            self.flag(value, format!("`{key}` does not apply to {context}."));
        }
    }

    fn accept<T>(&mut self, at: &Text, key: &str, parsed: Result<T, String>) -> Option<T> {
        parsed.map_err(|why| self.flag(at, format!("`{key}` {why}."))).ok()
    }

    fn flag<T>(&mut self, at: &Spanned<T>, message: impl Into<String>) {
        self.problems.push(Problem::at(Some(at.referenced), message));
    }
}
