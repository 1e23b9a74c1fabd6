//! Exhaustive search by source-set DPOR with sleep sets: Abdulla, Aronis, Jonsson and Sagonas,
//! "Optimal Dynamic Partial Order Reduction" (POPL 2014), Algorithm 1.
//!
//! Several trials may be under way at once, as in Lång and Sagonas, "Parallel Graph-Based Stateless Model Checking"
//! (ATVA 2020): a step sleeps in those branches that were handed out after its own.
//!
//! It departs from the paper in three ways. Races are found when a trial ends, and not step by
//! step. Durations and faults are nodes of the same stack, with both ends tried. And the paper lets
//! no step disable another, which a start under a parallelism limit does: there it tries everything.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use super::trace::{Closure, Instant};
use super::{Choice, Scheduler, Step, StepId, Stop, Trace};

/// A decision, with how one path took it. The paths through it share the rest.
#[derive(Clone)]
enum SearchNode {
    Order { branch: Rc<RefCell<Branch>>, taken: usize },
    Choice { choice: Choice, end: usize, has_tried_both: Rc<Cell<bool>> },
}

struct Branch {
    ready: Vec<Arc<Step>>,
    /// Steps to take from here, those already taken included.
    wanted: HashSet<StepId>,
    /// Steps whose every continuation from here is tried elsewhere.
    asleep: HashSet<StepId>,
    /// The positions of the steps that have been handed out, in that order.
    tried: Vec<usize>,
}

impl Branch {
    fn is_asleep(&self, id: StepId) -> bool {
        self.asleep.contains(&id)
    }

    fn is_ready(&self, id: StepId) -> bool {
        self.ready.iter().any(|step| step.id == id)
    }

    fn untried(&self) -> impl Iterator<Item = usize> {
        let candidates = if self.wanted.len() > self.tried.len() { self.ready.len() } else { 0 };
        (0..candidates).filter(|position| {
            let id = self.ready[*position].id;
            self.wanted.contains(&id) && !self.is_asleep(id) && !self.tried.contains(position)
        })
    }

    /// The steps that stay asleep once the one at `taken` has gone.
    fn asleep_after(&self, taken: usize) -> HashSet<StepId> {
        let inherited = self.ready.iter().filter(|step| !self.asleep.is_empty() && self.is_asleep(step.id));
        let earlier = self.tried.iter().take_while(|&&tried| tried != taken).map(|&tried| &self.ready[tried]);
        let taken = &self.ready[taken].footprint;
        inherited.chain(earlier).filter(|step| !step.footprint.conflicts_with(taken)).map(|step| step.id).collect()
    }
}

impl SearchNode {
    /// Hands out a way on from here that no path has taken.
    fn alternative(&self) -> Option<Self> {
        match self {
            Self::Choice { choice, has_tried_both, .. } => (!has_tried_both.replace(true)).then(|| Self::Choice {
                choice: choice.clone(),
                end: 1,
                has_tried_both: has_tried_both.clone(),
            }),
            Self::Order { branch, .. } => {
                let taken = branch.borrow().untried().next()?;
                branch.borrow_mut().tried.push(taken);
                Some(Self::Order { branch: branch.clone(), taken })
            }
        }
    }

