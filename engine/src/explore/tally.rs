//! Adds trials up to a verdict.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use applyrace_model::{Caveat, InconclusiveReason, ScenarioPart, Time, Verdict};
use applyrace_reports::{Groups, Rate, Recovery, Row, Sampler};

use super::combine::JudgedTrial;
use super::cost::Costs;
use super::ends::{self, PassedTrial};
use super::{Culprits, Progress, SearchProblem};
use crate::history::{Chance, Class, Halt, History, Note, Outcome, Record, Redactor, Reference};
use crate::search::{ChoiceKind, Grouping, StepId, Stop, Trace};
use crate::trial::{Control, Experiment, TrialResult};

/// Each hang runs to the limit on steps, which takes seconds.
const MAX_HANGS: u32 = 3;
/// How many trials give the cost, where only a time budget makes any be sampled.
const OVERTIME_COST_TRIALS: u64 = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TrialSource {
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
    /// The first failure was enough.
    Stopped,
    /// Orders were left untried, as none could have changed the verdict.
    Decided,
}

/// One trial, kept whole so that it can be shrunk, explained and saved.
#[derive(Clone)]
pub struct Example {
    /// The order of its steps.
    pub trace: Trace,
    /// How it ended.
    pub outcome: Outcome,
    /// What a further apply did, if one was tried.
    pub recovery: Option<Recovery>,
    /// All that happened in it.
    pub history: History,
}

/// The results of an experiment's trials so far.
#[derive(Default)]
pub struct Tally {
    orders: HashMap<u64, Class>,
    classes: BTreeSet<Class>,
    trials: u64,
    searched: u64,
    failures: u64,
    rates: BTreeMap<Sampler, Rate>,
    /// The costs of the first sampler's trials. A time budget gives each row another number of trials, so it adds none
    /// to these.
    cost: Option<(Sampler, Costs)>,
    cost_limit: Option<u64>,
    coverage: Coverage,
    is_finished: bool,
    /// Why the trials cannot vouch for the strategy. Only the first reason is kept.
    doubt: Option<InconclusiveReason>,
    hangs: u32,
    ranges: BTreeSet<(String, Time, Time)>,
    caveats: BTreeSet<Caveat>,
    control: Control,
    /// The rules, faults and triggers that no trial has met.
    unused: BTreeSet<ScenarioPart>,
    /// The trials whose ends are yet to be compared.
    pub(super) ends: Vec<PassedTrial>,
    pub(super) chance: Chance,
    /// While the search runs independent groups side by side.
    pub(super) grouping: Option<Grouping>,
    /// The trials of such a search that have yet to be put down to its groups.
    pub(super) judged: Vec<JudgedTrial>,
    pub(super) replays: u64,
    /// Whether a wrong order has ended the same way when it was run again. `None` until one has been.
    pub(super) failure_repeats: Option<bool>,
    /// Whether the search has left a group that was decided.
    has_left_orders: bool,
    /// The address of the resource behind each step of the first trial.
    pub(super) first_origins: HashMap<StepId, String>,
    /// The order with the worst end.
    pub worst: Option<Example>,
    /// The resources that had a part in the worst order, once that has been explained.
    pub culprits: Culprits,
    best: Option<(Class, Trace)>,
}

