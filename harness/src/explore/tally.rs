//! Adds trials up to a verdict.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use applyrace_reports::{Rate, Recovery, Row, Sampler};
use applyrace_scenarios::Verdict;

use super::Progress;
use super::cost::Costs;
use crate::check::{Class, Outcome};
use crate::lobby::Note;
use crate::runner::Played;
use crate::search::{ChoiceKind, Stop, Trace};
use crate::trial::{Account, Halt, Record};

/// Each hang runs to the limit on steps, which takes seconds.
const MAX_HANGS: u32 = 3;
/// How many trials give the cost, where only a time budget makes any be sampled.
const OVERTIME_COST_TRIALS: u64 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Search,
    Sample(Sampler),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Coverage {
    #[default]
    Partial,
    /// The search used up this budget.
    RanOut(u64),
    Exhausted,
}

#[derive(Clone)]
pub(crate) struct Example {
    pub(crate) trace: Trace,
    pub(crate) outcome: Outcome,
    pub(crate) recovery: Option<Recovery>,
    /// Empty unless the trial kept it.
    pub(crate) history: Vec<Record>,
}

impl Example {
    pub(crate) fn new(account: Account, outcome: Outcome, recovery: Option<Recovery>) -> Self {
        Self { trace: account.trace, history: account.history, outcome, recovery }
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    orders: HashMap<u64, Class>,
    classes: BTreeSet<Class>,
    trials: u64,
    searched: u64,
    failures: u64,
    rates: BTreeMap<Sampler, Rate>,
    /// Of the first sampler. A time budget gives each row another number of trials, so it adds none to these.
    cost: Option<(Sampler, Costs)>,
    cost_limit: Option<u64>,
    coverage: Coverage,
    is_finished: bool,
    /// Why the trials cannot vouch for the strategy. Only the first reason is kept.
    doubt: Option<String>,
    hangs: u32,
    ranges: BTreeSet<String>,
    notes: BTreeSet<Note>,
    /// Whether the requests come from a real program. Which of its like reads is which can vary
    /// between two traces of one order, so a sample cannot be looked for among the search's orders.
    pub(super) is_real: bool,
    /// The rules, faults and triggers that no trial has met. A misspelt object is the usual cause.
    pub(super) unused: BTreeSet<String>,
    pub(super) replays: u64,
    pub(crate) worst: Option<Example>,
    best: Option<(Class, Trace)>,
}

impl Tally {
    /// Silent first, then stuck.
    fn severity(&self) -> Option<(Class, Option<Recovery>)> {
        self.worst.as_ref().map(|worst| (worst.outcome.class(), worst.recovery))
    }

    pub(super) fn could_be_worst(&self, outcome: &Outcome, trace: &Trace) -> bool {
        Some((outcome.class(), Some(Recovery::Stuck))) > self.severity()
            && self.orders.get(&trace.order()) != Some(&outcome.class())
    }

    pub(super) fn note(&mut self, note: Note) {
        match note {
            Note::Doubt(why) => self.doubt(why),
            _ => self.notes.extend([note]),
        }
    }

    pub(super) fn add(&mut self, played: Played, source: Source) {
        let Played { mut account, ending, recovery } = played;
        std::mem::take(&mut account.notes).into_iter().for_each(|note| self.note(note));
        self.unused.retain(|part| !account.used.contains(part));
        self.trials += 1;
        self.searched += u64::from(source == Source::Search);
        for (choice, _) in &account.trace.choices {
            if let ChoiceKind::Duration(span) = choice.kind {
                self.ranges.insert(format!(
                    "{} takes {} to {}",
                    choice.name.split(" #").next().unwrap_or_default(),
                    span.min,
                    span.max
                ));
            }
        }
        let outcome = match ending {
            Ok(outcome) => outcome,
            Err(halt) => return self.halted(&halt),
        };
        let class = outcome.class();
        self.failures += u64::from(class.is_wrong());
        if let Source::Sample(sampler) = source {
            let rate = self.rates.entry(sampler).or_insert(Rate { sampler, trials: 0, failures: 0 });
            rate.trials += 1;
            rate.failures += u64::from(class.is_wrong());
            let (first, costs) = self.cost.get_or_insert_with(|| (sampler, Costs::default()));
            if *first == sampler && self.cost_limit.is_none_or(|limit| costs.trials < limit) {
                costs.add(account.spent);
            }
        }
        self.count_order(&account.trace, class);
        if self.best.as_ref().is_none_or(|(best, _)| class < *best) {
            self.best = Some((class, account.trace.clone()));
        }
        if class != Class::Right && Some((class, recovery)) > self.severity() {
            self.worst = Some(Example::new(account, outcome, recovery));
        }
    }

    pub(super) fn count_order(&mut self, trace: &Trace, class: Class) {
        let is_new_class = self.classes.insert(class);
        let order = trace.order();
        match self.orders.get(&order) {
            Some(&known) if known == class => return,
            Some(_) => self.doubt(
                "one order ended in two different ways, so something that the harness does not control has a say",
            ),
            None if self.coverage != Coverage::Exhausted => {}
            // Durations between the ends make countless orders. One counts if it shows something new.
            None if (self.is_real || !trace.keeps_to_ends()) && !is_new_class => return,
            None if !trace.keeps_to_ends() => {}
            None => self.doubt(
                "a sampled order is one that the exhaustive search missed; please report this as a bug in applyrace",
            ),
        }
        let known = self.orders.entry(order).or_insert(class);
        *known = class.max(*known);
    }

