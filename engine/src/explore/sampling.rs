//! Draws orders at random.

use applyrace_reports::Sampler;

use super::tally::TrialSource;
use super::{Explorer, workers};
use crate::error::Result;
use crate::search::{Contention, Focused, Pct, Random, Scheduler};

#[derive(Default)]
pub(super) struct Sampling {
    pub(super) drawn: u64,
    /// How many decisions the last PCT trial had.
    decisions: usize,
    contention: Contention,
}

/// The scheduler of one trial.
struct Draw {
    uniform: Option<Random>,
    pct: Option<Pct>,
    is_focused: bool,
}

impl Sampling {
    fn draw(&mut self, sampler: Sampler, seed: u64) -> Draw {
        let (turn, random) = (self.drawn as usize, Random::new(seed, self.drawn));
        self.drawn += 1;
        // No one sampler finds every kind of bug, so a rotation takes turns. Depth 0 is random choice.
        let (depth, is_focused) = match sampler {
            Sampler::Random => (0, false),
            Sampler::Pct => (1 + turn % 3, false),
            Sampler::Rotation => (turn % 4, turn % 8 < 6),
        };
        match depth {
            0 => Draw { uniform: Some(random), pct: None, is_focused },
            _ => Draw { uniform: None, pct: Some(Pct::new(random, depth, self.decisions)), is_focused },
        }
    }
}

pub(super) async fn sample(
    explorer: &mut Explorer<'_, '_>,
    sampling: &mut Sampling,
    sampler: Sampler,
    count: u64,
) -> Result<()> {
    let (goal, unfocused) = (sampling.drawn + count, Contention::default());
    while sampling.drawn < goal && !explorer.tally.has_given_up() {
        let batch = workers::width(explorer).min(goal - sampling.drawn);
        let mut draws: Vec<Draw> = (0..batch).map(|_| sampling.draw(sampler, explorer.options.seed)).collect();
        let mut focused = Vec::new();
        for Draw { uniform, pct, is_focused } in &mut draws {
            let contention = if *is_focused { &sampling.contention } else { &unfocused };
            focused.extend(uniform.as_mut().map(|sampler| Focused { contention, sampler }));
            focused.extend(pct.as_mut().map(|sampler| Focused { contention, sampler }));
        }
        let schedulers = focused.iter_mut().map(|it| it as &mut dyn Scheduler).collect();
        let traces = explorer.trials(schedulers, TrialSource::Sample(sampler)).await?;
        for trace in traces.iter().flatten() {
            sampling.contention.learn(trace);
        }
        sampling.decisions =
            draws.iter().rev().find_map(|draw| draw.pct.as_ref()).map_or(sampling.decisions, Pct::decisions);
    }
    Ok(())
}
