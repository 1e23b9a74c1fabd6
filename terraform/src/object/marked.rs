//! A value of a plan, together with the marks that say which of its parts are unknown or sensitive.

use serde_json::value::Index;
use serde_json::{Map, Value};

use crate::plan::{Change, Side};

/// The error for a value that is known only after the apply.
pub(crate) struct Unknown;

/// A value and its two trees of marks. In those, `true` marks a part and all that is in it.
///
/// `Marked<&Value>` reads a plan in place, so that a large plan is never copied. `Marked<Value>` is a copy to edit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Marked<V> {
    pub(crate) value: V,
    unknown: V,
    sensitive: V,
}

/// A marked value that is read in place.
pub(crate) type Attribute<'a> = Marked<&'a Value>;

impl<'a> Marked<&'a Value> {
    /// A value that is not there.
    pub(crate) const NULL: Self = Self::unmarked(&Value::Null);
    /// A value that is known only after the apply.
    pub(crate) const UNKNOWN: Self = Self { unknown: &Value::Bool(true), ..Self::NULL };

    /// Reads all the attributes that a resource has on one side of its change.
    pub(crate) fn of(change: &'a Change, side: Side) -> Self {
        match side {
            Side::Before => Self { value: &change.before, unknown: &Value::Null, sensitive: &change.before_sensitive },
            Side::After => {
                Self { value: &change.after, unknown: &change.after_unknown, sensitive: &change.after_sensitive }
            }
        }
    }

    pub(crate) const fn unmarked(value: &'a Value) -> Self {
        Self { value, unknown: &Value::Null, sensitive: &Value::Null }
    }

    /// Returns an entry or an element, which inherits a mark on its collection. One that is missing is null.
    pub(crate) fn get(self, index: impl Index + Copy) -> Self {
        Self {
            value: &self.value[index],
            unknown: inner_marks(self.unknown, index),
            sensitive: inner_marks(self.sensitive, index),
        }
    }

    /// Returns an entry of a map or of a block, which is a list of one map. Unlike `get`, it tells missing from null.
    pub(crate) fn find(self, key: &str) -> Option<Self> {
        match self.value {
            _ if self.is_unknown() => None,
            Value::Array(_) => self.elements().next()?.find(key),
            Value::Object(known) if known.contains_key(key) || self.get(key).is_unknown() => Some(self.get(key)),
            _ => None,
        }
    }

    /// Returns a block's content. A block is a list of one, or in the provider's newer types an object.
    pub(crate) fn block(self) -> Self {
        if self.value.is_array() { self.get(0) } else { self }
    }

    pub(crate) fn is_unknown(self) -> bool {
        *self.unknown == true
    }

    /// Whether the whole value is sensitive. For a map, that includes its keys.
    pub(crate) fn is_sensitive(self) -> bool {
        *self.sensitive == true
    }

    /// Whether the value or any of its parts is unknown.
    pub(crate) fn has_unknown(self) -> bool {
        has_mark(self.unknown)
    }

    /// Returns a string, or `None` if it is unset. Providers write an unset string as null or as empty.
    pub(crate) fn text(self) -> Result<Option<&'a str>, Unknown> {
        if self.is_unknown() { Err(Unknown) } else { Ok(self.value.as_str().filter(|text| !text.is_empty())) }
    }

    pub(crate) fn required(self) -> Result<&'a str, Unknown> {
        self.text()?.ok_or(Unknown)
    }

    /// Returns the keys of the value and then those of its unknown marks, so a key may come twice.
    pub(crate) fn keys(self) -> Result<impl Iterator<Item = &'a String>, Unknown> {
        let keys = [self.value, self.unknown].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
        if self.is_unknown() { Err(Unknown) } else { Ok(keys) }
    }

    /// Returns a map's entries. Those with unknown values come last, since a plan lists them only among the marks.
    pub(crate) fn entries(self) -> Vec<(&'a String, Self)> {
        let Some(known) = self.value.as_object() else { return Vec::new() };
        let marks = self.unknown.as_object().into_iter().flatten();
        let missing = marks.filter(|(key, mark)| **mark == true && !known.contains_key(*key));
        known.keys().chain(missing.map(|(key, _)| key)).map(|key| (key, self.get(key))).collect()
    }

    /// Returns a list's elements. An unknown list has none.
    pub(crate) fn elements(self) -> impl Iterator<Item = Self> {
        (0..self.value.as_array().map_or(0, Vec::len)).map(move |index| self.get(index))
    }

    /// Returns a list's elements, for a caller that must tell an unknown list from an empty one.
    pub(crate) fn items(self) -> Result<impl Iterator<Item = Self>, Unknown> {
        if self.is_unknown() { Err(Unknown) } else { Ok(self.elements()) }
    }

    /// Makes a copy to edit.
    pub(crate) fn copied(self) -> Marked<Value> {
        Marked::copy(self, &Value::Null)
    }
}

impl Marked<Value> {
    /// Copies one side of a change. What is sensitive on either side is so in the copy, as Terraform prints a plan.
    pub(crate) fn copy_of(change: &Change, side: Side) -> Self {
        let other_side = if side == Side::Before { &change.after_sensitive } else { &change.before_sensitive };
        Self::copy(Attribute::of(change, side), other_side)
    }

