//! Storing an account's credential, and opening it for a permit.

use std::sync::Arc;

use domain::access::{Caller, ConnectorRef, CredentialPermit, Need};
use domain::connection::{self, Connection, ConnectionCommand};
use domain::{ConnectionId, Origin, ProjectId, Refusal};
use providers::Credential;
use secrecy::SecretString;
use store::StoreError;

use crate::Gateway;
use crate::change::Plan;

impl Gateway {
    pub async fn replace_credential(
        &self,
        caller: &Caller,
        project: ProjectId,
        id: ConnectionId,
        value: SecretString,
    ) -> Result<(), Refusal> {
        let replaced = self.change_project(caller, project, Need::Member, |scope, plan| {
            let (connector, _) = scope.account_to_change(id)?;
            let command = store(&connector, &value, plan)?;
            plan.amend::<Connection>(id, command);
            Ok(connector.declared.declaration.slug.clone())
        });
        let slug = replaced.await?;
        self.after_credential(caller, project, &slug).await;
        Ok(())
    }

    /// None if it has been erased since the permit was given.
    pub(crate) async fn open_credential(
        &self,
        permit: &CredentialPermit,
    ) -> Result<Option<Arc<Credential>>, StoreError> {
        let id = permit.secret();
        if let Some(credential) = self.0.credentials.get(&id) {
            return Ok(Some(credential));
        }
        let opened =
            Box::pin(self.0.log.open_credential(permit)).await?.map(|value| Arc::new(Credential::new(id, value)));
        opened.iter().for_each(|credential| self.0.credentials.insert(id, credential.clone()));
        Ok(opened)
    }

    /// The credential is stored whatever comes of this, and the connector's status shows how it went.
    pub(super) async fn after_credential(&self, caller: &Caller, project: ProjectId, slug: &str) {
        if let Err(refusal) = self.retry_catalog(caller, project, slug).await {
            tracing::warn!("the catalogue of {slug} was not read again: {}", refusal.code);
        }
    }
}

pub(super) fn store(
    connector: &ConnectorRef<'_>,
    pasted: &SecretString,
    plan: &mut Plan<'_>,
) -> Result<ConnectionCommand, Refusal> {
    let origins = destinations(connector)?;
    let value = Credential::checked(&connector.declared.declaration.settings.auth, pasted);
    let secret = plan.put_secret(&value.map_err(|why| Refusal::invalid("invalid_credential", why))?);
    Ok(ConnectionCommand::StoreCredential(connection::Credential { secret, origins }))
}

/// Where a credential stored now could go. Nobody is asked for one while that is in doubt.
pub(crate) fn destinations(connector: &ConnectorRef<'_>) -> Result<Vec<Origin>, Refusal> {
    let slug = &connector.declared.declaration.slug;
    if let Some(notice) = connector.declared.suspension_notice() {
        return Err(Refusal::conflict("connector_suspended", notice));
    }
    if !connector.needs_account() {
        return Err(Refusal::conflict(
            "no_account_needed",
            format!("`{slug}` takes no account. To give it one, set its `auth` in the manifest."),
        ));
    }
    connector.declared.origins().ok_or_else(|| {
        let message = format!(
            "The description of `{slug}` could not be read, so its server is unknown. Fix `spec`, or set `base_url`."
        );
        Refusal::conflict("endpoint_unknown", message)
    })
}
