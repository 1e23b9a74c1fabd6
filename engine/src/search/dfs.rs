//! Plain depth-first search over every interleaving: the oracle that the reduction is tested against.

use std::sync::Arc;

use super::{Choice, Scheduler, Step, Stop};

/// Tries every interleaving, with no reduction.
#[derive(Default)]
pub struct Dfs {
    /// For each decision: the option taken, and how many there are.
    stack: Vec<(usize, usize)>,
    depth: usize,
}

impl Dfs {
    fn decide(&mut self, options: usize) -> usize {
        if self.depth == self.stack.len() {
            self.stack.push((0, options));
        }
        self.depth += 1;
        self.stack[self.depth - 1].0
    }

    /// Prepares the next trial. False when none is left.
    pub fn advance(&mut self) -> bool {
        self.depth = 0;
        while let Some((taken, options)) = self.stack.pop() {
            if taken + 1 < options {
                self.stack.push((taken + 1, options));
                return true;
            }
        }
        false
    }
}

impl Scheduler for Dfs {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        Ok(self.decide(ready.len()))
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        Ok(choice.ends()[self.decide(2)])
    }
}