    fn alternatives(&self) -> usize {
        match self {
            Self::Choice { has_tried_both, .. } => usize::from(!has_tried_both.get()),
            Self::Order { branch, .. } => branch.borrow().untried().count(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Dpor {
    has_begun: bool,
    /// The paths of the trials that have ended, as far as they may still have an order to hand out.
    paths: Vec<Vec<SearchNode>>,
}

/// One trial of the search.
#[derive(Default)]
pub struct Walk {
    path: Vec<SearchNode>,
    depth: usize,
    /// The nodes below this depth repeat an earlier trial.
    repeated: usize,
}

impl Scheduler for Walk {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let is_same = |branch: &Branch| branch.ready.iter().map(|s| s.id).eq(ready.iter().map(|s| s.id));
        let taken = match self.path.get(self.depth) {
            Some(SearchNode::Order { branch, taken }) if is_same(&branch.borrow()) => {
                // A footprint can hold a name that the server made up in this trial.
                branch.borrow_mut().ready = ready.to_vec();
                *taken
            }
            Some(node) => return Err(diverged(node, &listed(ready))),
            None => self.extend(ready)?,
        };
        self.depth += 1;
        Ok(taken)
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let end = match self.path.get(self.depth) {
            Some(SearchNode::Choice { choice: before, end, .. }) if before == choice => *end,
            Some(node) => return Err(diverged(node, &choice.name)),
            None => {
                self.path.push(SearchNode::Choice { choice: choice.clone(), end: 0, has_tried_both: Rc::default() });
                0
            }
        };
        self.depth += 1;
        Ok(choice.ends()[end])
    }
}

impl Walk {
    fn extend(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let parent = branches(&self.path).next_back();
        let asleep = parent.map(|(branch, taken)| branch.borrow().asleep_after(taken)).unwrap_or_default();
        let last_task = parent.map(|(branch, taken)| branch.borrow().ready[taken].task);
        let awake = (0..ready.len()).filter(|&position| asleep.is_empty() || !asleep.contains(&ready[position].id));
        let taken = awake.min_by_key(|&position| Some(ready[position].task) != last_task).ok_or(Stop::Redundant)?;
        let branch = Branch { ready: ready.to_vec(), wanted: [ready[taken].id].into(), asleep, tried: vec![taken] };
        self.path.push(SearchNode::Order { branch: Rc::new(RefCell::new(branch)), taken });
        Ok(taken)
    }
}

impl Dpor {
    /// Up to `count` trials that may run side by side. None once every order has been tried.
    pub(crate) fn next(&mut self, count: usize) -> Vec<Walk> {
        if !std::mem::replace(&mut self.has_begun, true) {
            return vec![Walk::default()];
        }
        let mut walks = Vec::new();
        while walks.len() < count
            && let Some(mut path) = self.paths.pop()
        {
            // What is left of the path comes back as a part of the new ones.
            while walks.len() < count
                && let Some((last, before)) = path.split_last()
            {
                match last.alternative() {
                    Some(other) => {
                        walks.push(Walk { path: [before, &[other]].concat(), depth: 0, repeated: before.len() })
                    }
                    None => drop(path.pop()),
                }
            }
        }
        walks
    }

    /// How many more trials are known to be needed. Each may bring more.
    pub(crate) fn pending(&self) -> usize {
        let of_path = |path: &Vec<SearchNode>| path.iter().map(SearchNode::alternatives).sum();
        self.paths.iter().map(of_path).max().unwrap_or(usize::from(!self.has_begun))
    }

    /// Takes in a trial that has ended.
    pub(crate) fn learn(&mut self, Walk { path, depth, repeated }: Walk, trace: &Trace) -> Result<(), Stop> {
        if let Some(node) = path.get(depth) {
            return Err(diverged(node, "the end of the trial"));
        }
        let known = branches(&path[..repeated]).count();
        let branches: Vec<_> = branches(&path).collect();
        for instant in trace.instants().filter(|instant| instant.start + instant.events.len() > known) {
            let happens = instant.closure(|position| instant.predecessors(position));
            for later in known.saturating_sub(instant.start)..instant.events.len() {
                for earlier in races(&instant, &happens, later) {
                    reverse(&mut branches[instant.start + earlier].0.borrow_mut(), &instant, &happens, earlier, later);
                }
            }
        }
        // A start that lost its slot may run only at a later instant, where no race would show it.
        for (branch, taken) in branches.into_iter().skip(known) {
            let Branch { ready, wanted, .. } = &mut *branch.borrow_mut();
            if ready[taken].needs_slot() {
                let rivals = ready.iter().filter(|step| step.footprint.conflicts_with(&ready[taken].footprint));
                wanted.extend(rivals.map(|step| step.id));
            }
        }
        self.paths.push(path);
        Ok(())
    }
}

fn branches(path: &[SearchNode]) -> impl DoubleEndedIterator<Item = (&RefCell<Branch>, usize)> {
    path.iter().filter_map(|node| match node {
        SearchNode::Order { branch, taken } => Some((&**branch, *taken)),
        SearchNode::Choice { .. } => None,
    })
}

/// The steps that come before `later` only because they conflict with it.
fn races(instant: &Instant<'_>, happens: &Closure, later: usize) -> Vec<usize> {
    let is_race = |&earlier: &usize| {
        !instant.causes(later).any(|cause| cause == earlier)
            && !instant.predecessors(later).any(|between| happens.before(earlier, between))
    };
    instant.conflicts[later].iter().copied().filter(is_race).collect()
}

/// Makes sure that `branch`, where `earlier` was taken, also leads to an order with `later` first.
fn reverse(branch: &mut Branch, instant: &Instant<'_>, happens: &Closure, earlier: usize, later: usize) {
    let step = |position: usize| &instant.events[position].step;
    let is_moved = |position: usize| position == later || (position > earlier && !happens.before(earlier, position));
    let moved = (earlier + 1..=later).filter(|&position| is_moved(position));
    let firsts: Vec<usize> = (moved.clone())
        .filter(|&position| !instant.predecessors(position).any(is_moved) && branch.is_ready(step(position).id))
        .collect();
    let leads_to_later = |&&first: &&usize| first == later || happens.before(first, later);
    let needs_slot = moved.clone().any(|position| step(position).needs_slot());
    let first = if needs_slot { None } else { firsts.iter().find(leads_to_later) };
    match first {
        None => branch.wanted.extend(branch.ready.iter().map(|step| step.id)),
        Some(&first) => {
            let is_covered =
                |&position: &usize| branch.wanted.contains(&step(position).id) || branch.is_asleep(step(position).id);
            if !firsts.iter().any(is_covered) {
                branch.wanted.insert(step(first).id);
            }
        }
    }
}

fn diverged(node: &SearchNode, found: &str) -> Stop {
    let before = match node {
        SearchNode::Order { branch, .. } => listed(&branch.borrow().ready),
        SearchNode::Choice { choice, .. } => choice.name.clone(),
    };
    Stop::Diverged(format!("the same steps led once to {before}, and once to {found}"))
}

pub(super) fn listed(steps: &[Arc<Step>]) -> String {
    const SHOWN: usize = 4;
    let names: Vec<String> = steps.iter().take(SHOWN).map(|step| step.name.to_string()).collect();
    match steps.len().saturating_sub(SHOWN) {
        0 => names.join("; "),
        more => format!("{}; and {more} more", names.join("; ")),
    }
}
