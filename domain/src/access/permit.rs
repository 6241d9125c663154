//! Proof that the access decision said yes. Nothing outside this module's parent can construct these.

use std::sync::Arc;

use super::{AccountRef, Actor};
use crate::call::{PendingCall, Status};
use crate::catalog::{Catalog, HttpRequest, McpServer, Risk};
use crate::connection::Account;
use crate::connector::Declared;
use crate::json::{self, Object, Sorted};
use crate::{ConnectionId, ConnectorId, Digest, SecretId, SessionId, Time};

/// Allows one request to be sent: the one inside it, which was built from the arguments that policy judged.
#[derive(Debug)]
pub struct Permit {
    pub(super) connector_id: ConnectorId,
    pub(super) connector: Arc<Declared>,
    pub(super) account: Option<(ConnectionId, Arc<Account>)>,
    pub(super) credential: Option<CredentialPermit>,
    pub(super) request: Request,
}

#[derive(Debug)]
pub enum Request {
    Http(HttpRequest),
    /// `arguments` is a JSON object.
    Tool {
        url: String,
        name: String,
        arguments: String,
        server: Option<McpServer>,
    },
}

/// Allows one credential to be opened, for an origin that it was stored for.
#[derive(Debug)]
pub struct CredentialPermit {
    secret: SecretId,
}

/// A permit that only a person's approval of this very call releases.
#[derive(Debug)]
pub struct Hold {
    pub risk: Risk,
    pub self_approval: bool,
    pub(super) requester: (Actor, Option<SessionId>),
    pub(super) action: String,
    pub(super) catalog: Arc<Catalog>,
    pub(super) permit: Permit,
}

impl Permit {
    pub fn connector_id(&self) -> ConnectorId {
        self.connector_id
    }

    pub fn connector(&self) -> &Arc<Declared> {
        &self.connector
    }

    pub fn account(&self) -> Option<AccountRef<'_>> {
        self.account.as_ref().map(|(id, account)| AccountRef { id: *id, account })
    }

    pub fn credential(&self) -> Option<&CredentialPermit> {
        self.credential.as_ref()
    }

    pub fn url(&self) -> &str {
        self.request.url()
    }

    pub fn into_request(self) -> Request {
        self.request
    }
}

impl Request {
    pub(super) fn url(&self) -> &str {
        match self {
            Self::Http(HttpRequest { url, .. }) | Self::Tool { url, .. } => url,
        }
    }
}

impl CredentialPermit {
    pub(super) fn new(account: &Account, url: &str) -> Option<Self> {
        let credential = account.credential.as_ref()?;
        credential.origins.iter().any(|origin| origin.holds(url)).then_some(Self { secret: credential.secret })
    }

    pub fn secret(&self) -> SecretId {
        self.secret
    }
}

impl Hold {
    /// What is being approved. The order of keys in the arguments makes no difference to it.
    pub fn digest(&self, args: &Object, hash: impl FnOnce(&[u8]) -> Digest) -> Digest {
        let Permit { connector_id, connector, account, .. } = &self.permit;
        let definition = self.catalog.action(&self.action).map(|action| (action, self.catalog.input_schema(action)));
        let destination = (connector_id, connector.base_url(), &connector.declaration.settings.headers);
        let account = account.as_ref().map(|(id, _)| id);
        hash(
            json::to_string(&(self.requester, self.self_approval, destination, definition, account, Sorted(args)))
                .as_bytes(),
        )
    }

    /// The permit, if `call` is a live approval of `digest`. Otherwise the hold stays.
    pub fn release(self, digest: Digest, call: &PendingCall, now: Time) -> Result<Permit, Box<Self>> {
        let same = call.request.as_ref().is_some_and(|request| request.digest == digest);
        if same && call.status(now) == Some(Status::Approved) { Ok(self.permit) } else { Err(Box::new(self)) }
    }

    pub fn account(&self) -> Option<AccountRef<'_>> {
        self.permit.account()
    }

    pub fn url(&self) -> &str {
        self.permit.url()
    }
}
