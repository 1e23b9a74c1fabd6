//! Which of a plan's resources belong in the slice.

use std::collections::HashSet;

use applyrace_model::known::{self, AWS_AUTH};
use applyrace_model::{ObjectId, providers};
use serde_json::Value;

use super::notes::SliceNotes;
use super::{body, clusters};
use crate::graph::Graph;
use crate::object::scarce::{self, Scarce};
use crate::object::{self, kinds, needs};
use crate::plan::{Action, Change, Plan, Side, address};

const RBAC: &str = "rbac.authorization.k8s.io";

/// The Kubernetes-facing changes, and the unchanged resources that bear on them.
pub(super) fn select<'a>(plan: &'a Plan, graph: &Graph, notes: &mut SliceNotes) -> Vec<&'a Change> {
    let mut kept: Vec<&Change> = plan.all().filter(|change| faces_kubernetes(change)).collect();
    let reach = ChangeReach::of(&kept);
    kept.retain(|change| is_changed(change) || reach.takes_in(change));
    for address in plan.deferred() {
        let block = address::block(address);
        if block.rsplit('.').nth(1).is_some_and(is_facing_type) {
            notes.unjudged(address, "its planning was deferred; race the plan of the next round too");
        }
    }
    clusters::keep_apart(plan, graph, kept, notes)
}

/// Whether the plan does anything to it, if only in the state.
pub(super) fn is_changed(change: &Change) -> bool {
    change.action != Action::NoOp || change.importing || change.previous_address.is_some()
}

pub(super) fn faces_kubernetes(change: &Change) -> bool {
    is_facing_type(&change.resource_type) || change.provider.rsplit('/').next().is_some_and(writes_to_a_cluster)
}

pub(super) fn is_facing_type(resource_type: &str) -> bool {
    writes_to_a_cluster(providers::name_in(resource_type))
}

fn writes_to_a_cluster(provider: &str) -> bool {
    providers::is_in_cluster(provider) || providers::STUBBED_CLUSTER_PROVIDERS.contains(&provider)
}

/// The objects that a change names on either side.
pub(super) fn objects(change: &Change) -> impl Iterator<Item = ObjectId> {
    [Side::Before, Side::After].into_iter().flat_map(|side| {
        let contents = change.chart(side).into_iter().flat_map(|chart| chart.objects.iter().cloned());
        contents.chain(object::claims(change, side).into_iter().map(|claim| claim.object))
    })
}

pub(super) fn namespace_of(object: &ObjectId) -> Option<ObjectId> {
    object.namespace.as_deref().map(known::namespace)
}

/// In the form that [`defined_kind`] gives.
pub(super) fn kind_of(object: &ObjectId) -> (String, String) {
    (object.kind.group.clone(), object.kind.name.clone())
}

/// The group and kind that a manifest defines, if it is a CustomResourceDefinition.
pub(super) fn defined_kind(manifest: &Value) -> Option<(String, String)> {
    let spec = (manifest["kind"] == "CustomResourceDefinition").then(|| &manifest["spec"])?;
    Some((spec["group"].as_str()?.to_owned(), spec["names"]["kind"].as_str()?.to_owned()))
}

/// What the changes can touch.
#[derive(Default)]
struct ChangeReach {
    objects: HashSet<ObjectId>,
    /// Namespaces and kinds that go, and take their objects with them.
    destroyed: HashSet<ObjectId>,
    destroyed_kinds: HashSet<(String, String)>,
    /// The node ports and the like that they ask for.
    wanted: HashSet<Scarce>,
    /// The kinds of `objects`, and of whatever else is kept.
    kinds: HashSet<(String, String)>,
}

impl ChangeReach {
    fn of(facing: &[&Change]) -> Self {
        let mut reach = Self::default();
        for change in facing.iter().filter(|change| is_changed(change)) {
            reach.objects.extend(objects(change));
            reach.wanted.extend(scarce::of_change(change, Side::After));
            if change.action.destroys() {
                reach.destroyed.extend(object::claims(change, Side::Before).into_iter().map(|claim| claim.object));
                reach.destroyed_kinds.extend(manifest(change).as_ref().and_then(defined_kind));
                let in_chart = change
                    .chart(Side::Before)
                    .into_iter()
                    .flat_map(|chart| &chart.definitions)
                    .filter_map(defined_kind);
                reach.destroyed_kinds.extend(in_chart);
            }
        }
        if facing.iter().any(|change| is_changed(change)) {
            reach.add_access(facing);
        }
        let kept = facing.iter().flat_map(|change| objects(change)).filter(|object| reach.touches(object));
        reach.kinds = kept.map(|object| kind_of(&object)).collect();
        reach
    }

    /// aws-auth decides who the applier is, and the bindings of users and groups what it may do.
    fn add_access(&mut self, facing: &[&Change]) {
        let Some(aws_auth) = facing.iter().flat_map(|change| objects(change)).find(|object| *object == *AWS_AUTH)
        else {
            return;
        };
        self.objects.insert(aws_auth);
        for change in facing {
            let Some(binding) = objects(change).find(|object| object.kind.group == RBAC) else { continue };
            let (subjects, role) = match manifest(change) {
                Some(manifest) => (manifest["subjects"].clone(), manifest["roleRef"].clone()),
                None => (change.before["subject"].clone(), change.before["role_ref"][0].clone()),
            };
            let binds_people = subjects.as_array().into_iter().flatten().any(|one| one["kind"] != "ServiceAccount");
            if let (true, Some(kind), Some(name)) = (binds_people, role["kind"].as_str(), role["name"].as_str()) {
                let namespace = if kind == "Role" { binding.namespace.as_deref() } else { None };
                self.objects.insert(kinds::object(RBAC, kind, namespace, name));
                self.objects.insert(binding);
            }
        }
    }

    fn touches(&self, object: &ObjectId) -> bool {
        self.objects.contains(object)
            || namespace_of(object).is_some_and(|namespace| self.destroyed.contains(&namespace))
            || self.destroyed_kinds.contains(&kind_of(object))
    }

    fn takes_in(&self, unchanged: &Change) -> bool {
        let defines_a_kept_kind =
            || manifest(unchanged).as_ref().and_then(defined_kind).is_some_and(|kind| self.kinds.contains(&kind));
        objects(unchanged)
            .any(|object| self.touches(&object) || (object.is(&known::DEFINITION) && defines_a_kept_kind()))
            || needs_of(unchanged).iter().any(|needed| self.destroyed.contains(needed))
            || scarce::of_change(unchanged, Side::After).iter().any(|value| self.wanted.contains(value))
    }
}

fn needs_of(change: &Change) -> Vec<ObjectId> {
    match (change.chart(Side::Before), object::claims(change, Side::Before).pop()) {
        (Some(chart), _) => chart.needs.clone(),
        (None, Some(claim)) => needs::of(&claim.object, manifest(change).as_ref().unwrap_or(&change.before)),
        (None, None) => Vec::new(),
    }
}

fn manifest(change: &Change) -> Option<Value> {
    body::manifest_in(&change.resource_type, &change.before)
}
