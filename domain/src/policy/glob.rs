//! Anchored patterns that ignore case: `*` stands for any run of characters, and `?` for one.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Glob(WildMatch);

impl Glob {
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

impl From<String> for Glob {
    fn from(pattern: String) -> Self {
        Self(WildMatch::new_case_insensitive(&pattern))
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.0.pattern()
    }
}
