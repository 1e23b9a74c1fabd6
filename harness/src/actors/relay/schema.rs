//! Cuts a provider's schema down to the types in use. Decoding the rest is a good part of the time of a short apply.

use std::collections::BTreeSet;

use bytes::Bytes;

use super::wire::{Field, fields, text};

/// The maps from the names of resources and of data sources to their schemas.
const BY_TYPE: [u32; 2] = [2, 3];

pub(super) fn only(types: &BTreeSet<String>, schema: &Bytes) -> Bytes {
    let is_kept = |field: &Field| !BY_TYPE.contains(&field.number) || types.contains(&text(&field.content, 1));
    fields(schema).filter(is_kept).flat_map(|field| field.raw).collect()
}
