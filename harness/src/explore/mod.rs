//! Turns trials into a verdict: which orders to try, and what they add up to.

mod cost;
mod doubt;
mod ends;
mod explain;
mod shrink;
mod tally;

use std::time::Instant;

use applyrace_model::Caveat;
use applyrace_reports::{Explanation, Sampler};

pub(crate) use self::doubt::Doubt;
pub(crate) use self::explain::explain;
use self::tally::Source;
pub(crate) use self::tally::{Example, Tally};
use crate::error::Result;
use crate::history::{Halt, Note};
use crate::search::{Contention, Dpor, Focused, Guided, Pct, Random, Scheduler, Stop, Trace};
use crate::trial::{Control, Runner, TrialResult};

/// How orders are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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
    /// The budget of an exhaustive search, or how many to sample.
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
}

#[derive(Default)]
struct Sampling {
    drawn: u64,
    /// How many decisions the last PCT trial had.
    decisions: usize,
    contention: Contention,
}

impl Explorer<'_, '_> {
    pub(crate) async fn explore(&mut self) -> Result<()> {
        let (start, defaults) = (Instant::now(), self.runner.experiment.budget);
        self.runner.experiment.reference = None;
        self.tally.introduce(self.runner.experiment);
        let Options { search, trials, keep_sampling, .. } = *self.options;
        let (budget, samples) = (trials.unwrap_or(defaults.search), trials.unwrap_or(defaults.samples));
        let sampling = &mut Sampling::default();
        match search {
            _ if defaults.control == Control::Partial => {
                self.tally.note(Note::Caveat(Caveat::ToolPicksOrder));
                while sampling.drawn < samples && !self.tally.is_flaky() && !self.tally.has_given_up() {
                    self.sample(sampling, Sampler::Random, 1).await?;
                }
            }
            Search::Exhaustive => self.exhaust(budget).await?,
            Search::Random => self.sample(sampling, Sampler::Random, samples).await?,
            Search::Pct => self.sample(sampling, Sampler::Pct, samples).await?,
            Search::Auto => {
                self.exhaust(budget).await?;
                self.sample(sampling, Sampler::Random, defaults.cross_checks).await?;
                let room = if defaults.is_total {
                    defaults.samples.min(budget - self.tally.progress().trials)
                } else {
                    samples
                };
                if !self.tally.has_exhausted() {
                    self.sample(sampling, Sampler::Rotation, room).await?;
                }
            }
        }
        let sampler = match search {
            Search::Random => Sampler::Random,
            Search::Pct => Sampler::Pct,
            Search::Auto | Search::Exhaustive => Sampler::Rotation,
        };
        self.tally.begin_overtime();
        while keep_sampling.is_some_and(|budget| start.elapsed() < budget) && !self.tally.has_given_up() {
            self.sample(sampling, sampler, 1).await?;
        }
        if !self.tally.has_silent_failure() {
            ends::compare(self.runner, self.tally).await?;
        }
        self.tally.finish();
        Ok(())
    }

    fn control(&self) -> Control {
        self.runner.experiment.budget.control
    }

    async fn exhaust(&mut self, budget: u64) -> Result<()> {
        let mut dpor = Dpor::default();
        for trial in 0..budget {
            let Some(trace) = self.trial(&mut dpor, Source::Search).await? else { return Ok(()) };
            if trial == 0 && self.control() != Control::Exact && !self.repeats(&trace).await? {
                return Ok(());
            }
            match dpor.advance(&trace) {
                Ok(true) => continue,
                Ok(false) => self.tally.exhausted(),
                Err(stop) => self.tally.halted(&Halt::Stopped(stop)),
            }
            return Ok(());
        }
        self.tally.ran_out(budget);
        Ok(())
    }

    /// Whether a program sends the same again. The search compares only the steps that two trials share, and a
    /// single order shares none.
    async fn repeats(&mut self, trace: &Trace) -> Result<bool> {
        let result = self.runner.run(&mut Guided::along(trace), &|_, _| false).await?;
        let again = result.trace;
        self.tally.replays += 1;
        let name = |trace: &Trace, position: usize| {
            trace.events.get(position).map_or("nothing".to_owned(), |event| event.step.name.to_string())
        };
        let Some(position) = (0..=trace.events.len()).find(|&position| name(trace, position) != name(&again, position))
        else {
            result.ending.iter().for_each(|outcome| self.tally.repeated(&again, outcome));
            return Ok(true);
        };
        let how =
            format!("step {} was once {}, and once {}", position + 1, name(trace, position), name(&again, position));
        self.tally.halted(&Halt::Stopped(Stop::Diverged(how)));
        Ok(false)
    }

    async fn sample(&mut self, sampling: &mut Sampling, sampler: Sampler, count: u64) -> Result<()> {
        for _ in 0..count {
            if self.tally.has_given_up() {
                break;
            }
            let (turn, random) = (sampling.drawn as usize, Random::new(self.options.seed, sampling.drawn));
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
            let trace = if is_focused {
                self.trial(&mut Focused { contention: &sampling.contention, sampler: plain }, Source::Sample(sampler))
                    .await?
            } else {
                self.trial(plain, Source::Sample(sampler)).await?
            };
            trace.iter().for_each(|trace| sampling.contention.learn(trace));
            sampling.decisions = pct.map_or(sampling.decisions, |pct| pct.decisions());
        }
        Ok(())
    }

    /// The trace, unless it is one that no search can go on from.
    async fn trial(&mut self, scheduler: &mut dyn Scheduler, source: Source) -> Result<Option<Trace>> {
        let result = self.runner.run(scheduler, &|outcome, trace| self.tally.could_be_worst(outcome, trace)).await?;
        let has_diverged = matches!(result.ending, Err(Halt::Stopped(Stop::Diverged(_))));
        let trace = result.trace.clone();
        self.tally.add(result, source);
        (self.on_trial)(self.tally.progress());
        Ok((!has_diverged && !self.tally.has_given_up()).then_some(trace))
    }

    /// Shrinks the worst order found, and says how it goes wrong.
    pub(crate) async fn explain(&mut self) -> Result<Option<Explanation>> {
        let Some(mut worst) = self.tally.worst.clone() else { return Ok(None) };
        let mut needs = Vec::new();
        // An exhaustive search that saw no better order leaves nothing to look for.
        let better = self.tally.best_trace();
        if (better.is_some() || !self.tally.is_exhaustive()) && self.control() != Control::Partial {
            let shrunk = shrink::shrink(self.runner, worst, better).await?;
            (worst, needs) = (shrunk.example, shrunk.needs);
            self.tally.replays += shrunk.replays;
        }
        // A program's search has already checked that it repeats itself.
        if self.control() == Control::Exact && !worst.trace.events.is_empty() {
            let TrialResult { trace, history, ending, .. } =
                self.runner.run(&mut Guided::along(&worst.trace), &|_, _| false).await?;
            self.tally.replays += 1;
            match ending {
                Ok(outcome) if outcome.class() == worst.outcome.class() => {
                    worst = Example { trace, outcome, history, ..worst }
                }
                _ => self.tally.doubt(Doubt::NotRepeated),
            }
        }
        let explanation = explain(self.runner, &worst, &needs)?;
        self.tally.worst = Some(worst);
        Ok(Some(explanation))
    }
}
