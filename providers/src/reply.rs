//! Turns an upstream's body into the JSON that the caller gets as `data`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use encoding_rs::{Encoding, UTF_8};
use http::header::CONTENT_TYPE;
use http::response::Parts;
use hyper::body::Incoming;
use mime::Mime;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::value::{RawValue, to_raw_value};

use crate::credential::{Credential, redact};
use crate::{Failure, egress};

/// A 2xx reply.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub data: Box<RawValue>,
    /// The payload without the protocol's envelope, where there is one.
    pub output: Option<Box<RawValue>>,
    /// A failure that the upstream reported inside the reply.
    pub reported_error: Option<String>,
}

/// A whole body, free of the credential.
pub(crate) enum Content {
    Text(String),
    Binary(Vec<u8>),
}

#[derive(Serialize)]
struct Binary<'a> {
    content_type: Option<&'a str>,
    base64: String,
}

pub(crate) fn content_type(head: &Parts) -> Option<&str> {
    head.headers.get(CONTENT_TYPE)?.to_str().ok()
}

impl Content {
    /// A reply that is not 2xx becomes a failure that quotes it.
    pub async fn of_success(head: &Parts, body: Incoming, credential: Option<&Credential>) -> Result<Self, Failure> {
        let bytes = egress::collect(head, body).await;
        if head.status.is_success() {
            return Ok(Self::decode(head, bytes?, credential));
        }
        // The status is the news, even if its body was cut short.
        match Self::decode(head, bytes.unwrap_or_default(), credential) {
            Self::Text(text) => Err(Failure::of_status(head, &text)),
            Self::Binary(_) => Err(Failure::of_status(head, "")),
        }
    }

    /// Text is whatever decodes cleanly. Only a body that says it is text has its charset or byte order mark applied.
    fn decode(head: &Parts, mut bytes: Vec<u8>, credential: Option<&Credential>) -> Self {
        if let Some(media) = content_type(head)
            .filter(|media| ["json", "text/", "xml", "charset"].iter().any(|sign| media.contains(sign)))
        {
            let media = media.contains(';').then(|| media.parse::<Mime>().ok()).flatten();
            let charset =
                media.and_then(|media| Encoding::for_label(media.get_param(mime::CHARSET)?.as_str().as_bytes()));
            if let (text, _, false) = charset.unwrap_or(UTF_8).decode(&bytes)
                && text.as_ptr() != bytes.as_ptr()
            {
                bytes = text.into_owned().into_bytes();
            }
        }
        String::from_utf8(redact(credential, bytes)).map_or_else(|other| Self::Binary(other.into_bytes()), Self::Text)
    }

    /// JSON is passed on untouched, other text becomes a string, and anything else base64.
    pub fn into_data(self, head: &Parts) -> Box<RawValue> {
        let media = content_type(head);
        let is = |prefixes: &[&str]| media.is_some_and(|media| prefixes.iter().any(|prefix| media.starts_with(prefix)));
        let binary = |bytes: &[u8]| to_raw_value(&Binary { content_type: media, base64: STANDARD.encode(bytes) });
        let data = match self {
            Self::Text(text) if text.is_empty() => Ok(Box::default()),
            Self::Text(text) if is(&["application/octet-stream", "application/pdf"]) => binary(text.as_bytes()),
            // Servers often mislabel JSON, but text that merely parses as a number or a word stays text.
            Self::Text(text)
                if (media.is_some_and(|media| media.contains("json")) || text.trim_start().starts_with(['{', '[']))
                    && serde_json::from_str::<IgnoredAny>(&text).is_ok() =>
            {
                RawValue::from_string(text)
            }
            Self::Text(text) => to_raw_value(&text),
            Self::Binary(bytes) => binary(&bytes),
        };
        data.unwrap_or_default()
    }
}
