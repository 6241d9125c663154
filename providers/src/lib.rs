//! Everything that leaves the gateway: catalogue readers, call transports, and the one guarded client under them.

mod credential;
pub mod egress;
mod failure;
mod mcp;
mod open_id;
mod openapi;
mod reply;
mod rest;
mod webhook;

use std::time::Duration;

pub use credential::Credential;
use domain::access::{Permit, Request};
use domain::catalog::Catalog;
use domain::connector::{Declaration, Source};
use egress::{Egress, Guard};
pub use failure::{Failure, FailureKind};
pub use open_id::{OpenIdAttempt, OpenIdClient};
pub use reply::Answer;
use url::Url;
pub use webhook::webhook_secret;

pub struct Outbound {
    egress: Egress,
    timeout: Duration,
    mcp: mcp::Sessions,
}

/// A catalogue as just read from its source.
pub struct Import {
    pub catalog: Catalog,
    /// The server that the description names.
    pub server: Option<Url>,
    pub warnings: Vec<String>,
}

impl Outbound {
    /// `timeout` covers one whole call, or one whole reading of a catalogue.
    pub fn new(guard: Guard, timeout: Duration) -> Result<Self, rustls::Error> {
        Ok(Self { egress: Egress::new(guard)?, timeout, mcp: mcp::Sessions::new(timeout / 2) })
    }

    /// Refuses a URL that can be seen to be blocked without resolving its host.
    pub fn precheck(&self, url: &str) -> Result<(), Failure> {
        Ok(self.egress.guard().check_url(url)?)
    }

    /// Sends the permit's request once. Neither the answer nor the failure contains the credential.
    pub async fn send(&self, permit: Permit, credential: Option<&Credential>) -> Result<Answer, Failure> {
        let (connector, declared) = (permit.connector_id(), permit.connector().clone());
        let sending = async {
            match permit.into_request() {
                Request::Http(request) => rest::call(&self.egress, &declared, credential, request).await,
                Request::Tool { url, name, arguments, server } => {
                    let settings = &declared.declaration.settings;
                    let peer = mcp::Peer { egress: &self.egress, url: &url, settings, credential };
                    Box::pin(self.mcp.call_tool(connector, &peer, server.as_ref(), &name, &arguments)).await
                }
            }
        };
        self.in_time(sending).await
    }

    /// An MCP server gets the credential, since it may list its tools only to an account. A description's host never does.
    pub async fn read_catalog(
        &self,
        connector: &Declaration,
        credential: Option<&Credential>,
    ) -> Result<Import, Failure> {
        let settings = &connector.settings;
        let reading = async {
            match &settings.source {
                Source::Openapi { spec, .. } => openapi::read(&self.egress, spec, connector).await,
                Source::Mcp { url } => {
                    mcp::read_tools(&mcp::Peer { egress: &self.egress, url: url.as_str(), settings, credential }).await
                }
            }
        };
        self.in_time(reading).await
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        within(self.timeout, work).await
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
    tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
        let message =
            format!("No complete answer came within {} s. The request may have been carried out.", limit.as_secs_f32());
        Err(Failure::new(FailureKind::Timeout, message))
    })
}
