//! Reading callers' JSON within the limits, and writing it in a form that ignores key order.

use serde::ser::Serializer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::error::Category;

use crate::Refusal;
use crate::limits::JSON_DEPTH;

/// serde_json would read an object with such a key as a number, or as further JSON.
const RESERVED: &str = "$serde_json::private::";

pub type Object = serde_json::Map<String, Value>;

/// Numbers keep every digit that the caller wrote.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, Refusal> {
    if nests_too_deeply(text.as_bytes()) {
        let message = format!("The JSON nests more than {JSON_DEPTH} levels deep. Flatten it.");
        return Err(Refusal::invalid("json_too_deep", message));
    }
    if has_reserved_key(text) {
        return Err(Refusal::invalid("invalid_request", format!("A key cannot start with `{RESERVED}`.")));
    }
    serde_json::from_str(text).map_err(|cause| match cause.classify() {
        Category::Data => Refusal::invalid("invalid_request", format!("The request is not as expected: {cause}.")),
        _ => Refusal::invalid("invalid_json", format!("The request is not valid JSON: {cause}.")),
    })
}

/// For our own types and parsed JSON, whose keys are strings and which therefore always serialise.
#[expect(clippy::expect_used, reason = "no type in this workspace has a failing Serialize")]
pub fn to_string(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("serialisable")
}

fn nests_too_deeply(text: &[u8]) -> bool {
    if memchr::memchr2_iter(b'[', b'{', text).nth(JSON_DEPTH).is_none() {
        return false;
    }
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    text.iter().any(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = quoted,
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > JSON_DEPTH
    })
}

/// A quote that no backslash precedes, and that `$` follows in either spelling, opens a string.
fn has_reserved_key(text: &str) -> bool {
    let starts =
        [r#""$"#, r#""\u0024"#].into_iter().flat_map(|start| memchr::memmem::find_iter(text.as_bytes(), start));
    starts.filter(|at| !text[..*at].ends_with('\\')).any(|at| {
        let mut strings = serde_json::Deserializer::from_str(&text[at..]).into_iter::<String>();
        strings.next().is_some_and(|key| key.is_ok_and(|key| key.starts_with(RESERVED)))
            && text[at + strings.byte_offset()..].trim_start().starts_with(':')
    })
}

/// Serialises an object with the keys sorted at every level, and numbers digit for digit.
pub struct Sorted<'a>(pub &'a Object);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<_> = self.0.iter().map(|(key, value)| (key, SortedValue(value))).collect();
        entries.sort_unstable_by_key(|(key, _)| *key);
        serializer.collect_map(entries)
    }
}

struct SortedValue<'a>(&'a Value);

impl Serialize for SortedValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Object(object) => Sorted(object).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(SortedValue)),
            scalar => scalar.serialize(serializer),
        }
    }
}
