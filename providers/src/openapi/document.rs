//! An API description, parsed only as far as it is looked at. Most of a large one is replies and examples.

use std::collections::HashMap;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::value::RawValue;

/// How many references may lead to one another before it counts as a loop.
const MAX_HOPS: usize = 32;

pub type Members<'a> = IndexMap<String, &'a RawValue>;

pub struct Document<'a> {
    root: &'a RawValue,
    /// The members of each object or array that a pointer has passed through, by its address.
    opened: HashMap<usize, Members<'a>>,
}

pub fn parse<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Result<T, String> {
    serde_json::from_str(raw.get()).map_err(|cause| cause.to_string())
}

impl<'a> Document<'a> {
    pub fn new(root: &'a RawValue) -> Self {
        Self { root, opened: HashMap::new() }
    }

    /// `reference` is a URL fragment that holds a JSON pointer, such as `#/paths`.
    pub fn find(&mut self, reference: &str) -> Result<&'a RawValue, String> {
        let pointer =
            reference.strip_prefix("#/").ok_or_else(|| format!("`{reference}` refers to another document"))?;
        percent_decode_str(pointer).decode_utf8_lossy().split('/').try_fold(self.root, |parent, key| {
            let members = self.opened.entry(parent.get().as_ptr().addr()).or_insert_with(|| members(parent));
            members
                .get(&key.replace("~1", "/").replace("~0", "~"))
                .copied()
                .ok_or_else(|| format!("`{reference}` refers to nothing"))
        })
    }

    /// Parses an object that may be given by reference.
    pub fn resolve<T: Deserialize<'a>>(&mut self, mut raw: &'a RawValue) -> Result<T, String> {
        #[derive(Deserialize)]
        struct Reference {
            #[serde(rename = "$ref")]
            target: String,
        }
        for _ in 0..MAX_HOPS {
            match parse::<Reference>(raw) {
                Ok(Reference { target }) => raw = self.find(&target)?,
                Err(_) => return parse(raw),
            }
        }
        Err("its references form a loop".into())
    }
}

fn members(parent: &RawValue) -> Members<'_> {
    match parent.get().starts_with('[') {
        true => (0..).map(|index: usize| index.to_string()).zip(parse::<Vec<_>>(parent).unwrap_or_default()).collect(),
        false => parse(parent).unwrap_or_default(),
    }
}
