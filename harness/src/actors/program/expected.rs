//! What a plan says of each operation of its apply.

use std::collections::{BTreeMap, HashMap, HashSet};

use applyrace_terraform::sandbox::{Inputs, WorkingCopy};
use applyrace_terraform::{Claim, Graph, Node, Phase, Plan, Side};

use super::Habits;
use crate::actors::relay::fingerprint;

/// An address, and whether it is being destroyed. The program as a whole has the empty address.
pub(super) type Key = (String, bool);

pub(crate) struct Expected {
    pub(super) resources: HashMap<Key, Resource>,
    pub(super) graph: Option<Graph>,
    /// The nodes of all the operations, if each has one.
    pub(super) operations: Option<HashSet<Node>>,
    /// How many operations there are.
    pub(super) count: usize,
    pub(super) may_run_commands: bool,
}

#[derive(Clone, Default)]
pub(super) struct Resource {
    pub(super) name: Option<String>,
    pub(super) claims: Vec<Claim>,
    pub(super) node: Option<Node>,
    pub(super) habits: Habits,
    /// For a destroy: of each object at this address that is to go.
    pub(super) fingerprints: Vec<u64>,
}

impl Expected {
    /// `names` gives the user's own address for a generated one.
    pub(crate) fn of(
        plan: &Plan,
        graph: Option<Graph>,
        names: &BTreeMap<String, String>,
        inputs: &Inputs,
        copy: &WorkingCopy,
    ) -> Self {
        let mut resources: HashMap<Key, Resource> = HashMap::new();
        let mut planned = Vec::new();
        for change in plan.changes() {
            for phase in change.phases() {
                let (node, is_destroy) =
                    (graph.as_ref().and_then(|graph| graph.node(change, phase)), phase == Phase::Destroy);
                let side = if is_destroy { Side::Before } else { Side::After };
                let (claims, habits) = (change.claims(side), Habits::of_resource(change, side, copy));
                let name = names.get(&change.address).cloned();
                let new = Resource { name, claims, node, habits, fingerprints: Vec::new() };
                let key = (change.address.clone(), is_destroy);
                // The events do not tell a deposed object from the one at its address, so neither gets a place in the graph.
                let resource = resources.entry(key.clone()).and_modify(|twin| twin.node = None).or_insert(new);
                resource.fingerprints.extend(is_destroy.then(|| fingerprint(&change.before)));
                planned.push(key);
            }
        }
        for read in plan.reads() {
            let (key, node) =
                ((read.address.clone(), false), graph.as_ref().and_then(|graph| graph.node(read, Phase::Apply)));
            resources.insert(key.clone(), Resource { node, ..Resource::default() });
            planned.push(key);
        }
        let operations = planned.iter().map(|key| resources.get(key)?.node).collect();
        Self { resources, graph, operations, count: planned.len(), may_run_commands: inputs.allow_exec }
    }

    /// Whether it is known of each operation what it waits for.
    pub(crate) fn has_every_edge(&self) -> bool {
        self.operations.is_some()
    }
}
