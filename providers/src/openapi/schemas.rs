//! Rewrites OpenAPI schemas as JSON Schema 2020-12, with each referenced schema converted once and shared.

use std::collections::{BTreeMap, BTreeSet};

use domain::catalog::Schema;
use domain::json::Object;
use serde_json::Value;
use serde_json::value::to_raw_value;

use super::document::{Document, parse};
use super::names;

/// Keywords whose value is a schema or a list of schemas, and those whose value maps names to schemas.
const NESTED: [&str; 15] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];
const NAMED: [&str; 3] = ["properties", "patternProperties", "dependentSchemas"];
/// They mean nothing outside the description, or would change what a reference resolves against.
const DROPPED: [&str; 7] = ["xml", "externalDocs", "discriminator", "$id", "$schema", "$defs", "definitions"];

#[derive(Default)]
pub struct Schemas {
    /// References that have been seen, and those of them that are not converted yet.
    seen: BTreeSet<String>,
    pending: Vec<String>,
}

impl Schemas {
    pub fn convert(&mut self, mut schema: Value) -> Schema {
        let mut uses = BTreeSet::new();
        self.rewrite(&mut schema, &mut uses);
        Schema { json: to_raw_value(&schema).unwrap_or_default(), uses: uses.into_iter().collect() }
    }

    /// Every schema that the converted ones reach. One that cannot be read accepts anything, with a warning.
    pub fn definitions(mut self, document: &mut Document<'_>, warnings: &mut Vec<String>) -> BTreeMap<String, Schema> {
        let mut definitions = BTreeMap::new();
        while let Some(reference) = self.pending.pop() {
            let schema = document.find(&reference).and_then(parse).unwrap_or_else(|why| {
                warnings.push(format!("A schema accepts anything, because {why}."));
                Object::new().into()
            });
            definitions.insert(names::definition(&reference), self.convert(schema));
        }
        definitions
    }

    fn rewrite(&mut self, schema: &mut Value, uses: &mut BTreeSet<String>) {
        let fields = match schema {
            Value::Object(fields) => fields,
            Value::Array(schemas) => return schemas.iter_mut().for_each(|schema| self.rewrite(schema, uses)),
            _ => return,
        };
        fields.retain(|keyword, _| !keyword.starts_with("x-") && !DROPPED.contains(&keyword.as_str()));
        for (keyword, value) in fields.iter_mut() {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    let name = names::definition(reference);
                    let reference = std::mem::replace(reference, format!("#/$defs/{name}"));
                    uses.insert(name);
                    if self.seen.insert(reference.clone()) {
                        self.pending.push(reference);
                    }
                }
                (keyword, Value::Object(named)) if NAMED.contains(&keyword) => {
                    named.values_mut().for_each(|schema| self.rewrite(schema, uses));
                }
                (keyword, nested) if NESTED.contains(&keyword) => self.rewrite(nested, uses),
                _ => {}
            }
        }
        modernise(fields);
    }
}

/// The keywords that OpenAPI 3.0 spells in its own way.
fn modernise(fields: &mut Object) {
    if fields.shift_remove("nullable") == Some(true.into()) {
        if let Some(kind @ Value::String(_)) = fields.get_mut("type") {
            *kind = vec![kind.take(), "null".into()].into();
        }
        if let Some(Value::Array(choices)) = fields.get_mut("enum")
            && !choices.contains(&Value::Null)
        {
            choices.push(Value::Null);
        }
    }
    for (exclusive, bound) in [("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")] {
        if fields.get(exclusive).is_some_and(Value::is_boolean)
            && fields.shift_remove(exclusive) == Some(true.into())
            && let Some(limit) = fields.shift_remove(bound)
        {
            fields.insert(exclusive.into(), limit);
        }
    }
    if let Some(example) = fields.shift_remove("example") {
        fields.entry("examples").or_insert_with(|| vec![example].into());
    }
}
