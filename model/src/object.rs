//! Which object is meant.

use std::fmt;
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::Kind;
use crate::json::{overlay, text};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// One object within a cluster or an account. With no name, it is all of a kind, in a namespace or everywhere.
///
/// It displays as kubectl takes it: `configmap kube-system/aws-auth`. Schedules hold that text, so it must not change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// What it is.
    pub kind: Arc<Kind>,
    /// Absent for a cluster-wide kind, and for all namespaces.
    pub namespace: Option<String>,
    /// Outside Kubernetes, the identifying attributes with a space between them.
    pub name: Option<String>,
}

impl ObjectId {
    /// All objects of a kind.
    pub fn all(kind: &Arc<Kind>, namespace: Option<&str>) -> Self {
        let namespace = if kind.namespaced { namespace.map(str::to_owned) } else { None };
        Self { kind: kind.clone(), namespace, name: None }
    }

    /// One object. If its kind needs a namespace and none is given, that is `default`.
    pub fn one(kind: &Arc<Kind>, namespace: Option<&str>, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::all(kind, namespace.or(Some("default"))) }
    }

    /// The object that a manifest, or a server's answer, stands for.
    pub fn of(kind: &Arc<Kind>, object: &Value) -> Self {
        let metadata = &object["metadata"];
        Self::one(kind, metadata["namespace"].as_str().filter(|n| !n.is_empty()), text(&metadata["name"]))
    }

    /// Empty for a set.
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    /// Whether it is of this kind.
    pub fn is(&self, kind: &Arc<Kind>) -> bool {
        self.kind == *kind
    }

    /// Whether its name, such as `job-*`, stands for one that the server is yet to make up.
    pub fn has_generated_name(&self) -> bool {
        self.name().ends_with('*')
    }

    /// Whether `other` is this object, or one of this set.
    pub fn covers(&self, other: &Self) -> bool {
        self.kind == other.kind
            && (self.namespace.is_none() || self.namespace == other.namespace)
            && (self.name.is_none() || self.name == other.name)
    }

    /// Whether this object of a server is the one that a plan names. A plan gives neither the plural of a custom
    /// kind nor its scope.
    pub fn is_planned_as(&self, planned: &Self) -> bool {
        let namespace = planned.namespace.as_deref().unwrap_or("default");
        self.name == planned.name
            && self.kind.system == planned.kind.system
            && self.namespace.as_ref().is_none_or(|own| own == namespace)
            && self.kind.is_named(&format!("{}/", planned.kind.group), &planned.kind.name)
    }

    /// With the kind as a manifest spells it: `ConfigMap kube-system/aws-auth`.
    pub fn title(&self) -> String {
        self.after(&self.kind.name)
    }

    /// The URL path of the set that it is in.
    pub fn collection_path(&self) -> String {
        let root = if self.kind.group.is_empty() { "api" } else { "apis" };
        let namespace = self.namespace.as_ref().map(|n| format!("/namespaces/{}", utf8_percent_encode(n, ESCAPED)));
        format!("/{root}/{}{}/{}", self.kind.api_version(), namespace.unwrap_or_default(), self.kind.plural)
    }

    /// Its URL path on an API server.
    pub fn path(&self) -> String {
        match &self.name {
            Some(name) => format!("{}/{}", self.collection_path(), utf8_percent_encode(name, ESCAPED)),
            None => self.collection_path(),
        }
    }

    /// `body` as a manifest of this object.
    pub fn manifest(&self, body: Value) -> Value {
        let mut manifest =
            json!({"apiVersion": self.kind.api_version(), "kind": self.kind.name, "metadata": {"name": self.name}});
        if let Some(namespace) = &self.namespace {
            manifest["metadata"]["namespace"] = json!(namespace);
        }
        overlay(&mut manifest, body);
        manifest
    }

    fn after(&self, kind: &str) -> String {
        match (&self.namespace, &self.name) {
            (Some(namespace), name) => format!("{kind} {namespace}/{}", name.as_deref().unwrap_or("*")),
            (None, Some(name)) => format!("{kind} {name}"),
            (None, None) => kind.to_owned(),
        }
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.after(&self.kind.name.to_lowercase()))
    }
}
