//! The table of resource types: which object a resource is, and what is lost or down without it.
//!
//! `check`, the checkers and the fixes all read it. A type that it lacks is unknown, and never taken for harmless.

mod conditions;
mod own;
mod row;
pub mod uses;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

pub use self::conditions::{is_empty, meets, path_in, texts_at, values_at};
pub use self::own::{OwnRows, RowMistake};
pub use self::row::{
    CloudVerb, Holding, InlineList, PrerequisiteRow, ProviderRow, ProvidingType, RefusedChange, RefusedUpdate,
    RefusedValue, SecondCreate, Serving, TypeRow, UniqueValue,
};
use crate::Kind;
use crate::providers::{name_in, stays_here};
use crate::resource_types::Mode;

const FILES: [&str; 7] = [
    include_str!("aws.yaml"),
    include_str!("google.yaml"),
    include_str!("azure.yaml"),
    include_str!("ibm.yaml"),
    include_str!("others.yaml"),
    include_str!("providers.yaml"),
    include_str!("kinds.yaml"),
];

/// The type that turns an API of Google Cloud on.
const PROJECT_SERVICE: &str = "google_project_service";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct TypeTable {
    types: HashMap<String, TypeRow>,
    /// The rows that stand for many types each, by a pattern with one `*`.
    families: BTreeMap<String, TypeRow>,
    kinds: HashMap<String, TypeRow>,
    plain: HashSet<String>,
    endings: Vec<String>,
    doubtful_kinds: Vec<String>,
    providers: HashMap<String, ProviderRow>,
    /// The forms of the results of single data sources.
    look_ups: HashMap<String, BTreeMap<String, String>>,
    prerequisites: Vec<PrerequisiteRow>,
    /// The types that need each API of Google Cloud.
    services: BTreeMap<String, Vec<String>>,
}

/// A test reads each file, so none fails to parse here.
static TABLE: LazyLock<TypeTable> = LazyLock::new(|| {
    let mut table = TypeTable::default();
    for file in FILES.into_iter().flat_map(serde_saphyr::from_str::<TypeTable>) {
        table.types.extend(file.types);
        table.families.extend(file.families);
        table.kinds.extend(file.kinds);
        table.plain.extend(file.plain);
        table.endings.extend(file.endings);
        table.doubtful_kinds.extend(file.doubtful_kinds);
        table.providers.extend(file.providers);
        table.look_ups.extend(file.look_ups);
        table.prerequisites.extend(file.prerequisites);
        table.prerequisites.extend(file.services.into_iter().map(enabled_service));
    }
    table
});

fn enabled_service((service, types): (String, Vec<String>)) -> PrerequisiteRow {
    PrerequisiteRow {
        rule: format!("Google Cloud refuses every call to {service} while that API is off in the project."),
        source: "hashicorp/terraform#13109".to_owned(),
        of: types,
        when: Vec::new(),
        during: vec![CloudVerb::Create, CloudVerb::Read, CloudVerb::Update, CloudVerb::Destroy],
        error: format!("403 {service} has not been used in the project before, or it is disabled"),
        by: vec![ProvidingType {
            resource_type: PROJECT_SERVICE.to_owned(),
            same: [("project".to_owned(), "project".to_owned())].into(),
            with: [("service".to_owned(), vec![service])].into(),
            ..ProvidingType::default()
        }],
    }
}

/// Whether a type is the one that `pattern` names, in which one `*` may stand for any text.
pub fn fits(pattern: &str, resource_type: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => resource_type.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == resource_type,
    }
}

/// Returns the row of a resource type. A type that is known to hold nothing and to serve nothing may have none.
pub fn row(resource_type: &str) -> Option<&'static TypeRow> {
    let of_family = || TABLE.families.iter().find(|(pattern, _)| fits(pattern, resource_type)).map(|(_, row)| row);
    let own = own::added().into_iter().find_map(|rows| rows.types.get(resource_type));
    own.or_else(|| TABLE.types.get(resource_type)).or_else(of_family)
}

/// Returns every type that has a row of its own, in no fixed order.
pub fn rows() -> impl Iterator<Item = (&'static str, &'static TypeRow)> {
    let own = own::added().into_iter().flat_map(|rows| &rows.types);
    TABLE.types.iter().chain(own).map(|(name, row)| (name.as_str(), row))
}

