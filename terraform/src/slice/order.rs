//! The graph's order among the slice's operations, with every other node taken out.

use std::collections::HashMap;

use super::resource::SlicedResource;
use crate::graph::{Graph, Node};

/// A node that hands on more than this many steps becomes a step itself, which keeps the edges linear in number.
const WIDEST: usize = 8;

/// Something to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Predecessor {
    /// The operation of the resource at this index.
    Resource(usize),
    /// The end of all the steps in the join at this index.
    Join(usize),
}

pub(super) struct SliceOrder {
    /// What each resource waits for.
    pub(super) resources: Vec<Vec<Predecessor>>,
    /// What each join waits for. One that nothing needs is empty.
    pub(super) joins: Vec<Vec<Predecessor>>,
}

pub(super) fn contract(graph: &Graph, resources: &[SlicedResource]) -> SliceOrder {
    let node = |resource: &SlicedResource| graph.node(resource.change, resource.role.phase()?);
    let operations: HashMap<Node, usize> =
        resources.iter().enumerate().filter_map(|(index, resource)| Some((node(resource)?, index))).collect();
    let mut order = SliceOrder { resources: vec![Vec::new(); resources.len()], joins: Vec::new() };
    let mut handed_on: HashMap<Node, Vec<Predecessor>> = HashMap::new();
    for node in graph.nodes() {
        let mut steps: Vec<Predecessor> =
            graph.waits_for(node).filter_map(|earlier| handed_on.get(&earlier)).flatten().copied().collect();
        steps.sort_unstable();
        steps.dedup();
        if let Some(&index) = operations.get(&node) {
            order.resources[index] = std::mem::replace(&mut steps, vec![Predecessor::Resource(index)]);
        } else if steps.len() > WIDEST {
            let join = Predecessor::Join(order.joins.len());
            order.joins.push(std::mem::replace(&mut steps, vec![join]));
        }
        if !steps.is_empty() {
            handed_on.insert(node, steps);
        }
    }
    order.empty_unneeded_joins();
    order
}

impl SliceOrder {
    fn empty_unneeded_joins(&mut self) {
        let mut needed = vec![false; self.joins.len()];
        let mut pending: Vec<Predecessor> = self.resources.iter().flatten().copied().collect();
        while let Some(step) = pending.pop() {
            if let Predecessor::Join(index) = step
                && !std::mem::replace(&mut needed[index], true)
            {
                pending.extend(&self.joins[index]);
            }
        }
        for (join, _) in self.joins.iter_mut().zip(needed).filter(|(_, needed)| !needed) {
            join.clear();
        }
    }
}
