//! How a file names an object.

use std::fmt;

use applyrace_model::{Kinds, ObjectId, Unresolved};
use schemars::JsonSchema;
use serde::Deserialize;

/// A kind and a name, as kubectl takes them: `configmap kube-system/aws-auth`, `namespace shop`.
/// The name `*` stands for all of the kind, where a set makes sense.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct ObjectRef {
    /// The kind or its plural, in any case, with `.group` if that is needed to tell two apart.
    pub kind: String,
    /// Absent for a cluster-scoped object, and for all namespaces.
    pub namespace: Option<String>,
    /// Absent for all objects of the kind.
    pub name: Option<String>,
}

impl TryFrom<String> for ObjectRef {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bad = || {
            format!(
                "`{text}` does not name an object\nwrite the kind, a space and the name: `configmap kube-system/aws-auth` or `namespace shop`"
            )
        };
        let (kind, path) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [kind] => (kind, "*"),
            [kind, path] => (kind, path),
            _ => return Err(bad()),
        };
        let (namespace, name) = match path.split_once('/') {
            Some((namespace, name)) => (Some(namespace), name),
            None => (None, path),
        };
        let is_segment = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['/', '%', '?', '#']);
        let is_pattern = |part: &str| part.contains('*');
        if ![kind, name].into_iter().chain(namespace).all(is_segment)
            || namespace.is_some_and(is_pattern)
            || (name != "*" && is_pattern(name))
        {
            return Err(bad());
        }
        Ok(Self {
            kind: kind.to_owned(),
            namespace: namespace.map(str::to_owned),
            name: (name != "*").then(|| name.to_owned()),
        })
    }
}

impl ObjectRef {
    /// The object that it means on a server with these kinds.
    pub fn resolve(&self, kinds: &Kinds) -> Result<ObjectId, Unresolved> {
        let (kind, namespace) = (kinds.of_word(&self.kind)?, self.namespace.as_deref());
        if namespace.is_some() && !kind.namespaced {
            let (cause, help) = (format!("a {} has no namespace", kind.name), "give only its name".to_owned());
            return Err(Unresolved { cause, help });
        }
        Ok(self
            .name
            .as_ref()
            .map_or_else(|| ObjectId::all(kind, namespace), |name| ObjectId::one(kind, namespace, name)))
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = &self.kind;
        match (&self.namespace, &self.name) {
            (Some(namespace), name) => write!(f, "{kind} {namespace}/{}", name.as_deref().unwrap_or("*")),
            (None, Some(name)) => write!(f, "{kind} {name}"),
            (None, None) => write!(f, "{kind}"),
        }
    }
}
