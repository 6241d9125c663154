//! A project's connectors and their actions, as one caller sees them.

use std::sync::Arc;

use domain::access::{ConnectorRef, Denial, NoAccount, ProjectScope};
use domain::catalog::{Action, Catalog, Risk, WholeSchema};
use domain::connector::{CatalogError, Provider};
use domain::{ConnectorId, Refusal, text};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const SUMMARY_CHARS: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectorList {
    /// How many different manifests have been applied in turn.
    pub revision: u64,
    pub connectors: Vec<ConnectorView>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectorView {
    pub slug: String,
    pub connector_id: ConnectorId,
    pub name: String,
    pub provider: Provider,
    /// The origin that calls and credentials go to.
    pub endpoint: String,
    /// `none`, `bearer`, `basic` or `api_key`.
    pub auth_type: String,
    pub status: ConnectorStatus,
    /// Whether the caller can call it now.
    pub connected: bool,
    pub actions: usize,
    pub warnings: Vec<String>,
    pub error: Option<CatalogError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConnectorStatus {
    Active,
    NeedsAuth,
    Disabled,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectorDetail {
    pub connector: ConnectorView,
    pub actions: Vec<ActionSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ActionSummary {
    /// `<connector>.<action>`.
    pub tool: String,
    pub risk: Risk,
    /// One line.
    pub description: String,
}

#[derive(Serialize, ToSchema)]
pub struct CatalogView<'a> {
    pub connectors: Vec<ConnectorActions<'a>>,
}

#[derive(Serialize, ToSchema)]
pub struct ConnectorActions<'a> {
    pub slug: &'a str,
    pub actions: Vec<ActionView<'a>>,
}

#[derive(Serialize, ToSchema)]
pub struct ActionView<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub risk: Risk,
    #[serde(rename = "inputSchema")]
    #[schema(value_type = Object)]
    pub input_schema: WholeSchema<'a>,
}

/// The catalogues that a caller may use. It outlives the lock on the model, since writing it out can take a while.
pub struct Shelf(pub(crate) Vec<Shelved>);

pub(crate) struct Shelved {
    pub slug: String,
    pub digest: domain::Digest,
    pub catalog: Arc<Catalog>,
}

pub fn list(scope: &ProjectScope<'_>) -> ConnectorList {
    ConnectorList {
        revision: scope.project().revision,
        connectors: scope
            .visible_connectors(None)
            .unwrap_or_default()
            .iter()
            .map(|connector| view(scope, connector))
            .collect(),
    }
}

pub fn detail<'a>(scope: &ProjectScope<'a>, connector: &ConnectorRef<'a>) -> ConnectorDetail {
    let actions = connector.catalog.iter().flat_map(|catalog| catalog.actions());
    let slug = &connector.declared.declaration.slug;
    ConnectorDetail {
        connector: view(scope, connector),
        actions: actions.map(|action| ActionSummary::of(slug, action)).collect(),
    }
}

pub fn view<'a>(scope: &ProjectScope<'a>, connector: &ConnectorRef<'a>) -> ConnectorView {
    let (declared, declaration) = (connector.declared, &connector.declared.declaration);
    let lacks_account =
        connector.needs_account() && scope.choose(connector, None).is_err_and(|why| why != NoAccount::Ambiguous);
    let suspension =
        declared.suspension_notice().map(|message| CatalogError { code: "connector_suspended".into(), message });
    let error = suspension.or_else(|| declared.error.clone());
    let status = match &error {
        _ if !declaration.enabled && declared.suspension.is_none() => ConnectorStatus::Disabled,
        Some(error) if !(lacks_account && error.code == CatalogError::NEEDS_AUTH) => ConnectorStatus::Error,
        _ if lacks_account => ConnectorStatus::NeedsAuth,
        _ => ConnectorStatus::Active,
    };
    ConnectorView {
        slug: declaration.slug.clone(),
        connector_id: connector.id,
        name: declaration.name.clone(),
        provider: declaration.settings.source.provider(),
        endpoint: declared.origin.to_string(),
        auth_type: <&str>::from(&declaration.settings.auth).to_owned(),
        status,
        connected: in_service(connector).is_some() && !lacks_account && scope.admits(connector).is_ok(),
        actions: declared.catalog.as_ref().map_or(0, |catalog| catalog.actions),
        warnings: declared.catalog.as_ref().map(|catalog| catalog.warnings.clone()).unwrap_or_default(),
        error,
    }
}

pub(crate) fn in_service<'a>(connector: &ConnectorRef<'a>) -> Option<&'a Arc<Catalog>> {
    connector.catalog.filter(|_| connector.declared.declaration.enabled && connector.declared.suspension.is_none())
}

impl Shelf {
    /// Every connector that is in service and that the caller may call, or only the named one.
    pub fn of(scope: &ProjectScope<'_>, only: Option<&str>) -> Result<Self, Refusal> {
        let shelved = scope
            .visible_connectors(only)?
            .into_iter()
            .filter(|connector| only.is_some() || scope.admits(connector).is_ok())
            .filter_map(|connector| {
                let (slug, digest) =
                    (connector.declared.declaration.slug.clone(), connector.declared.catalog.as_ref()?.digest);
                Some(Shelved { slug, digest, catalog: in_service(&connector)?.clone() })
            });
        Ok(Self(shelved.collect()))
    }

    pub fn catalog(&self) -> CatalogView<'_> {
        let connectors = self.0.iter().map(|Shelved { slug, catalog, .. }| ConnectorActions {
            slug,
            actions: catalog.actions().iter().map(|action| ActionView::of(catalog, action)).collect(),
        });
        CatalogView { connectors: connectors.collect() }
    }

    pub fn action(&self, slug: &str, name: &str) -> Result<ActionView<'_>, Refusal> {
        let catalog = self.0.iter().find(|shelved| shelved.slug == slug).map(|shelved| &*shelved.catalog);
        let view = catalog.and_then(|catalog| Some(ActionView::of(catalog, catalog.action(name)?)));
        view.ok_or_else(|| Denial::no_action(slug, &text::shortened(name, 200)).into())
    }
}

impl<'a> ActionView<'a> {
    fn of(catalog: &'a Catalog, action: &'a Action) -> Self {
        Self {
            name: &action.name,
            description: &action.description,
            risk: action.risk,
            input_schema: catalog.input_schema(action),
        }
    }
}

impl ActionSummary {
    pub(crate) fn of(slug: &str, action: &Action) -> Self {
        let description = text::shortened(action.summary(), SUMMARY_CHARS).into_owned();
        Self { tool: format!("{slug}.{}", action.name), risk: action.risk, description }
    }
}
