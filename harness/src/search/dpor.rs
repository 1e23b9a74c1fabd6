//! Exhaustive search by source-set DPOR with sleep sets: Abdulla, Aronis, Jonsson and Sagonas,
//! "Optimal Dynamic Partial Order Reduction" (POPL 2014), Algorithm 1.
//!
//! It departs from the paper in three ways. Races are found when a trial ends, and not step by
//! step. Durations and faults are nodes of the same stack, with both ends tried. And the paper lets
//! no step disable another, which a start under a parallelism limit does: there it tries everything.

use std::collections::HashSet;
use std::sync::Arc;

use super::trace::{Closure, Instant};
use super::{Choice, Scheduler, Step, StepId, Stop, Trace};

enum Node {
    Order(Branch),
    Choice { choice: Choice, end: usize },
}

struct Branch {
    ready: Vec<Arc<Step>>,
    taken: usize,
    /// Steps to take from here, those already taken included.
    wanted: HashSet<StepId>,
    /// Steps whose every continuation from here has been tried.
    asleep: HashSet<StepId>,
}

impl Branch {
    fn is_asleep(&self, id: StepId) -> bool {
        self.asleep.contains(&id)
    }

    fn is_ready(&self, id: StepId) -> bool {
        self.ready.iter().any(|step| step.id == id)
    }
}

#[derive(Default)]
pub(crate) struct Dpor {
    stack: Vec<Node>,
    depth: usize,
    /// The nodes below this depth repeat the trial before.
    repeated: usize,
}

impl Scheduler for Dpor {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let taken = match self.stack.get_mut(self.depth) {
            Some(Node::Order(branch)) if branch.ready.iter().map(|s| s.id).eq(ready.iter().map(|s| s.id)) => {
                // A footprint can hold a name that the server made up in this trial.
                branch.ready = ready.to_vec();
                branch.taken
            }
            Some(node) => return Err(diverged(node, &listed(ready))),
            None => self.extend(ready)?,
        };
        self.depth += 1;
        Ok(taken)
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let end = match self.stack.get(self.depth) {
            Some(Node::Choice { choice: before, end }) if before == choice => *end,
            Some(node) => return Err(diverged(node, &choice.name)),
            None => {
                self.stack.push(Node::Choice { choice: choice.clone(), end: 0 });
                0
            }
        };
        self.depth += 1;
        Ok(choice.ends()[end])
    }
}

impl Dpor {
    fn extend(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let mut branch = Branch { ready: ready.to_vec(), taken: 0, wanted: HashSet::new(), asleep: HashSet::new() };
        let mut last_task = None;
        if let Some(parent) = branches(&mut self.stack).next_back() {
            let last = parent.ready[parent.taken].clone();
            last_task = Some(last.task);
            let stays_asleep =
                |step: &&Arc<Step>| parent.is_asleep(step.id) && !step.footprint.conflicts_with(&last.footprint);
            branch.asleep = parent.ready.iter().filter(stays_asleep).map(|step| step.id).collect();
        }
        let awake = (0..ready.len()).filter(|&position| !branch.is_asleep(ready[position].id));
        branch.taken = awake.min_by_key(|&position| Some(ready[position].task) != last_task).ok_or(Stop::Redundant)?;
        let step = &ready[branch.taken];
        branch.wanted.insert(step.id);
        let taken = branch.taken;
        self.stack.push(Node::Order(branch));
        Ok(taken)
    }

    /// Learns from the trial that has just ended, and prepares the next. False when none is left.
    pub(crate) fn advance(&mut self, trace: &Trace) -> Result<bool, Stop> {
        if let Some(node) = self.stack.get(self.depth) {
            return Err(diverged(node, "the end of the trial"));
        }
        let known = branches(&mut self.stack[..self.repeated]).count();
        let mut branches: Vec<&mut Branch> = branches(&mut self.stack).collect();
        for instant in trace.instants().filter(|instant| instant.start + instant.events.len() > known) {
            let happens = instant.closure(|position| instant.predecessors(position));
            for later in known.saturating_sub(instant.start)..instant.events.len() {
                for earlier in races(&instant, &happens, later) {
                    reverse(branches[instant.start + earlier], &instant, &happens, earlier, later);
                }
            }
        }
        // A start that lost its slot may run only at a later instant, where no race would show it.
        for branch in branches.iter_mut().skip(known).filter(|branch| branch.ready[branch.taken].is_start()) {
            let taken = &branch.ready[branch.taken].footprint;
            let rivals = branch.ready.iter().filter(|step| step.footprint.conflicts_with(taken));
            branch.wanted.extend(rivals.map(|step| step.id));
        }
        self.depth = 0;
        Ok(self.backtrack())
    }

    fn backtrack(&mut self) -> bool {
        while let Some(node) = self.stack.last_mut() {
            let moved = match node {
                Node::Choice { end, .. } => std::mem::replace(end, 1) == 0,
                Node::Order(branch) => {
                    branch.asleep.insert(branch.ready[branch.taken].id);
                    let next =
                        branch.ready.iter().position(|s| branch.wanted.contains(&s.id) && !branch.is_asleep(s.id));
                    next.map(|next| branch.taken = next).is_some()
                }
            };
            if moved {
                self.repeated = self.stack.len() - 1;
                return true;
            }
            self.stack.pop();
        }
        false
    }
}

fn branches(stack: &mut [Node]) -> impl DoubleEndedIterator<Item = &mut Branch> {
    stack.iter_mut().filter_map(|node| match node {
        Node::Order(branch) => Some(branch),
        Node::Choice { .. } => None,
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
    match firsts.iter().find(leads_to_later).filter(|_| !moved.clone().any(|position| step(position).is_start())) {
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

fn diverged(node: &Node, found: &str) -> Stop {
    let before = match node {
        Node::Order(branch) => listed(&branch.ready),
        Node::Choice { choice, .. } => choice.name.clone(),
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
