//! An HTTP operation, and the request that it makes of checked arguments.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::Shape;
use super::style::{Pairs, Style, escape, verbatim};
use crate::connector::{Auth, KeyPlace};
use crate::json::{self, Object};
use crate::limits::{CALL_BYTES, URL_BYTES};

#[derive(Debug, Serialize, Deserialize)]
pub struct Operation {
    pub method: String,
    /// The operation's own server, where it differs from the description's.
    pub server: Option<Url>,
    pub path: Vec<Piece>,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub accept: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    /// Escaped already.
    Text(String),
    /// An index into the operation's parameters.
    Parameter(usize),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// The name on the wire.
    pub name: String,
    /// The name among a call's arguments. It differs only where names collide.
    pub argument: String,
    pub place: Place,
    pub required: bool,
    pub style: Style,
    pub explode: bool,
    pub shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Place {
    Path,
    Query,
    Header,
    Cookie,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Body {
    pub media_type: String,
    pub encoding: Encoding,
    pub required: bool,
}

/// How the `body` argument becomes bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Json,
    Form,
    Text,
    /// The argument is the bytes in base64.
    Binary,
}

/// A request that lacks only the connector's headers and the credential.
#[derive(Clone, Debug)]
pub struct HttpRequest {
    pub method: Method,
    pub url: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Operation {
    /// `path` is what [`Self::path`] made of the same arguments.
    pub(super) fn request(&self, base: &Url, path: &str, auth: &Auth, args: &Object) -> Result<HttpRequest, String> {
        let mut headers = HeaderMap::new();
        if let Some(accept) = &self.accept {
            headers.insert(header::ACCEPT, header_value("Accept", accept)?);
        }
        let (mut query, mut cookies) = (Pairs::within(URL_BYTES), Pairs::within(URL_BYTES));
        for parameter in &self.parameters {
            let Some(value) = args.get(&parameter.argument) else { continue };
            let Parameter { name, style, explode, .. } = parameter;
            match parameter.place {
                Place::Path => {}
                Place::Query => self.add(parameter, value, &mut query, |name| auth.occupies(KeyPlace::Query, name))?,
                Place::Cookie => {
                    self.add(parameter, value, &mut cookies, |name| auth.occupies(KeyPlace::Cookie, name))?
                }
                Place::Header => {
                    let text = style.inline(name, value, *explode, verbatim)?;
                    let name = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be a header"))?;
                    headers.insert(name, header_value(&parameter.argument, &text)?);
                }
            }
        }
        let mut url = [base.as_str().trim_end_matches('/'), path].concat();
        if !query.list.is_empty() {
            url.extend([if path.contains('?') { "&" } else { "?" }, &query.joined("&")]);
        }
        if url.len() > URL_BYTES {
            return Err(format!("the arguments make a URL longer than {URL_BYTES} bytes"));
        }
        if !cookies.list.is_empty() {
            headers.insert(header::COOKIE, header_value("Cookie", &cookies.joined("; "))?);
        }
        let mut body = Bytes::new();
        if let (Some(declared), Some(value)) = (&self.body, args.get("body")) {
            headers.insert(header::CONTENT_TYPE, header_value("Content-Type", &declared.media_type)?);
            body = declared.encoding.encode(value)?.into();
        }
        let method = self.method.parse().map_err(|_| format!("`{}` is not an HTTP method", self.method))?;
        Ok(HttpRequest { method, url, headers, body })
    }

    /// Each value stays inside its segment, or one action could reach the route of another.
    pub(super) fn path(&self, args: &Object) -> Result<String, String> {
        let mut path = String::with_capacity(64);
        for piece in &self.path {
            match piece {
                Piece::Text(text) => path.push_str(text),
                Piece::Parameter(index) => {
                    let Parameter { name, argument, style, explode, .. } = &self.parameters[*index];
                    let text = style.inline(name, args.get(argument).unwrap_or(&Value::Null), *explode, escape)?;
                    if text.is_empty() {
                        return Err(format!("the path argument `{argument}` is empty"));
                    }
                    path.push_str(&text);
                }
            }
        }
        if path.split(['/', '?']).any(|segment| matches!(segment, "." | "..")) {
            return Err("a path argument cannot be `.` or `..`".into());
        }
        Ok(path)
    }

    /// The keys of an exploded object become names, and must not pass for the credential or another parameter.
    fn add(
        &self,
        parameter: &Parameter,
        value: &Value,
        pairs: &mut Pairs,
        is_credential: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        let before = pairs.list.len();
        parameter.style.add(&parameter.name, value, parameter.explode, pairs)?;
        let is_others = |name: &str| {
            let named = |other: &Parameter| {
                name.strip_prefix(&other.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
            };
            self.parameters
                .iter()
                .any(|other| other.place == parameter.place && other.name != parameter.name && named(other))
        };
        let mut added = pairs.list[before..].iter().map(|(name, _)| name).filter(|_| value.is_object());
        match added.find(|name| is_credential(name) || is_others(name)) {
            Some(name) => Err(format!("`{}` cannot set `{name}`", parameter.argument)),
            None => Ok(()),
        }
    }
}

impl Encoding {
    fn encode(self, body: &Value) -> Result<Vec<u8>, String> {
        match (self, body) {
            (Self::Json, _) => Ok(json::to_string(body).into_bytes()),
            (Self::Form, Value::Object(fields)) => {
                let mut pairs = Pairs::within(CALL_BYTES);
                for (name, value) in fields {
                    if let Some((outer, _)) = name.split_once('[').filter(|(outer, _)| fields.contains_key(*outer)) {
                        return Err(format!("`body` sets `{outer}` both as a value and with brackets"));
                    }
                    let flat = value
                        .as_array()
                        .is_some_and(|items| !items.iter().any(|item| item.is_object() || item.is_array()));
                    let style = if flat { Style::Form } else { Style::DeepObject };
                    style.add(name, value, true, &mut pairs)?;
                }
                Ok(pairs.joined("&").into_bytes())
            }
            (Self::Form, _) => Err("`body` must be an object of form fields".into()),
            (Self::Text, Value::String(text)) => Ok(text.clone().into_bytes()),
            (Self::Text, _) => Err("`body` must be a string".into()),
            (Self::Binary, _) => {
                body.as_str().and_then(|text| STANDARD.decode(text).ok()).ok_or_else(|| "`body` must be base64".into())
            }
        }
    }
}

/// A receiver would trim outer spaces, and so see another value than policy did.
fn header_value(name: &str, text: &str) -> Result<HeaderValue, String> {
    let value = HeaderValue::try_from(text).ok().filter(|_| text.trim() == text);
    value.ok_or_else(|| format!("`{name}` has outer spaces, or characters that a header cannot hold"))
}
