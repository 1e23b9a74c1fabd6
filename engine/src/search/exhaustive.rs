//! The exhaustive search. Where the operations fall into independent groups, each group has a search of its own and one
//! trial advances them all, so the trials needed are those of the largest group. Groups that are seen to touch are merged,
//! and start over. If anything else shows that they are not independent, one search over all steps takes their place.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::dpor::{Dpor, Walk};
use super::grouping::{GroupId, Grouping, TracePart, can_be_split};
use super::groups::{GroupSearch, Independence};
use super::{Choice, Guided, Scheduler, Step, Stop, Trace};

/// Tries one order of each class of equivalent orders.
pub struct Exhaustive {
    mode: SearchMode,
    /// Groups stay as the first trial found them, to show that merging them is needed.
    #[cfg(feature = "testing")]
    pub never_merges: bool,
}

enum SearchMode {
    /// With what it takes to split, until the first trial has shown whether that is worth it.
    Whole(Dpor, Option<Independence>),
    Split(Box<Split>),
}

struct Split {
    groups: GroupSearch,
    searches: BTreeMap<GroupId, Dpor>,
    /// The groups that are searched no further, each with the order that it keeps to from then on.
    left: BTreeMap<GroupId, Trace>,
    /// The steps of the first trial, of which the settled ones must be in every trial.
    first: Trace,
}

/// The scheduler of one trial.
pub enum SearchTrial {
    Whole(Walk),
    Split(SplitWalk),
}

pub struct SplitWalk {
    grouping: Rc<Grouping>,
    /// The next order of each group that has orders left.
    leads: BTreeMap<GroupId, Lead>,
    /// What leads each group that is searched no further.
    guides: BTreeMap<GroupId, Guided>,
    /// For each step taken, the part that it was taken for.
    parts: Vec<TracePart>,
    has_diverged: bool,
}

struct Lead {
    walk: Walk,
    /// How many steps it has chosen.
    steps: usize,
    /// The rest of its group's order has been tried. The trial goes on for the other groups.
    is_redundant: bool,
}

impl Exhaustive {
    /// With `independence`, groups that do not touch are searched side by side.
    pub fn new(independence: Option<Independence>) -> Self {
        Self {
            mode: SearchMode::Whole(Dpor::default(), independence),
            #[cfg(feature = "testing")]
            never_merges: false,
        }
    }

    /// Up to `count` trials that may run side by side. Each must be [learnt](Self::learn) before more are asked for.
    pub fn next(&mut self, count: usize) -> Vec<SearchTrial> {
        let split = match &mut self.mode {
            SearchMode::Whole(search, _) => return search.next(count).into_iter().map(SearchTrial::Whole).collect(),
            SearchMode::Split(split) => split,
        };
        let (grouping, mut trials) = (Rc::new(split.groups.grouping.clone()), Vec::<SplitWalk>::new());
        for (group, search) in split.searches.iter_mut().filter(|(group, _)| !split.left.contains_key(group)) {
            for (index, walk) in search.next(count).into_iter().enumerate() {
                if index == trials.len() {
                    let (leads, parts) = Default::default();
                    let guides = split.left.iter().map(|(group, order)| (*group, Guided::along(order))).collect();
                    trials.push(SplitWalk { grouping: grouping.clone(), leads, guides, parts, has_diverged: false });
                }
                trials[index].leads.insert(*group, Lead { walk, steps: 0, is_redundant: false });
            }
        }
        trials.into_iter().map(SearchTrial::Split).collect()
    }

    /// How many more trials are known to be needed.
    pub(crate) fn pending(&self) -> usize {
        match &self.mode {
            SearchMode::Whole(search, _) => search.pending(),
            SearchMode::Split(split) => split.searches.keys().map(|group| split.pending(*group)).max().unwrap_or(0),
        }
    }

    pub(crate) fn has_orders_left(&self, group: GroupId) -> bool {
        matches!(&self.mode, SearchMode::Split(split) if split.pending(group) > 0)
    }

    /// Searches a group no further. It keeps to `order`, so that an error of its own hides nothing in the other groups.
    pub(crate) fn leave(&mut self, group: GroupId, order: &Trace) {
        if let SearchMode::Split(split) = &mut self.mode {
            split.left.insert(group, order.clone());
        }
    }

    /// The independent groups, once the search has split into them.
    pub fn grouping(&self) -> Option<&Grouping> {
        if let SearchMode::Split(split) = &self.mode { Some(&split.groups.grouping) } else { None }
    }

