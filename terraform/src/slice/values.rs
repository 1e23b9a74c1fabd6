//! From a plan's values to ones that a configuration can hold: none computed, unknown or sensitive.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value};

use super::placeholders::{self, Placeholders, TextUsage};
use super::{invent, schema};
use crate::object::marked::Attribute;

/// Whose rules a tree of values follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ValueDialect {
    /// A resource's attributes, with the zeros and computed values that a state adds.
    Attributes,
    /// A manifest, as the user wrote it.
    Manifest,
}

/// Something that had to be done to a value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Substitution {
    Sensitive,
    Unknown,
    /// A whole map was unknown, so its keys are a guess too.
    UnknownKeys,
}

/// An attribute for which no valid value could be made up.
pub(super) struct Irreplaceable(pub(super) String);

/// Where a value is: its attribute and the one around that, both in snake case.
#[derive(Clone, Copy, Default)]
struct AttributePosition<'a> {
    parent: &'a str,
    key: &'a str,
}

pub(super) struct Cleaner<'a> {
    pub(super) dialect: ValueDialect,
    pub(super) placeholders: &'a mut Placeholders,
    /// The object's attributes before the change, already clean, for maps that are unknown afterwards.
    pub(super) earlier: &'a Value,
    pub(super) substitutions: &'a mut BTreeSet<Substitution>,
    /// The attribute whose entries are in base64, besides `binary_data`.
    encoded: Option<&'static str>,
}

impl<'a> Cleaner<'a> {
    pub(super) fn new(
        dialect: ValueDialect,
        placeholders: &'a mut Placeholders,
        earlier: &'a Value,
        substitutions: &'a mut BTreeSet<Substitution>,
    ) -> Self {
        Self { dialect, placeholders, earlier, substitutions, encoded: None }
    }

    pub(super) fn clean(mut self, root: Attribute) -> Result<Value, Irreplaceable> {
        if self.dialect == ValueDialect::Manifest && is_a_secret(root) {
            self.encoded = Some("data");
        }
        self.value(AttributePosition::default(), root)
    }

    fn value(&mut self, place: AttributePosition, value: Attribute) -> Result<Value, Irreplaceable> {
        match value.value {
            _ if value.is_unknown() => self.unknown(place),
            Value::Array(_) => value.elements().map(|item| self.item(place, item)).collect(),
            Value::Object(_) if is_own_map(place, value) => Ok(self.map(place, &value.entries(), value.is_sensitive())),
            Value::Object(_) => self.block(place, value),
            scalar => self.scalar(place, scalar, value.is_sensitive()),
        }
    }

    fn item(&mut self, place: AttributePosition, item: Attribute) -> Result<Value, Irreplaceable> {
        match item.value {
            _ if item.is_unknown() => self.made_up(place),
            // A state writes a block with nothing set as null.
            Value::Null if self.dialect == ValueDialect::Attributes => Ok(Map::new().into()),
            Value::Object(_) => self.block(place, item),
            _ => self.value(place, item),
        }
    }

    fn block(&mut self, place: AttributePosition, original: Attribute) -> Result<Value, Irreplaceable> {
        let mut block = Map::new();
        for (name, value) in original.entries() {
            let key = snake_case(name);
            let inner = AttributePosition { parent: place.key, key: &key };
            if self.dialect == ValueDialect::Manifest || !is_unset(inner, value) {
                block.insert(name.clone(), self.value(inner, value)?);
            }
        }
        Ok(block.into())
    }

    fn scalar(&mut self, place: AttributePosition, scalar: &Value, is_sensitive: bool) -> Result<Value, Irreplaceable> {
        let text = text_of(scalar);
        let is_secret = self.placeholders.is_secret(usage(place), &text);
        let is_marked = is_sensitive && is_secret;
        // Unmarked text that equals a secret is replaced only where any text would do.
        if !(is_marked || is_secret && scalar.is_string() && (usage(place) == TextUsage::Name || place.key == "value"))
        {
            return Ok(scalar.clone());
        }
        self.substitutions.insert(Substitution::Sensitive);
        let number = self.placeholders.number(&text);
        let stand_in = invent::scalar(place.key, number).filter(|new| scalar.is_string() || new.is_number());
        stand_in.ok_or_else(|| Irreplaceable(place.key.to_owned()))
    }

    fn unknown(&mut self, place: AttributePosition) -> Result<Value, Irreplaceable> {
        if !schema::is_map(place.key) {
            let value = self.made_up(place)?;
            return Ok(if invent::is_list(place.key) { vec![value].into() } else { value });
        }
        self.substitutions.insert(Substitution::UnknownKeys);
        let earlier = self.earlier[place.key].as_object().filter(|map| place.parent.is_empty() && !map.is_empty());
        let keys = earlier.map_or_else(|| vec!["placeholder".to_owned()], |map| map.keys().cloned().collect());
        let entries: Vec<_> = keys.iter().map(|key| (key, Attribute::UNKNOWN)).collect();
        Ok(self.map(place, &entries, false))
    }

    fn made_up(&mut self, place: AttributePosition) -> Result<Value, Irreplaceable> {
        self.substitutions.insert(Substitution::Unknown);
        invent::scalar(place.key, self.placeholders.fresh()).ok_or_else(|| Irreplaceable(place.key.to_owned()))
    }