    /// Gives the marks the very shape of the value, so that one JSON pointer finds a part in all three trees.
    fn copy(original: Attribute, also_sensitive: &Value) -> Self {
        let mut copy = match original.value {
            _ if original.is_unknown() => Self { value: Value::Null, unknown: true.into(), sensitive: false.into() },
            Value::Array(_) => {
                let (mut value, mut unknown, mut sensitive) = (Vec::new(), Vec::new(), Vec::new());
                for (index, element) in original.elements().enumerate() {
                    let part = Self::copy(element, inner_marks(also_sensitive, index));
                    value.push(part.value);
                    unknown.push(part.unknown);
                    sensitive.push(part.sensitive);
                }
                Self { value: value.into(), unknown: unknown.into(), sensitive: sensitive.into() }
            }
            Value::Object(_) => {
                let (mut value, mut unknown, mut sensitive) = (Map::new(), Map::new(), Map::new());
                for (key, entry) in original.entries() {
                    let part = Self::copy(entry, inner_marks(also_sensitive, key));
                    value.insert(key.clone(), part.value);
                    unknown.insert(key.clone(), part.unknown);
                    sensitive.insert(key.clone(), part.sensitive);
                }
                Self { value: value.into(), unknown: unknown.into(), sensitive: sensitive.into() }
            }
            scalar => Self { value: scalar.clone(), unknown: false.into(), sensitive: false.into() },
        };
        if original.is_sensitive() || *also_sensitive == true {
            copy.sensitive = true.into();
        }
        copy
    }

    pub(crate) fn view(&self) -> Attribute<'_> {
        Marked { value: &self.value, unknown: &self.unknown, sensitive: &self.sensitive }
    }

    /// Drops the entries of a map whose keys are not to be kept.
    pub(crate) fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        for map in
            [&mut self.value, &mut self.unknown, &mut self.sensitive].into_iter().filter_map(Value::as_object_mut)
        {
            map.retain(|key, _| keep(key));
        }
    }

    /// Marks every value under `path` as sensitive, and leaves the keys as they are.
    pub(crate) fn conceal(&mut self, path: &[&str]) {
        if let Some(marks) = self.pointer(path).and_then(|pointer| self.sensitive.pointer_mut(&pointer)) {
            mark_leaves(marks);
        }
    }

    /// Puts `part` in the place of what is at `path`, if anything is.
    pub(crate) fn replace(&mut self, path: &[&str], part: Self) {
        let Some(pointer) = self.pointer(path) else { return };
        let trees = [&mut self.value, &mut self.unknown, &mut self.sensitive];
        for (tree, new) in trees.into_iter().zip([part.value, part.unknown, part.sensitive]) {
            if let Some(old) = tree.pointer_mut(&pointer) {
                *old = new;
            }
        }
    }

    /// Returns the JSON pointer of what `find` would reach with each key in turn.
    fn pointer(&self, path: &[&str]) -> Option<String> {
        let (mut value, mut pointer) = (&self.value, String::new());
        for key in path {
            while let Value::Array(blocks) = value {
                value = blocks.first()?;
                pointer += "/0";
            }
            value = value.get(key)?;
            pointer += &format!("/{}", key.replace('~', "~0").replace('/', "~1"));
        }
        Some(pointer)
    }
}

/// Whether a tree of marks marks anything.
pub(crate) fn has_mark(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(has_mark),
        Value::Object(entries) => entries.values().any(has_mark),
        other => *other == true,
    }
}

fn inner_marks(marks: &Value, index: impl Index) -> &Value {
    if *marks == true { marks } else { &marks[index] }
}

fn mark_leaves(marks: &mut Value) {
    match marks {
        Value::Array(items) => {
            for item in items {
                mark_leaves(item);
            }
        }
        Value::Object(entries) => {
            for entry in entries.values_mut() {
                mark_leaves(entry);
            }
        }
        leaf => *leaf = true.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_copy_keeps_the_marks_of_both_sides_and_the_order_of_its_keys() {
        let (value, unknown) = (json!({"block": [{"a": "1", "b": "2"}]}), json!({"block": [{"c": true, "d": true}]}));
        let original = Marked { value: &value, unknown: &unknown, sensitive: &json!({"block": [{"a": true}]}) };
        let mut copy = Marked::copy(original, &json!({"block": [{"b": true}]}));
        copy.replace(&["block", "d"], Attribute::unmarked(&json!("4")).copied());
        let entries = copy.view().get("block").block().entries();
        let marks = Vec::from_iter(entries.iter().map(|(key, it)| (key.as_str(), it.is_unknown(), it.is_sensitive())));
        assert_eq!(marks, [("a", false, true), ("b", false, true), ("c", true, false), ("d", false, false)]);
    }

    #[test]
    fn concealing_a_map_hides_its_values_and_not_its_keys() {
        let mut copy = Attribute::unmarked(&json!({"a/b": {"key": "secret"}, "name": "open"})).copied();
        copy.conceal(&["a/b"]);
        let map = copy.view().get("a/b");
        assert!(map.get("key").is_sensitive() && !map.is_sensitive() && !copy.view().get("name").is_sensitive());
    }
}