    /// Learns from a finished trial which orders are still to be tried.
    pub fn learn(&mut self, attempt: SearchTrial, trace: &Trace) -> Result<(), Stop> {
        match (&mut self.mode, attempt) {
            (SearchMode::Whole(search, independence), SearchTrial::Whole(walk)) => {
                search.learn(walk, trace)?;
                if let Some(independence) = independence.take()
                    && can_be_split(trace)
                    && let Some(split) = Split::of(independence, trace)
                {
                    self.mode = SearchMode::Split(Box::new(split));
                }
            }
            (SearchMode::Split(split), SearchTrial::Split(walk)) => {
                #[cfg(feature = "testing")]
                if self.never_merges {
                    split.advance(walk, trace);
                    return Ok(());
                }
                let is_sound = !walk.has_diverged && can_be_split(trace) && {
                    split.groups.learn(trace);
                    split.advance(walk, trace)
                };
                if !is_sound {
                    self.mode = SearchMode::Whole(Dpor::default(), None);
                }
            }
            // It was under way when the groups were given up.
            _ => {}
        }
        Ok(())
    }
}

impl Split {
    fn of(independence: Independence, first: &Trace) -> Option<Self> {
        let mut groups = GroupSearch::new(independence);
        groups.learn(first);
        let searches: BTreeMap<_, _> = groups.ids().into_iter().map(|group| (group, Dpor::default())).collect();
        (searches.len() > 1 || groups.has_slots()).then(|| Self {
            groups,
            searches,
            left: BTreeMap::new(),
            first: first.clone(),
        })
    }

    fn pending(&self, group: GroupId) -> usize {
        if self.left.contains_key(&group) { 0 } else { self.searches.get(&group).map_or(0, Dpor::pending) }
    }

    /// False if the groups turn out to depend on each other in a way that no footprint shows.
    fn advance(&mut self, SplitWalk { mut leads, parts: taken_for, .. }: SplitWalk, trace: &Trace) -> bool {
        // A search that has missed one of its group's steps knows too little.
        for (event, taken_for) in trace.events.iter().zip(taken_for) {
            if let TracePart::Group(group) = self.groups.grouping.part_of(&event.step)
                && self.searches.contains_key(&group)
                && taken_for != TracePart::Group(group)
            {
                self.groups.renew(group);
            }
        }
        let mut parts = self.groups.grouping.split(trace);
        let settled = |trace: &Trace| {
            let steps =
                trace.events.iter().filter(|event| self.groups.grouping.part_of(&event.step) == TracePart::Settled);
            steps.fold(0, |sum: u64, event| sum.wrapping_add(event.step.id))
        };
        let mut is_sound = settled(trace) == settled(&self.first);
        let mut earlier = std::mem::take(&mut self.searches);
        for group in self.groups.ids() {
            let (mut steps, search) =
                (parts.remove(&TracePart::Group(group)).unwrap_or_default(), earlier.remove(&group));
            self.groups.grouping.orders.entry(group).or_default().insert(steps.order());
            let search = self.searches.entry(group).or_insert(search.unwrap_or_default());
            if let Some(lead) = leads.remove(&group) {
                steps.events.truncate(lead.steps);
                is_sound &= lead.steps == steps.events.len() && search.learn(lead.walk, &steps).is_ok();
            }
        }
        is_sound
    }
}

impl SplitWalk {
    /// A new operation is in the group of what led to it.
    fn part_of(&self, step: &Step) -> TracePart {
        let mut causes = step.after.iter().filter_map(|&cause| self.parts.get(cause).copied());
        match self.grouping.part_of(step) {
            TracePart::Unknown => causes.find(|part| matches!(part, TracePart::Group(_))).unwrap_or(TracePart::Unknown),
            known => known,
        }
    }

    /// What is settled goes first, and then one group after another.
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        if let Some(settled) = ready.iter().position(|step| self.part_of(step) == TracePart::Settled) {
            self.parts.push(TracePart::Settled);
            return Ok(settled);
        }
        let parts: Vec<TracePart> = ready.iter().map(|step| self.part_of(step)).collect();
        let part = parts.iter().copied().min().unwrap_or(TracePart::Unknown);
        let own: Vec<usize> = (0..ready.len()).filter(|&position| parts[position] == part).collect();
        self.parts.push(part);
        let TracePart::Group(group) = part else { return Ok(own[0]) };
        let steps: Vec<Arc<Step>> = own.iter().map(|&position| self.grouping.within(part, &ready[position])).collect();
        if let Some(guide) = self.guides.get_mut(&group) {
            return Ok(own[guide.step(&steps)?]);
        }
        let Some(lead) = self.leads.get_mut(&group).filter(|lead| !lead.is_redundant) else { return Ok(own[0]) };
        match lead.walk.step(&steps) {
            Ok(taken) => {
                lead.steps += 1;
                return Ok(own[taken]);
            }
            Err(Stop::Redundant) => lead.is_redundant = true,
            Err(Stop::Diverged(_)) => (lead.is_redundant, self.has_diverged) = (true, true),
        }
        Ok(own[0])
    }
}

impl Scheduler for SearchTrial {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        match self {
            Self::Whole(walk) => walk.step(ready),
            Self::Split(walk) => walk.step(ready),
        }
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        match self {
            Self::Whole(walk) => walk.choose(choice),
            Self::Split(_) => Ok(choice.ends()[0]),
        }
    }
}
