//! The `Connector` aggregate: it follows the manifest, but never to another endpoint.

mod declaration;
mod state;

use std::sync::Arc;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
pub use declaration::{Auth, AuthScope, Declaration, KeyPlace, Provider, Settings, Source, is_reserved_header};
use serde::{Deserialize, Serialize};
pub use state::{CatalogError, CatalogRef, ConnectorEvent, Declared, Reading, Suspension};

use crate::identity::already_exists;
use crate::{ConnectorId, Origin, ProjectId, Refusal, Stream};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Connector {
    declared: Option<Arc<Declared>>,
    deleted: bool,
}

pub enum ConnectorCommand {
    Create {
        project: ProjectId,
        declaration: Declaration,
        reading: Reading,
    },
    /// The manifest still names it. If the endpoint differs, this is a `Withdraw`.
    Redeclare {
        declaration: Declaration,
        reading: Reading,
        holds_accounts: bool,
    },
    /// The manifest no longer names it.
    Withdraw {
        holds_accounts: bool,
    },
    Delete,
}

impl Connector {
    /// None before its creation and after its deletion.
    pub fn declared(&self) -> Option<&Arc<Declared>> {
        self.declared.as_ref()
    }

    fn decide(&self, command: ConnectorCommand) -> Result<Vec<ConnectorEvent>, Refusal> {
        Ok(match (command, self.declared.as_deref()) {
            (ConnectorCommand::Create { project, declaration, reading }, None) if !self.deleted => {
                let origin = endpoint(&declaration, &reading);
                // While the description cannot be read, its own host stands in for the unknown endpoint.
                let origin = origin.unwrap_or_else(|| Origin::of(declaration.settings.source.catalog_url()));
                let read = reading.map_or_else(ConnectorEvent::CatalogFailed, ConnectorEvent::CatalogRead);
                vec![ConnectorEvent::Created { project, origin, declaration: declaration.into() }, read]
            }
            (ConnectorCommand::Create { .. }, _) => return Err(already_exists("connector")),
            (_, None) => return Err(Refusal::not_found("connector")),
            (ConnectorCommand::Redeclare { declaration, reading, holds_accounts }, Some(current)) => {
                match current.moves_to(&declaration, &reading) {
                    None => changes(current, declaration, reading),
                    Some(to) => withdraw(current, Suspension::EndpointChanged { to }, holds_accounts),
                }
            }
            (ConnectorCommand::Withdraw { holds_accounts }, Some(current)) => {
                withdraw(current, Suspension::LeftManifest, holds_accounts)
            }
            (ConnectorCommand::Delete, Some(_)) => vec![ConnectorEvent::Deleted {}],
        })
    }
}

impl Declared {
    /// The new origin, if this declaration is for another endpoint. Another provider makes another endpoint too.
    pub fn moves_to(&self, declaration: &Declaration, reading: &Reading) -> Option<Origin> {
        let to = endpoint(declaration, reading).unwrap_or_else(|| self.origin.clone());
        let same_provider = declaration.settings.source.provider() == self.declaration.settings.source.provider();
        (to != self.origin || !same_provider).then_some(to)
    }
}

fn endpoint(declaration: &Declaration, reading: &Reading) -> Option<Origin> {
    declaration.settings.source.stated_url().or_else(|| reading.as_ref().ok()?.server.as_ref()).map(Origin::of)
}

/// An edit never erases a credential: only a connector without accounts is deleted.
fn withdraw(current: &Declared, reason: Suspension, holds_accounts: bool) -> Vec<ConnectorEvent> {
    match holds_accounts {
        false => vec![ConnectorEvent::Deleted {}],
        true if current.suspension.as_ref() == Some(&reason) => vec![],
        true => vec![ConnectorEvent::Suspended(reason)],
    }
}

fn changes(current: &Declared, next: Declaration, reading: Reading) -> Vec<ConnectorEvent> {
    let (was, mut events) = (&current.declaration, Vec::new());
    if current.suspension.is_some() {
        events.push(ConnectorEvent::Restored {});
    }
    if was.name != next.name {
        events.push(ConnectorEvent::Renamed { old: was.name.clone(), new: next.name });
    }
    if was.enabled != next.enabled {
        events.push(ConnectorEvent::StatusChanged { enabled: next.enabled });
    }
    if was.allowed_url_prefixes != next.allowed_url_prefixes {
        let old = was.allowed_url_prefixes.clone();
        events.push(ConnectorEvent::AllowedUrlsChanged { old, new: next.allowed_url_prefixes });
    }
    let moved = was.settings.source.catalog_url() != next.settings.source.catalog_url();
    if was.settings != next.settings {
        events.push(ConnectorEvent::Reconfigured(next.settings.into()));
    }
    match reading {
        Ok(catalog) if moved || current.error.is_some() || current.catalog.as_ref() != Some(&catalog) => {
            events.push(ConnectorEvent::CatalogRead(catalog));
        }
        Err(error) if current.error.as_ref() != Some(&error) => events.push(ConnectorEvent::CatalogFailed(error)),
        _ => {}
    }
    events
}

impl Aggregate for Connector {
    const TYPE: &'static str = "connector";
    type Command = ConnectorCommand;
    type Event = ConnectorEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        for event in self.decide(command)? {
            sink.write(event, self).await;
        }
        Ok(())
    }

    fn apply(&mut self, event: ConnectorEvent) {
        match (event, &mut self.declared) {
            (ConnectorEvent::Created { project, origin, declaration }, declared) => {
                let declaration = *declaration;
                let created = Declared { project, origin, declaration, catalog: None, error: None, suspension: None };
                *declared = Some(created.into());
            }
            (ConnectorEvent::Deleted {}, _) => (self.declared, self.deleted) = (None, true),
            (event, Some(declared)) => Arc::make_mut(declared).amend(event),
            (_, None) => {}
        }
    }
}

impl Stream for Connector {
    type Id = ConnectorId;
    const CONTROL: bool = true;
}
