//! From a plan's values to ones that a configuration can hold: none computed, unknown or sensitive.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::marked::{Marked, Secrecy};
use super::placeholders::{self, Placeholders, Usage};
use super::{invent, schema};

/// Whose rules a tree of values follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// A resource's attributes, with the zeros and computed values that a state adds.
    Attributes,
    /// A manifest, as the user wrote it.
    Manifest,
}

/// Something that had to be done to a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Liberty {
    Sensitive,
    Unknown,
    /// A whole map was unknown, so its keys are a guess too.
    UnknownKeys,
}

/// An attribute for which no valid value could be made up.
pub(super) struct Irreplaceable(pub(super) String);

/// Where a value is: its attribute and the one around that, both in snake case.
#[derive(Clone, Copy, Default)]
struct Place<'a> {
    parent: &'a str,
    key: &'a str,
}

pub(super) struct Cleaner<'a> {
    pub(super) dialect: Dialect,
    pub(super) placeholders: &'a mut Placeholders,
    /// The object's attributes before the change, already clean, for maps that are unknown afterwards.
    pub(super) earlier: &'a Value,
    pub(super) liberties: &'a mut BTreeSet<Liberty>,
    /// The attribute whose entries are in base64, besides `binary_data`.
    encoded: Option<&'static str>,
}

impl<'a> Cleaner<'a> {
    pub(super) fn new(
        dialect: Dialect,
        placeholders: &'a mut Placeholders,
        earlier: &'a Value,
        liberties: &'a mut BTreeSet<Liberty>,
    ) -> Self {
        Self { dialect, placeholders, earlier, liberties, encoded: None }
    }

    pub(super) fn clean(mut self, root: &Marked) -> Result<Value, Irreplaceable> {
        if self.dialect == Dialect::Manifest && root.get("kind").and_then(Marked::text) == Some("Secret") {
            self.encoded = Some("data");
        }
        self.value(Place::default(), root)
    }

    fn value(&mut self, place: Place, value: &Marked) -> Result<Value, Irreplaceable> {
        match value {
            Marked::Unknown => self.unknown(place),
            Marked::Scalar(scalar, secrecy) => self.scalar(place, scalar, *secrecy),
            Marked::List(items) => items.iter().map(|item| self.item(place, item)).collect(),
            Marked::Map(entries, secrecy) if is_own_map(place, entries) => Ok(self.map(place, entries, *secrecy)),
            Marked::Map(entries, _) => self.block(place, entries),
        }
    }

    fn item(&mut self, place: Place, item: &Marked) -> Result<Value, Irreplaceable> {
        match item {
            Marked::Unknown => self.made_up(place),
            // A state writes a block with nothing set as null.
            Marked::Scalar(Value::Null, _) if self.dialect == Dialect::Attributes => Ok(Map::new().into()),
            Marked::Map(entries, _) => self.block(place, entries),
            _ => self.value(place, item),
        }
    }

    fn block(&mut self, place: Place, entries: &[(String, Marked)]) -> Result<Value, Irreplaceable> {
        let mut block = Map::new();
        for (name, value) in entries {
            let key = snake_case(name);
            let inner = Place { parent: place.key, key: &key };
            if self.dialect == Dialect::Manifest || !is_unset(inner, value) {
                block.insert(name.clone(), self.value(inner, value)?);
            }
        }
        Ok(block.into())
    }

    fn scalar(&mut self, place: Place, scalar: &Value, secrecy: Secrecy) -> Result<Value, Irreplaceable> {
        let text = text_of(scalar);
        let is_secret = self.placeholders.is_secret(usage(place), &text);
        let is_marked = secrecy == Secrecy::Sensitive && is_secret;
        // Unmarked text that equals a secret is replaced only where any text would do.
        if !(is_marked || is_secret && scalar.is_string() && (usage(place) == Usage::Name || place.key == "value")) {
            return Ok(scalar.clone());
        }
        self.liberties.insert(Liberty::Sensitive);
        let number = self.placeholders.number(&text);
        let stand_in = invent::scalar(place.key, number).filter(|new| scalar.is_string() || new.is_number());
        stand_in.ok_or_else(|| Irreplaceable(place.key.to_owned()))
    }

    fn unknown(&mut self, place: Place) -> Result<Value, Irreplaceable> {
        if !schema::is_map(place.key) {
            let value = self.made_up(place)?;
            return Ok(if invent::is_list(place.key) { vec![value].into() } else { value });
        }
        self.liberties.insert(Liberty::UnknownKeys);
        let earlier = self.earlier[place.key].as_object().filter(|map| place.parent.is_empty() && !map.is_empty());
        let keys = earlier.map_or_else(|| vec!["placeholder".to_owned()], |map| map.keys().cloned().collect());
        let entries: Vec<_> = keys.into_iter().map(|key| (key, Marked::Unknown)).collect();
        Ok(self.map(place, &entries, Secrecy::Open))
    }

    fn made_up(&mut self, place: Place) -> Result<Value, Irreplaceable> {
        self.liberties.insert(Liberty::Unknown);
        invent::scalar(place.key, self.placeholders.fresh()).ok_or_else(|| Irreplaceable(place.key.to_owned()))
    }

