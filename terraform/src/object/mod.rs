//! Which real object, and which of its fields, a resource is.

pub(crate) mod attributes;
mod identify;
mod kinds;
pub(crate) mod table;

use std::collections::BTreeSet;
use std::fmt;

use crate::{Change, Side};

/// What one side of a change stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Identity {
    /// These objects. There are none if that side is absent, if the resource lives only in the state, or if its
    /// name will be generated, and so be nobody else's.
    Known(Vec<Claim>),
    /// The name is known only after the apply.
    UnknownName,
    /// The table has no row for the resource's type.
    UnknownType,
}

/// A resource's hold on a real object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    /// The object.
    pub object: Object,
    /// How much of it.
    pub extent: Extent,
    /// The field manager, if the resource writes by server-side apply.
    pub manager: Option<String>,
    /// What its create does if the object is there already.
    pub on_existing: OnExisting,
    /// Whether the object's name comes from a sensitive value, and must not be shown.
    pub sensitive: bool,
}

/// A real object, within one cluster or account.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Object {
    /// Who keeps it.
    pub system: System,
    /// The API group, with no version. Empty for the core group, and outside Kubernetes.
    pub group: String,
    /// Such as `ConfigMap`, or `IAM role policy`.
    pub kind: String,
    /// Nothing for a cluster-wide kind, and for a custom kind in `default`, since a plan does not give its scope.
    pub namespace: Option<String>,
    /// Outside Kubernetes, the identifying attributes with a space between them.
    pub name: String,
}

/// Who keeps an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum System {
    /// A cluster's API server.
    Kubernetes,
    /// Helm, in a cluster.
    Helm,
    /// An AWS account.
    Aws,
}

/// How much of an object a resource holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Extent {
    /// It creates and deletes the object.
    Whole,
    /// It applies these fields to an object that something else made.
    Fields(BTreeSet<Field>),
    /// The same, with fields or a field manager that are known only after the apply.
    UnknownFields,
}

/// One entry of a map or a keyed list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    /// Such as `data` or `metadata.labels`.
    pub section: &'static str,
    /// Such as `mapRoles`. It may come from a sensitive value.
    pub key: String,
}

/// What a create does to an object that is there already.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnExisting {
    /// It reports an error.
    Fails,
    /// It writes over it, and reports success.
    Overwrites,
}

impl Change {
    /// What the resource stands for on one side, or why that cannot be told.
    pub fn identity(&self, side: Side) -> Identity {
        identify::identify(self, side)
    }

    /// The claims of [`Self::identity`], and none where it is unknown.
    pub fn claims(&self, side: Side) -> Vec<Claim> {
        match self.identity(side) {
            Identity::Known(claims) => claims,
            Identity::UnknownName | Identity::UnknownType => Vec::new(),
        }
    }
}

impl Object {
    /// The objects whose deletion takes this one with it. Some may not exist.
    pub(crate) fn containers(&self) -> Vec<Self> {
        let mut containers: Vec<Self> =
            self.namespace.iter().map(|name| kinds::object("", "Namespace", None, name)).collect();
        if let Some((entry, _policy)) = self.name.rsplit_once(' ').filter(|_| self.kind == table::ACCESS_POLICY) {
            containers.push(Self { kind: table::ACCESS_ENTRY.to_owned(), name: entry.to_owned(), ..self.clone() });
        }
        let is_on_role = [table::ROLE_ATTACHMENT, table::ROLE_POLICY].contains(&self.kind.as_str());
        if let Some((role, _policy)) = self.name.split_once(' ').filter(|_| is_on_role) {
            containers.push(Self { kind: table::ROLE.to_owned(), name: role.to_owned(), ..self.clone() });
        }
        if self.group.contains('.') {
            // A definition is named after the kind's plural.
            let kind = self.kind.to_lowercase();
            let plurals = [format!("{kind}s"), format!("{kind}es"), format!("{}ies", kind.trim_end_matches('y')), kind];
            let names = plurals.map(|plural| format!("{plural}.{}", self.group));
            containers.extend(
                names.map(|name| kinds::object("apiextensions.k8s.io", "CustomResourceDefinition", None, &name)),
            );
        }
        containers
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}
