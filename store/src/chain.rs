//! The hash chain. Each row's link is a MAC of the link before it and of everything else in the row.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use domain::{Digest, Position, Stamp, json};
use ring::hmac;

use crate::Keys;

/// The link is the first member of `metadata`, at a fixed place, so that it can be left out without parsing.
const OPENING: &str = r#"{"chain":""#;
const LINK: std::ops::Range<usize> = OPENING.len()..OPENING.len() + Digest::TEXT_LEN;

/// One row of `events`, less its position.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub aggregate_type: Cow<'static, str>,
    pub aggregate_id: String,
    pub sequence: i64,
    pub event_type: String,
    pub event_version: String,
    pub payload: String,
    pub metadata: String,
}

/// Metadata with room for the link, which only the writer can fill in.
pub(crate) fn unlinked_metadata(stamp: &Stamp) -> String {
    const ROOM: &str = "-------------------------------------------";
    [OPENING, ROOM, "\",", &json::to_string(stamp)[1..]].concat()
}

pub(crate) fn link_in(metadata: &str) -> Option<Digest> {
    Digest::parse(metadata.get(LINK).filter(|_| metadata.starts_with(OPENING))?)
}

impl Row {
    /// Writes the link into the row, and returns it.
    pub fn link(&mut self, keys: &Keys, previous: Digest, position: Position) -> Digest {
        let link = self.expected_link(keys, previous, position);
        self.metadata.replace_range(LINK, &URL_SAFE_NO_PAD.encode(link.0));
        link
    }

    /// The row's link, if it is the right one.
    pub fn checked_link(&self, keys: &Keys, previous: Digest, position: Position) -> Option<Digest> {
        link_in(&self.metadata).filter(|link| *link == self.expected_link(keys, previous, position))
    }

    fn expected_link(&self, keys: &Keys, previous: Digest, position: Position) -> Digest {
        let stamp = self.metadata.get(LINK.end..).unwrap_or_default();
        let fields =
            [&*self.aggregate_type, &self.aggregate_id, &self.event_type, &self.event_version, stamp, &self.payload];
        let mut input = Vec::with_capacity(96 + fields.iter().map(|field| field.len()).sum::<usize>());
        input.extend_from_slice(&previous.0);
        input.extend_from_slice(&position.to_be_bytes());
        input.extend_from_slice(&self.sequence.to_be_bytes());
        for field in fields {
            input.extend_from_slice(&(field.len() as u64).to_be_bytes());
            input.extend_from_slice(field.as_bytes());
        }
        Digest::of_hash(hmac::sign(&keys.chain, &input))
    }
}