/// Returns what holds for every type of this type's provider.
pub fn provider_row(resource_type: &str) -> &'static ProviderRow {
    static NOTHING: LazyLock<ProviderRow> = LazyLock::new(ProviderRow::default);
    TABLE.providers.get(name_in(resource_type)).unwrap_or(&NOTHING)
}

/// Returns every rule on what must be there for an operation.
pub fn prerequisites() -> impl Iterator<Item = &'static PrerequisiteRow> {
    TABLE.prerequisites.iter().chain(own::added().into_iter().flat_map(|rows| &rows.prerequisites))
}

/// Returns the form of each computed attribute that has one.
pub fn forms_of(resource_type: &str, mode: Mode) -> Vec<(&'static String, &'static String)> {
    let of_look_up = TABLE.look_ups.get(resource_type).filter(|_| mode != Mode::Managed);
    let all = [Some(&provider_row(resource_type).computed), row(resource_type).map(|row| &row.computed), of_look_up];
    all.into_iter().flatten().flatten().collect()
}

/// Returns the conditions under which a destroy is refused.
pub fn guards_of(resource_type: &str) -> impl Iterator<Item = &'static String> + use<> {
    row(resource_type).into_iter().flat_map(|row| &row.guards).chain(&provider_row(resource_type).guards)
}

/// Returns the rule that no object with these attributes can get past, if there is one.
pub fn refused_value(resource_type: &str, attributes: &serde_json::Value) -> Option<&'static RefusedValue> {
    row(resource_type)?.refused_values.iter().find(|refused| {
        let values = texts_at(attributes, &refused.of);
        Regex::new(&refused.matches).is_ok_and(|pattern| values.iter().any(|value| pattern.is_match(value)))
    })
}

/// Returns the row of a kind of Kubernetes.
pub fn row_of_kind(kind: &Kind) -> Option<&'static TypeRow> {
    TABLE.kinds.get(&format!("{}/{}", kind.group, kind.name))
}

/// Whether the table says if the type holds data.
pub fn knows(resource_type: &str) -> bool {
    row(resource_type).is_some()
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

/// Returns the arguments that name an object which the type's is deleted with, each with that object's type.
pub fn containers_of(resource_type: &str) -> impl Iterator<Item = (&'static String, &'static String)> + use<> {
    row(resource_type).into_iter().flat_map(|row| &row.within).chain(&provider_row(resource_type).within)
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
            // `check` compares the keys of AWS's objects as text.
            let has_an_exact_key = !own.key.is_empty() && (own.qualifiers.is_empty() || name_in(name) != "aws");
            let clashes = matches!(own.again, Some(SecondCreate::Fails | SecondCreate::Overwrites));
            assert!(has_an_exact_key || !clashes && own.import.is_none(), "{name}");
            assert!(containers_of(name).all(|(_, container)| row(container).is_some()), "{name}");
        }
    }

    #[test]
    fn the_rows_of_modelled_types_pass_the_checks_of_a_users_rows() {
        let types = TABLE.types.iter().filter(|(name, _)| crate::providers::is_modelled(name));
        let types = types.map(|(name, row)| (name.clone(), row.clone())).collect();
        assert_eq!(OwnRows { types, prerequisites: TABLE.prerequisites.clone() }.mistake(), None);
        assert!(TABLE.prerequisites.iter().all(|row| !row.source.is_empty()));
    }

    #[test]
    fn two_types_that_manage_the_same_objects_have_one_key() {
        let mut keys = HashMap::new();
        for (name, row) in TABLE.types.iter().filter(|(name, row)| name_in(name) != "aws" && row.again.is_some()) {
            let (other, key) = keys.entry((name_in(name), &row.noun)).or_insert((name, (&row.key, &row.qualifiers)));
            assert_eq!(*key, (&row.key, &row.qualifiers), "{name} and {other}");
        }
    }

    #[test]
    fn a_type_with_no_row_is_known_only_by_the_lists() {
        let types = ["aws_s3_bucket", "aws_subnet", "acme_team_membership", "random_id", "acme_database"];
        assert_eq!(types.map(knows), [true, true, true, true, false]);
    }
}
