//! What is known of a value that is not at hand: its declared type, and how the configuration uses it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

/// Uses that go deeper are left out. A value that feeds itself would otherwise grow for ever.
const MAX_DEPTH: usize = 12;
const MAX_NAMES: usize = 8;

/// The sort of value. If two uses disagree, the later of these counts, as a number or a bool also serves as a string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    /// Nothing says.
    #[default]
    Unknown,
    /// A string.
    Text,
    /// A number.
    Number,
    /// `true` or `false`.
    Bool,
    /// A list or a map.
    Collection,
    /// A list, a set or a tuple.
    List,
    /// A map whose keys are not known.
    Map,
    /// An object, or a map of which some keys are used.
    Object,
}

/// How a string is decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// As JSON, or as YAML, which takes JSON too.
    Json,
    /// As base64.
    Base64,
}

/// All that a placeholder has to fit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    /// The sort of value.
    pub sort: Sort,
    /// Whether a type constraint or a schema gives the sort. No use changes it then.
    pub is_declared: bool,
    /// The attributes or keys that it must have.
    pub fields: BTreeMap<String, Shape>,
    /// What each of its elements must be.
    pub element: Option<Box<Shape>>,
    /// How many elements it must have.
    pub length: usize,
    /// The names of the arguments that it is given to, such as `vpc_id`.
    pub names: BTreeSet<String>,
    /// The literals that it is compared with.
    pub compared: Vec<Value>,
    /// If only some literals are valid, those.
    pub allowed: Vec<Value>,
    /// What it must hold once it is decoded.
    pub decoded: Option<(Encoding, Box<Shape>)>,
}

impl Shape {
    /// Of which only the sort is known, by a use.
    pub fn of(sort: Sort) -> Self {
        Self { sort, ..Self::default() }
    }

    /// Of a declared type.
    pub fn declared(sort: Sort) -> Self {
        Self { is_declared: true, ..Self::of(sort) }
    }

    /// A collection of this sort, whose elements have this shape.
    pub fn holding(sort: Sort, element: Self) -> Self {
        Self { element: Some(Box::new(element)), ..Self::of(sort) }
    }

    /// An object with this attribute.
    pub fn with_field(name: &str, field: Self) -> Self {
        Self { fields: [(name.to_owned(), field)].into(), ..Self::of(Sort::Object) }
    }

    /// The same, given to an argument of this name.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.names.insert(name.to_owned());
        self
    }

    /// What each of its elements must be. They are given to whatever it is given to.
    pub fn any_element(&self) -> Self {
        let mut element = self.element.as_deref().cloned().unwrap_or_default();
        element.names.extend(self.names.iter().cloned());
        element
    }

    /// What any of its elements or attributes may have to be.
    pub fn any_member(&self) -> Self {
        let mut member = self.any_element();
        for field in self.fields.values() {
            member.merge(field);
        }
        member
    }

    /// What its attribute or key of this name must be.
    pub fn member(&self, name: &str) -> Self {
        let mut member = self.fields.get(name).cloned().unwrap_or_default();
        if let Some(element) = &self.element {
            member.merge(element);
        }
        member
    }

    /// Makes it fit the uses of `other` too.
    pub fn merge(&mut self, other: &Self) {
        self.merge_within(other, MAX_DEPTH);
    }

    fn merge_within(&mut self, other: &Self, depth: usize) {
        let Some(depth) = depth.checked_sub(1) else { return };
        self.sort = match (self.is_declared, other.is_declared) {
            (true, false) => self.sort,
            (false, true) => other.sort,
            _ => self.sort.max(other.sort),
        };
        self.is_declared |= other.is_declared;
        self.length = self.length.max(other.length);
        for (name, field) in &other.fields {
            self.fields.entry(name.clone()).or_default().merge_within(field, depth);
        }
        if let Some(element) = &other.element {
            self.element.get_or_insert_default().merge_within(element, depth);
        }
        if let Some((encoding, inner)) = &other.decoded {
            self.decoded.get_or_insert((*encoding, Box::default())).1.merge_within(inner, depth);
        }
        for name in &other.names {
            if self.names.len() < MAX_NAMES {
                self.names.insert(name.clone());
            }
        }
        for literal in &other.compared {
            if !self.compared.contains(literal) {
                self.compared.push(literal.clone());
            }
        }
        if self.allowed.is_empty() {
            self.allowed = other.allowed.clone();
        } else if self.allowed.iter().any(|literal| other.allowed.contains(literal)) {
            self.allowed.retain(|literal| other.allowed.contains(literal));
        }
    }
}

/// The arguments and nested blocks that a configuration gives to a type of a stub provider.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// Each with the sort that its expressions seem to have.
    pub arguments: BTreeMap<String, Sort>,
    /// The nested blocks.
    pub blocks: BTreeMap<String, Outline>,
}
