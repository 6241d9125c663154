//! The `openapi` provider's importer, for OpenAPI 3.0 and 3.1. An operation that cannot be read is a warning.

mod document;
mod names;
mod operation;
mod parameters;
mod schemas;

use std::collections::HashMap;

use document::{Document, Members, parse};
use domain::catalog::{Action, Binding, Catalog};
use domain::connector::Declaration;
use domain::{Origin, json, text, web_url};
use operation::{Importer, Route};
use schemas::Schemas;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

use crate::egress::Egress;
use crate::{Failure, FailureKind, Import};

const METHODS: [&str; 8] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "TRACE"];

pub(crate) async fn read(egress: &Egress, spec: &Url, connector: &Declaration) -> Result<Import, Failure> {
    let (location, bytes) = egress.download(spec.clone()).await?;
    let connector = connector.clone();
    let imported = tokio::task::spawn_blocking(move || import(&bytes, &location, &connector)).await;
    let imported = imported.unwrap_or_else(|cause| Err(cause.to_string()));
    imported.map_err(|why| {
        Failure::new(
            FailureKind::BadDescription,
            format!("The description cannot be used: {}.", why.trim_end_matches('.')),
        )
    })
}

fn import(bytes: &[u8], location: &Url, connector: &Declaration) -> Result<Import, String> {
    let mut text = text::decode(bytes).map_err(|refusal| refusal.message)?;
    if !text.trim_start().starts_with('{') {
        text = from_yaml(&text)?.into();
    }
    let mut document =
        Document::new(serde_json::from_str(&text).map_err(|cause| format!("it is not valid JSON: {cause}"))?);
    if !document.find("#/openapi").is_ok_and(|version| version.get().trim_matches('"').starts_with('3')) {
        return Err("it is not OpenAPI 3, since it has no `openapi: 3.x` field".into());
    }
    let stated = connector.settings.source.stated_url();
    let named = document.find("#/servers").map_or(Ok(None), |servers| server(servers, location));
    let server = match named {
        // Without servers, OpenAPI means the root of the description's own host.
        Ok(server) => server.or_else(|| web_url("/", Some(location)).ok()),
        Err(_) if stated.is_some() => None,
        Err(why) => return Err(format!("{why}; set `base_url`")),
    };
    let paths: Members = document
        .find("#/paths")
        .map_or(Ok(Members::new()), parse)
        .map_err(|cause| format!("`paths` is malformed: {cause}"))?;
    let mut importer = Importer {
        document,
        schemas: Schemas::default(),
        settings: &connector.settings,
        location,
        warnings: Vec::new(),
    };
    let mut routed = Vec::new();
    for (path, item) in paths.into_iter().filter(|(path, _)| !path.starts_with("x-")) {
        if let Err(why) = import_path(&mut importer, &path, item, &mut routed) {
            importer.warnings.push(format!("{path} was left out: {why}."));
        }
    }
    let Importer { mut document, schemas, mut warnings, .. } = importer;
    let actions = names::make_distinct(routed, &mut warnings);
    let definitions = schemas.definitions(&mut document, &mut warnings);
    if let (None, Some(server)) = (stated, &server) {
        warnings.extend(actions.iter().filter_map(|action| out_of_reach(action, &Origin::of(server), connector)));
    }
    Ok(Import { catalog: Catalog::new(actions, definitions, None), server, warnings })
}

fn import_path<'a>(
    importer: &mut Importer<'a>,
    path: &str,
    item: &'a RawValue,
    routed: &mut Vec<(String, Action)>,
) -> Result<(), String> {
    let item: Members = importer.document.resolve(item)?;
    let inherited = item.get("parameters").map_or(Ok(None), |raw| parse::<Option<Vec<_>>>(raw))?.unwrap_or_default();
    for method in METHODS {
        let Some(operation) = item.get(&method.to_ascii_lowercase()) else { continue };
        let route = Route { method, path, servers: item.get("servers").copied() };
        let action = match method {
            "TRACE" => Err("it would echo the credential".to_owned()),
            _ => importer.action(&route, &inherited, operation),
        };
        match action {
            Ok(action) => routed.push((route.to_string(), action)),
            Err(why) => importer.warnings.push(format!("{route} was left out: {why}.")),
        }
    }
    Ok(())
}

/// The first server, with each variable at its default.
fn server(servers: &RawValue, location: &Url) -> Result<Option<Url>, String> {
    #[derive(Deserialize)]
    struct Server {
        url: String,
        variables: Option<HashMap<String, Value>>,
    }
    let Some(Server { mut url, variables }) = parse::<Option<Vec<Server>>>(servers)?.into_iter().flatten().next()
    else {
        return Ok(None);
    };
    for (name, variable) in variables.unwrap_or_default() {
        if let Some(default) = variable.get("default") {
            url = url
                .replace(&format!("{{{name}}}"), &default.as_str().map_or_else(|| default.to_string(), str::to_owned));
        }
    }
    if url.contains('{') {
        return Err(format!("its server `{url}` has a variable without a default"));
    }
    let mut server = web_url(&url, Some(location)).map_err(|why| format!("its server {why}"))?;
    server.set_query(None);
    Ok(Some(server))
}

fn out_of_reach(action: &Action, home: &Origin, connector: &Declaration) -> Option<String> {
    let Binding::Http(operation) = &action.binding else { return None };
    let server = operation
        .server
        .as_ref()
        .filter(|server| !home.holds(server.as_str()) && !connector.allows(server.as_str()))?;
    Some(format!("`{}` goes to {server}, and is refused unless `allowed_url_prefixes` covers it.", action.name))
}

fn from_yaml(text: &str) -> Result<String, String> {
    let budget = serde_saphyr::budget! { max_events: 20_000_000, max_nodes: 10_000_000, max_depth: 128 };
    let options = serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    let value: Value = serde_saphyr::from_str_with_options(text, options)
        .map_err(|cause| format!("it is neither JSON nor valid YAML: {cause}"))?;
    Ok(json::to_string(&value))
}