impl Tally {
    /// Takes in what is known before any trial.
    pub(super) fn introduce(&mut self, experiment: &Experiment) {
        self.control = experiment.budget.control;
        self.unused.extend(experiment.parts.iter().cloned());
        for note in &experiment.notes {
            self.note(note.clone());
        }
    }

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
            Note::Caveat(caveat) => self.caveats.extend([caveat]),
        }
    }

    pub(super) fn add(&mut self, result: TrialResult, source: TrialSource) {
        let TrialResult { trace, mut history, ending, recovery } = result;
        for note in std::mem::take(&mut history.notes) {
            self.note(note);
        }
        self.unused.retain(|part| !history.used.contains(part));
        self.trials += 1;
        if self.trials == 1 {
            let origin = |record: &Record| Some((record.event.step.id, record.origin.as_ref()?.address.clone()));
            self.first_origins = history.race().iter().filter_map(origin).collect();
        }
        self.searched += u64::from(source == TrialSource::Search);
        for (choice, _) in &trace.choices {
            if let ChoiceKind::Duration(span) = choice.kind {
                self.ranges.insert((choice.subject.clone(), span.min, span.max));
            }
        }
        let outcome = match ending {
            Ok(outcome) => outcome,
            Err(halt) => return self.halted(&halt),
        };
        let class = outcome.class();
        self.failures += u64::from(class.is_wrong());
        if let TrialSource::Sample(sampler) = source {
            let rate = self.rates.entry(sampler).or_insert(Rate { sampler, trials: 0, failures: 0 });
            rate.trials += 1;
            rate.failures += u64::from(class.is_wrong());
            let (first, costs) = self.cost.get_or_insert_with(|| (sampler, Costs::default()));
            if *first == sampler && self.cost_limit.is_none_or(|limit| costs.trials < limit) {
                costs.add(history.spent);
            }
        }
        self.count_order(&trace, class);
        if source == TrialSource::Search && (self.grouping.is_some() || self.trials == 1) {
            self.judged.push(JudgedTrial::new(&trace, &history, &outcome));
        }
        if let Some(end) = &outcome.end {
            // Most orders end alike, and one of them can stand for the rest.
            let has_fault = trace.choices.iter().any(|(choice, value)| choice.kind == ChoiceKind::Fault && *value == 1);
            let alike = self.ends.iter().find(|known| known.has_fault == has_fault && known.end.is_same(end)).cloned();
            let (example, end) = alike.map_or_else(|| (Rc::new(trace.clone()), end.clone()), |it| (it.trace, it.end));
            self.ends.push(PassedTrial { trace: example, end, order: trace.order(), source, has_fault });
        }
        if self.best.as_ref().is_none_or(|(best, _)| class < *best) {
            self.best = Some((class, trace.clone()));
        }
        if class != Class::Right && Some((class, recovery)) > self.severity() {
            self.worst = Some(Example { trace, outcome, recovery, history });
        }
    }

    /// Counts trials as wrong after all, as they do not end like `reference`. `example` is one of them, run again.
    pub(super) fn condemn(&mut self, wrong: &[&PassedTrial], reference: &Trace, example: Example) {
        for PassedTrial { order, source, .. } in wrong {
            self.failures += 1;
            self.orders.entry(*order).and_modify(|class| *class = Class::Silent);
            if let TrialSource::Sample(sampler) = source {
                self.rates.entry(*sampler).and_modify(|rate| rate.failures += 1);
            }
        }
        self.classes.insert(Class::Silent);
        self.best = Some((Class::Right, reference.clone()));
        self.worst = Some(example);
    }

    /// The best of the ends that nothing is wrong with by themselves.
    pub fn right_end(&self) -> Option<Reference> {
        let PassedTrial { trace, end, .. } = ends::best(&self.ends)?;
        Some(Reference { trace: Trace::clone(trace), end: end.clone(), chance: self.chance.clone() })
    }

    pub(super) fn has_failure(&self) -> bool {
        self.classes.iter().any(|class| class.is_wrong())
    }

    /// Whether an order ends wrong with no error, which nothing outranks.
    pub(super) fn has_silent_failure(&self) -> bool {
        self.classes.contains(&Class::Silent)
    }

    /// Takes in a second run of the last trial's order.
    pub(super) fn repeated(&mut self, trace: &Trace, outcome: &Outcome) {
        if outcome.class().is_wrong() && self.orders.get(&trace.order()) == Some(&outcome.class()) {
            self.failure_repeats = Some(true);
        }
        self.count_order(trace, outcome.class());
        if let Some((once, again)) = self.ends.last().zip(outcome.end.as_ref()) {
            self.chance.learn(&once.end, again);
        }
    }

    fn count_order(&mut self, trace: &Trace, class: Class) {
        let is_new_class = self.classes.insert(class);
        let order = trace.order();
        match self.orders.get(&order) {
            Some(&known) if known == class => return,
            Some(_) => self.doubt(SearchProblem::TwoEndings),
            None if self.coverage != Coverage::Exhausted => {}
            // Durations between the ends make countless orders, and which of a program's like reads is which can
            // vary between two traces of one order. Such a sample counts if it shows something new.
            None if (self.control != Control::Exact || !trace.keeps_to_ends()) && !is_new_class => return,
            None if !trace.keeps_to_ends() || self.grouping.as_ref().is_some_and(|groups| groups.covers(trace)) => {}
            None => self.doubt(SearchProblem::MissedOrder),
        }
        let known = self.orders.entry(order).or_insert(class);
        *known = class.max(*known);
    }

    pub(super) fn halted(&mut self, halt: &Halt) {
        self.hangs += match halt {
            // A program's hang takes minutes.
            Halt::Hung(_) | Halt::Unjudged(_) if self.control != Control::Exact => MAX_HANGS,
            Halt::Hung(_) => 1,
            _ => 0,
        };
        if !matches!(halt, Halt::Stopped(Stop::Redundant)) {
            self.doubt(halt.reason());
        }
    }

    /// Records a reason against a good verdict. The first reason is the one reported.
    pub fn doubt(&mut self, reason: impl Into<InconclusiveReason>) {
        self.doubt.get_or_insert(reason.into());
    }

    pub(super) fn group(&mut self, grouping: Option<&Grouping>) {
        self.grouping = grouping.cloned();
    }

    pub(super) fn stop(&mut self) {
        self.coverage = Coverage::Stopped;
    }

    pub(super) fn has_stopped(&self) -> bool {
        self.coverage == Coverage::Stopped
    }

    /// Takes in an order that shrinking came upon. A search that stopped early would not have known of it.
    pub(super) fn improved(&mut self, trace: &Trace, class: Class) {
        if self.has_stopped() && !self.is_flaky() {
            self.count_order(trace, class);
        }
    }

    /// The search has no order left, but for those of the groups that it has left.
    pub(super) fn exhausted(&mut self) {
        self.coverage = if self.has_left_orders { Coverage::Decided } else { Coverage::Exhausted };
    }

    pub(super) fn leave_orders(&mut self) {
        self.has_left_orders = true;
    }

    /// No further trial is needed. A search that has been through every order stays exhaustive.
    pub(super) fn end_as_decided(&mut self) {
        if self.coverage != Coverage::Exhausted {
            self.coverage = Coverage::Decided;
        }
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
        self.has_exhausted() && self.doubt.is_none() && !self.caveats.iter().any(Caveat::limits_search)
    }

    pub(super) fn has_given_up(&self) -> bool {
        self.hangs >= MAX_HANGS || matches!(self.coverage, Coverage::Stopped | Coverage::Decided)
    }

    pub(super) fn is_flaky(&self) -> bool {
        self.has_failure() && self.classes.iter().any(|class| !class.is_wrong())
    }

    /// An order that ends better than the worst, if one was seen.
    pub(super) fn best_trace(&self) -> Option<&Trace> {
        let worst = self.worst.as_ref()?.outcome.class();
        self.best.as_ref().filter(|(best, _)| best.is_better_than(worst)).map(|(_, trace)| trace)
    }

    pub(super) fn progress(&self) -> Progress {
        Progress { trials: self.trials, failures: self.failures, ..Progress::default() }
    }

    /// Why no good verdict can be given.
    fn reservation(&self) -> Option<InconclusiveReason> {
        self.doubt.clone().or(match self.coverage {
            _ if !self.is_finished => Some(SearchProblem::Unfinished.into()),
            Coverage::RanOut(budget) if self.rates.is_empty() => Some(SearchProblem::OutOfBudget(budget).into()),
            _ if self.classes.is_empty() => Some(SearchProblem::NoTrial.into()),
            _ => None,
        })
    }

    fn caveats(&self, verdict: Verdict) -> Vec<Caveat> {
        let mut caveats = Vec::new();
        if !self.ranges.is_empty() {
            let ranges = self.ranges.iter().cloned().collect();
            caveats.push(Caveat::AssumedDurations { ranges, only_ends: self.is_exhaustive() });
        }
        if let (Coverage::RanOut(budget), false) = (self.coverage, self.rates.is_empty()) {
            caveats.push(Caveat::Sampled { budget });
        }
        caveats.extend(self.has_stopped().then_some(Caveat::StoppedEarly));
        caveats.extend((self.coverage == Coverage::Decided).then_some(Caveat::Decided));
        caveats.extend(self.caveats.iter().cloned());
        match verdict {
            Verdict::Survives | Verdict::Degraded => caveats.extend(self.unused.iter().cloned().map(Caveat::Unused)),
            Verdict::Flaky | Verdict::Fails => {
                caveats.extend(self.reservation().map(|why| Caveat::Doubt(why.to_string())))
            }
            Verdict::Inconclusive => {}
        }
        caveats
    }

    /// Fills in what the trials say. A failure found outranks a doubt, which outranks anything better.
    pub fn fill(&self, row: &mut Row, redactor: &Redactor) {
        let reservation = self.reservation();
        row.verdict = match (self.classes.first(), self.classes.last()) {
            (Some(best), _) if best.is_wrong() => Verdict::Fails,
            _ if self.is_flaky() => Verdict::Flaky,
            _ if reservation.is_some() => Verdict::Inconclusive,
            (_, Some(Class::Degraded)) => Verdict::Degraded,
            _ => Verdict::Survives,
        };
        row.exhaustive = self.is_exhaustive();
        row.orders = self.orders.len() as u64;
        let groups = self.grouping.as_ref().map(|grouping| Groups::of(grouping.order_counts()));
        row.groups = groups.filter(|groups| groups.count > 1 && row.exhaustive);
        row.failing_orders = self.orders.values().filter(|class| class.is_wrong()).count() as u64;
        (row.trials, row.searched, row.failures) = (self.trials, self.searched, self.failures);
        row.replays = self.replays;
        row.silent = self.has_silent_failure();
        row.recovery = self.worst.as_ref().and_then(|worst| worst.recovery);
        row.rates = self.rates.values().copied().collect();
        row.cost = self.cost.as_ref().map(|(_, costs)| costs.summary());
        let reason = if row.verdict == Verdict::Inconclusive { reservation } else { None };
        row.set_reason(reason.map(|reason| redactor.clean_reason(&reason)));
        row.caveat_codes = Some(Vec::new());
        for caveat in self.caveats(row.verdict).iter() {
            row.add_caveat(caveat, |words| redactor.clean(words));
        }
    }
}
