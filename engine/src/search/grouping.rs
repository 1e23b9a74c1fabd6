//! Which group each operation is in, and a trace taken apart by that.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{AccessReason, Guided, Step, Trace, TraceEvent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GroupId(pub(super) usize);

/// A part of every trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TracePart {
    /// The operations that race with nothing and follow no race. They do the same in every order, so they can go first.
    Settled,
    /// The operations of one independent group.
    Group(GroupId),
    /// An operation that no trial has had yet.
    Unknown,
}

#[derive(Clone, Default)]
pub struct Grouping {
    /// The part that each task is in.
    pub(super) parts: BTreeMap<u64, TracePart>,
    /// The groups that have no more operations than there are slots. As groups run one after another, these never wait.
    pub(super) roomy: BTreeSet<GroupId>,
    /// The orders that each group has been through.
    pub(super) orders: HashMap<GroupId, HashSet<u64>>,
}

impl Grouping {
    pub(crate) fn part_of(&self, step: &Step) -> TracePart {
        self.parts.get(&step.task).copied().unwrap_or(TracePart::Unknown)
    }

    /// The step as its group's search sees it.
    pub(super) fn within(&self, part: TracePart, step: &Arc<Step>) -> Arc<Step> {
        match part {
            TracePart::Group(group) if step.needs_slot() && self.roomy.contains(&group) => Arc::new(Step {
                footprint: step.footprint.clone().without(Some(AccessReason::Slot)),
                ..Step::clone(step)
            }),
            _ => step.clone(),
        }
    }

    /// Each part's steps, as a trace of its own.
    pub(crate) fn split(&self, trace: &Trace) -> BTreeMap<TracePart, Trace> {
        let (mut parts, mut places) = (BTreeMap::<TracePart, Trace>::new(), Vec::new());
        for TraceEvent { step, at } in &trace.events {
            let part = self.part_of(step);
            let own = |cause: &usize| places.get(*cause).filter(|(theirs, _)| *theirs == part).map(|(_, place)| *place);
            let step = Step {
                after: step.after.iter().filter_map(own).collect(),
                ..Arc::unwrap_or_clone(self.within(part, step))
            };
            let events = &mut parts.entry(part).or_default().events;
            places.push((part, events.len()));
            events.push(TraceEvent { step: Arc::new(step), at: *at });
        }
        parts
    }

    /// Runs the parts one after another.
    pub(crate) fn combine<'t>(parts: impl IntoIterator<Item = &'t Trace>) -> Guided {
        let events = parts.into_iter().flat_map(|part| part.events.iter().cloned()).collect();
        Guided::along(&Trace { events, choices: Vec::new() })
    }

    /// Whether each group has been through the order that it has in this trace.
    pub(crate) fn covers(&self, trace: &Trace) -> bool {
        can_be_split(trace)
            && self.split(trace).iter().all(|(part, steps)| match part {
                TracePart::Settled => true,
                TracePart::Group(group) => self.orders.get(group).is_some_and(|orders| orders.contains(&steps.order())),
                TracePart::Unknown => false,
            })
    }

    /// How many orders each group has been through.
    pub fn order_counts(&self) -> impl Iterator<Item = usize> {
        self.orders.values().map(HashSet::len)
    }
}

/// A clock that moves and a budget of faults are shared by all operations, and no footprint says so.
pub(super) fn can_be_split(trace: &Trace) -> bool {
    trace.choices.is_empty() && trace.events.first().map(|it| it.at) == trace.events.last().map(|it| it.at)
}
