//! A YAML tree that remembers where each value was written.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::{Error, Place};

#[derive(Clone, Debug, Default)]
pub(crate) struct YamlNode {
    pub(crate) place: Place,
    pub(crate) shape: YamlShape,
}

#[derive(Clone, Debug)]
pub(crate) enum YamlShape {
    Scalar(Value),
    List(Vec<YamlNode>),
    Map(IndexMap<String, YamlNode>),
}

impl Default for YamlShape {
    fn default() -> Self {
        Self::Map(IndexMap::new())
    }
}

/// Which words are booleans.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    /// Only `true` and `false`.
    Scenario,
    /// Also `yes`, `no`, `on` and `off`, as kubectl reads them.
    Kubectl,
}

impl YamlNode {
    /// The documents of `text`, which begins just after `start`.
    pub(crate) fn parse(text: &str, start: &Place, dialect: Dialect) -> Result<Vec<Self>, Error> {
        crate::stack::with_room(|| Self::parse_here(text, start, dialect))
    }

    fn parse_here(text: &str, start: &Place, dialect: Dialect) -> Result<Vec<Self>, Error> {
        let options = serde_saphyr::options! {
            strict_booleans: dialect == Dialect::Scenario,
            legacy_octal_numbers: true,
            // A snippet could show a Secret's value.
            with_snippet: false,
        };
        match serde_saphyr::from_multiple_with_options::<Spanned<YamlShape>>(text, options) {
            Ok(documents) => Ok(documents.into_iter().map(|d| Self::from(d).within(start)).collect()),
            Err(cause) => {
                let line = start.line + cause.location().map_or(0, |at| at.line());
                let help = match cause.budget_breach() {
                    Some(_) => "a file may nest 64 deep and hold 250,000 values, aliases expanded; make it smaller",
                    None => {
                        "check the indentation (spaces, no tabs), and quote a value that holds `: `, ` #`, `{` or starts with `!`"
                    }
                };
                let cause = cause.render_with_formatter(&UserMessageFormatter);
                Err(Place { line, ..start.clone() }.error(format!("bad YAML: {cause}"), help))
            }
        }
    }

    /// A tree that no file has.
    pub(crate) fn of(value: &Value, place: &Place) -> Self {
        let shape = match value {
            Value::Array(items) => YamlShape::List(items.iter().map(|item| Self::of(item, place)).collect()),
            Value::Object(map) => {
                YamlShape::Map(map.iter().map(|(key, it)| (key.clone(), Self::of(it, place))).collect())
            }
            scalar => YamlShape::Scalar(scalar.clone()),
        };
        Self { place: place.clone(), shape }
    }

    fn within(mut self, start: &Place) -> Self {
        self.place = Place { file: start.file.clone(), line: start.line + self.place.line };
        self.shape = match self.shape {
            YamlShape::List(items) => YamlShape::List(items.into_iter().map(|n| n.within(start)).collect()),
            YamlShape::Map(entries) => YamlShape::Map(entries.into_iter().map(|(k, n)| (k, n.within(start))).collect()),
            scalar => scalar,
        };
        self
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.shape, YamlShape::Scalar(Value::Null))
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match &self.shape {
            YamlShape::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&String, &YamlNode)> {
        match &self.shape {
            YamlShape::Map(entries) => Some(entries),
            _ => None,
        }
        .into_iter()
        .flatten()
    }

    pub(crate) fn items(&self) -> &[YamlNode] {
        match &self.shape {
            YamlShape::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn map_mut(&mut self) -> Option<&mut IndexMap<String, YamlNode>> {
        match &mut self.shape {
            YamlShape::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The entry with this key, or the item with this index.
    pub(crate) fn get(&self, key: &str) -> Option<&YamlNode> {
        match &self.shape {
            YamlShape::Map(entries) => entries.get(key),
            YamlShape::List(items) => items.get(key.parse::<usize>().ok()?),
            YamlShape::Scalar(_) => None,
        }
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<YamlNode> {
        self.map_mut()?.shift_remove(key)
    }

    /// The deepest node that exists on a path.
    pub(crate) fn nearest<S: AsRef<str>>(&self, path: &[S]) -> &YamlNode {
        match path.split_first().and_then(|(key, rest)| Some((self.get(key.as_ref())?, rest))) {
            Some((child, rest)) => child.nearest(rest),
            None => self,
        }
    }

    /// The first text value that `matches`.
    pub(crate) fn find(&self, matches: &dyn Fn(&str) -> bool) -> Option<&YamlNode> {
        if self.as_str().is_some_and(matches) {
            return Some(self);
        }
        self.items().iter().chain(self.entries().map(|(_, node)| node)).find_map(|node| node.find(matches))
    }

    /// Lays `over` on this node: maps merge, `null` removes an entry, anything else replaces.
    pub(crate) fn merge(&mut self, over: YamlNode) {
        match (&mut self.shape, over.shape) {
            (YamlShape::Map(base), YamlShape::Map(entries)) => {
                self.place = over.place;
                for (key, node) in entries {
                    match base.get_mut(&key) {
                        Some(_) if node.is_null() => drop(base.shift_remove(&key)),
                        Some(old) => old.merge(node),
                        // A `null` with nothing to remove stays, to be reported as a wrong name.
                        None => drop(base.insert(key, node)),
                    }
                }
            }
            (_, shape) => *self = YamlNode { place: over.place, shape },
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match &self.shape {
            YamlShape::Scalar(value) => value.clone(),
            YamlShape::List(items) => items.iter().map(Self::to_value).collect(),
            YamlShape::Map(entries) => entries.iter().map(|(key, node)| (key.clone(), node.to_value())).collect(),
        }
    }
}

impl From<Spanned<YamlShape>> for YamlNode {
    fn from(spanned: Spanned<YamlShape>) -> Self {
        Self { place: Place { line: spanned.defined.line(), ..Place::default() }, shape: spanned.value }
    }
}

impl<'de> Deserialize<'de> for YamlShape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E: de::Error>(self, value: $type) -> Result<YamlShape, E> {
            Ok(YamlShape::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = YamlShape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<YamlShape, E> {
        Ok(YamlShape::Scalar(Value::Null))
    }

    fn visit_none<E: de::Error>(self) -> Result<YamlShape, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<YamlShape, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element::<Spanned<YamlShape>>()? {
            items.push(item.into());
        }
        Ok(YamlShape::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<YamlShape, A::Error> {
        let mut entries = IndexMap::new();
        while let Some(key) = access.next_key::<Spanned<String>>()? {
            // An entry is placed at its key: a block value starts on the line below.
            let place = Place { line: key.defined.line(), ..Place::default() };
            entries.insert(key.value, YamlNode { place, shape: access.next_value()? });
        }
        Ok(YamlShape::Map(entries))
    }
}
