//! Origins: the scheme, host and port that a credential is tied to.

use std::fmt;

use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Origin(String);

impl Origin {
    pub fn of(url: &Url) -> Self {
        Self(url.origin().ascii_serialization())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether a normalised URL lies on this origin. Such a URL always has a path, so the slash ends its authority.
    pub fn holds(&self, url: &str) -> bool {
        url.strip_prefix(self.as_str()).is_some_and(|rest| rest.starts_with('/'))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Reads an HTTP or HTTPS URL, relative to `base` if there is one, and drops its fragment.
pub fn web_url(text: &str, base: Option<&Url>) -> Result<Url, String> {
    let mut url = Url::options().base_url(base).parse(text).map_err(|cause| format!("is not a URL: {cause}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("must start with https:// or http://".into());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("must not hold a user name or password; store those as an account's credential".into());
    }
    url.set_fragment(None);
    Ok(url)
}
