//! Sets an argument in the JSON syntax. The parser gives the places, and every other byte stays as it is.

use std::ops::Range;

use indexmap::IndexMap;
use serde_json::json;
use serde_json::value::RawValue;

use super::edit::{ArgumentEdit, ArgumentValue};
use crate::hcl::Splice;

/// The objects at a path. Wherever there may be an object, there may be a list of them.
fn objects<'t>(value: &'t RawValue, path: &[&str]) -> Vec<&'t RawValue> {
    match (serde_json::from_str::<Vec<&RawValue>>(value.get()), path.split_first()) {
        (Ok(items), _) => items.into_iter().flat_map(|item| objects(item, path)).collect(),
        (_, Some((name, rest))) => member(value, name).map(|inner| objects(inner, rest)).unwrap_or_default(),
        (_, None) => Vec::from_iter(value.get().starts_with('{').then_some(value)),
    }
}

fn member<'t>(object: &'t RawValue, name: &str) -> Option<&'t RawValue> {
    serde_json::from_str::<IndexMap<String, &RawValue>>(object.get()).ok()?.get(name).copied()
}

fn block<'t>(text: &'t str, header: &[&str]) -> Option<&'t RawValue> {
    objects(serde_json::from_str(text).ok()?, header).pop()
}

/// `value` is a part of `text`.
fn span(text: &str, value: &RawValue) -> Range<usize> {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}

/// The `source` of a module call.
pub(super) fn source(text: &str, name: &str) -> Option<String> {
    serde_json::from_str(member(block(text, &["module", name])?, "source")?.get()).ok()
}

/// `None` if the text has no block with this header, or none that can take the setting.
pub(super) fn set(text: &str, header: &[&str], ArgumentEdit { within, name, value }: &ArgumentEdit) -> Option<Splice> {
    let outer = block(text, header).filter(|_| !matches!(value, ArgumentValue::OfTheName(_)))?;
    let Some(object) = objects(outer, within.as_slice()).pop() else {
        let nested = format!("{}: {}", json!(within), json!({ *name: value.json() }));
        return Some(if *value == ArgumentValue::False { Splice::default() } else { put_first(text, outer, &nested) });
    };
    Some(match (member(object, name), value) {
        (None, ArgumentValue::False) => Splice::default(),
        (None, _) => put_first(text, object, &format!("{}: {}", json!(name), value.json())),
        (Some(list), ArgumentValue::Entry(reference)) => match serde_json::from_str::<Vec<String>>(list.get()).ok()? {
            entries if entries.contains(reference) => Splice::default(),
            _ => put_first(text, list, &json!(reference).to_string()),
        },
        (Some(old), _) => (span(text, old), value.json().to_string()),
    })
}

/// Into an object or a list, laid out like what is first there now.
fn put_first(text: &str, container: &RawValue, entry: &str) -> Splice {
    let (at, inside) = (span(text, container).start + 1, &container.get()[1..]);
    let rest = inside.trim_start();
    let (space, comma) = (&inside[..inside.len() - rest.len()], if rest.len() > 1 { "," } else { "" });
    (at..at, format!("{space}{entry}{comma}"))
}
