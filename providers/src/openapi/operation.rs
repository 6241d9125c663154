//! One OpenAPI operation, as an action.

use domain::catalog::{Action, Binding, Body, Encoding, Operation, Risk};
use domain::connector::Settings;
use domain::json::Object;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::document::{Document, Members, parse};
use super::parameters::{self, Media, described};
use super::schemas::Schemas;
use super::{names, server};

pub struct Importer<'a> {
    pub document: Document<'a>,
    pub schemas: Schemas,
    pub settings: &'a Settings,
    /// Where the description was read from.
    pub location: &'a Url,
    pub warnings: Vec<String>,
}

/// What an operation inherits from its path.
pub struct Route<'a> {
    pub method: &'static str,
    pub path: &'a str,
    pub servers: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written<'a> {
    operation_id: Option<String>,
    summary: Option<String>,
    description: Option<String>,
    #[serde(borrow)]
    parameters: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    request_body: Option<&'a RawValue>,
    #[serde(borrow)]
    responses: Option<Members<'a>>,
    #[serde(borrow)]
    servers: Option<&'a RawValue>,
}

/// A request body or a response.
#[derive(Deserialize)]
struct Payload<'a> {
    description: Option<String>,
    required: Option<bool>,
    #[serde(borrow, default)]
    content: Members<'a>,
}

impl std::fmt::Display for Route<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

impl<'a> Importer<'a> {
    /// The error completes "it was left out because".
    pub fn action(
        &mut self,
        route: &Route<'_>,
        inherited: &[&'a RawValue],
        raw: &'a RawValue,
    ) -> Result<Action, String> {
        let written: Written = parse(raw)?;
        let all = inherited.iter().copied().chain(written.parameters.unwrap_or_default());
        let mut parameters = parameters::read(&mut self.document, self.settings, all)?;
        let path = parameters::template(route.path, &mut parameters)?;
        let body = written.request_body.map(|body| self.body(route, body)).transpose()?.flatten();
        parameters::name_arguments(&mut parameters, body.is_some());

        let (parameters, schemas): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let (body, body_schema) = body.unzip();
        let arguments = parameters.iter().map(|parameter| (parameter.argument.as_str(), parameter.required));
        let arguments = arguments.chain(body.iter().map(|body| ("body", body.required)));
        let required: Vec<_> = arguments.clone().filter_map(|(name, required)| required.then_some(name)).collect();
        let properties: Object =
            arguments.map(|(name, _)| name.to_owned()).zip(schemas.into_iter().chain(body_schema)).collect();
        let mut input =
            json!({"type": "object", "properties": {}, "required": required, "additionalProperties": false});
        input["properties"] = properties.into();

        let texts = [written.summary, written.description];
        let mut texts: Vec<_> =
            texts.iter().flatten().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
        texts.dedup();
        let server =
            written.servers.or(route.servers).map(|servers| server(servers, self.location)).transpose()?.flatten();
        let accept = self.accept(written.responses.unwrap_or_default());
        Ok(Action {
            name: names::action(written.operation_id.as_deref(), &route.to_string()),
            description: if texts.is_empty() { route.to_string() } else { texts.join("\n\n") },
            risk: match route.method {
                "GET" | "HEAD" | "OPTIONS" => Risk::Read,
                "DELETE" => Risk::Destructive,
                _ => Risk::Write,
            },
            input: self.schemas.convert(input),
            binding: Binding::Http(
                Operation { method: route.method.into(), server, path, parameters, body, accept }.into(),
            ),
        })
    }

    /// Of the media types on offer, JSON is preferred, then a form, text and bytes.
    fn body(&mut self, route: &Route<'_>, raw: &'a RawValue) -> Result<Option<(Body, Value)>, String> {
        let Payload { description, required, content } = self.document.resolve(raw)?;
        let required = required == Some(true);
        let sendable = content.iter().filter_map(|(media, content)| Some((encoding(media)?, media, *content)));
        let Some((encoding, media, content)) =
            sendable.min_by_key(|(encoding, media, _)| (*encoding, *media != "application/json"))
        else {
            let why = format!(
                "its body is {}, which the gateway cannot send",
                content.keys().cloned().collect::<Vec<_>>().join(" or ")
            );
            if !content.is_empty() {
                if required {
                    return Err(why);
                }
                self.warnings.push(format!("{route} takes no body here: {why}."));
            }
            return Ok(None);
        };
        let (fallback, schema) = match encoding {
            Encoding::Json | Encoding::Form => (
                "application/json",
                described(parse::<Option<Media>>(content)?.unwrap_or_default().schema, description)?,
            ),
            Encoding::Text => ("text/plain", json!({"type": "string", "contentMediaType": media})),
            Encoding::Binary => (
                "application/octet-stream",
                json!({"type": "string", "contentEncoding": "base64", "contentMediaType": media}),
            ),
        };
        let media_type = if media.contains('*') { fallback } else { media }.to_owned();
        Ok(Some((Body { media_type, encoding, required }, schema)))
    }

    /// The JSON media type that a successful reply can have, if there is one.
    fn accept(&mut self, responses: Members<'a>) -> Option<String> {
        let successes = responses.into_iter().filter(|(status, _)| status.starts_with('2'));
        let offered = successes
            .filter_map(|(_, response)| self.document.resolve::<Payload>(response).ok())
            .flat_map(|response| response.content);
        let json = offered
            .map(|(media, _)| media)
            .filter(|media| !media.contains('*') && media.is_ascii() && encoding(media) == Some(Encoding::Json));
        json.min_by_key(|media| media != "application/json")
    }
}

fn encoding(media: &str) -> Option<Encoding> {
    let essence = media.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    match essence.as_str() {
        "*/*" | "application/*" => Some(Encoding::Json),
        "application/x-www-form-urlencoded" => Some(Encoding::Form),
        json if json.ends_with("/json") || json.ends_with("+json") => Some(Encoding::Json),
        multipart if multipart.starts_with("multipart/") => None,
        text if text.starts_with("text/")
            || ["xml", "yaml", "ndjson", "graphql"].iter().any(|end| text.ends_with(end)) =>
        {
            Some(Encoding::Text)
        }
        _ => Some(Encoding::Binary),
    }
}
