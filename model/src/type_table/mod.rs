//! The table of resource types: which object a resource is, and what is lost or down without it.
//!
//! `check`, the checkers and the fixes all read it. A type that it lacks is unknown, and never taken for harmless.

pub mod uses;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

use crate::Kind;
use crate::providers::{name_in, stays_here};

const FILES: [&str; 3] = [include_str!("aws.yaml"), include_str!("others.yaml"), include_str!("kinds.yaml")];

/// What is known of one resource type, or of one kind of Kubernetes.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TypeRow {
    /// What its object is called. Two types of one provider with one noun are two ways to manage the same objects.
    pub noun: String,
    /// The arguments that say which object it is.
    pub key: Vec<String>,
    /// More such arguments, which may be unset.
    pub qualifiers: Vec<String>,
    /// The arguments that only name the object, besides the usual ones such as `name`.
    pub names: Vec<String>,
    /// What a create does while an object with its key is there. It is left out if one key has several spellings.
    pub again: Option<SecondCreate>,
    /// What stands between the parts of the key in an import id, if they make one.
    pub import: Option<String>,
    /// How long its `name_prefix` may be, if that is much shorter than its `name` may be.
    pub longest_prefix: Option<usize>,
    /// What cannot be made again from the configuration.
    pub holds: Option<Holding>,
    /// The blocks that each describe a data disk, which may be deleted with the object.
    pub disks: Vec<String>,
    /// What stops working while the object is missing.
    pub serves: Option<Serving>,
    /// With one of these set, a destroy leaves the object alone. Each is `ARGUMENT` or `ARGUMENT=VALUE`.
    pub spared: Vec<String>,
    /// With one of these set, the object is a replica or a view, and has no data of its own.
    pub copies: Vec<String>,
    /// The arguments that name an object which this one is deleted with, each with that object's type.
    pub within: BTreeMap<String, String>,
}

/// What a create does while an object with the same key is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecondCreate {
    /// It reports an error.
    Fails,
    /// It takes that object for its own, and reports success.
    Overwrites,
    /// It makes a second object.
    Another,
    /// It makes a new revision, and what uses a deleted one goes on working.
    Revision,
}

/// What goes for good with an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Holding {
    /// What has been stored in it.
    Data,
    /// A key, an address or an id that a new object would not have.
    Identity,
}

/// How an object serves others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Serving {
    /// It gives someone a right.
    Grant,
    /// It allows or forbids traffic or events.
    Rule,
    /// It leads traffic or events somewhere.
    Route,
    /// It is found by its name, so one with another name is another record.
    Record,
    /// It keeps a program running.
    Workload,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TypeTable {
    types: HashMap<String, TypeRow>,
    kinds: HashMap<String, TypeRow>,
    plain: HashSet<String>,
    endings: Vec<String>,
    doubtful_kinds: Vec<String>,
    fixed_keys: Vec<String>,
    containers: HashMap<String, BTreeMap<String, String>>,
}

/// A test reads each file, so none fails to parse here.
static TABLE: LazyLock<TypeTable> = LazyLock::new(|| {
    let mut table = TypeTable::default();
    for file in FILES.into_iter().flat_map(serde_saphyr::from_str::<TypeTable>) {
        table.types.extend(file.types);
        table.kinds.extend(file.kinds);
        table.plain.extend(file.plain);
        table.endings.extend(file.endings);
        table.doubtful_kinds.extend(file.doubtful_kinds);
        table.fixed_keys.extend(file.fixed_keys);
        table.containers.extend(file.containers);
    }
    table
});

/// Returns the row of a resource type. A type that is known to hold nothing and to serve nothing may have none.
pub fn row(resource_type: &str) -> Option<&'static TypeRow> {
    TABLE.types.get(resource_type)
}

/// Returns every type that has a row, in no fixed order.
pub fn rows() -> impl Iterator<Item = (&'static str, &'static TypeRow)> {
    TABLE.types.iter().map(|(name, row)| (name.as_str(), row))
}

/// Returns the row of a kind of Kubernetes.
pub fn row_of_kind(kind: &Kind) -> Option<&'static TypeRow> {
    TABLE.kinds.get(&format!("{}/{}", kind.group, kind.name))
}

/// Whether the table says if the type holds data.
pub fn knows(resource_type: &str) -> bool {
    TABLE.types.contains_key(resource_type)
        || TABLE.plain.contains(resource_type)
        || stays_here(resource_type)
        || TABLE.endings.iter().any(|ending| resource_type.ends_with(ending))
}

/// Whether the table says if the kind holds data. A custom kind with no row holds none, unless its name suggests it.
pub fn knows_kind(kind: &Kind) -> bool {
    kind.is_built_in()
        || row_of_kind(kind).is_some()
        || !TABLE.doubtful_kinds.iter().any(|ending| kind.name.ends_with(ending))
}

/// Whether a resource of this type is replaced whenever its key changes.
pub fn has_a_fixed_key(resource_type: &str) -> bool {
    TABLE.fixed_keys.iter().any(|provider| provider == name_in(resource_type))
}

/// Returns the arguments that name an object which the type's is deleted with, each with that object's type.
pub fn containers_of(resource_type: &str) -> impl Iterator<Item = (&'static String, &'static String)> + use<> {
    let (own, common) = (row(resource_type).map(|row| &row.within), TABLE.containers.get(name_in(resource_type)));
    own.into_iter().chain(common).flatten()
}

/// Whether a create makes a second object that is just like the first.
pub fn is_repeatable(resource_type: &str) -> bool {
    row(resource_type).is_some_and(|row| matches!(row.again, Some(SecondCreate::Another | SecondCreate::Revision)))
}

/// Whether the type's object can be replaced while it is in use.
pub fn is_a_revision(resource_type: &str) -> bool {
    row(resource_type).is_some_and(|row| row.again == Some(SecondCreate::Revision))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_parses_and_no_row_contradicts_itself() {
        for file in FILES {
            serde_saphyr::from_str::<TypeTable>(file).unwrap();
        }
        for (name, own) in rows() {
            assert!(!own.noun.is_empty() && !TABLE.plain.contains(name), "{name}");
            let has_an_exact_key = !own.key.is_empty() && own.qualifiers.is_empty();
            let clashes = matches!(own.again, Some(SecondCreate::Fails | SecondCreate::Overwrites));
            assert!(has_an_exact_key || !clashes && own.import.is_none(), "{name}");
            assert!(containers_of(name).all(|(_, container)| row(container).is_some()), "{name}");
        }
    }

    #[test]
    fn a_type_with_no_row_is_known_only_by_the_lists() {
        let types = ["aws_s3_bucket", "aws_subnet", "acme_team_membership", "random_id", "acme_database"];
        assert_eq!(types.map(knows), [true, true, true, true, false]);
    }
}
