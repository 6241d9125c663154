//! A connector's catalogue: its actions, and how each becomes a request.

mod arguments;
mod operation;
mod routes;
mod style;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use arguments::Shape;
pub use operation::{Body, Encoding, HttpRequest, Operation, Parameter, Piece, Place};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use strum::IntoStaticStr;
pub use style::{Style, escape};
use url::Url;
use utoipa::ToSchema;

use crate::connector::Auth;
use crate::json::Object;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Catalog {
    /// Sorted by name.
    actions: Vec<Action>,
    /// Schemas that actions share. An action's schema takes the ones it reaches only when it is shown.
    definitions: BTreeMap<String, Schema>,
    pub mcp: Option<McpServer>,
    #[serde(skip)]
    routes: OnceLock<routes::Routes>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Action {
    pub name: String,
    pub description: String,
    pub risk: Risk,
    pub input: Schema,
    pub binding: Binding,
}

/// A JSON Schema, with the names of the definitions that it refers to as `#/$defs/<name>`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Schema {
    pub json: Box<RawValue>,
    pub uses: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    Http(Box<Operation>),
    /// An MCP tool of the action's name. `known` is absent if the tool takes arguments of any name.
    Tool {
        required: Vec<String>,
        known: Option<Vec<String>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Risk {
    Read,
    Write,
    Destructive,
}

/// What an MCP server showed of itself when its tools were read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct McpServer {
    pub protocol_version: String,
    pub keeps_sessions: bool,
}

/// An action's input schema with every definition that it reaches.
#[derive(Serialize)]
pub struct WholeSchema<'a> {
    #[serde(flatten)]
    own: indexmap::IndexMap<String, &'a RawValue>,
    #[serde(rename = "$defs", skip_serializing_if = "BTreeMap::is_empty")]
    definitions: BTreeMap<&'a str, &'a RawValue>,
}

impl Catalog {
    pub fn new(mut actions: Vec<Action>, definitions: BTreeMap<String, Schema>, mcp: Option<McpServer>) -> Self {
        actions.sort_by(|a, b| a.name.cmp(&b.name));
        Self { actions, definitions, mcp, routes: OnceLock::new() }
    }

    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    pub fn action(&self, name: &str) -> Option<&Action> {
        self.actions.get(self.actions.binary_search_by(|action| action.name.as_str().cmp(name)).ok()?)
    }

    /// Refuses arguments that would make it a request to another action's route, which has its own policy.
    pub(crate) fn request(
        &self,
        name: &str,
        operation: &Operation,
        base: &Url,
        auth: &Auth,
        args: &Object,
    ) -> Result<HttpRequest, String> {
        let path = operation.path(args)?;
        let hit = self
            .routes
            .get_or_init(|| routes::Routes::of(&self.actions))
            .find(operation, &path)
            .iter()
            .map(|index| &self.actions[*index].name);
        match hit.clone().next() {
            Some(other) if !hit.into_iter().any(|hit| hit == name) => {
                Err(format!("the path arguments lead to the route of `{other}`, so call that"))
            }
            _ => operation.request(base, &path, auth, args),
        }
    }

    pub fn input_schema<'a>(&'a self, action: &'a Action) -> WholeSchema<'a> {
        let mut definitions = BTreeMap::new();
        let mut wanted: Vec<&String> = action.input.uses.iter().collect();
        while let Some(name) = wanted.pop() {
            if let Some(schema) = self.definitions.get(name)
                && definitions.insert(name.as_str(), &*schema.json).is_none()
            {
                wanted.extend(&schema.uses);
            }
        }
        WholeSchema { own: serde_json::from_str(action.input.json.get()).unwrap_or_default(), definitions }
    }
}

impl Action {
    /// The first line of the description.
    pub fn summary(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }
}
