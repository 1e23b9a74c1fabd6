//! A value in a plan, with its unknown parts put back in.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// Null, an empty map and an empty list are all `Absent`: providers turn one into another at will.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Planned {
    Absent,
    Unknown,
    Scalar(Value),
    Parts(BTreeMap<Key, Planned>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    Index(usize),
    Name(String),
}

impl Planned {
    pub(super) fn known(value: &Value) -> Self {
        Self::new(value, &Value::Null)
    }

    /// What a resource change leaves.
    pub(super) fn after(change: &Value) -> Self {
        Self::new(&change["after"], &change["after_unknown"])
    }

    fn new(value: &Value, unknown: &Value) -> Self {
        let parts: BTreeMap<_, _> = match (value, unknown) {
            (_, Value::Bool(true)) => return Self::Unknown,
            (Value::Array(elements), _) => (0..elements.len())
                .map(|index| (Key::Index(index), Self::new(&value[index], &unknown[index])))
                .collect(),
            (Value::Object(_), _) | (_, Value::Object(_)) => [value, unknown]
                .into_iter()
                .filter_map(Value::as_object)
                .flat_map(|object| object.keys())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .map(|name| (Key::Name(name.clone()), Self::new(&value[name], &unknown[name])))
                .filter(|(_, part)| *part != Self::Absent)
                .collect(),
            (Value::Null, _) => return Self::Absent,
            (scalar, _) => return Self::Scalar(scalar.clone()),
        };
        if parts.is_empty() { Self::Absent } else { Self::Parts(parts) }
    }

    pub(super) fn get(&self, key: &Key) -> &Self {
        match self {
            Self::Parts(parts) => parts.get(key).unwrap_or(&Self::Absent),
            Self::Unknown => &Self::Unknown,
            Self::Absent | Self::Scalar(_) => &Self::Absent,
        }
    }

    pub(super) fn at(&self, path: &[Key]) -> &Self {
        path.iter().fold(self, Self::get)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Key> {
        let parts = if let Self::Parts(parts) = self { Some(parts) } else { None };
        parts.into_iter().flat_map(BTreeMap::keys)
    }

    /// Whether it is what the older provider SDK stores for an attribute that is not set.
    pub(super) fn is_zero(&self) -> bool {
        matches!(self, Self::Scalar(value) if *value == "" || *value == 0 || *value == false)
    }

    /// A set is listed in the order of its values, so unknown ones move about. This puts each
    /// element of such a list where `actual` has one that fits it.
    pub(super) fn aligned_with(&self, actual: &Self) -> Option<Self> {
        let Self::Parts(parts) = self else { return None };
        if !parts.contains_key(&Key::Index(1)) || !self.has_unknown() {
            return None;
        }
        let mut elements: Vec<_> = parts.values().collect();
        elements.sort_by_key(|element| element.has_unknown());
        let mut free: Vec<_> = parts.keys().collect();
        let (mut aligned, mut unmatched) = (BTreeMap::new(), Vec::new());
        for element in elements {
            match free.iter().position(|key| element.fits(actual.get(key))) {
                Some(position) => drop(aligned.insert(free.remove(position).clone(), element.clone())),
                None => unmatched.push(element.clone()),
            }
        }
        aligned.extend(free.into_iter().cloned().zip(unmatched));
        Some(Self::Parts(aligned))
    }

    fn fits(&self, actual: &Self) -> bool {
        match self {
            Self::Unknown => true,
            Self::Parts(parts) => parts.iter().all(|(key, part)| part.fits(actual.get(key))),
            Self::Absent | Self::Scalar(_) => self == actual,
        }
    }

    fn has_unknown(&self) -> bool {
        match self {
            Self::Unknown => true,
            Self::Parts(parts) => parts.values().any(Self::has_unknown),
            Self::Absent | Self::Scalar(_) => false,
        }
    }
}

impl Key {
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

/// Such as `metadata[0].labels.team`.
pub(super) fn shown(path: &[Key]) -> String {
    let step = |key: &Key| match key {
        Key::Index(index) => format!("[{index}]"),
        Key::Name(name) if name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') => format!(".{name}"),
        Key::Name(name) => format!("[{name:?}]"),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').into()
}
