//! Checks a call's top-level arguments, and gives each parameter its declared type before policy sees it.

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use super::{Action, Binding};
use crate::json::Object;
use crate::text::shortened;

/// The type of a parameter, as far as it decides what goes on the wire.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// An object, or whatever else is not a plain value or list.
    Any,
    /// A single value of no one type. Text that spells a number or a boolean counts as that.
    Scalar,
    Text,
    Number,
    Flag,
    List(Box<Shape>),
}

impl Action {
    /// `42`, `"42"` and `["42"]` make the same URL, so a condition must not be able to tell them apart.
    pub(crate) fn normalise(&self, args: &mut Object) -> Result<(), String> {
        match &self.binding {
            Binding::Tool { required, known } => {
                let known = known.as_ref().map(|names| names.iter().map(String::as_str));
                check_names(args, required.iter().map(String::as_str), known)
            }
            Binding::Http(operation) => {
                let (parameters, body) = (operation.parameters.iter(), operation.body.iter());
                let declared = parameters
                    .map(|parameter| (parameter.argument.as_str(), parameter.required))
                    .chain(body.map(|body| ("body", body.required)));
                // Models write null for a parameter that they mean to leave out.
                args.retain(|name, value| !value.is_null() || !declared.clone().any(|(known, _)| known == name));
                let required = declared.clone().filter_map(|(name, required)| required.then_some(name));
                check_names(args, required, Some(declared.map(|(name, _)| name)))?;
                operation.parameters.iter().try_for_each(|parameter| match args.get_mut(&parameter.argument) {
                    Some(value) => {
                        parameter.shape.impose(value).map_err(|kind| format!("`{}` must be {kind}", parameter.argument))
                    }
                    None => Ok(()),
                })
            }
        }
    }
}

fn check_names<'a>(
    args: &Object,
    mut required: impl Iterator<Item = &'a str>,
    known: Option<impl Iterator<Item = &'a str> + Clone>,
) -> Result<(), String> {
    if let Some(known) = known
        && let Some(stray) = args.keys().find(|name| !known.clone().any(|known| known == *name))
    {
        let names: Vec<_> = known.map(|name| format!("`{name}`")).collect();
        let takes = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(format!("`{}` is not an argument of this action, which takes {takes}", shortened(stray, 80)));
    }
    match required.find(|name| !args.contains_key(*name)) {
        Some(missing) => Err(format!("the required argument `{missing}` is missing")),
        None => Ok(()),
    }
}

impl Shape {
    /// The error says what the value should have been.
    fn impose(&self, value: &mut Value) -> Result<(), &'static str> {
        *value = match (self, &mut *value) {
            (Self::Any, _)
            | (Self::Text, Value::String(_))
            | (Self::Number, Value::Number(_))
            | (Self::Flag, Value::Bool(_)) => {
                return Ok(());
            }
            (Self::Scalar, Value::String(text)) => match (text.parse::<Number>(), text.parse::<bool>()) {
                (Ok(number), _) if number.as_str() == text => number.into(),
                (_, Ok(flag)) => flag.into(),
                _ => return Ok(()),
            },
            (Self::Scalar, Value::Number(_) | Value::Bool(_)) => return Ok(()),
            (Self::Scalar, _) => return Err("a single value"),
            (Self::Text, scalar @ (Value::Number(_) | Value::Bool(_))) => scalar.to_string().into(),
            (Self::Text, _) => return Err("a string"),
            (Self::Number, Value::String(text)) => text.parse::<Number>().map_err(|_| "a number")?.into(),
            (Self::Number, _) => return Err("a number"),
            (Self::Flag, Value::String(text)) => text.parse::<bool>().map_err(|_| "true or false")?.into(),
            (Self::Flag, _) => return Err("true or false"),
            (Self::List(item), Value::Array(items)) => {
                return items
                    .iter_mut()
                    .try_for_each(|value| item.impose(value))
                    .map_err(|_| "a list of its declared type");
            }
            (Self::List(item), single) => {
                item.impose(single).map_err(|_| "a list")?;
                vec![single.take()].into()
            }
        };
        Ok(())
    }
}
