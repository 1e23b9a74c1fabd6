//! Which objects a data source reads.

use applyrace_model::{Kind, ObjectId};

use super::identify::group;
use super::kinds;
use super::marked::{Attribute, Unknown};
use super::table::{self, TypeShape};
use crate::object;
use crate::plan::{Change, Side};

pub(crate) enum Reading {
    One(ObjectId),
    /// The data source lists a kind, in this namespace if the id has one.
    All(ObjectId),
    /// The data source reads one of a kind, whose name is known only after the apply.
    AnyOf(std::sync::Arc<Kind>),
}

/// The data sources that list a built-in kind.
const LISTS: [(&str, &str); 2] = [("kubernetes_all_namespaces", "Namespace"), ("kubernetes_nodes", "Node")];

/// Nothing if it reads no object that the table knows.
pub(crate) fn of(read: &Change) -> Option<Reading> {
    let source = Attribute::of(read, Side::After);
    let metadata = source.get("metadata").block();
    let given_kind = || Some((group(source.get("api_version").required().ok()?), source.get("kind").required().ok()?));
    let all = |(group, kind), namespace: Option<&str>| {
        let object = kinds::object(group, kind, namespace, "");
        Reading::All(ObjectId { name: None, namespace: namespace.and(object.namespace), kind: object.kind })
    };
    if let Some(&(_, kind)) = LISTS.iter().find(|(name, _)| *name == read.resource_type) {
        return Some(all(("", kind), None));
    }
    match (read.resource_type.as_str(), table::shape(&read.resource_type)) {
        ("kubernetes_resources", _) => Some(all(given_kind()?, source.get("namespace").text().ok().flatten())),
        ("kubernetes_resource", _) => Some(one(given_kind()?, metadata)),
        (_, Some(TypeShape::Yaml)) => Some(one(given_kind()?, source)),
        (_, Some(TypeShape::Typed { group, kind, .. })) => Some(one((group, kind), metadata)),
        (_, Some(TypeShape::Aws(_))) => object::claims(read, Side::After).pop().map(|claim| Reading::One(claim.object)),
        _ => None,
    }
}

fn one((group, kind): (&str, &str), names: Attribute) -> Reading {
    let named = || Ok(kinds::object(group, kind, names.get("namespace").text()?, names.get("name").required()?));
    named().map_or_else(|Unknown| Reading::AnyOf(kinds::object(group, kind, None, "").kind), Reading::One)
}
