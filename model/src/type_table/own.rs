//! The rows that users write for their own providers.
//!
//! The table is asked from everywhere, with no handle, so rows are added to it for the rest of the process.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{PrerequisiteRow, SecondCreate, TypeRow};
use crate::providers::is_modelled;

static ADDED: RwLock<Vec<&'static OwnRows>> = RwLock::new(Vec::new());

/// Rows for the table of resource types.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OwnRows {
    /// The row of each type. It takes the place of a built-in one.
    pub types: BTreeMap<String, TypeRow>,
    /// What must be there for an operation, though its resource does not refer to it.
    pub prerequisites: Vec<PrerequisiteRow>,
}

/// What is wrong with a row.
#[derive(Debug, PartialEq)]
pub struct RowMistake {
    /// The keys that lead to it.
    pub path: Vec<String>,
    /// The mistake.
    pub cause: String,
    /// The way out.
    pub help: &'static str,
}

/// The last that was added comes first.
pub(super) fn added() -> Vec<&'static OwnRows> {
    ADDED.read().unwrap_or_else(PoisonError::into_inner).clone()
}

impl OwnRows {
    /// Whether it has no row.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// All that have been made a part of the table. An earlier one takes the place of a later one.
    pub fn in_the_table() -> Vec<&'static Self> {
        added()
    }

    /// Makes these rows a part of the table.
    pub fn add_to_the_table(&self) {
        if self.is_empty() {
            return;
        }
        let mut added = ADDED.write().unwrap_or_else(PoisonError::into_inner);
        let known = added.iter().position(|rows| *rows == self).map(|position| added.remove(position));
        added.insert(0, known.unwrap_or_else(|| Box::leak(Box::new(self.clone()))));
    }

    /// Returns the first mistake. A row that names nothing would otherwise be passed over in silence.
    pub fn mistake(&self) -> Option<RowMistake> {
        let has_row = |name: &str| self.types.contains_key(name) || super::row(name).is_some();
        let lacking = |path: &[&str], name: &str| RowMistake {
            path: path.iter().map(|key| (*key).to_owned()).collect(),
            cause: format!("`{name}` has no row"),
            help: "add one under `types`, or mend the name",
        };
        for (name, row) in &self.types {
            let wrong = |cause: &str, help| {
                Some(RowMistake {
                    path: vec!["types".to_owned(), name.clone()],
                    cause: format!("`{name}` {cause}"),
                    help,
                })
            };
            if !is_modelled(name) {
                return wrong("is not raced on the store", "write rows only for types outside AWS and Kubernetes");
            } else if row.noun.is_empty() {
                return wrong("has no `noun`", "say what its object is called");
            } else if row.key.is_empty() && matches!(row.again, Some(SecondCreate::Fails | SecondCreate::Overwrites)) {
                return wrong(
                    "has no `key`",
                    "list the arguments that say which object it is, or write `again: another`",
                );
            } else if let Some(refused) = row.refused_values.iter().find(|it| Regex::new(&it.matches).is_err()) {
                let cause = format!("has no regular expression for the refused values of `{}`", refused.of);
                return wrong(&cause, "put a `\\` before each bracket that stands for itself");
            }
            let referred = [&row.keeps, &row.needs, &row.mentions].into_iter().flat_map(BTreeMap::values).flatten();
            let mut named = referred.chain(row.within.values()).chain(row.lists.values().map(|list| &list.of));
            if let Some(other) = named.find(|other| !has_row(other)) {
                return Some(lacking(&["types", name], other));
            }
        }
        let mut providing = self.prerequisites.iter().flat_map(|row| &row.by);
        providing.find(|it| !has_row(&it.resource_type)).map(|it| lacking(&["prerequisites"], &it.resource_type))
    }
}
