//! An HTTP operation, and the request that it makes of checked arguments.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::Shape;
use super::style::{Pair, Style, escape, verbatim};
use crate::connector::{Auth, KeyPlace};
use crate::json::{self, Object};
use crate::limits::URL_BYTES;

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
    pub(crate) fn request(&self, base: &Url, auth: &Auth, args: &Object) -> Result<HttpRequest, String> {
        let mut url = self.path(base, args)?;
        let mut headers = HeaderMap::new();
        if let Some(accept) = &self.accept {
            headers.insert(header::ACCEPT, header_value("Accept", accept)?);
        }
        let mut cookies = Vec::new();
        for parameter in &self.parameters {
            let Some(value) = args.get(&parameter.argument) else { continue };
            let Parameter { name, style, explode, .. } = parameter;
            match parameter.place {
                Place::Path => {}
                Place::Query => {
                    let pairs = self.pairs(parameter, value, |name| auth.occupies(KeyPlace::Query, name))?;
                    if !pairs.is_empty() {
                        url.push(if url.contains('?') { '&' } else { '?' });
                        url.push_str(&form(&pairs, "&"));
                    }
                }
                Place::Header => {
                    let text = style.inline(name, value, *explode, verbatim)?;
                    let name = HeaderName::try_from(name).map_err(|_| format!("`{name}` cannot be a header"))?;
                    headers.insert(name, header_value(&parameter.argument, &text)?);
                }
                Place::Cookie => {
                    cookies.extend(self.pairs(parameter, value, |name| auth.occupies(KeyPlace::Cookie, name))?)
                }
            }
        }
        if url.len() > URL_BYTES {
            return Err(format!("the arguments make a URL longer than {URL_BYTES} bytes"));
        }
        if !cookies.is_empty() {
            headers.insert(header::COOKIE, header_value("Cookie", &form(&cookies, "; "))?);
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
    fn path(&self, base: &Url, args: &Object) -> Result<String, String> {
        let mut url = String::with_capacity(base.as_str().len() + 64);
        url.push_str(base.as_str().trim_end_matches('/'));
        let start = url.len();
        for piece in &self.path {
            match piece {
                Piece::Text(text) => url.push_str(text),
                Piece::Parameter(index) => {
                    let Parameter { name, argument, style, explode, .. } = &self.parameters[*index];
                    let text = style.inline(name, args.get(argument).unwrap_or(&Value::Null), *explode, escape)?;
                    if text.is_empty() {
                        return Err(format!("the path argument `{argument}` is empty"));
                    }
                    url.push_str(&text);
                }
            }
        }
        if url[start..].split(['/', '?']).any(|segment| matches!(segment, "." | "..")) {
            return Err("a path argument cannot be `.` or `..`".into());
        }
        Ok(url)
    }

    /// The keys of an exploded object become names, and must not pass for the credential or another parameter.
    fn pairs(
        &self,
        parameter: &Parameter,
        value: &Value,
        is_credential: impl Fn(&str) -> bool,
    ) -> Result<Vec<Pair>, String> {
        let pairs = parameter.style.pairs(&parameter.name, value, parameter.explode)?;
        let declared =
            |name: &str| self.parameters.iter().any(|other| other.place == parameter.place && other.name == name);
        match pairs.iter().find(|(name, _)| *name != parameter.name && (is_credential(name) || declared(name))) {
            Some((name, _)) => Err(format!("`{}` cannot set `{name}`", parameter.argument)),
            None => Ok(pairs),
        }
    }
}

impl Encoding {
    fn encode(self, body: &Value) -> Result<Vec<u8>, String> {
        match (self, body) {
            (Self::Json, _) => Ok(json::to_string(body).into_bytes()),
            (Self::Form, Value::Object(fields)) => {
                let mut pairs = Vec::new();
                for (name, value) in fields {
                    let flat = value
                        .as_array()
                        .is_some_and(|items| !items.iter().any(|item| item.is_object() || item.is_array()));
                    pairs.extend(if flat { Style::Form } else { Style::DeepObject }.pairs(name, value, true)?);
                }
                Ok(form(&pairs, "&").into_bytes())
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

fn form(pairs: &[Pair], separator: &str) -> String {
    pairs.iter().map(|(name, value)| format!("{}={value}", escape(name))).collect::<Vec<_>>().join(separator)
}

fn header_value(name: &str, text: &str) -> Result<HeaderValue, String> {
    HeaderValue::try_from(text).map_err(|_| format!("`{name}` has characters that a header cannot hold"))
}
