//! Follows an apply through its graph, to know which operations the tool is about to start. Once all of those are held,
//! the tool is at rest, with no need to watch its threads.

use std::collections::{HashMap, HashSet};

use applyrace_model::Time;

use super::{NodeId, PlannedOperations};

#[derive(Default)]
struct NodeProgress {
    waiters: Vec<NodeId>,
    unfinished_waits: usize,
    /// When the last sleep that leads here ends.
    delay: Time,
    is_announced: bool,
    is_finished: bool,
}

pub(super) struct GraphProgress<'p> {
    operations: &'p HashSet<NodeId>,
    nodes: HashMap<NodeId, NodeProgress>,
    /// The operations that wait for nothing, and have neither been held nor ended.
    due: HashSet<NodeId>,
}

impl<'p> GraphProgress<'p> {
    pub(super) fn of(planned: &'p PlannedOperations) -> Option<Self> {
        let (graph, operations) = planned.graph.as_ref().zip(planned.nodes.as_ref())?;
        let mut progress = Self { operations, nodes: HashMap::new(), due: HashSet::new() };
        for node in 0..graph.node_count() {
            for awaited in graph.waits_for(node) {
                progress.of_node(node).unfinished_waits += 1;
                progress.of_node(awaited).waiters.push(node);
            }
        }
        for first in (0..graph.node_count()).filter(|&node| graph.waits_for(node).is_empty()) {
            if operations.contains(&first) {
                progress.of_node(first);
                progress.due.insert(first);
            } else {
                progress.complete(first);
            }
        }
        Some(progress)
    }

    fn of_node(&mut self, node: NodeId) -> &mut NodeProgress {
        self.nodes.entry(node).or_default()
    }

    pub(super) fn announce(&mut self, node: NodeId) {
        self.of_node(node).is_announced = true;
    }

    /// Takes note that an operation is held, or has failed.
    pub(super) fn stop(&mut self, node: NodeId) {
        self.due.remove(&node);
    }

    /// When a sleep ends that starts at `now`, or after the sleeps that it waits for.
    pub(super) fn sleep(&mut self, node: NodeId, now: Time, length: Time) -> Time {
        let of_node = self.of_node(node);
        of_node.delay = of_node.delay.max(now) + length;
        of_node.delay
    }

    pub(super) fn delay(&self, node: NodeId) -> Time {
        self.nodes.get(&node).map(|of_node| of_node.delay).unwrap_or_default()
    }

    pub(super) fn complete(&mut self, node: NodeId) {
        let mut finished = vec![node];
        while let Some(node) = finished.pop() {
            self.due.remove(&node);
            let of_node = self.of_node(node);
            of_node.is_finished = true;
            let (waiters, delay) = (std::mem::take(&mut of_node.waiters), of_node.delay);
            for waiter in waiters {
                let is_operation = self.operations.contains(&waiter);
                let of_node = self.of_node(waiter);
                (of_node.unfinished_waits, of_node.delay) = (of_node.unfinished_waits - 1, of_node.delay.max(delay));
                match (of_node.unfinished_waits, is_operation) {
                    (0, true) if !of_node.is_finished => self.due.extend([waiter]),
                    (0, false) => finished.push(waiter),
                    _ => {}
                }
            }
        }
    }

    /// The tool is at rest, so what is due and was never announced has turned out to change nothing.
    pub(super) fn skip_unannounced(&mut self, is_held: impl Fn(NodeId) -> bool) {
        while let Some(&node) = self.due.iter().find(|node| !self.nodes[node].is_announced) {
            self.complete(node);
        }
        self.due.retain(|&node| !is_held(node));
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.due.is_empty()
    }
}
