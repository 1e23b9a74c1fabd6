//! A YAML tree that remembers where each value was written.

use std::fmt;

use indexmap::IndexMap;
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use serde_saphyr::{Spanned, UserMessageFormatter};

use crate::{Error, Place};

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub(crate) place: Place,
    pub(crate) shape: Shape,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Scalar(Value),
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
}

impl Default for Shape {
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

impl Node {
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
        match serde_saphyr::from_multiple_with_options::<Spanned<Shape>>(text, options) {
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
            Value::Array(items) => Shape::List(items.iter().map(|item| Self::of(item, place)).collect()),
            Value::Object(map) => Shape::Map(map.iter().map(|(key, it)| (key.clone(), Self::of(it, place))).collect()),
            scalar => Shape::Scalar(scalar.clone()),
        };
        Self { place: place.clone(), shape }
    }

    fn within(mut self, start: &Place) -> Self {
        self.place = Place { file: start.file.clone(), line: start.line + self.place.line };
        self.shape = match self.shape {
            Shape::List(items) => Shape::List(items.into_iter().map(|n| n.within(start)).collect()),
            Shape::Map(entries) => Shape::Map(entries.into_iter().map(|(k, n)| (k, n.within(start))).collect()),
            scalar => scalar,
        };
        self
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Scalar(Value::Null))
    }

    pub(crate) fn as_str(&self) -> Option<&str> {
        match &self.shape {
            Shape::Scalar(value) => value.as_str(),
            _ => None,
        }
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&String, &Node)> {
        match &self.shape {
            Shape::Map(entries) => Some(entries),
            _ => None,
        }
        .into_iter()
        .flatten()
    }

    pub(crate) fn items(&self) -> &[Node] {
        match &self.shape {
            Shape::List(items) => items,
            _ => &[],
        }
    }

    pub(crate) fn map_mut(&mut self) -> Option<&mut IndexMap<String, Node>> {
        match &mut self.shape {
            Shape::Map(entries) => Some(entries),
            _ => None,
        }
    }

    /// The entry with this key, or the item with this index.
    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        match &self.shape {
            Shape::Map(entries) => entries.get(key),
            Shape::List(items) => items.get(key.parse::<usize>().ok()?),
            Shape::Scalar(_) => None,
        }
    }

    pub(crate) fn take(&mut self, key: &str) -> Option<Node> {
        self.map_mut()?.shift_remove(key)
    }

    /// The deepest node that exists on a path.
    pub(crate) fn nearest<S: AsRef<str>>(&self, path: &[S]) -> &Node {
        match path.split_first().and_then(|(key, rest)| Some((self.get(key.as_ref())?, rest))) {
            Some((child, rest)) => child.nearest(rest),
            None => self,
        }
    }

    /// The first text value that `matches`.
    pub(crate) fn find(&self, matches: &dyn Fn(&str) -> bool) -> Option<&Node> {
        if self.as_str().is_some_and(matches) {
            return Some(self);
        }
        self.items().iter().chain(self.entries().map(|(_, node)| node)).find_map(|node| node.find(matches))
    }

    /// Lays `over` on this node: maps merge, `null` removes an entry, anything else replaces.
    pub(crate) fn merge(&mut self, over: Node) {
        match (&mut self.shape, over.shape) {
            (Shape::Map(base), Shape::Map(entries)) => {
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
            (_, shape) => *self = Node { place: over.place, shape },
        }
    }

    pub(crate) fn to_value(&self) -> Value {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::List(items) => items.iter().map(Self::to_value).collect(),
            Shape::Map(entries) => entries.iter().map(|(key, node)| (key.clone(), node.to_value())).collect(),
        }
    }
}

impl From<Spanned<Shape>> for Node {
    fn from(spanned: Spanned<Shape>) -> Self {
        Self { place: Place { line: spanned.defined.line(), ..Place::default() }, shape: spanned.value }
    }
}

impl<'de> Deserialize<'de> for Shape {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor)
    }
}

struct ShapeVisitor;

macro_rules! scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E: de::Error>(self, value: $type) -> Result<Shape, E> {
            Ok(Shape::Scalar(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for ShapeVisitor {
    type Value = Shape;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E: de::Error>(self) -> Result<Shape, E> {
        Ok(Shape::Scalar(Value::Null))
    }

    fn visit_none<E: de::Error>(self) -> Result<Shape, E> {
        self.visit_unit()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Shape, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element::<Spanned<Shape>>()? {
            items.push(item.into());
        }
        Ok(Shape::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Shape, A::Error> {
        let mut entries = IndexMap::new();
        while let Some(key) = access.next_key::<Spanned<String>>()? {
            // An entry is placed at its key: a block value starts on the line below.
            let place = Place { line: key.defined.line(), ..Place::default() };
            entries.insert(key.value, Node { place, shape: access.next_value()? });
        }
        Ok(Shape::Map(entries))
    }
}
