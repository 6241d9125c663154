//! Which action a path belongs to. `/users/{id}` with the id `export` is a request to `/users/export`, whatever was asked for.

use std::collections::HashMap;

use wildmatch::WildMatch;

use super::{Action, Binding, Operation, Piece};

/// A tree of path segments under each method. Case is ignored, as many servers ignore it.
#[derive(Debug, Default)]
pub(super) struct Routes {
    literal: HashMap<String, Routes>,
    /// By pattern, the one with the most literal text first.
    templated: Vec<(String, WildMatch, Routes)>,
    /// Indexes of the actions whose route ends here.
    actions: Vec<usize>,
}

impl Routes {
    pub fn of(actions: &[Action]) -> Self {
        let mut root = Self::default();
        for (index, action) in actions.iter().enumerate() {
            if let Binding::Http(operation) = &action.binding {
                let template: String =
                    operation.path.iter().map(|piece| if let Piece::Text(text) = piece { text } else { "*" }).collect();
                key(operation, &template).split('/').fold(&mut root, Self::child).actions.push(index);
            }
        }
        root
    }

    /// The actions of the most literal route that fits, leftmost segment first, as routers choose.
    pub fn find(&self, operation: &Operation, path: &str) -> &[usize] {
        self.descend(key(operation, path).split('/')).unwrap_or_default()
    }

    fn child(&mut self, segment: &str) -> &mut Self {
        if !segment.contains('*') {
            return self.literal.entry(segment.to_owned()).or_default();
        }
        let rank = |pattern: &str| (std::cmp::Reverse(pattern.replace('*', "").len()), pattern.to_owned());
        let index = self.templated.binary_search_by_key(&rank(segment), |(pattern, ..)| rank(pattern)).unwrap_or_else(
            |index| {
                self.templated.insert(index, (segment.to_owned(), WildMatch::new(segment), Self::default()));
                index
            },
        );
        &mut self.templated[index].2
    }

    fn descend(&self, mut segments: std::str::Split<'_, char>) -> Option<&[usize]> {
        let Some(segment) = segments.next() else {
            return Some(&self.actions[..]).filter(|actions| !actions.is_empty());
        };
        let fitting = self
            .templated
            .iter()
            .filter(|(pattern, glob, _)| pattern == "*" || glob.matches(segment))
            .map(|(.., routes)| routes);
        self.literal.get(segment).into_iter().chain(fitting).find_map(|routes| routes.descend(segments.clone()))
    }
}

/// `%3A` counts as a colon, since servers decode it before they look for a suffix such as `:cancel`.
fn key(operation: &Operation, path: &str) -> String {
    let (server, path) =
        (operation.server.as_ref().map_or("", |server| server.as_str()), path.split('?').next().unwrap_or_default());
    let mut key = [&operation.method, server, path].concat();
    key.make_ascii_lowercase();
    if key.contains("%3a") { key.replace("%3a", ":") } else { key }
}
