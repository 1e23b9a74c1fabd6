//! Uniform random choice among the steps that are ready.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Choice, ChoiceKind, Scheduler, Step, Stop};

/// The scheduler that picks any ready step with equal chance.
pub struct Random {
    pub(super) rng: ChaCha8Rng,
    /// A fault strikes once in so many chances. With even odds in every trial, the budget would
    /// always be spent on the first few requests.
    fault_odds: u32,
}

impl Random {
    /// Trial `trial` draws the same numbers in every row, whatever ran before it.
    pub fn new(seed: u64, trial: u64) -> Self {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        rng.set_stream(trial);
        Self { fault_odds: [2, 2, 8, 32][rng.random_range(0..4)], rng }
    }
}

impl Scheduler for Random {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        Ok(if ready.len() == 1 { 0 } else { self.rng.random_range(0..ready.len()) })
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let [min, max] = choice.ends();
        Ok(match choice.kind {
            ChoiceKind::Fault => self.rng.random_ratio(1, self.fault_odds).into(),
            ChoiceKind::Lapse => self.rng.random_ratio(1, 2).into(),
            ChoiceKind::Duration(_) => {
                // Whole seconds read better, and can coincide with a poll.
                let grain = if max - min >= 10_000 { 1000 } else { 1 };
                (min + grain * self.rng.random_range(0..=(max - min).div_ceil(grain))).min(max)
            }
        })
    }
}
