//! What a manifest says about one connector.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use url::Url;
use utoipa::ToSchema;

use crate::policy::Rule;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declaration {
    pub slug: String,
    pub name: String,
    pub enabled: bool,
    pub allowed_url_prefixes: Vec<Url>,
    pub settings: Settings,
}

/// The parts of a declaration that change together, as one event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub source: Source,
    pub auth: Auth,
    pub auth_scope: AuthScope,
    /// Sent with every request. Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub sensitive: bool,
    pub policies: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Openapi { spec: Url, base_url: Option<Url> },
    Mcp { url: Url },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Provider {
    Openapi,
    Mcp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Auth {
    #[default]
    None,
    Bearer,
    Basic,
    ApiKey {
        place: KeyPlace,
        name: String,
        prefix: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum KeyPlace {
    Header,
    Query,
    Cookie,
}

/// Whether a credential is shared by the project, or belongs to one person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum AuthScope {
    #[default]
    Workspace,
    Account,
}

impl Declaration {
    /// Whether a normalised URL lies under one of the further prefixes. A prefix ends at a segment boundary.
    pub fn allows(&self, url: &str) -> bool {
        self.allowed_url_prefixes.iter().map(Url::as_str).any(|prefix| {
            url.strip_prefix(prefix)
                .is_some_and(|rest| prefix.ends_with('/') || rest.is_empty() || rest.starts_with(['/', '?']))
        })
    }
}

impl Source {
    pub fn provider(&self) -> Provider {
        match self {
            Self::Openapi { .. } => Provider::Openapi,
            Self::Mcp { .. } => Provider::Mcp,
        }
    }

    /// Where calls go, if the manifest itself says so.
    pub fn stated_url(&self) -> Option<&Url> {
        match self {
            Self::Openapi { base_url, .. } => base_url.as_ref(),
            Self::Mcp { url } => Some(url),
        }
    }

    /// Where the catalogue is read from.
    pub fn catalog_url(&self) -> &Url {
        match self {
            Self::Openapi { spec: url, .. } | Self::Mcp { url } => url,
        }
    }
}

impl Auth {
    /// Whether the credential travels under this name in this place, so that nothing else may.
    pub fn occupies(&self, place: KeyPlace, name: &str) -> bool {
        match self {
            Self::None => false,
            Self::Bearer | Self::Basic => place == KeyPlace::Header && name.eq_ignore_ascii_case("authorization"),
            Self::ApiKey { place: ours, name: key, .. } => *ours == place && key.eq_ignore_ascii_case(name),
        }
    }
}

/// Headers that frame or route a request. Only the gateway sets them.
pub fn is_reserved_header(name: &str) -> bool {
    [
        "connection",
        "content-length",
        "content-type",
        "expect",
        "host",
        "keep-alive",
        "mcp-protocol-version",
        "mcp-session-id",
        "proxy-authorization",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
        "accept-encoding",
    ]
    .iter()
    .any(|reserved| name.eq_ignore_ascii_case(reserved))
}
