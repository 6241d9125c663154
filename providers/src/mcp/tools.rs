//! Reads an MCP server's tools as a catalogue.

use std::collections::BTreeMap;

use domain::catalog::{Action, Binding, Catalog, McpServer, Risk, Schema};
use domain::json::{self, Object};
use domain::limits::{REPLY_BYTES, SELECTOR_CHARS};
use domain::text::shortened;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::peer::{Peer, Session};
use crate::{Failure, FailureKind, Import};

const MAX_PAGES: usize = 1000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    tools: Vec<Box<RawValue>>,
    next_cursor: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Tool {
    name: String,
    title: Option<String>,
    description: Option<String>,
    input_schema: Option<Object>,
    annotations: Option<Hints>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hints {
    read_only_hint: Option<bool>,
    destructive_hint: Option<bool>,
}

pub(crate) async fn read_tools(peer: &Peer<'_>) -> Result<Import, Failure> {
    let session = peer.handshake().await?;
    let tools = list(peer, &session).await;
    peer.end(&session).await;
    let (mut actions, mut warnings) = (BTreeMap::new(), Vec::new());
    for tool in tools? {
        match serde_json::from_str::<Tool>(tool.get()) {
            Ok(tool) if actions.contains_key(&tool.name) => {
                warnings.push(format!("The tool `{}` is listed twice; the first is used.", tool.name))
            }
            Ok(tool) if (1..=SELECTOR_CHARS).contains(&tool.name.chars().count()) => {
                drop(actions.insert(tool.name.clone(), action(tool)))
            }
            Ok(tool) => warnings
                .push(format!("The tool `{}` was left out: its name is empty or too long.", shortened(&tool.name, 80))),
            Err(cause) => warnings.push(format!("The tool {} was left out: {cause}.", shortened(tool.get(), 80))),
        }
    }
    let server =
        McpServer { protocol_version: session.revision.unwrap_or_default(), keeps_sessions: session.id.is_some() };
    Ok(Import {
        catalog: Catalog::new(actions.into_values().collect(), BTreeMap::new(), Some(server)),
        server: None,
        warnings,
    })
}

async fn list(peer: &Peer<'_>, session: &Session) -> Result<Vec<Box<RawValue>>, Failure> {
    let (mut tools, mut bytes, mut params) = (Vec::new(), 0, "{}".to_owned());
    for _ in 0..MAX_PAGES {
        let response = peer.request(session, "tools/list", &[&params]).await?;
        bytes += response.text.len();
        if bytes > REPLY_BYTES {
            return Err(Failure::too_large());
        }
        let page: Page = response.result()?;
        tools.extend(page.tools);
        match page.next_cursor.filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => params = format!(r#"{{"cursor":{}}}"#, json::to_string(&cursor)),
            None => return Ok(tools),
        }
    }
    Err(Failure::new(FailureKind::Malformed, format!("The list of tools does not end within {MAX_PAGES} pages.")))
}

fn action(tool: Tool) -> Action {
    let mut schema = tool.input_schema.unwrap_or_default();
    schema.entry("type").or_insert_with(|| "object".into());
    let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
    let required: Vec<String> = required.filter_map(|name| Some(name.as_str()?.to_owned())).collect();
    let open = schema.get("additionalProperties").is_some_and(|more| *more != false)
        || ["patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"].iter().any(|key| schema.contains_key(*key));
    let known = schema.get("properties").and_then(Value::as_object).filter(|_| !open).map(|properties| {
        properties.keys().chain(required.iter().filter(|name| !properties.contains_key(*name))).cloned().collect()
    });
    // In MCP, `destructiveHint` has a meaning only for a tool that is not read-only.
    let risk = match tool.annotations.unwrap_or_default() {
        Hints { read_only_hint: Some(true), .. } => Risk::Read,
        Hints { destructive_hint: Some(true), .. } => Risk::Destructive,
        _ => Risk::Write,
    };
    Action {
        name: tool.name,
        description: tool.description.or(tool.title).unwrap_or_default().trim().to_owned(),
        risk,
        input: Schema { json: to_raw_value(&schema).unwrap_or_default(), uses: Vec::new() },
        binding: Binding::Tool { required, known },
    }
}
