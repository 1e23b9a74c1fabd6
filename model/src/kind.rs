//! A kind of object.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::Value;

use crate::kinds::{BUILT_IN, REMOVED};

/// Who keeps an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum System {
    /// A cluster's API server.
    Kubernetes,
    /// Helm, in a cluster.
    Helm,
    /// An AWS account.
    Aws,
    /// Any other API, by its name.
    Other(&'static str),
}

/// Two versions of one kind are the same kind.
///
/// A request gives only a custom kind's plural, and a plan only its name. The one then stands in for the other.
#[derive(Clone, Debug)]
pub struct Kind {
    /// Who keeps its objects.
    pub system: System,
    /// The API group. Empty for the core group, and outside Kubernetes.
    pub group: String,
    /// Empty where it is not known.
    pub version: String,
    /// Such as `configmaps`.
    pub plural: String,
    /// Such as `ConfigMap`, or `IAM role policy`.
    pub name: String,
    /// Whether its objects lie in namespaces.
    pub namespaced: bool,
}

impl Kind {
    /// A kind of Kubernetes object.
    pub fn new(api_version: &str, name: &str, plural: &str, namespaced: bool) -> Arc<Self> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let [group, version, name, plural] = [group, version, name, plural].map(str::to_owned);
        Arc::new(Self { system: System::Kubernetes, group, version, plural, name, namespaced })
    }

    /// A kind of which only the name is known. In a cluster, it is taken to have namespaces.
    pub fn named(system: System, group: &str, name: &str) -> Arc<Self> {
        let (group, version, plural, name) = (group.to_owned(), String::new(), name.to_owned(), name.to_owned());
        Arc::new(Self {
            system,
            group,
            version,
            plural,
            name,
            namespaced: matches!(system, System::Kubernetes | System::Helm),
        })
    }

    /// The first kind that fits, of those that Kubernetes has or once had.
    pub fn find_known(fits: impl Fn(&Self) -> bool) -> Option<&'static Arc<Self>> {
        BUILT_IN.iter().chain(REMOVED.iter()).find(|kind| fits(kind))
    }

    /// The kind that a CustomResourceDefinition defines, in the version that is stored.
    pub fn of_definition(definition: &Value) -> Option<Self> {
        let spec = &definition["spec"];
        let version =
            spec["versions"].as_array()?.iter().filter(|v| v["served"] == true).max_by_key(|v| v["storage"] == true)?;
        Some(Self {
            system: System::Kubernetes,
            group: spec["group"].as_str()?.to_owned(),
            version: version["name"].as_str()?.to_owned(),
            plural: spec["names"]["plural"].as_str()?.to_owned(),
            name: spec["names"]["kind"].as_str()?.to_owned(),
            namespaced: spec["scope"] == "Namespaced",
        })
    }

    /// Such as `apps/v1`.
    pub fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// Whether the pinned API server has it without a CRD.
    pub fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|kind| **kind == *self)
    }

    /// Whether a manifest with this `apiVersion` and `kind` is of it, also where only its plural is known.
    pub fn is_named(&self, api_version: &str, name: &str) -> bool {
        let stem = name.to_lowercase();
        let is_plural = || {
            self.plural
                .strip_prefix(stem.trim_end_matches('y'))
                .is_some_and(|rest| ["", "y", "s", "ys", "es", "ies"].contains(&rest))
        };
        self.group == api_version.split_once('/').map_or("", |(group, _)| group)
            && (self.name == name || (self.name == self.plural && is_plural()))
    }

    fn key(&self) -> (System, &str, &str) {
        (self.system, &self.group, &self.plural)
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Kind {}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Ord for Kind {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for Kind {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
