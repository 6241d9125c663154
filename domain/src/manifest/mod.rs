//! `beeuni.yaml`: read whole, or refused with the position of each problem.

mod check;
mod syntax;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_saphyr::{Location, UserMessageFormatter};
use utoipa::ToSchema;

use crate::connector::Declaration;
use crate::policy::Guardrails;

#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    pub guardrails: Guardrails,
    pub agents: BTreeMap<String, AgentGrant>,
    pub connectors: Vec<Declaration>,
}

/// The connectors that an agent may call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AgentGrant {
    All,
    Only(Vec<String>),
}

impl AgentGrant {
    pub fn covers(&self, slug: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(slugs) => slugs.iter().any(|granted| granted == slug),
        }
    }
}

impl Default for AgentGrant {
    fn default() -> Self {
        Self::Only(Vec::new())
    }
}

/// Lines and columns are counted from 1.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub line: u64,
    pub column: u64,
    pub message: String,
}

impl Manifest {
    pub fn parse(text: &str) -> Result<Self, Vec<Problem>> {
        let options = serde_saphyr::options! { with_snippet: false };
        match serde_saphyr::from_str_with_options::<Option<syntax::File>>(text, options) {
            Ok(Some(file)) => check::manifest(file),
            // An empty upload is far more often a mistake than a wish to remove every connector.
            Ok(None) => {
                Err(vec![Problem::at(None, "The manifest is empty. To declare nothing, write `connectors: []`.")])
            }
            Err(cause) => {
                let message = cause.render_with_formatter(&UserMessageFormatter);
                let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
                Err(vec![Problem::at(cause.location(), message)])
            }
        }
    }
}

impl Problem {
    fn at(location: Option<Location>, message: impl Into<String>) -> Self {
        let (line, column) = location.map_or((1, 1), |location| (location.line().max(1), location.column().max(1)));
        Self { line, column, message: message.into() }
    }
}