    fn map(&mut self, place: AttributePosition, entries: &[(&String, Attribute)], has_sensitive_keys: bool) -> Value {
        let is_encoded = place.key == "binary_data" || place.parent.is_empty() && Some(place.key) == self.encoded;
        let mut map = Map::new();
        for &(key, value) in entries {
            let stand_in = if is_scalar(value) {
                self.hidden_entry(key, &text_of(value.value), is_encoded)
            } else {
                Some(self.unknown_entry(place, key))
            };
            let value = match stand_in {
                Some(text) if is_encoded => BASE64_STANDARD.encode(text).into(),
                Some(text) => text.into(),
                None => value.value.clone(),
            };
            if self.placeholders.is_secret(TextUsage::Key, key) {
                if has_sensitive_keys {
                    self.substitutions.insert(Substitution::Sensitive);
                }
                map.insert(placeholders::word(self.placeholders.number(key)), value);
            } else {
                map.insert(key.clone(), value);
            }
        }
        map.into()
    }

    fn hidden_entry(&mut self, key: &str, text: &str, is_encoded: bool) -> Option<String> {
        let plain = if is_encoded { decoded(text) } else { None };
        let plain = plain.as_deref().unwrap_or(text);
        let is_hidden_list = self.placeholders.hides_mappings && placeholders::is_mapping_list(key) && !text.is_empty();
        if !is_hidden_list && ![text, plain].iter().any(|text| self.placeholders.is_secret(TextUsage::Content, text)) {
            return None;
        }
        self.substitutions.insert(Substitution::Sensitive);
        Some(if placeholders::is_mapping_list(key) {
            self.placeholders.mappings(plain)
        } else {
            invent::entry(key, self.placeholders.number(plain))
        })
    }

    fn unknown_entry(&mut self, place: AttributePosition, key: &str) -> String {
        self.substitutions.insert(Substitution::Unknown);
        if placeholders::is_mapping_list(key) {
            self.placeholders.unknown_mappings(key, self.earlier[place.key][key].as_str())
        } else {
            invent::entry(key, self.placeholders.fresh())
        }
    }
}

/// Notes every sensitive text in a tree. All trees must be learned before any is cleaned.
pub(super) fn learn(placeholders: &mut Placeholders, root: Attribute) {
    learn_at(placeholders, AttributePosition::default(), root);
}

fn learn_at(placeholders: &mut Placeholders, place: AttributePosition, value: Attribute) {
    match value.value {
        _ if value.is_unknown() => {}
        Value::Array(_) => {
            for item in value.elements() {
                learn_at(placeholders, place, item);
            }
        }
        Value::Object(_) if is_own_map(place, value) => {
            for (key, entry) in value.entries() {
                if value.is_sensitive() {
                    placeholders.learn(TextUsage::Key, key);
                }
                if is_scalar(entry) && entry.is_sensitive() {
                    let text = text_of(entry.value);
                    placeholders.hides_mappings |= placeholders::is_mapping_list(key);
                    placeholders.learn(TextUsage::Content, &text);
                    placeholders.learn(TextUsage::Content, &decoded(&text).unwrap_or_default());
                }
            }
        }
        Value::Object(_) => {
            for (name, entry) in value.entries() {
                learn_at(placeholders, AttributePosition { parent: place.key, key: &snake_case(name) }, entry);
            }
        }
        scalar if value.is_sensitive() => placeholders.learn(usage(place), &text_of(scalar)),
        _ => {}
    }
}

/// A manifest's `selector` or `data` may also be a structure.
fn is_own_map(place: AttributePosition, map: Attribute) -> bool {
    let is_flat =
        |(name, value): (&String, Attribute)| if value.is_unknown() { name != "matchLabels" } else { is_scalar(value) };
    schema::is_map(place.key) && map.entries().into_iter().all(is_flat)
}

/// Whether the value is known, and is neither a list nor a map.
fn is_scalar(value: Attribute) -> bool {
    !value.is_unknown() && !value.value.is_array() && !value.value.is_object()
}

pub(super) fn is_a_secret(manifest: Attribute) -> bool {
    manifest.find("kind").is_some_and(|kind| *kind.value == "Secret")
}

fn is_unset(place: AttributePosition, value: Attribute) -> bool {
    schema::is_dropped(place.parent, place.key)
        || match value.value {
            _ if value.is_unknown() => schema::is_computed(place.parent, place.key),
            Value::Array(items) => items.is_empty(),
            // At the top, a field owner's map is required.
            Value::Object(_) => value.entries().is_empty() && !place.parent.is_empty(),
            scalar => {
                (scalar.is_null() || *scalar == "" || *scalar == 0)
                    && !schema::keeps_zero(place.parent, place.key, scalar)
            }
        }
}

fn usage(place: AttributePosition) -> TextUsage {
    match (place.parent, place.key) {
        ("" | "metadata" | "field_manager", "name") | (_, "namespace" | "override_namespace" | "field_manager") => {
            TextUsage::Name
        }
        _ => TextUsage::Content,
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
