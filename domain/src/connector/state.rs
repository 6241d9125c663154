//! A connector as it stands, and the events that bring it there.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use url::Url;
use utoipa::ToSchema;

use super::{Declaration, Settings};
use crate::stream::domain_event;
use crate::{Digest, Origin, ProjectId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub project: ProjectId,
    /// Fixed for the connector's life.
    pub origin: Origin,
    pub declaration: Declaration,
    /// The last catalogue that could be read. A failed reading leaves it in place, unless it came from elsewhere.
    pub catalog: Option<CatalogRef>,
    pub error: Option<CatalogError>,
    pub suspension: Option<Suspension>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CatalogRef {
    /// The blob that holds the catalogue.
    pub digest: Digest,
    /// The server that the description names.
    pub server: Option<Url>,
    pub actions: usize,
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CatalogError {
    pub code: String,
    pub message: String,
}

impl CatalogError {
    /// The server lists its actions only to an account, and there was none to ask with.
    pub const NEEDS_AUTH: &str = "needs_auth";
}

/// What came of trying to read a connector's catalogue.
pub type Reading = Result<CatalogRef, CatalogError>;

/// Why a connector that holds accounts refuses calls.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suspension {
    LeftManifest,
    EndpointChanged { to: Origin },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ConnectorEvent {
    Created { project: ProjectId, origin: Origin, declaration: Box<Declaration> },
    Renamed { old: String, new: String },
    StatusChanged { enabled: bool },
    AllowedUrlsChanged { old: Vec<Url>, new: Vec<Url> },
    Reconfigured(Box<Settings>),
    CatalogRead(CatalogRef),
    CatalogFailed(CatalogError),
    Suspended(Suspension),
    Restored {},
    Deleted {},
}
domain_event!(ConnectorEvent);

impl Declared {
    /// Where calls go: the manifest's URL, else the description's.
    pub fn base_url(&self) -> Option<&Url> {
        self.declaration.settings.source.stated_url().or_else(|| self.catalog.as_ref()?.server.as_ref())
    }

    /// The origins that a credential stored now may ever be sent to. None while the endpoint is unknown.
    pub fn origins(&self) -> Option<Vec<Origin>> {
        self.base_url()?;
        let mut origins: Vec<_> = self.declaration.allowed_url_prefixes.iter().map(Origin::of).collect();
        origins.push(self.origin.clone());
        origins.sort();
        origins.dedup();
        Some(origins)
    }

    /// Whether a request of this connector may go to a normalised URL.
    pub fn reaches(&self, url: &str) -> bool {
        self.origin.holds(url) || self.declaration.allows(url)
    }

    /// Why the connector is suspended, and the two ways out.
    pub fn suspension_notice(&self) -> Option<String> {
        let slug = &self.declaration.slug;
        let cause = match self.suspension.as_ref()? {
            Suspension::LeftManifest => "it left the manifest".to_owned(),
            Suspension::EndpointChanged { to } => {
                format!("its endpoint changed (to {to}), and its credentials are for {}", self.origin)
            }
        };
        Some(format!(
            "`{slug}` is suspended because {cause}. Undo that edit to restore it, or erase its accounts with \
             `beeuni connectors rm {slug}` and apply the manifest again."
        ))
    }

    pub(super) fn amend(&mut self, event: ConnectorEvent) {
        match event {
            ConnectorEvent::Renamed { new, .. } => self.declaration.name = new,
            ConnectorEvent::StatusChanged { enabled } => self.declaration.enabled = enabled,
            ConnectorEvent::AllowedUrlsChanged { new, .. } => self.declaration.allowed_url_prefixes = new,
            ConnectorEvent::Reconfigured(settings) => {
                self.catalog
                    .take_if(|_| settings.source.catalog_url() != self.declaration.settings.source.catalog_url());
                self.declaration.settings = *settings;
            }
            ConnectorEvent::CatalogRead(catalog) => (self.catalog, self.error) = (Some(catalog), None),
            ConnectorEvent::CatalogFailed(error) => self.error = Some(error),
            ConnectorEvent::Suspended(reason) => self.suspension = Some(reason),
            ConnectorEvent::Restored {} => self.suspension = None,
            ConnectorEvent::Created { .. } | ConnectorEvent::Deleted {} => {}
        }
    }
}
