//! The one error type of every use case: a stable code, and a message that names the cause and the remedy.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub kind: RefusalKind,
    pub code: &'static str,
    pub message: String,
}

/// What a door needs to know in order to choose a status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    Invalid,
    Unauthenticated,
    Forbidden,
    NotFound,
    WrongMethod,
    Conflict,
    TooLarge,
    Throttled { retry_after_seconds: u64 },
    Unavailable,
    Internal,
}

impl Refusal {
    pub fn new(kind: RefusalKind, code: &'static str, message: impl Into<String>) -> Self {
        Self { kind, code, message: message.into() }
    }

    pub fn invalid(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Invalid, code, message)
    }

    pub fn forbidden(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Forbidden, code, message)
    }

    pub fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Conflict, code, message)
    }

    /// Also the answer for what exists but the caller may not see.
    pub fn not_found(what: &str) -> Self {
        Self::new(RefusalKind::NotFound, "not_found", format!("There is no such {what}, or you may not see it."))
    }

    pub fn unauthenticated() -> Self {
        let message = "The token or sign-in is missing, unknown, expired or revoked. Send `Authorization: Bearer <token>`, or sign in.";
        Self::new(RefusalKind::Unauthenticated, "unauthenticated", message)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::Internal, "internal_error", message)
    }
}
