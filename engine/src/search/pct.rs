//! Probabilistic concurrency testing: Burckhardt, Kothari, Musuvathi and Nagarakatte, "A Randomized
//! Scheduler with Probabilistic Guarantees of Finding Bugs" (ASPLOS 2010).
//!
//! Operations are not known ahead, so each draws its priority when it is first seen. Only steps
//! with a rival count towards the points of change, since polls would otherwise use them all up.

use std::collections::HashMap;
use std::sync::Arc;

use rand::RngExt;

use super::{Choice, Random, Scheduler, Step, Stop};

/// The scheduler that runs operations by random priorities, and changes those at a few random points.
pub struct Pct {
    random: Random,
    priorities: HashMap<u64, i64>,
    change_points: Vec<usize>,
    decisions: usize,
}

impl Pct {
    /// Aims at bugs that need `depth` orderings, in a trial of about `length` decisions.
    pub fn new(mut random: Random, depth: usize, length: usize) -> Self {
        let change_points = (1..depth).map(|_| random.rng.random_range(0..length.max(1))).collect();
        Self { random, priorities: HashMap::new(), change_points, decisions: 0 }
    }

    /// How many decisions the trial has had, as the `length` of later ones.
    pub(crate) fn decisions(&self) -> usize {
        self.decisions
    }
}

impl Scheduler for Pct {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let mut priority =
            |task| *self.priorities.entry(task).or_insert_with(|| self.random.rng.random_range(1..i64::MAX));
        let taken = (0..ready.len()).max_by_key(|&position| priority(ready[position].task)).unwrap_or(0);
        if ready.len() > 1 {
            if let Some(point) = self.change_points.iter().position(|&point| point == self.decisions) {
                self.priorities.insert(ready[taken].task, -(point as i64));
            }
            self.decisions += 1;
        }
        Ok(taken)
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        self.random.choose(choice)
    }
}