    fn map(&mut self, place: Place, entries: &[(String, Marked)], secrecy: Secrecy) -> Value {
        let is_encoded = place.key == "binary_data" || place.parent.is_empty() && Some(place.key) == self.encoded;
        let mut map = Map::new();
        for (key, value) in entries {
            let stand_in = match value {
                Marked::Scalar(scalar, _) => self.hidden_entry(key, &text_of(scalar), is_encoded),
                _ => Some(self.unknown_entry(place, key)),
            };
            let value = match (stand_in, value) {
                (Some(text), _) if is_encoded => BASE64_STANDARD.encode(text).into(),
                (None, Marked::Scalar(scalar, _)) => scalar.clone(),
                (text, _) => text.into(),
            };
            if self.placeholders.is_secret(Usage::Key, key) {
                self.liberties.extend((secrecy == Secrecy::Sensitive).then_some(Liberty::Sensitive));
                map.insert(placeholders::word(self.placeholders.number(key)), value);
            } else {
                map.insert(key.clone(), value);
            }
        }
        map.into()
    }

    fn hidden_entry(&mut self, key: &str, text: &str, is_encoded: bool) -> Option<String> {
        let plain = decoded(text).filter(|_| is_encoded);
        let plain = plain.as_deref().unwrap_or(text);
        if ![text, plain].iter().any(|text| self.placeholders.is_secret(Usage::Content, text)) {
            return None;
        }
        self.liberties.insert(Liberty::Sensitive);
        Some(if placeholders::is_mapping_list(key) {
            self.placeholders.mappings(plain)
        } else {
            invent::entry(key, self.placeholders.number(plain))
        })
    }

    fn unknown_entry(&mut self, place: Place, key: &str) -> String {
        self.liberties.insert(Liberty::Unknown);
        if placeholders::is_mapping_list(key) {
            self.placeholders.unknown_mappings(key, self.earlier[place.key][key].as_str())
        } else {
            invent::entry(key, self.placeholders.fresh())
        }
    }
}

/// Notes every sensitive text in a tree. All trees must be learned before any is cleaned.
pub(super) fn learn(placeholders: &mut Placeholders, root: &Marked) {
    learn_at(placeholders, Place::default(), root);
}

fn learn_at(placeholders: &mut Placeholders, place: Place, value: &Marked) {
    match value {
        Marked::Scalar(scalar, Secrecy::Sensitive) => placeholders.learn(usage(place), &text_of(scalar)),
        Marked::Unknown | Marked::Scalar(..) => {}
        Marked::List(items) => items.iter().for_each(|item| learn_at(placeholders, place, item)),
        Marked::Map(entries, secrecy) if is_own_map(place, entries) => {
            for (key, value) in entries {
                if *secrecy == Secrecy::Sensitive {
                    placeholders.learn(Usage::Key, key);
                }
                if let Marked::Scalar(scalar, Secrecy::Sensitive) = value {
                    let text = text_of(scalar);
                    placeholders.learn(Usage::Content, &text);
                    placeholders.learn(Usage::Content, &decoded(&text).unwrap_or_default());
                }
            }
        }
        Marked::Map(entries, _) => {
            for (name, value) in entries {
                learn_at(placeholders, Place { parent: place.key, key: &snake_case(name) }, value);
            }
        }
    }
}

/// A manifest's `selector` or `data` may also be a structure.
fn is_own_map(place: Place, entries: &[(String, Marked)]) -> bool {
    let is_flat = |(name, value): &(String, Marked)| match value {
        Marked::Unknown => name != "matchLabels",
        other => matches!(other, Marked::Scalar(..)),
    };
    schema::is_map(place.key) && entries.iter().all(is_flat)
}

fn is_unset(place: Place, value: &Marked) -> bool {
    schema::is_dropped(place.parent, place.key)
        || match value {
            Marked::Unknown => schema::is_computed(place.parent, place.key),
            Marked::Scalar(scalar, _) => {
                (scalar.is_null() || *scalar == "" || *scalar == 0)
                    && !schema::keeps_zero(place.parent, place.key, scalar)
            }
            Marked::List(items) => items.is_empty(),
            // At the top, a field owner's map is required.
            Marked::Map(entries, _) => entries.is_empty() && !place.parent.is_empty(),
        }
}

fn usage(place: Place) -> Usage {
    match (place.parent, place.key) {
        ("" | "metadata" | "field_manager", "name") | (_, "namespace" | "override_namespace" | "field_manager") => {
            Usage::Name
        }
        _ => Usage::Content,
    }
}

fn text_of(scalar: &Value) -> String {
    match scalar {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn decoded(text: &str) -> Option<String> {
    String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()
}

/// `podCIDR` and `pod_cidr` are one attribute.
fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len());
    let mut after_lower = false;
    for character in name.chars() {
        if after_lower && character.is_ascii_uppercase() {
            snake.push('_');
        }
        after_lower = character.is_ascii_lowercase();
        snake.push(character.to_ascii_lowercase());
    }
    snake
}
