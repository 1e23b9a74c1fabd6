//! Turns trials into a verdict: which orders to try, and what they add up to.

mod combine;
mod cost;
mod culprits;
mod deciding;
mod edges;
mod ends;
mod explain;
mod problem;
mod replay;
mod sampling;
mod shrink;
mod tally;
mod workers;

use std::time::Instant;

use applyrace_reports::{Explanation, Sampler};
use futures::future::LocalBoxFuture;

use self::combine::{Standings, Suspect};
pub use self::culprits::Culprits;
use self::deciding::Shortcuts;
pub use self::explain::explain;
use self::problem::SearchProblem;
pub use self::replay::{follow_exactly, follow_migrated};
use self::sampling::Sampling;
use self::tally::TrialSource;
pub use self::tally::{Example, Tally};
pub use self::workers::Helpers;
use crate::error::Result;
use crate::history::Halt;
use crate::search::{Exhaustive, Guided, Scheduler, Stop, Trace};
use crate::trial::{Control, Runner, TrialResult};

/// How orders are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

/// When a search may end before it has tried every order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EarlyStop {
    /// Every order is counted.
    #[default]
    Never,
    /// A group is left once one of its orders has ended right and one wrong, and a replay has confirmed the failure.
    OnceDecided,
    /// The search ends at the first order that ends wrong, once a replay has confirmed it.
    AtFirstFailure,
}

/// How to judge a strategy.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How orders are chosen.
    pub search: Search,
    /// The budget of an exhaustive search, or how many to sample.
    pub trials: Option<u64>,
    /// Decides every random choice.
    pub seed: u64,
    /// Samples on until this much wall time has gone by.
    pub keep_sampling: Option<std::time::Duration>,
    /// When the search may end before it has tried every order.
    pub early_stop: EarlyStop,
    /// How many more workers share the trials.
    pub helpers: usize,
    /// Whether to look for a fix of a change that does not survive.
    pub fix: bool,
}

/// What a row is busy with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// Objects, folders and programs are made ready.
    #[default]
    SettingUp,
    /// The change is planned with no server, to see what has to be raced.
    DryPass,
    /// The configuration before the change is applied.
    ApplyingBefore,
    /// The change is planned.
    Planning,
    /// Every order is tried.
    Searching,
    /// Orders are drawn at random.
    Sampling,
    /// The ends of the orders are compared.
    Comparing,
    /// A failure is cut down to its causes.
    Explaining,
    /// The candidate fix with this number is raced.
    Fixing(usize),
}

/// How far a row has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// What it is doing.
    pub activity: Activity,
    /// Trials so far.
    pub trials: u64,
    /// How many trials ended wrong.
    pub failures: u64,
    /// How many more orders the search knows of. Each may bring more.
    pub orders_left: u64,
}

/// Runs the trials of one experiment, and adds them to a tally.
pub struct Explorer<'r, 'a> {
    /// Runs each trial.
    pub runner: &'r mut Runner<'a>,
    /// Further workers, which run trials beside the first.
    pub helpers: Helpers<'a>,
    /// Where the results go.
    pub tally: &'r mut Tally,
    /// The kind of search, and its budgets.
    pub options: &'r Options,
    /// Called as trials end.
    pub on_progress: &'r mut dyn FnMut(Progress),
}