    pub(super) fn halted(&mut self, halt: &Halt) {
        self.hangs += match halt {
            // A program's hang takes minutes.
            Halt::Hung(_) | Halt::Unjudged(_) if self.is_real => MAX_HANGS,
            Halt::Hung(_) => 1,
            _ => 0,
        };
        match halt {
            Halt::Stopped(Stop::Redundant) => {}
            Halt::Stopped(Stop::Diverged(how)) => self.doubt(format!("the requests vary between runs: {how}")),
            _ => self.doubt(halt.to_string()),
        }
    }

    pub(crate) fn doubt(&mut self, why: impl Into<String>) {
        self.doubt.get_or_insert(why.into());
    }

    pub(super) fn exhausted(&mut self) {
        self.coverage = Coverage::Exhausted;
    }

    pub(super) fn ran_out(&mut self, budget: u64) {
        self.coverage = Coverage::RanOut(budget);
    }

    /// From here on, only a time budget keeps the sampling going.
    pub(super) fn begin_overtime(&mut self) {
        self.cost_limit = Some(self.cost.as_ref().map_or(OVERTIME_COST_TRIALS, |(_, costs)| costs.trials));
    }

    pub(super) fn finish(&mut self) {
        self.is_finished = true;
    }

    pub(super) fn has_exhausted(&self) -> bool {
        self.coverage == Coverage::Exhausted
    }

    pub(super) fn is_exhaustive(&self) -> bool {
        self.has_exhausted() && self.doubt.is_none() && !self.notes.iter().any(|note| matches!(note, Note::Partial(_)))
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.hangs >= MAX_HANGS
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.classes.iter().any(|class| class.is_wrong()) && self.classes.iter().any(|class| !class.is_wrong())
    }

    /// An order that ends better than the worst, if one was seen.
    pub(super) fn best_trace(&self) -> Option<&Trace> {
        let worst = self.worst.as_ref()?.outcome.class();
        self.best.as_ref().filter(|(best, _)| best.is_better_than(worst)).map(|(_, trace)| trace)
    }

    pub(super) fn progress(&self) -> Progress {
        Progress { trials: self.trials, failures: self.failures }
    }

    /// Why no good verdict can be given.
    fn reservation(&self) -> Option<String> {
        self.doubt.clone().or_else(|| match self.coverage {
            _ if !self.is_finished => Some("the run ended before this strategy's trials did".to_owned()),
            Coverage::RanOut(budget) if self.rates.is_empty() => {
                Some(format!("the budget of {budget} trials ended before the search did; raise --trials"))
            }
            _ if self.classes.is_empty() => Some("no trial was run".to_owned()),
            _ => None,
        })
    }

    /// Fills in what the trials say. A failure found outranks a doubt, which outranks anything better.
    pub(crate) fn fill(&self, row: &mut Row, clean: impl Fn(&str) -> String) {
        let reservation = self.reservation().map(|why| clean(&why));
        row.verdict = match (self.classes.first(), self.classes.last()) {
            (Some(best), _) if best.is_wrong() => Verdict::Fails,
            _ if self.is_flaky() => Verdict::Flaky,
            _ if reservation.is_some() => Verdict::Inconclusive,
            (_, Some(Class::Degraded)) => Verdict::Degraded,
            _ => Verdict::Survives,
        };
        row.exhaustive = self.is_exhaustive();
        row.orders = self.orders.len() as u64;
        row.failing_orders = self.orders.values().filter(|class| class.is_wrong()).count() as u64;
        (row.trials, row.searched, row.failures) = (self.trials, self.searched, self.failures);
        row.replays = self.replays;
        row.silent = self.classes.contains(&Class::Silent);
        row.recovery = self.worst.as_ref().and_then(|worst| worst.recovery);
        row.rates = self.rates.values().copied().collect();
        row.cost = self.cost.as_ref().map(|(_, costs)| costs.summary());
        if !self.ranges.is_empty() {
            let ends = if row.exhaustive { "; only the ends of each range were exhausted" } else { "" };
            row.caveats
                .push(format!("assumes that {}{ends}", self.ranges.iter().cloned().collect::<Vec<_>>().join(", and ")));
        }
        if let (Coverage::RanOut(budget), false) = (self.coverage, self.rates.is_empty()) {
            row.caveats.push(format!("the orders do not fit the budget of {budget} trials, so they were sampled"));
        }
        row.caveats.extend(self.notes.iter().map(|note| match note {
            Note::Caveat(text) | Note::Doubt(text) => clean(text),
            Note::Partial(text) => (*text).to_owned(),
        }));
        if matches!(row.verdict, Verdict::Survives | Verdict::Degraded) {
            row.caveats.extend(self.unused.iter().map(|part| format!("{part} never came into play")));
        }
        match row.verdict {
            Verdict::Inconclusive => row.reason = reservation,
            _ => row.caveats.extend(reservation),
        }
    }
}
