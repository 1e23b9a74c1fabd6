//! Puts the orders of independent groups together in the ways that the search did not.
//!
//! The search runs each order of each group once, beside whatever the other groups are at. One group's error hides how
//! the others would have ended, and the orders that are right may never have met. So what went wrong in a trial is put
//! down to the groups that it concerns, and further trials bring the hidden orders and the best ones together.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexMap;

use super::Example;
use crate::history::{Breach, Class, FailedOperation, History, Outcome, Record};
use crate::search::{GroupId, Grouping, Guided, Step, Trace, TracePart};

/// One thing that is wrong with a trial.
struct Complaint {
    class: Class,
    /// The positions of the steps that it concerns. `None` if that is not known.
    steps: Option<Vec<usize>>,
}

/// A trial that has an outcome.
pub(super) struct JudgedTrial {
    trace: Trace,
    class: Class,
    complaints: Vec<Complaint>,
}

impl JudgedTrial {
    pub(super) fn new(trace: &Trace, history: &History, outcome: &Outcome) -> Self {
        let positions = |is_concerned: &dyn Fn(&Record) -> bool| -> Vec<usize> {
            history.race().iter().zip(0..).filter(|(record, _)| is_concerned(record)).map(|(_, it)| it).collect()
        };
        let mut complaints = Vec::new();
        for (actor, FailedOperation { operation, .. }) in outcome.erring_actors.iter().zip(&outcome.errors) {
            let steps = positions(&|Record { event, exchange, .. }| {
                let (name, mut labels) = (&event.step.name, exchange.iter().flat_map(|exchange| &exchange.labels));
                name.actor == *actor
                    && (operation.is_empty()
                        || name.operation == *operation
                        || labels.any(|it| it.address == *operation))
            });
            complaints.push(Complaint { class: Class::Loud, steps: Some(steps).filter(|steps| !steps.is_empty()) });
        }
        let of_breach = |class, Breach { concerns, .. }: &Breach| {
            let is_known = !concerns.accesses().is_empty();
            Complaint {
                class,
                steps: is_known.then(|| positions(&|it| it.event.step.footprint.conflicts_with(concerns))),
            }
        };
        complaints.extend(outcome.broken.iter().map(|breach| of_breach(Class::Silent, breach)));
        let lesser = outcome.losses.iter().chain(outcome.outages.iter().map(|outage| &outage.breach));
        complaints.extend(lesser.map(|breach| of_breach(Class::Degraded, breach)));
        Self { trace: trace.clone(), class: outcome.class(), complaints }
    }

    /// How badly each part has ended, of those that something is put down to.
    fn blame(&self, grouping: &Grouping) -> BTreeMap<TracePart, Class> {
        let mut blame = BTreeMap::new();
        for Complaint { class, steps } in &self.complaints {
            let parts = steps.iter().flatten().map(|&step| grouping.part_of(&self.trace.events[step].step));
            let mut parts: BTreeSet<TracePart> = parts.filter(|part| *part != TracePart::Settled).collect();
            // A breach has a line for each object, and an error has one cause.
            if steps.is_none() || (*class == Class::Loud && parts.len() > 1) {
                parts = [TracePart::Unknown].into();
            } else if parts.is_empty() {
                parts.insert(TracePart::Settled);
            }
            for part in parts {
                // An error is what a trial is classed by, whatever else is broken.
                let known = blame.entry(part).or_insert(*class);
                *known = if [*known, *class].contains(&Class::Loud) { Class::Loud } else { (*known).max(*class) };
            }
        }
        blame
    }
}

/// For each part, its orders, with how each ends if that has been seen.
#[derive(Default)]
pub(super) struct Standings {
    parts: BTreeMap<TracePart, IndexMap<u64, (Trace, Option<Class>)>>,
    /// The combinations that have been run.
    tried: HashSet<Vec<u64>>,
    best: Option<Class>,
    /// Whether something went wrong that could be put down to no group.
    has_mystery: bool,
}

