//! One side of a change as a single tree, with its unknown and sensitive marks on the values that they cover.

use serde_json::Value;
use serde_json::value::Index;

use crate::plan::{Change, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Secrecy {
    Open,
    Sensitive,
}

#[derive(Clone, Debug)]
pub(super) enum Marked {
    Unknown,
    Scalar(Value, Secrecy),
    List(Vec<Marked>),
    /// The secrecy is that of the keys.
    Map(Vec<(String, Marked)>, Secrecy),
}

impl Marked {
    /// A place that is sensitive on either side is so on both, as in the plan that Terraform prints.
    pub(super) fn of(change: &Change, side: Side) -> Self {
        let unknown = if side == Side::After { &change.after_unknown } else { &Value::Null };
        Self::new(change.value(side), unknown, [&change.before_sensitive, &change.after_sensitive])
    }

    pub(super) fn open(value: &Value) -> Self {
        Self::new(value, &Value::Null, [&Value::Null; 2])
    }

    fn new(value: &Value, unknown: &Value, sensitive: [&Value; 2]) -> Self {
        let secrecy = if sensitive.iter().any(|mark| **mark == true) { Secrecy::Sensitive } else { Secrecy::Open };
        match value {
            _ if *unknown == true => Self::Unknown,
            Value::Array(items) => {
                Self::List((0..items.len()).map(|index| Self::inner(value, unknown, sensitive, index)).collect())
            }
            Value::Object(known) => {
                // An entry whose value is unknown is only among the marks.
                let marks = unknown.as_object().into_iter().flatten();
                let missing = marks.filter(|(key, mark)| **mark == true && !known.contains_key(*key));
                let entry = |key: &String| (key.clone(), Self::inner(value, unknown, sensitive, key));
                Self::Map(known.keys().chain(missing.map(|(key, _)| key)).map(entry).collect(), secrecy)
            }
            _ => Self::Scalar(value.clone(), secrecy),
        }
    }

    fn inner(value: &Value, unknown: &Value, sensitive: [&Value; 2], index: impl Index + Copy) -> Self {
        let sensitive = sensitive.map(|marks| if *marks == true { marks } else { &marks[index] });
        Self::new(&value[index], &unknown[index], sensitive)
    }

    /// An entry of a map, or of a block: a list of one map.
    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Map(entries, _) => entries.iter().find(|(name, _)| name == key).map(|(_, value)| value),
            Self::List(items) => items.first()?.get(key),
            _ => None,
        }
    }

    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        match self {
            Self::Map(entries, _) => entries.iter_mut().find(|(name, _)| name == key).map(|(_, value)| value),
            Self::List(items) => items.first_mut()?.get_mut(key),
            _ => None,
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Scalar(value, _) = self { value.as_str() } else { None }
    }

    pub(super) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        if let Self::Map(entries, _) = self {
            entries.retain(|(key, _)| keep(key));
        }
    }

    /// Marks every value as sensitive, and leaves the keys as they are.
    pub(super) fn conceal(&mut self) {
        match self {
            Self::Unknown => {}
            Self::Scalar(_, secrecy) => *secrecy = Secrecy::Sensitive,
            Self::List(items) => items.iter_mut().for_each(Self::conceal),
            Self::Map(entries, _) => entries.iter_mut().for_each(|(_, value)| value.conceal()),
        }
    }
}
