//! Finds actions by intent: rare words count for more, and a name counts for more than a description.

use std::collections::HashMap;
use std::sync::Arc;

use domain::catalog::Catalog;
use domain::{Digest, text};
use heck::ToSnakeCase;
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::connectors::{ActionSummary, Shelf};

const KEPT_INDEXES: usize = 1024;
const QUERY_WORDS: usize = 32;
const STOP_WORDS: [&str; 16] =
    ["a", "an", "and", "by", "for", "from", "i", "in", "is", "me", "my", "of", "on", "the", "to", "with"];
/// The verbs of each group are indexed and searched as its first.
const SYNONYMS: [&[&str]; 5] = [
    &["get", "read", "fetch", "retrieve", "show", "view"],
    &["create", "add", "new", "make"],
    &["update", "edit", "change", "modify"],
    &["delete", "remove", "erase"],
    &["search", "find"],
];

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Found {
    pub actions: Vec<ActionSummary>,
}

/// Indexes are built on first use, and shared by connectors with the same catalogue.
pub struct Search(Cache<Digest, Arc<Index>>);

/// For each word, the actions that have it, and how much it says about each.
struct Index(HashMap<String, Vec<(u32, f32)>>);

impl Default for Search {
    fn default() -> Self {
        Self(Cache::new(KEPT_INDEXES))
    }
}

impl Search {
    /// Best first. An empty query lists actions by name.
    pub fn find(&self, shelf: &Shelf, query: &str, limit: usize) -> Found {
        let mut wanted = words(query);
        wanted.truncate(QUERY_WORDS);
        let index =
            |digest, catalog| self.0.get_or_insert_with(digest, || Ok::<_, ()>(Arc::new(Index::of(catalog)))).ok();
        let indexes: Vec<_> = shelf.0.iter().filter_map(|shelved| index(&shelved.digest, &shelved.catalog)).collect();
        let total: usize = shelf.0.iter().map(|shelved| shelved.catalog.actions().len()).sum();
        let rarity = |word: &String| {
            let having: usize = indexes.iter().filter_map(|index| index.0.get(word)).map(Vec::len).sum();
            (1.0 + total as f32 / (having as f32 + 0.5)).ln()
        };
        let wanted: Vec<_> = wanted.iter().map(|word| (word, rarity(word))).collect();

        let mut hits = Vec::new();
        for (shelved, index) in shelf.0.iter().zip(&indexes) {
            let mut scores = vec![0.0; shelved.catalog.actions().len()];
            for (word, rarity) in &wanted {
                index
                    .0
                    .get(*word)
                    .into_iter()
                    .flatten()
                    .for_each(|(action, weight)| scores[*action as usize] += weight * rarity);
            }
            let named = words(&shelved.slug).iter().any(|word| wanted.iter().any(|(wanted, _)| *wanted == word));
            let scored = scores
                .into_iter()
                .zip(shelved.catalog.actions())
                .map(|(score, action)| (if named { 1.5 * score + 0.01 } else { score }, shelved.slug.as_str(), action));
            hits.extend(scored.filter(|(score, ..)| *score > 0.0 || query.trim().is_empty()));
        }
        type Hit<'a> = (f32, &'a str, &'a domain::catalog::Action);
        let best_first = |a: &Hit, b: &Hit| b.0.total_cmp(&a.0).then_with(|| (a.1, &a.2.name).cmp(&(b.1, &b.2.name)));
        if hits.len() > limit {
            hits.select_nth_unstable_by(limit, best_first);
            hits.truncate(limit);
        }
        hits.sort_by(best_first);
        Found { actions: hits.into_iter().map(|(_, slug, action)| ActionSummary::of(slug, action)).collect() }
    }
}

impl Index {
    fn of(catalog: &Catalog) -> Self {
        let mut index = HashMap::<String, Vec<(u32, f32)>>::new();
        for (number, action) in (0..).zip(catalog.actions()) {
            let (name, rest) = (action.name.to_snake_case(), &action.description[action.summary().len()..]);
            for (field, weight) in [(name.as_str(), 3.0), (action.summary(), 3.0), (rest, 1.0)] {
                let words = words(field);
                // A word says more about a short field than about a long one.
                let weight = weight / (2.0 + words.len() as f32).sqrt();
                for word in words {
                    let postings = index.entry(word).or_default();
                    match postings.last_mut() {
                        Some((last, sum)) if *last == number => *sum += weight,
                        _ => postings.push((number, weight)),
                    }
                }
            }
        }
        Self(index)
    }
}

/// The distinct terms of a text. Scripts without spaces give overlapping pairs of characters.
fn words(text: &str) -> Vec<String> {
    let unspaced = |c: char| matches!(c, '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}');
    let letters: Vec<char> = text::folded(text).chars().collect();
    let mut words = Vec::new();
    for run in letters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric() && unspaced(*a) == unspaced(*b)) {
        if unspaced(run[0]) {
            words.extend(run.windows(2.min(run.len())).map(String::from_iter));
        } else if run[0].is_alphanumeric() {
            words.extend(stem(String::from_iter(run)));
        }
    }
    words.sort_unstable();
    words.dedup();
    words
}

fn stem(mut word: String) -> Option<String> {
    if STOP_WORDS.contains(&word.as_str()) {
        return None;
    }
    if word.len() > 4 && word.ends_with("ies") {
        word.replace_range(word.len() - 3.., "y");
    } else if ["ches", "shes", "sses", "xes"].iter().any(|plural| word.ends_with(plural)) {
        word.truncate(word.len() - 2);
    } else if word.len() > 3 && word.ends_with('s') && !word.ends_with("ss") {
        word.pop();
    }
    Some(SYNONYMS.iter().find(|group| group.contains(&word.as_str())).map_or(word, |group| group[0].to_owned()))
}
