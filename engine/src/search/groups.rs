//! Finds the groups of operations that have nothing to do with each other, from all that the trials so far have shown.
//!
//! An operation is unsettled if it races, or follows or meets one that is unsettled. Two unsettled ones are in one group
//! if one led to the other, if a condition reads what both write, or if they conflict. They need not have conflicted in
//! one trial: the groups' orders are not tried in every combination, so what each touched in any trial counts.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::grouping::{GroupId, Grouping, TracePart};
use super::{AccessMode, AccessReason, Footprint, Step, Trace, TraceEvent};

type TaskId = u64;
type Links = HashMap<TaskId, Vec<TaskId>>;

/// What has to be known before operations can be taken for independent.
#[derive(Clone, Default)]
pub struct Independence {
    /// What each condition on the end reads.
    pub conditions: Vec<Footprint>,
    /// The limit on parallelism, if there is one actor and it has one. Otherwise a slot is a conflict like any other.
    pub slots: Option<usize>,
}

pub(super) struct GroupSearch {
    independence: Independence,
    pub(super) grouping: Grouping,
    /// The tasks that race, and those that only some orders have.
    racing: BTreeSet<TaskId>,
    /// From a task to one that it led to, or that conflicts with it and came later.
    edges: HashSet<(TaskId, TaskId)>,
    /// The tasks that have touched each key, and how.
    users: HashMap<u64, HashSet<(AccessMode, TaskId)>>,
    starters: HashSet<TaskId>,
    next_id: usize,
}

/// The tasks that `links` lead to from `seeds`, with those.
fn reach(seeds: impl IntoIterator<Item = TaskId>, links: &Links) -> BTreeSet<TaskId> {
    let (mut reached, mut open) = (BTreeSet::new(), Vec::from_iter(seeds));
    while let Some(task) = open.pop() {
        if reached.insert(task) {
            open.extend(links.get(&task).into_iter().flatten());
        }
    }
    reached
}

impl GroupSearch {
    pub(super) fn new(independence: Independence) -> Self {
        let (grouping, racing, edges, users, starters) = Default::default();
        Self { independence, grouping, racing, edges, users, starters, next_id: 0 }
    }

    pub(super) fn has_slots(&self) -> bool {
        self.independence.slots.is_some() && !self.starters.is_empty()
    }

    pub(super) fn ids(&self) -> BTreeSet<GroupId> {
        self.grouping
            .parts
            .values()
            .filter_map(|part| if let TracePart::Group(id) = part { Some(*id) } else { None })
            .collect()
    }

    /// Takes in a trace. A group keeps its id unless it has met another, or one of the settled operations.
    pub(super) fn learn(&mut self, trace: &Trace) {
        self.record(trace);
        let mut successors = Links::new();
        for &(from, to) in &self.edges {
            successors.entry(from).or_default().push(to);
        }
        let unsettled = reach(self.racing.iter().copied(), &successors);
        let (links, mut placed) = (self.links(&unsettled), BTreeMap::new());
        for &task in &unsettled {
            if !placed.contains_key(&task) {
                let members = reach([task], &links);
                let id = self.id_for(&members);
                placed.extend(members.into_iter().map(|member| (member, TracePart::Group(id))));
            }
        }
        let settled = trace.events.iter().map(|event| event.step.task).filter(|task| !unsettled.contains(task));
        self.grouping.parts.extend(settled.map(|task| (task, TracePart::Settled)).chain(placed));
        let ids = self.ids();
        self.grouping.orders.retain(|id, _| ids.contains(id));
    }

    fn record(&mut self, trace: &Trace) {
        let is_first = self.grouping.parts.is_empty();
        let without_slot = |event: &TraceEvent| {
            if event.step.needs_slot() && self.independence.slots.is_some() {
                let footprint = event.step.footprint.clone().without(Some(AccessReason::Slot));
                TraceEvent { step: Arc::new(Step { footprint, ..Step::clone(&event.step) }), at: event.at }
            } else {
                event.clone()
            }
        };
        self.starters.extend(trace.events.iter().filter(|event| event.step.needs_slot()).map(|event| event.step.task));
        let trace = Trace { events: trace.events.iter().map(without_slot).collect(), choices: Vec::new() };
        for instant in trace.instants() {
            let (leads_to, task) = (instant.closure(|it| instant.causes(it)), |it: usize| instant.events[it].step.task);
            for (later, TraceEvent { step, .. }) in instant.events.iter().enumerate() {
                self.edges.extend(instant.predecessors(later).map(|earlier| (task(earlier), step.task)));
                let rivals = instant.conflicts[later].iter().filter(|&&earlier| !leads_to.before(earlier, later));
                self.racing.extend(rivals.flat_map(|&earlier| [task(earlier), step.task]));
                self.racing.extend(Some(step.task).filter(|task| !is_first && !self.grouping.parts.contains_key(task)));
                for access in step.footprint.accesses() {
                    self.users.entry(access.key).or_default().insert((access.mode, step.task));
                }
            }
        }
    }

    /// What joins the unsettled tasks, both ways.
    fn links(&self, unsettled: &BTreeSet<TaskId>) -> Links {
        let mut links = Links::new();
        let mut join = |tasks: Vec<TaskId>| {
            for pair in tasks.windows(2) {
                links.entry(pair[0]).or_default().push(pair[1]);
                links.entry(pair[1]).or_default().push(pair[0]);
            }
        };
        for &(from, to) in self.edges.iter().filter(|(from, _)| unsettled.contains(from)) {
            join(vec![from, to]);
        }
        let users = |key: &u64| self.users.get(key).into_iter().flatten().filter(|(_, task)| unsettled.contains(task));
        for key in self.users.keys() {
            let first = users(key).next();
            if users(key).any(|(mode, _)| first.is_some_and(|(first, _)| mode.conflicts_with(*first))) {
                join(users(key).map(|(_, task)| *task).collect());
            }
        }
        for reads in &self.independence.conditions {
            let writers = reads
                .accesses()
                .iter()
                .flat_map(|read| users(&read.key).filter(|(mode, _)| mode.conflicts_with(read.mode)));
            join(writers.map(|(_, task)| *task).collect());
        }
        links
    }

    fn id_for(&mut self, members: &BTreeSet<TaskId>) -> GroupId {
        let starts = members.iter().filter(|task| self.starters.contains(task)).count();
        let is_roomy = self.independence.slots.is_some_and(|slots| starts <= slots);
        let earlier: BTreeSet<TracePart> =
            members.iter().filter_map(|task| self.grouping.parts.get(task)).copied().collect();
        match Vec::from_iter(earlier)[..] {
            [TracePart::Group(id)] if self.grouping.roomy.contains(&id) == is_roomy => id,
            _ => self.new_id(is_roomy),
        }
    }

    fn new_id(&mut self, is_roomy: bool) -> GroupId {
        self.next_id += 1;
        self.grouping.roomy.extend(is_roomy.then_some(GroupId(self.next_id)));
        GroupId(self.next_id)
    }

    /// Makes it a new group, whose search starts over.
    pub(super) fn renew(&mut self, old: GroupId) {
        let new = TracePart::Group(self.new_id(self.grouping.roomy.contains(&old)));
        for part in self.grouping.parts.values_mut().filter(|part| **part == TracePart::Group(old)) {
            *part = new;
        }
        self.grouping.orders.remove(&old);
    }
}