impl Standings {
    pub(super) fn add(&mut self, judged: &JudgedTrial, grouping: &Grouping) {
        let (blame, parts) = (judged.blame(grouping), grouping.split(&judged.trace));
        self.has_mystery |= blame.get(&TracePart::Unknown).is_some_and(|class| class.is_wrong());
        self.best = self.best.into_iter().chain([judged.class]).min();
        self.tried.insert(parts.values().map(Trace::order).collect());
        for (part, steps) in parts {
            let own = blame.get(&part).copied().unwrap_or(Class::Right);
            let class = (judged.class != Class::Loud || own == Class::Loud).then_some(own);
            let (_, known) = self.parts.entry(part).or_default().entry(steps.order()).or_insert((steps, None));
            // A breach may have been put down to more groups than caused it.
            *known = known.iter().copied().chain(class).min();
        }
    }

    /// A combination that could show something new.
    pub(super) fn next(&mut self) -> Option<Guided> {
        let rank = |class: Option<Class>| (class.is_some(), class == Some(Class::Loud), class);
        let picks = self.parts.values().map(|orders| orders.iter().min_by_key(|(_, (_, class))| rank(*class)));
        let picks: Vec<_> = picks.collect::<Option<_>>()?;
        let classes = || picks.iter().map(|(_, (_, class))| *class);
        let hope = classes().flatten().max().unwrap_or(Class::Right);
        let has_news =
            classes().any(|class| class.is_none()) || self.best.is_some_and(|best| hope.is_better_than(best));
        let is_worth_it = has_news && !classes().any(|class| class == Some(Class::Loud));
        (is_worth_it && self.tried.insert(picks.iter().map(|(order, _)| **order).collect()))
            .then(|| Grouping::combine(picks.iter().map(|(_, (steps, _))| steps)))
    }

    /// The groups that have ended both right and wrong, each with its best order.
    pub(super) fn decided(&self) -> Vec<(GroupId, &Trace)> {
        let mut decided = Vec::new();
        for (part, orders) in &self.parts {
            let judged = || orders.values().filter_map(|(steps, class)| Some((steps, (*class)?)));
            if let (TracePart::Group(group), Some((best, class))) = (part, judged().min_by_key(|(_, class)| *class))
                && !class.is_wrong()
                && judged().any(|(_, class)| class.is_wrong())
            {
                decided.push((*group, best));
            }
        }
        decided
    }

    /// Whether a combination could be right, though no trial was.
    pub(super) fn may_hide_a_right_order(&self) -> bool {
        let is_hopeless =
            |orders: &IndexMap<_, (_, Option<Class>)>| orders.values().all(|(_, it)| it.is_some_and(Class::is_wrong));
        self.has_mystery && self.best.is_some_and(Class::is_wrong) && !self.parts.values().any(is_hopeless)
    }
}

/// The one group that a failure is to be explained by.
pub(super) struct Suspect {
    grouping: Grouping,
    part: TracePart,
    /// If other groups went wrong too: this group's order, with the others in a better one.
    pub(super) alone: Option<Guided>,
}

impl Suspect {
    pub(super) fn of(worst: &Example, better: Option<&Trace>, grouping: &Grouping) -> Option<Self> {
        let blame = JudgedTrial::new(&worst.trace, &worst.history, &worst.outcome).blame(grouping);
        let is_group = |(part, class): &(&TracePart, &Class)| {
            matches!(part, TracePart::Group(_)) && **class == worst.outcome.class()
        };
        let part = *blame.iter().find(is_group)?.0;
        let better = if blame.len() > 1 { better } else { None };
        let alone = better.map(|better| {
            let mut parts = grouping.split(better);
            parts.extend(grouping.split(&worst.trace).remove_entry(&part));
            Grouping::combine(parts.values())
        });
        Some(Self { grouping: grouping.clone(), part, alone })
    }

    pub(super) fn has(&self, step: &Step) -> bool {
        self.grouping.part_of(step) == self.part
    }
}
