//! A resource's attributes, read together with their unknown and sensitive marks.

use serde_json::Value;

use crate::plan::{Change, Side};

/// A value that is known only after the apply.
pub(crate) struct Unknown;

#[derive(Clone, Copy)]
pub(crate) struct Attribute<'a> {
    pub(crate) value: &'a Value,
    unknown: &'a Value,
    sensitive: &'a Value,
}

impl<'a> Attribute<'a> {
    pub(crate) fn of(change: &'a Change, side: Side) -> Self {
        match side {
            Side::Before => Self { value: &change.before, unknown: &Value::Null, sensitive: &change.before_sensitive },
            Side::After => {
                Self { value: &change.after, unknown: &change.after_unknown, sensitive: &change.after_sensitive }
            }
        }
    }

    /// A mark on a collection is a mark on all that is in it.
    pub(crate) fn get(self, index: impl serde_json::value::Index + Copy) -> Self {
        let inner = |marks: &'a Value| if *marks == true { marks } else { &marks[index] };
        Self { value: &self.value[index], unknown: inner(self.unknown), sensitive: inner(self.sensitive) }
    }

    /// A block is a list of one, or in the provider's newer types an object.
    pub(crate) fn block(self) -> Self {
        if self.value.is_array() { self.get(0) } else { self }
    }

    pub(crate) fn is_unknown(self) -> bool {
        *self.unknown == true
    }

    pub(crate) fn is_sensitive(self) -> bool {
        *self.sensitive == true
    }

    /// Providers write an unset string as null or as empty.
    pub(crate) fn text(self) -> Result<Option<&'a str>, Unknown> {
        if self.is_unknown() { Err(Unknown) } else { Ok(self.value.as_str().filter(|text| !text.is_empty())) }
    }

    pub(crate) fn required(self) -> Result<&'a str, Unknown> {
        self.text()?.ok_or(Unknown)
    }

    /// The keys of a map. One whose value is unknown is only among the marks.
    pub(crate) fn keys(self) -> Result<impl Iterator<Item = &'a String>, Unknown> {
        let keys = [self.value, self.unknown].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys());
        if self.is_unknown() { Err(Unknown) } else { Ok(keys) }
    }

    pub(crate) fn items(self) -> Result<impl Iterator<Item = Self>, Unknown> {
        let items = (0..self.value.as_array().map_or(0, Vec::len)).map(move |index| self.get(index));
        if self.is_unknown() { Err(Unknown) } else { Ok(items) }
    }
}
