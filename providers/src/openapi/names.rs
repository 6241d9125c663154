//! Names for actions and shared schemas. None depends on the order of the description.

use std::collections::HashMap;

use domain::catalog::Action;
use heck::ToSnakeCase;
use ring::digest::{SHA256, digest};

/// Longer names keep this many characters, and get a suffix.
const NAME_CHARS: usize = 120;

pub fn action(operation_id: Option<&str>, route: &str) -> String {
    operation_id
        .map(ToSnakeCase::to_snake_case)
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| route.to_snake_case())
}

/// Gives every action that shares its name a suffix made from its route, such as `GET /users`.
pub fn make_distinct(routed: Vec<(String, Action)>, warnings: &mut Vec<String>) -> Vec<Action> {
    let mut taken = HashMap::<String, usize>::new();
    routed.iter().for_each(|(_, action)| *taken.entry(action.name.clone()).or_default() += 1);
    let distinct = |(route, mut action): (String, Action)| {
        let collides = taken[&action.name] > 1;
        if collides || action.name.chars().count() > NAME_CHARS {
            let name = format!("{}_{}", action.name.chars().take(NAME_CHARS).collect::<String>(), suffix(&route));
            if collides {
                warnings
                    .push(format!("{route} is called `{name}`, because another operation is also `{}`.", action.name));
            }
            action.name = name;
        }
        action
    };
    routed.into_iter().map(distinct).collect()
}

/// A name under `$defs` that needs no escaping in a pointer.
pub fn definition(reference: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    match reference.strip_prefix("#/components/schemas/") {
        Some(name) if !name.is_empty() && name.chars().all(plain) => name.to_owned(),
        _ => format!(
            "{}_{}",
            reference.rsplit('/').next().unwrap_or_default().replace(|c| !plain(c), ""),
            suffix(reference)
        ),
    }
}

fn suffix(text: &str) -> String {
    digest(&SHA256, text.as_bytes()).as_ref()[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}
