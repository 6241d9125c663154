//! Reading a connector's catalogue from its source. A failure is a result to record, and stops nothing else.

use domain::access::{Caller, CredentialPermit, Need, ProjectScope};
use domain::connector::{
    Auth, CatalogError, CatalogRef, Connector, ConnectorCommand, Declaration, Provider, Reading, Source,
};
use domain::{ProjectId, Refusal, json, text};
use providers::{Failure, Import};

use crate::Gateway;
use crate::change::Plan;

const KEPT_WARNINGS: usize = 100;
const MESSAGE_CHARS: usize = 500;

/// What a reading needs from the model.
pub(super) struct Reader {
    declaration: Declaration,
    permit: Option<CredentialPermit>,
    /// A disabled connector is left in peace, if there is a catalogue of the same source.
    kept: Option<CatalogRef>,
}

pub(super) struct Read {
    pub declaration: Declaration,
    pub reading: Reading,
    blob: Option<String>,
}

impl Reader {
    pub fn new(scope: &ProjectScope<'_>, declaration: Declaration) -> Self {
        let (current, source) = (scope.connector(&declaration.slug), &declaration.settings.source);
        let permit = match (current, source) {
            (Some(current), Source::Mcp { url })
                if declaration.enabled && current.declared.origin.holds(url.as_str()) =>
            {
                scope.catalog_permit(&current, url.as_str())
            }
            _ => None,
        };
        let unchanged =
            current.filter(|current| !declaration.enabled && current.declared.declaration.settings.source == *source);
        Self { permit, kept: unchanged.and_then(|current| current.declared.catalog.clone()), declaration }
    }
}

impl Read {
    pub fn store_catalog(&self, plan: &mut Plan<'_>) {
        if let (Ok(catalog), Some(blob)) = (&self.reading, &self.blob) {
            plan.put_blob(catalog.digest, blob);
        }
    }
}

impl Gateway {
    pub(super) async fn read_catalog(&self, Reader { declaration, permit, kept }: Reader) -> Result<Read, Refusal> {
        if let Some(catalog) = kept {
            return Ok(Read { declaration, reading: Ok(catalog), blob: None });
        }
        let credential = match &permit {
            Some(permit) => self.open_credential(permit).await?,
            None => None,
        };
        Ok(match self.0.outbound.read_catalog(&declaration, credential.as_deref()).await {
            Ok(import) => {
                let blob = json::to_string(&import.catalog);
                let digest = self.0.log.keys().blob_digest(blob.as_bytes());
                let (actions, warnings) = (import.catalog.actions().len(), warnings(&declaration, &import));
                Read {
                    reading: Ok(CatalogRef { digest, server: import.server, actions, warnings }),
                    declaration,
                    blob: Some(blob),
                }
            }
            Err(failure) => {
                Read { reading: Err(error(&declaration, &failure, credential.is_some())), declaration, blob: None }
            }
        })
    }

    /// Reads the tools of an MCP server that would not list them before, now that there is an account to ask with.
    pub(crate) async fn retry_catalog(&self, caller: &Caller, project: ProjectId, slug: &str) -> Result<(), Refusal> {
        let reader = self.read_project(caller, project, Need::Member, |scope, _| {
            let declared = scope.connector(slug).map(|connector| connector.declared);
            let waiting = declared.filter(|declared| declared.error.is_some() && declared.suspension.is_none());
            Ok(waiting
                .map(|declared| Reader::new(scope, declared.declaration.clone()))
                .filter(|reader| reader.permit.is_some()))
        });
        let Some(reader) = reader.await? else { return Ok(()) };
        let read = self.read_catalog(reader).await?;
        self.change_project(caller, project, Need::Member, |scope, plan| {
            let connector = scope.connector(slug);
            // A manifest that was applied meanwhile has read the catalogue itself.
            if let Some(connector) = connector
                .filter(|found| found.declared.declaration == read.declaration && found.declared.suspension.is_none())
            {
                read.store_catalog(plan);
                let (declaration, reading) = (read.declaration.clone(), read.reading.clone());
                plan.amend::<Connector>(
                    connector.id,
                    ConnectorCommand::Redeclare { declaration, reading, holds_accounts: true },
                );
            }
            Ok(())
        })
        .await
    }
}

fn error(declaration: &Declaration, failure: &Failure, had_credential: bool) -> CatalogError {
    let settings = &declaration.settings;
    if matches!(failure.status, Some(401 | 403)) && settings.source.provider() == Provider::Mcp && !had_credential {
        let remedy = if settings.auth == Auth::None {
            "Set `auth` in the manifest, and add an account."
        } else {
            "Add an account."
        };
        return CatalogError {
            code: CatalogError::NEEDS_AUTH.into(),
            message: format!("The server lists its tools only to an account. {remedy}"),
        };
    }
    // The log is not erasable, so it keeps an upstream's status but not its words.
    let message = match failure.status.filter(|status| *status >= 300) {
        Some(status) => format!("The service answered with status {status}."),
        None => text::shortened(&failure.message, MESSAGE_CHARS).into_owned(),
    };
    CatalogError { code: failure.kind.code().into(), message }
}

/// A rule that matches nothing comes first: it may be a `block` with a typing mistake.
fn warnings(declaration: &Declaration, import: &Import) -> Vec<String> {
    let rules = (1..).zip(&declaration.settings.policies);
    let idle =
        rules.filter(|(_, rule)| !import.catalog.actions().iter().any(|action| rule.pattern.matches(&action.name)));
    let idle = idle
        .map(|(number, rule)| format!("Rule {number} (`{}`) matches no action.", String::from(rule.pattern.clone())));
    let mut warnings: Vec<_> = idle
        .chain(import.warnings.iter().map(|warning| text::shortened(warning, MESSAGE_CHARS).into_owned()))
        .collect();
    if warnings.len() > KEPT_WARNINGS {
        let more = warnings.split_off(KEPT_WARNINGS).len();
        warnings.push(format!("There are {more} more warnings."));
    }
    warnings
}
