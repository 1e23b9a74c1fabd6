//! Reachability in linear space.
//!
//! Two topological orders refute most questions (Veloso et al., "Reachability queries in very large graphs: a fast
//! refined online search approach", 2014), and a spanning tree confirms most others. The tree follows longest paths,
//! so that a chain is never cut. What is left is searched from both ends, and the labels prune the search.

use std::collections::HashSet;

/// A directed graph with no cycle. An edge leads from a node to one that it waits for.
#[derive(Debug)]
pub(crate) struct Dag {
    awaited: Vec<Vec<usize>>,
    waiters: Vec<Vec<usize>>,
    /// Each node comes before all that it waits for.
    order: Vec<usize>,
    labels: Vec<ReachLabel>,
}

#[derive(Clone, Copy, Debug, Default)]
struct ReachLabel {
    ranks: [usize; 2],
    tree_start: usize,
    tree_size: usize,
}

impl Dag {
    /// Gives nothing if there is a cycle.
    pub(crate) fn new(size: usize, edges: &[(usize, usize)]) -> Option<Self> {
        let (mut awaited, mut waiters) = (vec![Vec::new(); size], vec![Vec::new(); size]);
        for &(from, to) in edges {
            awaited[from].push(to);
            waiters[to].push(from);
        }
        let mut dag = Self { awaited, waiters, order: Vec::new(), labels: vec![ReachLabel::default(); size] };
        for pass in 0..2 {
            dag.order = dag.sort();
            for (rank, &node) in dag.order.iter().enumerate() {
                dag.labels[node].ranks[pass] = rank;
            }
        }
        dag.label_tree();
        (dag.order.len() == size).then_some(dag)
    }

    /// Kahn's algorithm, which prefers the nodes that the previous order put last.
    fn sort(&self) -> Vec<usize> {
        let mut pending: Vec<usize> = self.waiters.iter().map(Vec::len).collect();
        let mut ready: Vec<usize> = (0..pending.len()).filter(|&node| pending[node] == 0).collect();
        let mut order = Vec::with_capacity(pending.len());
        let mut fresh = 0;
        loop {
            ready[fresh..].sort_by_key(|&node| self.labels[node].ranks[0]);
            let Some(node) = ready.pop() else { return order };
            order.push(node);
            fresh = ready.len();
            for &next in &self.awaited[node] {
                pending[next] -= 1;
                if pending[next] == 0 {
                    ready.push(next);
                }
            }
        }
    }

    fn label_tree(&mut self) {
        let size = self.labels.len();
        let (mut depth, mut parent) = (vec![0_usize; size], vec![None; size]);
        for &node in &self.order {
            parent[node] = self.waiters[node].iter().copied().max_by_key(|&waiter| depth[waiter]);
            depth[node] = parent[node].map_or(0, |parent| depth[parent] + 1);
        }
        for &node in self.order.iter().rev() {
            self.labels[node].tree_size += 1;
            if let Some(parent) = parent[node] {
                self.labels[parent].tree_size += self.labels[node].tree_size;
            }
        }
        // The next free number under each node, and last, among the roots.
        let mut free = vec![0; size + 1];
        for &node in &self.order {
            let slot = parent[node].unwrap_or(size);
            self.labels[node].tree_start = free[slot];
            free[node] = free[slot] + 1;
            free[slot] += self.labels[node].tree_size;
        }
    }

    pub(crate) fn awaited(&self, node: usize) -> &[usize] {
        &self.awaited[node]
    }

    /// Every node, each after all that it waits for.
    pub(crate) fn earliest_first(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.order.iter().rev().copied()
    }

    /// Greater for a node that may wait for the other.
    pub(crate) fn lateness(&self, node: usize) -> usize {
        self.labels.len() - self.labels[node].ranks[0]
    }

    /// Whether a path of at least one edge leads from `from` to `to`.
    pub(crate) fn reaches(&self, from: usize, to: usize) -> bool {
        if from == to {
            return false;
        }
        if let Some(answer) = self.glance(from, to) {
            return answer;
        }
        let (mut forward, mut backward) = (GraphWalk::new(&self.awaited, from), GraphWalk::new(&self.waiters, to));
        loop {
            let answer = forward
                .step(&backward, |node| self.glance(node, to))
                .or_else(|| backward.step(&forward, |node| self.glance(from, node)));
            if let Some(answer) = answer {
                return answer;
            }
        }
    }

    /// What the labels alone can tell.
    fn glance(&self, from: usize, to: usize) -> Option<bool> {
        let (from, to) = (self.labels[from], self.labels[to]);
        if (from.tree_start..from.tree_start + from.tree_size).contains(&to.tree_start) {
            return Some(true);
        }
        (from.ranks[0] > to.ranks[0] || from.ranks[1] > to.ranks[1]).then_some(false)
    }
}

/// A depth-first search that takes one edge at a time, so that a node with many does not hold up the other end.
struct GraphWalk<'a> {
    edges: &'a [Vec<usize>],
    stack: Vec<&'a [usize]>,
    seen: HashSet<usize>,
}

impl<'a> GraphWalk<'a> {
    fn new(edges: &'a [Vec<usize>], start: usize) -> Self {
        Self { edges, stack: vec![&edges[start]], seen: HashSet::from([start]) }
    }

    fn step(&mut self, other: &Self, glance: impl Fn(usize) -> Option<bool>) -> Option<bool> {
        let Some(edges) = self.stack.pop() else { return Some(false) };
        let (&node, rest) = edges.split_first()?;
        self.stack.push(rest);
        match glance(node) {
            Some(true) => return Some(true),
            None if other.seen.contains(&node) => return Some(true),
            None if self.seen.insert(node) => self.stack.push(&self.edges[node]),
            _ => {}
        }
        None
    }
}
