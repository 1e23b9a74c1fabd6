//! The objects that pods may need, of those that a plan makes or removes.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::json::{entries, items, text};
use applyrace_model::{ObjectId, System, known};
use serde_json::Value;

use super::is_spared;
use crate::object::{self, body::Body};
use crate::plan::{Action, Change, Extent, Plan, Side};

/// Returns the Secrets, ConfigMaps, service accounts and claims that the plans of one change make or remove.
/// Only the raced operations reach the cluster, so an object that any other has a part in is left out.
pub fn changing_prerequisites<'p>(
    plans: impl Iterator<Item = &'p Plan>,
    is_raced: impl Fn(&Change) -> bool,
) -> BTreeSet<ObjectId> {
    let (mut found, mut left_to_operators) = (BTreeMap::new(), BTreeSet::new());
    for change in plans.flat_map(Plan::changes) {
        let [before, after] = [Side::Before, Side::After].map(|side| prerequisites(change, side));
        let stays = |object: &&ObjectId| before.contains(object) && after.contains(object) && !change.action.destroys();
        let is_left = matches!(change.action, Action::Forget | Action::ForgetAndCreate) || is_spared(change);
        for object in before.union(&after).filter(|object| change.is_an_operation() && !stays(object)) {
            *found.entry(object.clone()).or_insert(true) &= is_raced(change) && !is_left;
        }
        note_custom_resources(change, &mut left_to_operators);
    }
    // No operator runs here, and one may make the object for a custom resource that names it, such as an ExternalSecret.
    found.retain(|object, is_raced| *is_raced && !left_to_operators.contains(object.name()));
    found.into_keys().collect()
}

fn prerequisites(change: &Change, side: Side) -> BTreeSet<ObjectId> {
    let kinds = [&*known::SECRET, &known::CONFIG_MAP, &known::SERVICE_ACCOUNT, &known::VOLUME_CLAIM];
    let whole = object::claims(change, side).into_iter().filter(|claim| claim.extent == Extent::Whole);
    whole.map(|claim| claim.object).filter(|object| kinds.contains(&&object.kind)).collect()
}

fn note_custom_resources(change: &Change, names: &mut BTreeSet<String>) {
    if let Some(chart) = change.chart(Side::After) {
        names.extend(chart.named_by_custom_resources.iter().cloned());
    }
    let is_custom = |object: &ObjectId| object.kind.system == System::Kubernetes && !object.kind.is_built_in();
    if let (Some(claim), Body::Manifests(manifests)) =
        (object::claims(change, Side::After).pop(), Body::of(change, Side::After))
        && is_custom(&claim.object)
    {
        for manifest in &manifests {
            collect_names(manifest, names);
        }
    }
}

/// Whether a kind or a field is called after something that pods may need, or after where an operator writes.
fn suggests_an_object(word: &str) -> bool {
    let word = word.to_lowercase();
    ["secret", "configmap", "bundle", "account", "claim", "target", "destination"].iter().any(|it| word.contains(it))
}

/// Adds the texts of a custom resource that may name an object which its operator makes. Everything of one application
/// often has one name, so the name of a ServiceMonitor says nothing.
pub(crate) fn collect_names(manifest: &Value, names: &mut BTreeSet<String>) {
    if suggests_an_object(text(&manifest["kind"])) {
        names.extend(manifest["metadata"]["name"].as_str().map(str::to_owned));
    }
    collect_names_under("", &manifest["spec"], names);
}

fn collect_names_under(parent: &str, value: &Value, names: &mut BTreeSet<String>) {
    for (key, inner) in entries(value) {
        if suggests_an_object(key) || suggests_an_object(parent) && key.to_lowercase().ends_with("name") {
            names.extend(inner.as_str().map(str::to_owned));
        }
        collect_names_under(key, inner, names);
    }
    for item in items(value) {
        collect_names_under(parent, item, names);
    }
}
