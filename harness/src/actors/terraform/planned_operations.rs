//! Tells the program runner what a plan says of each operation of its apply.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use applyrace_kubernetes::api::conflicts;
use applyrace_model::providers::{self, Requests};
use applyrace_model::{System, resource_types};
use applyrace_terraform::sandbox::{Inputs, WorkingCopy};
use applyrace_terraform::{Claim, Graph, Node, Phase, Plan, Side};

use super::{ownership, read_behaviour};
use crate::relay::fingerprint;
use crate::runner::{ApplyGraph, NodeId, OperationId, PlannedOperation, PlannedOperations, RequestPattern};

/// The tool's graph, with its nodes numbered.
struct NumberedGraph {
    graph: Graph,
    nodes: Vec<Node>,
    numbers: HashMap<Node, NodeId>,
}

impl NumberedGraph {
    fn new(graph: Graph) -> Self {
        let nodes: Vec<Node> = graph.nodes().collect();
        Self { numbers: nodes.iter().copied().zip(0..).collect(), nodes, graph }
    }
}

impl ApplyGraph for NumberedGraph {
    fn node_count(&self) -> usize {
        self.nodes.len()
    }

    fn waits_for(&self, node: NodeId) -> Vec<NodeId> {
        self.graph.waits_for(self.nodes[node]).map(|awaited| self.numbers[&awaited]).collect()
    }

    fn must_precede(&self, first: NodeId, then: NodeId) -> bool {
        self.graph.must_precede(self.nodes[first], self.nodes[then])
    }
}

/// `names` gives the user's own address for a generated one.
pub(super) fn of_plan(
    plan: &Plan,
    graph: Option<Graph>,
    names: &BTreeMap<String, String>,
    inputs: &Inputs,
    copy: &WorkingCopy,
) -> PlannedOperations {
    let graph = graph.map(NumberedGraph::new);
    let node_of = |change, phase| graph.as_ref().and_then(|it| Some(it.numbers[&it.graph.node(change, phase)?]));
    let (mut by_id, mut ids) = (HashMap::<OperationId, PlannedOperation>::new(), Vec::new());
    for change in plan.changes() {
        for phase in change.phases() {
            let is_destroy = phase == Phase::Destroy;
            let side = if is_destroy { Side::Before } else { Side::After };
            let new = PlannedOperation {
                name: names.get(&change.address).cloned(),
                node: node_of(change, phase),
                behaviour: read_behaviour::of_resource(change, side, copy),
                ..with_claims(&change.resource_type, change.claims(side), is_destroy)
            };
            let id = OperationId::new(&change.address, is_destroy);
            // The events do not tell a deposed object from the one at its address, so neither gets a place in the graph.
            let operation = by_id.entry(id.clone()).and_modify(|other| other.node = None).or_insert(new);
            if is_destroy {
                operation.fingerprints.push(fingerprint(&change.before));
            }
            ids.push(id);
        }
    }
    for read in plan.reads() {
        let id = OperationId::new(&read.address, false);
        by_id
            .insert(id.clone(), PlannedOperation { node: node_of(read, Phase::Apply), ..of_type(&read.resource_type) });
        ids.push(id);
    }
    PlannedOperations {
        nodes: ids.iter().map(|id| by_id.get(id)?.node).collect(),
        count: ids.len(),
        graph: graph.map(|graph| Box::new(graph) as _),
        may_run_commands: inputs.allow_exec,
        by_id,
        of_type,
    }
}

fn of_type(resource_type: &str) -> PlannedOperation {
    with_claims(resource_type, Vec::new(), false)
}

/// What follows from a resource's type, and from the objects that it stands for.
fn with_claims(resource_type: &str, claims: Vec<Claim>, is_destroy: bool) -> PlannedOperation {
    let provider = providers::of_type(resource_type);
    let mut operation = PlannedOperation {
        pattern: match provider.map(|provider| provider.requests) {
            Some(Requests::OneByOne) => RequestPattern::OneByOne,
            Some(Requests::SideBySide) => RequestPattern::Any,
            Some(Requests::None) | None => RequestPattern::Silent,
        },
        signs_in_at_start: resource_types::begins_with_discovery(resource_type),
        longest_first_pause: providers::is_in_aws(resource_type).then_some(std::time::Duration::from_secs(75)),
        ..PlannedOperation::default()
    };
    if claims.is_empty() && resource_types::is_of_any_kind(resource_type) {
        operation.start_reads = conflicts::look_up(None);
    }
    for kind in claims.iter().map(|claim| &claim.object.kind) {
        if kind.system == System::Kubernetes && !kind.is_built_in() {
            operation.start_reads.merge(&conflicts::look_up(Some(&kind.group)));
        }
    }
    operation.recogniser = Some(Rc::new(move |call| ownership::of_call(&claims, is_destroy, call)));
    operation
}
