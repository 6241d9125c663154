//! A project, and the parts of its manifest that belong to no single connector.

use std::collections::BTreeMap;

use cqrs_es::Aggregate;
use cqrs_es::event_sink::EventSink;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

use super::already_exists;
use crate::manifest::AgentGrant;
use crate::policy::Guardrails;
use crate::stream::domain_event;
use crate::{Digest, OrganisationId, ProjectId, Refusal, Stream};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Project {
    pub organisation: Option<OrganisationId>,
    pub name: String,
    /// How many different manifests have been applied in turn.
    pub revision: u64,
    /// The blob that holds the manifest's text.
    pub source: Option<Digest>,
    pub guardrails: Guardrails,
    pub agents: BTreeMap<String, AgentGrant>,
}

pub enum ProjectCommand {
    Create { organisation: OrganisationId, name: String },
    ApplyManifest { source: Digest, guardrails: Guardrails, agents: BTreeMap<String, AgentGrant> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProjectEvent {
    Created { organisation: OrganisationId, name: String },
    ManifestApplied { revision: u64, source: Digest, guardrails: Guardrails, agents: BTreeMap<String, AgentGrant> },
}
domain_event!(ProjectEvent);

impl Aggregate for Project {
    const TYPE: &'static str = "project";
    type Command = ProjectCommand;
    type Event = ProjectEvent;
    type Error = Refusal;
    type Services = ();

    async fn handle(&mut self, command: Self::Command, (): &(), sink: &EventSink<Self>) -> Result<(), Refusal> {
        let event = match (command, self.organisation) {
            (ProjectCommand::Create { organisation, name }, None) => ProjectEvent::Created { organisation, name },
            (ProjectCommand::Create { .. }, Some(_)) => return Err(already_exists("project")),
            (ProjectCommand::ApplyManifest { .. }, None) => return Err(Refusal::not_found("project")),
            (ProjectCommand::ApplyManifest { source, .. }, _) if self.source == Some(source) => return Ok(()),
            (ProjectCommand::ApplyManifest { source, guardrails, agents }, _) => {
                ProjectEvent::ManifestApplied { revision: self.revision + 1, source, guardrails, agents }
            }
        };
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: ProjectEvent) {
        match event {
            ProjectEvent::Created { organisation, name } => (self.organisation, self.name) = (Some(organisation), name),
            ProjectEvent::ManifestApplied { revision, source, guardrails, agents } => {
                (self.revision, self.source, self.guardrails, self.agents) =
                    (revision, Some(source), guardrails, agents);
            }
        }
    }
}

impl Stream for Project {
    type Id = ProjectId;
    const CONTROL: bool = true;
}
