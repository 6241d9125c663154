//! A call's arguments as a flat list of marks, which a template turns into nested lists without recursion.

use domain::json::Object;
use serde_json::Value;

pub enum Mark<'a> {
    OpenObject,
    CloseObject,
    OpenField(&'a str),
    CloseField,
    OpenList,
    CloseList,
    OpenItem,
    CloseItem,
    Text(&'a str),
    /// A number, `true`, `false`, `null`, or something empty. It is drawn differently from text that spells the same.
    Literal(&'a str),
}

pub fn marks(arguments: &Object) -> Vec<Mark<'_>> {
    let mut marks = Vec::new();
    object(arguments, &mut marks);
    marks
}

fn object<'a>(fields: &'a Object, marks: &mut Vec<Mark<'a>>) {
    marks.push(Mark::OpenObject);
    for (name, field) in fields {
        marks.push(Mark::OpenField(name));
        value(field, marks);
        marks.push(Mark::CloseField);
    }
    marks.push(Mark::CloseObject);
}

fn value<'a>(json: &'a Value, marks: &mut Vec<Mark<'a>>) {
    let mark = match json {
        Value::Null => Mark::Literal("null"),
        Value::Bool(flag) => Mark::Literal(if *flag { "true" } else { "false" }),
        Value::Number(number) => Mark::Literal(number.as_str()),
        Value::String(text) if text.is_empty() => Mark::Literal("\"\""),
        Value::String(text) => Mark::Text(text),
        Value::Object(fields) if fields.is_empty() => Mark::Literal("{}"),
        Value::Object(fields) => return object(fields, marks),
        Value::Array(items) if items.is_empty() => Mark::Literal("[]"),
        Value::Array(items) => {
            marks.push(Mark::OpenList);
            for item in items {
                marks.push(Mark::OpenItem);
                value(item, marks);
                marks.push(Mark::CloseItem);
            }
            Mark::CloseList
        }
    };
    marks.push(mark);
}
