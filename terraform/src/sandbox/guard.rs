//! Taking out of a copied file all that says where a cluster, a state or a key is.

use super::{
    Error, replace_file,
    syntax::{Document, Item},
};

/// All that a provider block keeps, whatever its provider. None of it says where to connect or as
/// whom, except that helm's `registry` and `registries` are where charts come from.
const KEPT_SETTINGS: [&str; 14] = [
    "alias",
    "for_each",
    "version",
    "experiments",
    "ignore_annotations",
    "ignore_labels",
    "apply_retry_count",
    "burst_limit",
    "debug",
    "helm_driver",
    "qps",
    "registry",
    "registries",
    "dynamic registry",
];

const STATE_SETTINGS: [&str; 4] = ["backend", "cloud", "encryption", "state_store"];

/// Rewrites the document's copy, if it holds anything that must go.
pub(super) fn strip(document: &Document) -> Result<(), Error> {
    let unsafe_items = unsafe_items(document);
    if unsafe_items.is_empty() {
        return Ok(());
    }
    replace_file(&document.copy, &document.without(&unsafe_items)?)?;
    if self::unsafe_items(&Document::read(&document.copy, &document.original)?).is_empty() {
        Ok(())
    } else {
        Err(document.error("its provider or backend settings could not be taken out".into()))
    }
}

/// The settings that `provider`, the label of a provider block, loses.
pub(super) fn connection_settings(provider: &Item) -> impl Iterator<Item = &Item> {
    provider.children.iter().filter(|setting| {
        let name = match (setting.name.as_str(), &setting.children[..]) {
            ("dynamic", [label]) => &format!("dynamic {}", label.name),
            (name, _) => name,
        };
        !KEPT_SETTINGS.contains(&name)
    })
}

fn unsafe_items(document: &Document) -> Vec<&Item> {
    let state = document.inside("terraform").filter(|item| STATE_SETTINGS.contains(&item.name.as_str()));
    document.inside("provider").flat_map(connection_settings).chain(state).collect()
}
