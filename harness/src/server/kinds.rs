//! The kinds that a server has, and the objects that requests are aimed at.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use applyrace_scenarios::{ObjectRef, did_you_mean};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// The group of the custom resources that stand for a cloud's objects.
pub(crate) const CLOUD_GROUP: &str = "cloud.applyrace.dev";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b':');

/// Two versions of one kind are the same kind.
#[derive(Clone, Debug)]
pub(crate) struct Kind {
    pub(crate) group: String,
    pub(crate) version: String,
    pub(crate) plural: String,
    pub(crate) name: String,
    pub(crate) namespaced: bool,
}

impl Kind {
    fn key(&self) -> (&str, &str) {
        (&self.group, &self.plural)
    }

    pub(crate) fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.clone() } else { format!("{}/{}", self.group, self.version) }
    }

    /// Whether the pinned API server has it without a CRD.
    pub(crate) fn is_built_in(&self) -> bool {
        PINNED.find(&self.group, &self.plural).is_some()
    }

    pub(crate) fn of_definition(definition: &Value) -> Option<Self> {
        let spec = &definition["spec"];
        let version =
            spec["versions"].as_array()?.iter().filter(|v| v["served"] == true).max_by_key(|v| v["storage"] == true)?;
        Some(Self {
            group: spec["group"].as_str()?.to_owned(),
            version: version["name"].as_str()?.to_owned(),
            plural: spec["names"]["plural"].as_str()?.to_owned(),
            name: spec["names"]["kind"].as_str()?.to_owned(),
            namespaced: spec["scope"] == "Namespaced",
        })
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

/// One object, or with no name, all of a kind in a namespace or everywhere.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Target {
    pub(crate) kind: Arc<Kind>,
    pub(crate) namespace: Option<String>,
    pub(crate) name: Option<String>,
}

impl Target {
    pub(crate) fn all(kind: &Arc<Kind>, namespace: Option<&str>) -> Self {
        Self { kind: kind.clone(), namespace: namespace.filter(|_| kind.namespaced).map(str::to_owned), name: None }
    }

    pub(crate) fn one(kind: &Arc<Kind>, namespace: Option<&str>, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..Self::all(kind, namespace.or(Some("default"))) }
    }

    /// The target of a manifest, or of an object from the server.
    pub(crate) fn of(kind: &Arc<Kind>, object: &Value) -> Self {
        let metadata = &object["metadata"];
        Self::one(
            kind,
            metadata["namespace"].as_str().filter(|n| !n.is_empty()),
            metadata["name"].as_str().unwrap_or_default(),
        )
    }

    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub(crate) fn is(&self, kind: &Arc<Kind>) -> bool {
        self.kind == *kind
    }

    /// Whether `other` is this object, or one of this set.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        self.kind == other.kind
            && (self.namespace.is_none() || self.namespace == other.namespace)
            && (self.name.is_none() || self.name == other.name)
    }

    pub(crate) fn collection_path(&self) -> String {
        let root = if self.kind.group.is_empty() { "api" } else { "apis" };
        let namespace = self.namespace.as_ref().map(|n| format!("/namespaces/{}", utf8_percent_encode(n, ESCAPED)));
        format!("/{root}/{}{}/{}", self.kind.api_version(), namespace.unwrap_or_default(), self.kind.plural)
    }

    pub(crate) fn path(&self) -> String {
        match &self.name {
            Some(name) => format!("{}/{}", self.collection_path(), utf8_percent_encode(name, ESCAPED)),
            None => self.collection_path(),
        }
    }

    /// `body` as a manifest of this object.
    pub(crate) fn manifest(&self, body: Value) -> Value {
        let mut manifest =
            json!({"apiVersion": self.kind.api_version(), "kind": self.kind.name, "metadata": {"name": self.name}});
        if let Some(namespace) = &self.namespace {
            manifest["metadata"]["namespace"] = json!(namespace);
        }
        crate::json::overlay(&mut manifest, body);
        manifest
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ObjectRef { kind: self.kind.name.to_lowercase(), namespace: self.namespace.clone(), name: self.name.clone() }
            .fmt(f)
    }
}

