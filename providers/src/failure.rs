//! The ways in which a request to an upstream fails.

use std::time::SystemTime;

use domain::call::Ending;
use domain::limits::REPLY_BYTES;
use http::header::{DATE, RETRY_AFTER};
use http::response::Parts;

use crate::egress::{Blocked, MAX_REDIRECTS};

/// How much of an upstream's error is passed on.
const EXCERPT_CHARS: usize = 4000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {message}", kind.code())]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub status: Option<u16>,
    pub retry_after_seconds: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Blocked,
    Unreachable,
    /// The stored credential does not suit the connector's present `auth`.
    BadCredential,
    Timeout,
    /// The request left, and nothing says how it ended.
    Dropped,
    TooLarge,
    /// A status other than 2xx.
    Status,
    /// A 2xx reply that breaks the protocol.
    Malformed,
    BadDescription,
}

impl FailureKind {
    pub fn code(self) -> &'static str {
        match self {
            Self::Blocked => "egress_blocked",
            Self::Unreachable => "upstream_unreachable",
            Self::BadCredential => "invalid_credential",
            Self::Timeout => "upstream_timeout",
            Self::Dropped => "upstream_outcome_unknown",
            Self::TooLarge => "upstream_response_too_large",
            Self::Status => "upstream_error",
            Self::Malformed => "upstream_invalid_response",
            Self::BadDescription => "invalid_spec",
        }
    }

    pub fn ending(self) -> Ending {
        match self {
            Self::Blocked | Self::Unreachable | Self::BadCredential => Ending::NotSent,
            Self::Timeout | Self::Dropped | Self::Malformed => Ending::Unknown,
            Self::TooLarge | Self::Status | Self::BadDescription => Ending::Failed,
        }
    }
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), status: None, retry_after_seconds: None }
    }

    pub(crate) fn with_status(self, status: http::StatusCode) -> Self {
        Self { status: Some(status.as_u16()), ..self }
    }

    /// `body` must be free of the credential already.
    pub(crate) fn of_status(head: &Parts, body: &str) -> Self {
        let excerpt = domain::text::shortened(body.trim(), EXCERPT_CHARS);
        let message =
            format!("The service answered {}{}{excerpt}", head.status, if excerpt.is_empty() { "." } else { ": " });
        Self {
            retry_after_seconds: retry_after(head),
            ..Self::new(FailureKind::Status, message).with_status(head.status)
        }
    }

    pub(crate) fn too_large() -> Self {
        let message =
            format!("The reply is larger than {} MiB. Ask for a smaller page, or filter it.", REPLY_BYTES >> 20);
        Self::new(FailureKind::TooLarge, message)
    }

    pub(crate) fn too_many_redirects() -> Self {
        Self::new(FailureKind::Status, format!("The URL redirects more than {MAX_REDIRECTS} times."))
    }

    pub(crate) fn dropped() -> Self {
        let message = "The connection closed before the reply was complete. The request may have been carried out; check before repeating it.";
        Self::new(FailureKind::Dropped, message)
    }
}

impl From<Blocked> for Failure {
    fn from(blocked: Blocked) -> Self {
        Self::new(FailureKind::Blocked, blocked.to_string())
    }
}

/// A date counts from the reply's own `Date`, so that the two machines' clocks need not agree.
fn retry_after(head: &Parts) -> Option<u64> {
    let header = |name| head.headers.get(name)?.to_str().ok();
    let date = |name| httpdate::parse_http_date(header(name)?).ok();
    header(RETRY_AFTER)?.trim().parse().ok().or_else(|| {
        #[expect(clippy::disallowed_methods, reason = "the wait is passed on, and nothing is decided by it")]
        let now = date(DATE).unwrap_or_else(SystemTime::now);
        Some(date(RETRY_AFTER)?.duration_since(now).unwrap_or_default().as_secs())
    })
}
