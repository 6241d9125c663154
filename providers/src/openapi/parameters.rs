//! An operation's parameters, and the path template that they fill.

use domain::catalog::{Parameter, Piece, Place, Shape, Style};
use domain::connector::{KeyPlace, Settings, is_reserved_header};
use domain::json::Object;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::document::{Document, Members, parse};

/// What cannot stand in a URL as it is.
const UNSAFE: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

#[derive(Deserialize)]
struct Written<'a> {
    name: String,
    #[serde(rename = "in")]
    place: Place,
    description: Option<String>,
    required: Option<bool>,
    style: Option<Style>,
    explode: Option<bool>,
    #[serde(borrow)]
    schema: Option<&'a RawValue>,
    #[serde(borrow)]
    content: Option<Members<'a>>,
}

#[derive(Default, Deserialize)]
pub struct Media<'a> {
    #[serde(borrow)]
    pub schema: Option<&'a RawValue>,
}

/// Each with its schema. A later parameter replaces an earlier one of the same name and place.
pub fn read<'a>(
    document: &mut Document<'a>,
    settings: &Settings,
    written: impl Iterator<Item = &'a RawValue>,
) -> Result<Vec<(Parameter, Value)>, String> {
    let mut parameters: Vec<(Parameter, Value)> = Vec::new();
    for raw in written {
        let Written { name, place, description, required, style, explode, schema, content } = document.resolve(raw)?;
        parameters.retain(|(earlier, _)| (&earlier.name, earlier.place) != (&name, place));
        if is_the_gateways(settings, place, &name) {
            continue;
        }
        let (style, schema) = match content.as_ref().and_then(Members::first) {
            Some((media, content)) => (media.contains("json").then_some(Style::Json), parse::<Media>(content)?.schema),
            None => (style, schema),
        };
        let style =
            style.unwrap_or(if matches!(place, Place::Query | Place::Cookie) { Style::Form } else { Style::Simple });
        let shape = match (style, schema) {
            (Style::Json | Style::DeepObject, _) => Shape::Any,
            (_, Some(schema)) => shape(document, schema, &mut 64),
            (_, None) => Shape::Scalar,
        };
        let (required, explode) =
            (place == Place::Path || required == Some(true), explode.unwrap_or(style == Style::Form));
        let parameter = Parameter { argument: name.clone(), name, place, required, style, explode, shape };
        parameters.push((parameter, described(schema, description)?));
    }
    Ok(parameters)
}

/// Splits the path at its placeholders, and makes the path parameters agree with them.
pub fn template(path: &str, parameters: &mut Vec<(Parameter, Value)>) -> Result<Vec<Piece>, String> {
    let mut rest =
        path.split('#').next().filter(|path| path.starts_with('/')).ok_or("its path does not start with `/`")?;
    parameters
        .retain(|(parameter, _)| parameter.place != Place::Path || rest.contains(&format!("{{{}}}", parameter.name)));
    let text = |text: &str| Piece::Text(utf8_percent_encode(text, UNSAFE).to_string());
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once('{') {
        let (name, after) = after.split_once('}').ok_or("its path has an unclosed `{`")?;
        let declared =
            parameters.iter().position(|(parameter, _)| parameter.place == Place::Path && parameter.name == name);
        pieces.extend([text(before), Piece::Parameter(declared.unwrap_or(parameters.len()))]);
        if declared.is_none() {
            let (name, argument, shape) = (name.to_owned(), name.to_owned(), Shape::Text);
            let parameter = Parameter {
                name,
                argument,
                place: Place::Path,
                required: true,
                style: Style::Simple,
                explode: false,
                shape,
            };
            parameters.push((parameter, serde_json::json!({"type": "string"})));
        }
        rest = after;
    }
    pieces.push(text(rest));
    Ok(pieces)
}