/// What went wrong in naming a kind, and the way out.
pub(crate) struct Unresolved {
    pub(crate) cause: String,
    pub(crate) help: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Kinds(Vec<Arc<Kind>>);

/// The kinds of the pinned API server, so that a file can be checked with no cluster.
pub(crate) static PINNED: LazyLock<Kinds> = LazyLock::new(|| {
    let lines = include_str!("kinds.txt").lines().filter(|line| !line.starts_with('#'));
    let kind_of = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [api_version, name, plural, scope] => Some(kind(api_version, name, plural, scope == "Namespaced")),
        _ => None,
    };
    Kinds(lines.filter_map(kind_of).collect())
});

pub(crate) fn kind(api_version: &str, name: &str, plural: &str, namespaced: bool) -> Arc<Kind> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    let [group, version, name, plural] = [group, version, name, plural].map(str::to_owned);
    Arc::new(Kind { group, version, plural, name, namespaced })
}

impl Kinds {
    /// Adds a kind, unless it is known in that version. The version added first is the preferred one.
    pub(crate) fn add(&mut self, kind: Arc<Kind>) {
        if !self.0.iter().any(|known| *known == kind && known.version == kind.version) {
            self.0.push(kind);
        }
    }

    #[cfg(test)]
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Arc<Kind>> {
        self.0.iter()
    }

    pub(crate) fn find(&self, group: &str, plural: &str) -> Option<&Arc<Kind>> {
        self.0.iter().find(|kind| kind.key() == (group, plural))
    }

    /// The kind of a manifest or an owner reference.
    pub(crate) fn of_manifest(&self, manifest: &Value) -> Result<&Arc<Kind>, Unresolved> {
        let (api_version, name) = (crate::json::text(&manifest["apiVersion"]), crate::json::text(&manifest["kind"]));
        let named = || self.0.iter().filter(|kind| kind.name == name);
        named().find(|kind| kind.api_version() == api_version).ok_or_else(|| match named().next() {
            Some(kind) => Unresolved {
                cause: format!("the server has no {name} in `{api_version}`"),
                help: format!("did you mean `apiVersion: {}`?", kind.api_version()),
            },
            None => self.lacks(name, |kind| kind.name.clone()),
        })
    }

    pub(crate) fn resolve(&self, object: &ObjectRef) -> Result<Target, Unresolved> {
        let (word, group) =
            object.kind.split_once('.').map_or((object.kind.as_str(), None), |(word, group)| (word, Some(group)));
        let mut named = self.0.iter().filter(|kind| {
            group.is_none_or(|group| group == kind.group)
                && [&kind.name, &kind.plural].iter().any(|name| name.eq_ignore_ascii_case(word))
        });
        let kind = named.next().ok_or_else(|| self.lacks(&object.kind, |kind| kind.name.to_lowercase()))?;
        if let Some(other) = named.find(|other| *other != kind && !other.is_built_in()).filter(|_| group.is_none()) {
            return Err(Unresolved {
                cause: format!("`{word}` is a kind in two groups"),
                help: format!("write `{word}.{}` or `{word}.{}`", kind.group, other.group),
            });
        }
        if object.namespace.is_some() && !kind.namespaced {
            return Err(Unresolved {
                cause: format!("a {} has no namespace", kind.name),
                help: "give only its name".to_owned(),
            });
        }
        let namespace = object.namespace.as_deref();
        Ok(object.name.as_ref().map_or_else(|| Target::all(kind, namespace), |name| Target::one(kind, namespace, name)))
    }

    fn lacks(&self, wrong: &str, spell: impl Fn(&Kind) -> String) -> Unresolved {
        let nearest =
            Some(did_you_mean(wrong, self.0.iter().map(|kind| spell(kind)))).filter(|help| help.ends_with('?'));
        let otherwise = "for a kind of your own, put its CRD in the set-up, or list it under `cloud`";
        Unresolved {
            cause: format!("the server has no kind `{wrong}`"),
            help: nearest.map_or(otherwise.to_owned(), |nearest| format!("{nearest} Or, {otherwise}")),
        }
    }
}

/// The CRD of a kind of cloud object.
pub(crate) fn cloud_definition(name: &str) -> Value {
    let plural = kube::core::ApiResource::from_gvk(&kube::core::GroupVersionKind::gvk(CLOUD_GROUP, "v1", name)).plural;
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{CLOUD_GROUP}")},
        "spec": {
            "group": CLOUD_GROUP,
            "scope": "Cluster",
            "names": {"kind": name, "plural": plural},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    })
}
