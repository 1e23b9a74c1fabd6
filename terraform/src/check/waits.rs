//! Whether each of many nodes waits for all of many others, without asking about every pair.

use std::collections::HashMap;

use crate::graph::dag::Dag;

/// How far, and through how wide a node, to look for one that is already known to wait for all.
const REACH: usize = 8;

pub(super) struct WaitChecker<'a> {
    dag: &'a Dag,
    /// Nodes, each with its place in the caller's list.
    targets: Vec<(usize, usize)>,
    /// For each node asked about, a target that it does not wait for.
    known: HashMap<usize, Option<usize>>,
}

impl<'a> WaitChecker<'a> {
    pub(super) fn new(dag: &'a Dag, nodes: impl Iterator<Item = usize>) -> Self {
        let mut targets: Vec<(usize, usize)> = nodes.zip(0..).collect();
        targets.sort_by_key(|&(node, _)| std::cmp::Reverse(dag.lateness(node)));
        // Whoever waits for the end of a chain waits for all of it.
        targets.dedup_by(|earlier, later| earlier.0 == later.0 || dag.reaches(later.0, earlier.0));
        Self { dag, targets, known: HashMap::new() }
    }

    /// The place of another target that `node` does not wait for. Asking about earlier nodes first is quickest.
    pub(super) fn missed_by(&mut self, node: usize) -> Option<usize> {
        self.search(node, if self.targets.len() > REACH { REACH } else { 0 })
    }

    fn search(&mut self, node: usize, depth: usize) -> Option<usize> {
        if let Some(&known) = self.known.get(&node) {
            return known;
        }
        let dag = self.dag;
        let &(first, place) = self.targets.first()?;
        let awaited = Some(dag.awaited(node)).filter(|awaited| depth > 0 && awaited.len() <= REACH).unwrap_or_default();
        let misses = |target| target != node && !dag.reaches(node, target);
        let missed = if misses(first) {
            Some(place)
        } else if awaited.iter().any(|&next| self.search(next, depth - 1).is_none()) {
            None
        } else {
            // What one node misses, the next is likely to miss too.
            self.targets.iter().position(|&(target, _)| misses(target)).map(|position| {
                self.targets.swap(0, position);
                self.targets[0].1
            })
        };
        self.known.insert(node, missed);
        missed
    }
}
