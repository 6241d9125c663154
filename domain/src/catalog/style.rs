//! OpenAPI's parameter styles: how a JSON value is written into a path, query, header or form.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::limits::URL_BYTES;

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

/// Names, not yet escaped, with their escaped values. A name is repeated for each value under it, so a small argument
/// could otherwise make a huge request.
pub(super) struct Pairs {
    pub list: Vec<(String, String)>,
    limit: usize,
    bytes: usize,
}

impl Pairs {
    pub fn within(limit: usize) -> Self {
        Self { list: Vec::new(), limit, bytes: 0 }
    }

    pub fn joined(&self, separator: &str) -> String {
        self.list.iter().map(|(name, value)| format!("{}={value}", escape(name))).collect::<Vec<_>>().join(separator)
    }

    fn push(&mut self, name: &str, value: String) -> Result<(), String> {
        self.bytes += name.len() + value.len() + 2;
        if self.bytes > self.limit {
            return Err(format!("the arguments come to more than {} bytes on the wire", self.limit));
        }
        self.list.push((name.to_owned(), value));
        Ok(())
    }

    fn bracketed(&mut self, name: &mut String, value: &Value) -> Result<(), String> {
        let mut under = |key: &dyn std::fmt::Display, value: &Value| {
            let length = name.len();
            name.push_str(&format!("[{key}]"));
            self.bracketed(name, value).map(|()| name.truncate(length))
        };
        match value {
            Value::Object(fields) if fields.keys().any(|key| key.contains(['[', ']'])) => {
                Err("a nested key cannot hold `[` or `]`".into())
            }
            Value::Object(fields) => fields.iter().try_for_each(|(key, field)| under(key, field)),
            Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| under(&index, item)),
            _ => self.push(name, escape(&scalar(name, value)?).into_owned()),
        }
    }
}

impl Style {
    /// The value as one piece of a path or header.
    pub(super) fn inline(self, name: &str, value: &Value, explode: bool, escape: Escape) -> Result<String, String> {
        match self {
            Self::Json => Ok(escape(&value.to_string()).into_owned()),
            Self::Label => Ok(format!(".{}", joined(name, value, if explode { "." } else { "," }, explode, escape)?)),
            Self::Matrix => {
                let mut pairs = Pairs::within(URL_BYTES);
                Self::Form.add(name, value, explode, &mut pairs)?;
                Ok(format!(";{}", pairs.joined(";")))
            }
            _ => joined(name, value, ",", explode, escape),
        }
    }

    /// Adds the value to a query or form.
    pub(super) fn add(self, name: &str, value: &Value, explode: bool, pairs: &mut Pairs) -> Result<(), String> {
        let mut pair = |key: &str, value: &Value| pairs.push(key, escape(&scalar(name, value)?).into_owned());
        match (self, value) {
            (Self::Json, _) => pair(name, &value.to_string().into()),
            (Self::DeepObject, _) => pairs.bracketed(&mut name.to_owned(), value),
            (_, Value::Array(items)) if explode => items.iter().try_for_each(|item| pair(name, item)),
            (_, Value::Object(fields)) if explode => fields.iter().try_for_each(|(key, field)| pair(key, field)),
            _ => {
                let separator = match self {
                    Self::SpaceDelimited => "%20",
                    Self::PipeDelimited => "%7C",
                    _ => ",",
                };
                pairs.push(name, joined(name, value, separator, false, escape)?)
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