/// Where names collide, the body keeps `body`, the first place in path, query, header, cookie keeps the name,
/// and the others get their place as a suffix.
pub fn name_arguments(parameters: &mut [(Parameter, Value)], has_body: bool) {
    for index in 0..parameters.len() {
        let Parameter { name, place, .. } = &parameters[index].0;
        let yields = has_body && name == "body"
            || parameters.iter().any(|(other, _)| other.name == *name && other.place < *place);
        if yields {
            let mut argument = format!("{name}_{}", <&str>::from(place));
            while parameters.iter().any(|(other, _)| other.argument == argument) {
                argument.push('_');
            }
            parameters[index].0.argument = argument;
        }
    }
}

pub fn described(schema: Option<&RawValue>, description: Option<String>) -> Result<Value, String> {
    let mut schema = schema.map_or_else(|| Ok(Object::new().into()), parse::<Value>)?;
    if let (Some(fields), Some(description)) = (schema.as_object_mut(), description) {
        fields.insert("description".into(), description.into());
    }
    Ok(schema)
}

/// A caller cannot set what carries the credential, what the manifest fixes, or what frames the request.
fn is_the_gateways(settings: &Settings, place: Place, name: &str) -> bool {
    match place {
        Place::Path => false,
        Place::Query => settings.auth.occupies(KeyPlace::Query, name),
        Place::Cookie => settings.auth.occupies(KeyPlace::Cookie, name),
        Place::Header => {
            let name = name.to_ascii_lowercase();
            matches!(name.as_str(), "accept" | "authorization" | "cookie")
                || is_reserved_header(&name)
                || settings.headers.contains_key(&name)
                || settings.auth.occupies(KeyPlace::Header, &name)
        }
    }
}

/// `budget` is how many more schemas may be looked at, since they can refer to one another without end.
fn shape<'a>(document: &mut Document<'a>, schema: &'a RawValue, budget: &mut usize) -> Shape {
    *budget = budget.saturating_sub(1);
    let Some(keywords) = document.resolve::<Members>(schema).ok().filter(|_| *budget > 0) else { return Shape::Scalar };
    let kind = keywords.get("type").and_then(|kind| parse::<Value>(kind).ok()).unwrap_or_default();
    let mut kinds: Vec<_> =
        kind.as_array().map_or(std::slice::from_ref(&kind), Vec::as_slice).iter().filter_map(Value::as_str).collect();
    if kinds.is_empty() {
        kinds.extend(
            [("items", "array"), ("properties", "object"), ("additionalProperties", "object")]
                .iter()
                .filter(|(sign, _)| keywords.contains_key(*sign))
                .map(|(_, kind)| *kind),
        );
    }
    let mut shapes = Vec::new();
    for kind in &kinds {
        shapes.push(match *kind {
            "null" => continue,
            "string" => Shape::Text,
            "integer" | "number" => Shape::Number,
            "boolean" => Shape::Flag,
            "array" => {
                Shape::List(keywords.get("items").map_or(Shape::Scalar, |items| shape(document, items, budget)).into())
            }
            _ => Shape::Any,
        });
    }
    for keyword in ["allOf", "oneOf", "anyOf"].into_iter().filter(|_| kinds.is_empty()) {
        let parts = keywords.get(keyword).and_then(|parts| parse::<Vec<&RawValue>>(parts).ok()).unwrap_or_default();
        // A part without a type of its own, such as `null` or a description, says nothing here.
        shapes
            .extend(parts.into_iter().map(|part| shape(document, part, budget)).filter(|part| *part != Shape::Scalar));
    }
    let either = |a: Shape, b: Shape| match (a, b) {
        (a, b) if a == b => a,
        (Shape::Any, _) | (_, Shape::Any) => Shape::Any,
        (Shape::List(item), single) | (single, Shape::List(item)) => {
            Shape::List(if *item == single { item } else { Shape::Scalar.into() })
        }
        _ => Shape::Scalar,
    };
    shapes.into_iter().reduce(either).unwrap_or(Shape::Scalar)
}
