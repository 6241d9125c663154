//! The shape of `beeuni.yaml`, with the position of every value that is checked later.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::AgentGrant;
use crate::connector::{AuthScope, KeyPlace, Provider};
use crate::policy::{DefaultMode, Verdict};

pub type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub policy: Option<Policy>,
    pub policies: Option<Vec<Rule>>,
    pub agents: Option<IndexMap<String, Spanned<Option<Agent>>>>,
    pub connectors: Option<Vec<Connector>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    #[serde(default)]
    pub default_mode: DefaultMode,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    #[serde(rename = "match")]
    pub pattern: Text,
    #[serde(default, deserialize_with = "present")]
    pub when: Option<Text>,
    pub action: Verdict,
    #[serde(default, deserialize_with = "present")]
    pub self_approval: Option<Spanned<bool>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(default, deserialize_with = "grant")]
    pub connectors: AgentGrant,
    #[serde(default, rename = "connectors_required")]
    _deprecated: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Connector {
    pub slug: Text,
    pub name: Option<Text>,
    pub provider: Spanned<Provider>,
    pub spec: Option<Text>,
    pub base_url: Option<Text>,
    pub url: Option<Text>,
    pub transport: Option<Spanned<Transport>>,
    pub auth: Option<Auth>,
    pub headers: Option<IndexMap<String, Text>>,
    #[serde(default, deserialize_with = "present")]
    pub enabled: Option<bool>,
    #[serde(default)]
    pub sensitive: bool,
    pub allowed_url_prefixes: Option<Vec<Text>>,
    pub policies: Option<Vec<Rule>>,
    #[serde(default, rename = "authorization_strategy")]
    _deprecated: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Transport {
    Http,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    #[serde(rename = "type")]
    pub kind: Spanned<AuthKind>,
    #[serde(rename = "in")]
    pub place: Option<Spanned<KeyPlace>>,
    pub name: Option<Text>,
    pub prefix: Option<Text>,
    #[serde(default)]
    pub scope: AuthScope,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AuthKind {
    None,
    Bearer,
    Basic,
    ApiKey,
}

/// For a key that may be left out but not left empty, because the default would be the looser reading.
fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

fn grant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<AgentGrant, D::Error> {
    struct Grant;

    impl<'de> Visitor<'de> for Grant {
        type Value = AgentGrant;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of connector slugs, `all` or `none`")
        }

        fn visit_str<E: de::Error>(self, word: &str) -> Result<AgentGrant, E> {
            match word {
                "all" => Ok(AgentGrant::All),
                "none" => Ok(AgentGrant::default()),
                _ => Err(E::invalid_value(de::Unexpected::Str(word), &self)),
            }
        }

        fn visit_seq<A: SeqAccess<'de>>(self, slugs: A) -> Result<AgentGrant, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(slugs)).map(AgentGrant::Only)
        }
    }

    deserializer.deserialize_any(Grant)
}
