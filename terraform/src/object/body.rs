//! What a resource says of its Kubernetes object, whether as typed attributes or as a manifest.

use std::borrow::Cow;

use serde_json::Value;

use super::table::{self, TypeShape};
use crate::plan::{Change, Side};

/// One place in an object, with dots between the names. It leads through every entry of a list.
#[derive(Clone, Copy)]
pub(crate) struct Path {
    pub(crate) typed: &'static str,
    pub(crate) manifest: &'static str,
}

impl Path {
    pub(crate) const fn new(typed: &'static str, manifest: &'static str) -> Self {
        Self { typed, manifest }
    }

    /// For one that is spelled the same in both.
    pub(crate) const fn plain(path: &'static str) -> Self {
        Self::new(path, path)
    }
}

/// A whole object. It is empty for a resource that holds only some fields.
pub(crate) enum Body<'a> {
    Typed(&'a Value),
    /// What was written, and then what the server made of it.
    Manifests(Vec<Cow<'a, Value>>),
}

impl<'a> Body<'a> {
    pub(crate) fn of(change: &'a Change, side: Side) -> Self {
        let resource = change.value(side);
        Self::Manifests(match table::shape(&change.resource_type) {
            Some(TypeShape::Typed { .. }) => return Self::Typed(resource),
            Some(TypeShape::Manifest) => vec![Cow::Borrowed(&resource["manifest"]), Cow::Borrowed(&resource["object"])],
            Some(TypeShape::Yaml) => parse_yaml(resource).map(Cow::Owned).into_iter().collect(),
            _ => Vec::new(),
        })
    }

    /// The known values at a path.
    pub(crate) fn values(&self, path: Path) -> Vec<&Value> {
        let (mut found, path) = match self {
            Self::Typed(resource) => (vec![*resource], path.typed),
            Self::Manifests(manifests) => (manifests.iter().map(Cow::as_ref).collect(), path.manifest),
        };
        for name in path.split('.') {
            found = found.into_iter().flat_map(|value| entries(&value[name])).collect();
        }
        found
    }

    pub(crate) fn text(&self, path: Path) -> Option<&str> {
        self.values(path).into_iter().find_map(Value::as_str)
    }

    /// One entry of a map such as `metadata.labels`.
    pub(crate) fn entry(&self, map: &'static str, key: &str) -> Option<&Value> {
        self.values(Path::plain(map)).into_iter().map(|map| &map[key]).find(|value| !value.is_null())
    }
}

fn entries(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

/// The manifest in the arguments of a `kubectl_manifest`.
pub(crate) fn parse_yaml(arguments: &Value) -> Option<Value> {
    // Kubernetes reads YAML 1.1, in which a file mode such as 0644 is octal.
    let options = serde_saphyr::options! { legacy_octal_numbers: true };
    serde_saphyr::from_str_with_options(arguments["yaml_body"].as_str()?, options).ok()
}
