//! Turns trials into a verdict: which orders to try, and what they add up to.

mod cost;
mod explain;
mod shrink;
mod tally;

use std::time::Instant;

use applyrace_reports::{Row, Sampler};

pub(crate) use self::explain::explain;
use self::tally::Source;
pub(crate) use self::tally::Tally;
use crate::error::Result;
use crate::runner::Runner;
use crate::schedule::Schedule;
use crate::search::{Contention, Dpor, Focused, Pct, Random, Scheduler, Trace};
use crate::trial::{Detail, Halt};

const BUDGET: u64 = 1000;
const SAMPLES: u64 = 200;
/// Random trials beside an exhaustive search. They give a rate, and would expose an unsound reduction.
const CROSS_CHECKS: u64 = 20;

/// How orders are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Search {
    /// Every order if they fit the budget, and 20 random trials. Past the budget, several samplers in turn.
    #[default]
    Auto,
    /// Every order, and nothing else.
    Exhaustive,
    /// Uniform random choice at each step.
    Random,
    /// Random priorities, with up to two changes.
    Pct,
}

/// How to judge a strategy.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// How orders are chosen.
    pub search: Search,
    /// The budget of an exhaustive search (default 1000), or how many to sample (default 200).
    pub trials: Option<u64>,
    /// Decides every random choice.
    pub seed: u64,
    /// Samples on until this much wall time has gone by.
    pub keep_sampling: Option<std::time::Duration>,
}

/// How far a row has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// Trials so far.
    pub trials: u64,
    /// Those that ended wrong.
    pub failures: u64,
}

pub(crate) struct Explorer<'r, 'a> {
    pub(crate) runner: &'r mut Runner<'a>,
    pub(crate) tally: &'r mut Tally,
    pub(crate) options: &'r Options,
    pub(crate) on_trial: &'r mut dyn FnMut(Progress),
    pub(crate) contention: Contention,
}

impl Explorer<'_, '_> {
    pub(crate) async fn explore(&mut self) -> Result<()> {
        let start = Instant::now();
        let Options { search, trials, keep_sampling, .. } = *self.options;
        let samples = trials.unwrap_or(SAMPLES);
        let mut sampling = Sampling { seed: self.options.seed, drawn: 0, decisions: 1 };
        match search {
            Search::Exhaustive => self.exhaust(trials.unwrap_or(BUDGET)).await?,
            Search::Random => self.sample(&mut sampling, Sampler::Random, samples).await?,
            Search::Pct => self.sample(&mut sampling, Sampler::Pct, samples).await?,
            Search::Auto => {
                self.exhaust(trials.unwrap_or(BUDGET)).await?;
                self.sample(&mut sampling, Sampler::Random, CROSS_CHECKS).await?;
                if !self.tally.has_exhausted() {
                    self.sample(&mut sampling, Sampler::Rotation, samples.min(SAMPLES)).await?;
                }
            }
        }
        let sampler = match search {
            Search::Random => Sampler::Random,
            Search::Pct => Sampler::Pct,
            Search::Auto | Search::Exhaustive => Sampler::Rotation,
        };
        while keep_sampling.is_some_and(|budget| start.elapsed() < budget) && !self.tally.has_given_up() {
            self.sample(&mut sampling, sampler, 1).await?;
        }
        self.tally.finish();
        Ok(())
    }

    async fn exhaust(&mut self, budget: u64) -> Result<()> {
        let mut dpor = Dpor::default();
        for _ in 0..budget {
            let (trace, is_whole) = self.trial(&mut dpor, Source::Search).await?;
            if self.tally.has_given_up() || !is_whole {
                return Ok(());
            }
            match dpor.advance(&trace) {
                Ok(true) => {}
                Ok(false) => return Ok(self.tally.exhausted()),
                Err(stop) => return Ok(self.tally.halted(&Halt::Stopped(stop))),
            }
        }
        self.tally.ran_out(budget);
        Ok(())
    }

    async fn sample(&mut self, sampling: &mut Sampling, sampler: Sampler, count: u64) -> Result<()> {
        for _ in 0..count {
            if self.tally.has_given_up() {
                break;
            }
            let (turn, random) = (sampling.drawn as usize, Random::new(sampling.seed, sampling.drawn));
            sampling.drawn += 1;
            // No one sampler finds every kind of bug, so a rotation takes turns. Depth 0 is random choice.
            let (depth, is_focused) = match sampler {
                Sampler::Random => (0, false),
                Sampler::Pct => (1 + turn % 3, false),
                Sampler::Rotation => (turn % 4, turn % 8 < 6),
            };
            let (mut uniform, mut pct) = (None, None);
            let plain: &mut dyn Scheduler = if depth == 0 {
                uniform.insert(random)
            } else {
                pct.insert(Pct::new(random, depth, sampling.decisions))
            };
            let contention = std::mem::take(&mut self.contention);
            let played = if is_focused {
                self.trial(&mut Focused { contention: &contention, sampler: plain }, Source::Sample(sampler)).await
            } else {
                self.trial(plain, Source::Sample(sampler)).await
            };
            self.contention = contention;
            self.contention.learn(&played?.0);
            sampling.decisions = pct.map_or(sampling.decisions, |pct| pct.decisions());
        }
        Ok(())
    }

    /// The trace, and whether it is one that the search can go on from.
    async fn trial(&mut self, scheduler: &mut dyn Scheduler, source: Source) -> Result<(Trace, bool)> {
        let played = self
            .runner
            .play(scheduler, Detail::Outcome, |outcome, trace| self.tally.could_be_worst(outcome, trace))
            .await?;
        let is_whole = !matches!(played.ending, Err(Halt::Stopped(crate::search::Stop::Diverged(_))));
        let trace = played.trace.clone();
        self.tally.add(played, source);
        (self.on_trial)(self.tally.progress());
        Ok((trace, is_whole))
    }

    /// Shrinks the worst order found, and tells the row how it goes wrong.
    pub(crate) async fn explain(&mut self, row: &mut Row) -> Result<Option<Schedule>> {
        let Some(worst) = self.tally.worst() else { return Ok(None) };
        let shrunk = shrink::shrink(self.runner, worst, self.tally.best_trace(), self.tally.is_exhaustive()).await?;
        row.replays = shrunk.replays;
        let strategy = &self.runner.stage.strategy;
        if shrunk.history.is_empty() && !shrunk.trace.events.is_empty() {
            row.exhaustive = false;
            row.caveats
                .push("the failure did not repeat when it was replayed, so the actors vary by themselves".to_owned());
        }
        row.explanation = Some(explain(self.runner, &shrunk.trace, &shrunk.outcome, &shrunk.history, &shrunk.needs));
        Ok(Some(Schedule::new(strategy, &shrunk.trace, &shrunk.outcome)))
    }
}

struct Sampling {
    seed: u64,
    drawn: u64,
    /// How many decisions the last PCT trial had.
    decisions: usize,
}
