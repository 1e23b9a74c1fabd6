//! The order of two operations: from the graph, or else from the dependencies that the plan shows.

use std::collections::HashSet;

use indexmap::IndexSet;

use crate::graph::Graph;
use crate::graph::dag::Dag;
use crate::plan::{Action, Change, GraphPhase, Plan, address};

pub(super) enum OperationOrder<'a> {
    Exact(&'a Graph),
    Sketched(InferredOrder),
}

/// When a removal happens, compared with a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sequence {
    RemovalFirst,
    WriteFirst,
    Either,
    /// There is a dependency, but `create_before_destroy` would turn it round, and a plan does not show that.
    Unknown,
}

/// The apply graph as far as the plan shows it, block by block.
pub(super) struct InferredOrder {
    /// A block's phase, or with none, the block as others refer to it.
    nodes: IndexSet<(String, Option<GraphPhase>)>,
    /// Stored dependencies can contradict each other.
    dag: Option<Dag>,
}

impl<'a> OperationOrder<'a> {
    pub(super) fn new(plan: &Plan, graph: Option<&'a Graph>) -> Self {
        graph.map_or_else(|| Self::Sketched(InferredOrder::new(plan)), Self::Exact)
    }

    pub(super) fn is_exact(&self) -> bool {
        matches!(self, Self::Exact(_))
    }

    pub(super) fn dag(&self) -> Option<&Dag> {
        match self {
            Self::Exact(graph) => Some(&graph.dag),
            Self::Sketched(sketch) => sketch.dag.as_ref(),
        }
    }

    pub(super) fn node(&self, change: &Change, phase: GraphPhase) -> Option<usize> {
        match self {
            Self::Exact(graph) => graph.node(change, phase).map(|node| node.0),
            Self::Sketched(sketch) => sketch.nodes.get_index_of(&(change.block(), Some(phase))),
        }
    }

    pub(super) fn waits(&self, waiter: (&Change, GraphPhase), awaited: (&Change, GraphPhase)) -> bool {
        let nodes = self.node(waiter.0, waiter.1).zip(self.node(awaited.0, awaited.1));
        self.dag().zip(nodes).is_some_and(|(dag, (waiter, awaited))| dag.reaches(waiter, awaited))
    }

    /// Whether either waits for the other.
    pub(super) fn is_fixed(&self, one: (&Change, GraphPhase), other: (&Change, GraphPhase)) -> bool {
        self.waits(one, other) || self.waits(other, one)
    }

    pub(super) fn sequence(&self, removal: (&Change, GraphPhase), writer: &Change) -> Sequence {
        let write = (writer, GraphPhase::Apply);
        match writer.action {
            Action::DeleteThenCreate if std::ptr::eq(removal.0, writer) => Sequence::RemovalFirst,
            Action::CreateThenDelete if std::ptr::eq(removal.0, writer) => Sequence::WriteFirst,
            _ if self.is_exact() && self.waits(write, removal) => Sequence::RemovalFirst,
            _ if self.is_exact() && self.waits(removal, write) => Sequence::WriteFirst,
            _ if self.is_exact() => Sequence::Either,
            _ if self.dag().is_none() || removal.0.address == writer.address => Sequence::Unknown,
            _ if self.is_fixed(write, removal) => Sequence::Unknown,
            _ => Sequence::Either,
        }
    }
}

impl InferredOrder {
    fn new(plan: &Plan) -> Self {
        let mut nodes = IndexSet::new();
        for change in plan.changes() {
            nodes.extend(change.phases().map(|phase| (change.block(), Some(phase))));
        }
        nodes.extend(plan.reads().iter().map(|read| (read.block(), Some(GraphPhase::Apply))));
        let operation = |block: &str, phase| nodes.get_index_of(&(address::block(block), Some(phase)));

        let mut edges = HashSet::new();
        for change in plan.changes().iter().filter(|change| change.action != Action::NoOp) {
            let destroy = if change.action.destroys() { operation(&change.address, GraphPhase::Destroy) } else { None };
            let apply = if change.action.writes() { operation(&change.address, GraphPhase::Apply) } else { None };
            for dependency in plan.stored_dependencies(&change.address) {
                let its_destroy = operation(dependency, GraphPhase::Destroy);
                edges.extend(its_destroy.zip(destroy));
                edges.extend(operation(dependency, GraphPhase::Apply).zip(destroy));
                edges.extend(apply.zip(its_destroy));
            }
        }

        let operations: Vec<_> = nodes.iter().map(|(block, _)| block.clone()).collect();
        for (index, block) in operations.into_iter().enumerate() {
            edges.insert((nodes.insert_full((block, None)).0, index));
        }
        for (block, references) in plan.configuration().references() {
            // Not from the block itself: its instances do not wait for each other's destroys.
            let apply = nodes.get_index_of(&(block.clone(), Some(GraphPhase::Apply)));
            let from = apply.unwrap_or_else(|| nodes.insert_full((block.clone(), None)).0);
            edges.extend(references.iter().map(|target| (from, nodes.insert_full((target.clone(), None)).0)));
        }

        let mut edges: Vec<_> = edges.into_iter().filter(|(from, to)| from != to).collect();
        edges.sort_unstable();
        Self { dag: Dag::new(nodes.len(), &edges), nodes }
    }
}
