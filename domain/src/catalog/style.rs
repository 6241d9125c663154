//! OpenAPI's parameter styles: how a JSON value is written into a path, query, header or form.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Style {
    Simple,
    Label,
    Matrix,
    Form,
    SpaceDelimited,
    PipeDelimited,
    DeepObject,
    /// The parameter has `content` in place of a style.
    Json,
}

/// Percent-encodes everything that could end or split a URL component.
pub fn escape(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, RESERVED).into()
}

pub(super) fn verbatim(text: &str) -> Cow<'_, str> {
    text.into()
}

type Escape = for<'a> fn(&'a str) -> Cow<'a, str>;

/// A name, not yet escaped, and its escaped value.
pub(super) type Pair = (String, String);

impl Style {
    /// The value as one piece of a path or header.
    pub(super) fn inline(self, name: &str, value: &Value, explode: bool, escape: Escape) -> Result<String, String> {
        match self {
            Self::Json => Ok(escape(&value.to_string()).into_owned()),
            Self::Label => Ok(format!(".{}", joined(name, value, if explode { "." } else { "," }, explode, escape)?)),
            Self::Matrix => {
                let pairs = Self::Form.pairs(name, value, explode)?;
                Ok(pairs.iter().map(|(name, value)| format!(";{}={value}", escape(name))).collect())
            }
            _ => joined(name, value, ",", explode, escape),
        }
    }

    /// The value as pairs of a query or form.
    pub(super) fn pairs(self, name: &str, value: &Value, explode: bool) -> Result<Vec<Pair>, String> {
        let pair = |key: &str, value: &Value| Ok((key.to_owned(), escape(&scalar(name, value)?).into_owned()));
        match (self, value) {
            (Self::Json, _) => Ok(vec![(name.to_owned(), escape(&value.to_string()).into_owned())]),
            (Self::DeepObject, _) => {
                let mut pairs = Vec::new();
                bracketed(name.to_owned(), value, &mut pairs);
                Ok(pairs)
            }
            (_, Value::Array(items)) if explode => items.iter().map(|item| pair(name, item)).collect(),
            (_, Value::Object(fields)) if explode => fields.iter().map(|(key, field)| pair(key, field)).collect(),
            _ => {
                let separator = match self {
                    Self::SpaceDelimited => "%20",
                    Self::PipeDelimited => "%7C",
                    _ => ",",
                };
                Ok(vec![(name.to_owned(), joined(name, value, separator, false, escape)?)])
            }
        }
    }
}

fn joined(name: &str, value: &Value, separator: &str, explode: bool, escape: Escape) -> Result<String, String> {
    let text = |value: &Value| Ok::<_, String>(escape(&scalar(name, value)?).into_owned());
    let link = if explode { "=" } else { separator };
    let parts: Result<Vec<_>, String> = match value {
        Value::Array(items) => items.iter().map(text).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, field)| Ok(format!("{}{link}{}", escape(key), text(field)?))).collect()
        }
        _ => return text(value),
    };
    Ok(parts?.join(separator))
}

fn bracketed(name: String, value: &Value, pairs: &mut Vec<Pair>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| bracketed(format!("{name}[{key}]"), field, pairs))
        }
        Value::Array(items) => {
            (0..).zip(items).for_each(|(index, item)| bracketed(format!("{name}[{index}]"), item, pairs))
        }
        _ => {
            let text = escape(&scalar(&name, value).unwrap_or_default()).into_owned();
            pairs.push((name, text));
        }
    }
}

fn scalar<'a>(name: &str, value: &'a Value) -> Result<Cow<'a, str>, String> {
    match value {
        Value::Null => Ok("".into()),
        Value::Bool(flag) => Ok(if *flag { "true" } else { "false" }.into()),
        Value::Number(number) => Ok(number.as_str().into()),
        Value::String(text) => Ok(text.into()),
        Value::Array(_) | Value::Object(_) => {
            Err(format!("`{name}` nests more deeply than its parameter style can carry"))
        }
    }
}