impl Explorer<'_, '_> {
    /// Searches or samples until the verdict is known or a budget is spent.
    pub fn explore(&mut self) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let (start, defaults) = (Instant::now(), self.runner.experiment.budget);
            self.runner.experiment.reference = None;
            self.tally.introduce(self.runner.experiment);
            let Options { search, trials, keep_sampling, .. } = *self.options;
            let (budget, samples) = (trials.unwrap_or(defaults.search), trials.unwrap_or(defaults.samples));
            let sampling = &mut Sampling::default();
            match search {
                Search::Exhaustive => self.exhaust(budget).await?,
                Search::Random => sampling::sample(self, sampling, Sampler::Random, samples).await?,
                Search::Pct => sampling::sample(self, sampling, Sampler::Pct, samples).await?,
                Search::Auto => {
                    self.exhaust(budget).await?;
                    sampling::sample(self, sampling, Sampler::Random, defaults.cross_checks).await?;
                    let room = if defaults.is_total {
                        defaults.samples.min(budget.saturating_sub(self.tally.progress().trials))
                    } else {
                        samples
                    };
                    if !self.tally.has_exhausted() {
                        sampling::sample(self, sampling, Sampler::Rotation, room).await?;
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
                sampling::sample(self, sampling, sampler, 1).await?;
            }
            if !self.tally.has_silent_failure() && !self.tally.has_stopped() {
                self.show(Activity::Comparing, 0);
                ends::compare(self.runner, self.tally).await?;
            }
            self.tally.finish();
            Ok(())
        })
    }

    fn control(&self) -> Control {
        self.runner.experiment.budget.control
    }

    fn show(&mut self, activity: Activity, orders_left: usize) {
        (self.on_progress)(Progress { activity, orders_left: orders_left as u64, ..self.tally.progress() });
    }

    async fn exhaust(&mut self, budget: u64) -> Result<()> {
        let (mut search, mut first) = (Exhaustive::new(self.runner.experiment.independence.clone()), None);
        let mut shortcuts = Shortcuts::default();
        loop {
            if let Some(first) = &first
                && self.tally.progress().trials < budget
            {
                shortcuts.take(self, &mut search, first).await?;
                if self.tally.has_given_up() {
                    return Ok(());
                }
            }
            self.show(Activity::Searching, search.pending());
            let done = self.tally.progress().trials;
            let mut attempts = search.next(workers::width(self).min(budget - done).max(1) as usize);
            if attempts.is_empty() {
                self.combine(budget).await?;
                return self.try_reverse(&first.unwrap_or_default()).await;
            } else if done == budget {
                self.tally.ran_out(budget);
                return Ok(());
            }
            let schedulers = attempts.iter_mut().map(|attempt| attempt as &mut dyn Scheduler).collect();
            let traces = self.trials(schedulers, TrialSource::Search).await?;
            for (attempt, trace) in attempts.into_iter().zip(traces) {
                let Some(trace) = trace else { return Ok(()) };
                if let Err(stop) = search.learn(attempt, &trace) {
                    self.tally.halted(&Halt::Stopped(stop));
                    return Ok(());
                }
                first.get_or_insert_with(|| trace.clone());
                // The groups' searches start over, and so repeat the first trial anyway.
                let is_repeated = search.grouping().is_some() && search.pending() > 0;
                if done == 0 && self.control() != Control::Exact && !is_repeated && !self.repeats(&trace).await? {
                    return Ok(());
                }
            }
            self.tally.group(search.grouping());
        }
    }

    /// Once each group has been through its orders.
    async fn combine(&mut self, budget: u64) -> Result<()> {
        let mut standings = Standings::default();
        while let Some(grouping) = &self.tally.grouping
            && self.tally.worst.is_some()
        {
            for judged in self.tally.judged.drain(..) {
                standings.add(&judged, grouping);
            }
            let Some(mut combination) = standings.next() else { break };
            if self.tally.progress().trials >= budget {
                self.tally.ran_out(budget);
                return Ok(());
            }
            self.show(Activity::Searching, 1);
            if self.trials(vec![&mut combination], TrialSource::Search).await?.iter().any(Option::is_none) {
                return Ok(());
            }
        }
        if !standings.may_hide_a_right_order() {
            self.tally.exhausted();
        }
        Ok(())
    }

    /// A missed conflict would hide a failure, or the order in which a failure does not come.
    async fn try_reverse(&mut self, first: &Trace) -> Result<()> {
        let has_several = first.events.windows(2).any(|pair| pair[0].step.task != pair[1].step.task);
        if self.runner.experiment.budget.tries_reverse
            && has_several
            && self.tally.has_exhausted()
            && !self.tally.is_flaky()
        {
            self.trials(vec![&mut Guided::against(first)], TrialSource::Search).await?;
        }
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
            if let Ok(outcome) = &result.ending {
                self.tally.repeated(&again, outcome);
            }
            return Ok(true);
        };
        let how =
            format!("step {} was once {}, and once {}", position + 1, name(trace, position), name(&again, position));
        self.tally.halted(&Halt::Stopped(Stop::Diverged(how)));
        Ok(false)
    }

    /// The trace of each, unless it is one that no search can go on from.
    async fn trials(&mut self, schedulers: Vec<&mut dyn Scheduler>, source: TrialSource) -> Result<Vec<Option<Trace>>> {
        if source != TrialSource::Search {
            self.show(Activity::Sampling, 0);
        }
        let mut traces = Vec::new();
        for result in workers::run_side_by_side(self, schedulers).await? {
            workers::admit_helpers(self, &result).await?;
            let has_diverged = matches!(result.ending, Err(Halt::Stopped(Stop::Diverged(_))));
            let trace = result.trace.clone();
            self.tally.add(result, source);
            traces.push((!has_diverged).then_some(trace));
        }
        if self.options.early_stop == EarlyStop::AtFirstFailure && self.has_confirmed_a_failure().await? {
            self.tally.stop();
        } else if source != TrialSource::Search && deciding::is_decided(self).await? {
            self.tally.end_as_decided();
        }
        if self.tally.has_given_up() {
            traces.fill(None);
        }
        Ok(traces)
    }

    async fn has_confirmed_a_failure(&mut self) -> Result<bool> {
        if self.tally.has_failure() {
            return deciding::failure_replays(self).await;
        }
        // The comparison confirms by itself. It waits for the first repeat, which shows most of what is chance.
        if self.tally.progress().trials > 1 {
            ends::compare(self.runner, self.tally).await?;
        }
        Ok(self.tally.has_silent_failure())
    }

    /// Shrinks the worst order found, and says how it goes wrong.
    pub fn explain(&mut self) -> LocalBoxFuture<'_, Result<Option<Explanation>>> {
        Box::pin(async move {
            let Some(mut worst) = self.tally.worst.clone() else { return Ok(None) };
            self.show(Activity::Explaining, 0);
            let mut needs = Vec::new();
            // An exhaustive search that saw no better order leaves nothing to look for.
            let better = self.tally.best_trace();
            if better.is_some() || !self.tally.is_exhaustive() {
                let suspect = self.tally.grouping.as_ref().and_then(|grouping| Suspect::of(&worst, better, grouping));
                let shrunk = shrink::shrink(self.runner, worst, better, suspect).await?;
                (worst, needs) = (shrunk.example, shrunk.needs);
                self.tally.replays += shrunk.replays;
                if let Some((trace, class)) = shrunk.improved {
                    self.tally.improved(&trace, class);
                }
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
                    _ => self.tally.doubt(SearchProblem::NotRepeated),
                }
            }
            let explanation = explain(self.runner, &worst, &needs)?;
            self.tally.culprits = Culprits::of(&worst, &needs);
            self.tally.worst = Some(worst);
            Ok(Some(explanation))
        })
    }

    /// Runs the order that ends best again, to learn which of its fields are chance.
    pub async fn confirm_right_end(&mut self) -> Result<()> {
        ends::confirm(self.runner, self.tally).await
    }
}
