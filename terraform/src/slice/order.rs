//! The graph's order among the slice's operations, with every other node taken out.

use std::collections::HashMap;

use super::piece::Piece;
use crate::graph::{Graph, Node};

/// A node that hands on more than this many steps becomes a step itself, which keeps the edges linear in number.
const WIDEST: usize = 8;

/// Something to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    /// The operation of the piece at this index.
    Piece(usize),
    /// The end of all the steps in the join at this index.
    Join(usize),
}

pub(super) struct Order {
    /// What each piece waits for.
    pub(super) pieces: Vec<Vec<Step>>,
    /// What each join waits for. One that nothing needs is empty.
    pub(super) joins: Vec<Vec<Step>>,
}

pub(super) fn contract(graph: &Graph, pieces: &[Piece]) -> Order {
    let node = |piece: &Piece| graph.node(piece.change, piece.role.phase()?);
    let operations: HashMap<Node, usize> =
        pieces.iter().enumerate().filter_map(|(index, piece)| Some((node(piece)?, index))).collect();
    let mut order = Order { pieces: vec![Vec::new(); pieces.len()], joins: Vec::new() };
    let mut handed_on: HashMap<Node, Vec<Step>> = HashMap::new();
    for node in graph.nodes() {
        let mut steps: Vec<Step> =
            graph.waits_for(node).filter_map(|earlier| handed_on.get(&earlier)).flatten().copied().collect();
        steps.sort_unstable();
        steps.dedup();
        if let Some(&index) = operations.get(&node) {
            order.pieces[index] = std::mem::replace(&mut steps, vec![Step::Piece(index)]);
        } else if steps.len() > WIDEST {
            let join = Step::Join(order.joins.len());
            order.joins.push(std::mem::replace(&mut steps, vec![join]));
        }
        if !steps.is_empty() {
            handed_on.insert(node, steps);
        }
    }
    order.empty_unneeded_joins();
    order
}

impl Order {
    fn empty_unneeded_joins(&mut self) {
        let mut needed = vec![false; self.joins.len()];
        let mut pending: Vec<Step> = self.pieces.iter().flatten().copied().collect();
        while let Some(step) = pending.pop() {
            if let Step::Join(index) = step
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
