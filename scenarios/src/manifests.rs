//! The objects that exist before a trial starts.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::node::{Dialect, YamlNode};
use crate::source::FileSource;
use crate::{Error, Place, typed};

/// One Kubernetes object of the set-up.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// It has an `apiVersion`, a `kind` and a name.
    pub object: Value,
    /// The field manager that applies it, if that matters.
    pub manager: Option<String>,
    /// Where it was written.
    pub place: Place,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SetUpEntry {
    file: Option<String>,
    yaml: Option<String>,
    manifest: Option<Value>,
    manager: Option<String>,
}

/// Reads a file of manifests, as `kubectl apply -f` would.
pub fn read_manifests(path: &Path) -> Result<Vec<Manifest>, Error> {
    let source = FileSource::Disk(path.to_owned());
    let mut manifests = Vec::new();
    collect(&read(&source, &source.place())?, None, &mut manifests)?;
    Ok(manifests)
}

fn read(source: &FileSource, named_at: &Place) -> Result<Vec<YamlNode>, Error> {
    YamlNode::parse(&source.read(named_at)?, &source.place(), Dialect::Kubectl)
}

pub(crate) fn of_setup(entries: &[YamlNode]) -> Result<Vec<Manifest>, Error> {
    let mut manifests = Vec::new();
    for node in entries {
        if ["apiVersion", "kind", "metadata"].iter().any(|key| node.get(key).is_some()) {
            collect(std::slice::from_ref(node), None, &mut manifests)?;
            continue;
        }
        let wrong = || {
            node.place.error(
                "this is not a set-up entry",
                "give a manifest, or just one of `file: PATH`, `yaml: TEXT` and `manifest:`",
            )
        };
        if node.entries().next().is_none() {
            return Err(wrong());
        }
        let entry: SetUpEntry = typed::read(node)?;
        let documents = match (entry.file, entry.yaml, entry.manifest) {
            (Some(path), None, None) => read(&FileSource::beside(&node.place, &path), &node.place)?,
            (None, Some(text), None) => YamlNode::parse(&text, &node.nearest(&["yaml"]).place, Dialect::Kubectl)?,
            (None, None, Some(_)) => vec![node.nearest(&["manifest"]).clone()],
            _ => return Err(wrong()),
        };
        collect(&documents, entry.manager.as_deref(), &mut manifests)?;
    }
    Ok(manifests)
}

fn collect(documents: &[YamlNode], manager: Option<&str>, into: &mut Vec<Manifest>) -> Result<(), Error> {
    for document in documents.iter().filter(|document| !document.is_null()) {
        let kind = document.get("kind");
        if let (Some(items), true) =
            (document.get("items"), kind.and_then(YamlNode::as_str).is_some_and(|k| k.ends_with("List")))
        {
            collect(items.items(), manager, into)?;
            continue;
        }
        let object = document.to_value();
        for field in ["apiVersion", "kind", "metadata/name"] {
            if object.pointer(&format!("/{field}")).and_then(Value::as_str).is_none_or(str::is_empty) {
                let cause = format!("this manifest has no `{}` as text", field.replace('/', "."));
                return Err(document
                    .place
                    .error(cause, "every manifest needs an apiVersion, a kind and a metadata.name"));
            }
        }
        let place = kind.unwrap_or(document).place.clone();
        into.push(Manifest { object, manager: manager.map(str::to_owned), place });
    }
    Ok(())
}
