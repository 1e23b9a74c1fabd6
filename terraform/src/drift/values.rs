//! Compares the values of two plans part by part.
//!
//! Null, an empty map and an empty list all count as absent, because providers turn one into another at will.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::object::marked::Attribute;

/// One step of the path to an attribute.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum PathStep {
    Index(usize),
    Name(String),
}

impl PathStep {
    pub(super) fn name(name: &str) -> Self {
        Self::Name(name.into())
    }

    pub(super) fn from_json(step: &Value) -> Self {
        match step.as_u64().and_then(|index| index.try_into().ok()) {
            Some(index) => Self::Index(index),
            None => Self::name(step.as_str().unwrap_or_default()),
        }
    }
}

/// Writes a path as Terraform does, such as `metadata[0].labels.team`.
pub(super) fn shown(path: &[PathStep]) -> String {
    let step = |key: &PathStep| match key {
        PathStep::Index(index) => format!("[{index}]"),
        PathStep::Name(name) if name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') => format!(".{name}"),
        PathStep::Name(name) => format!("[{name:?}]"),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').into()
}

/// Returns one part of a value. Every part of an unknown value is unknown.
pub(super) fn part<'a>(whole: Attribute<'a>, key: &PathStep) -> Attribute<'a> {
    match key {
        _ if whole.is_unknown() => Attribute::UNKNOWN,
        PathStep::Index(index) if whole.value.get(index).is_some() => whole.get(index),
        PathStep::Name(name) if !whole.value.is_array() => whole.get(name),
        _ => Attribute::NULL,
    }
}

pub(super) fn part_at<'a>(whole: Attribute<'a>, path: &[PathStep]) -> Attribute<'a> {
    path.iter().fold(whole, part)
}

/// Returns a list's indexes, or the keys of a map's entries that are not absent.
pub(super) fn part_keys(whole: Attribute) -> BTreeSet<PathStep> {
    let Ok(names) = whole.keys() else { return BTreeSet::new() };
    match whole.value {
        Value::Array(elements) => (0..elements.len()).map(PathStep::Index).collect(),
        _ => names.filter(|name| !is_absent(whole.get(name))).map(|name| PathStep::name(name)).collect(),
    }
}

pub(super) fn has_parts(whole: Attribute) -> bool {
    let Ok(mut names) = whole.keys() else { return false };
    match whole.value {
        Value::Array(elements) => !elements.is_empty(),
        _ => names.any(|name| !is_absent(whole.get(name))),
    }
}

/// Returns a known string, number or boolean.
pub(super) fn scalar(value: Attribute<'_>) -> Option<&Value> {
    let is_scalar = matches!(value.value, Value::String(_) | Value::Number(_) | Value::Bool(_));
    (is_scalar && !value.is_unknown()).then_some(value.value)
}

pub(super) fn is_absent(value: Attribute) -> bool {
    !value.is_unknown() && scalar(value).is_none() && !has_parts(value)
}

/// Whether the value is what the older provider SDK stores for an attribute that is not set.
pub(super) fn is_zero(value: Attribute) -> bool {
    scalar(value).is_some_and(|value| *value == "" || *value == 0 || *value == false)
}

/// Whether two values have the same known parts, and are unknown in the same places.
pub(super) fn are_same(one: Attribute, other: Attribute) -> bool {
    if one.is_unknown() || other.is_unknown() {
        return one.is_unknown() && other.is_unknown();
    }
    let keys = part_keys(one);
    scalar(one) == scalar(other)
        && keys == part_keys(other)
        && keys.iter().all(|key| are_same(part(one, key), part(other, key)))
}

/// Puts each element of a list where `actual` has one that fits it. Returns `None` if the list needs no reordering.
///
/// A plan lists a set in the order of its values, so elements with unknown parts move about.
pub(super) fn aligned_with<'a>(list: Attribute<'a>, actual: Attribute) -> Option<Vec<Attribute<'a>>> {
    let mut elements: Vec<_> = list.items().ok()?.collect();
    if elements.len() < 2 || !list.has_unknown() {
        return None;
    }
    elements.sort_by_key(|element| element.has_unknown());
    let mut free: Vec<usize> = (0..elements.len()).collect();
    let (mut aligned, mut unmatched) = (vec![Attribute::NULL; elements.len()], Vec::new());
    for element in elements {
        match free.iter().position(|index| fits(element, part(actual, &PathStep::Index(*index)))) {
            Some(position) => aligned[free.remove(position)] = element,
            None => unmatched.push(element),
        }
    }
    for (index, element) in free.into_iter().zip(unmatched) {
        aligned[index] = element;
    }
    Some(aligned)
}

/// Whether `actual` has every known part of `planned`.
fn fits(planned: Attribute, actual: Attribute) -> bool {
    if has_parts(planned) {
        part_keys(planned).iter().all(|key| fits(part(planned, key), part(actual, key)))
    } else {
        planned.is_unknown() || are_same(planned, actual)
    }
}
