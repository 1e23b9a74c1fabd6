//! What happened in one trial, and the partial order behind it.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_model::Time;

use super::{AccessMode, Choice, ChoiceKind, Step, digest};

/// A step that was taken.
#[derive(Clone, Debug)]
pub struct TraceEvent {
    /// The step.
    pub step: Arc<Step>,
    /// The virtual time at which it was taken.
    pub at: Time,
}

/// The steps and choices of one race.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The steps, in the order in which they were taken.
    pub events: Vec<TraceEvent>,
    /// Each duration, fault and flag that the scheduler chose.
    pub choices: Vec<(Choice, u64)>,
}

/// The steps of one instant. The clock moves only when none is ready, so no race spans two instants.
/// Positions count from the instant's first step.
pub struct Instant<'a> {
    /// The position in the trace of its first step.
    pub(crate) start: usize,
    pub(crate) events: &'a [TraceEvent],
    /// For each step, the earlier ones that it conflicts with, less some that follow from the rest.
    pub(crate) conflicts: Vec<Vec<usize>>,
}

impl Trace {
    pub(crate) fn instants(&self) -> impl Iterator<Item = Instant<'_>> {
        self.events.chunk_by(|a, b| a.at == b.at).scan(0, |start, events| {
            let instant = Instant { start: *start, events, conflicts: conflicts(events) };
            *start += events.len();
            Some(instant)
        })
    }

    /// Equal for two traces that differ only in the order of steps that do not conflict.
    /// A step's depth in the graph of conflicts fixes the order (Foata's normal form).
    pub fn order(&self) -> u64 {
        // Whether a fault that did not strike was even on offer depends on when the budget ran out.
        let choices = self.choices.iter().filter(|(choice, value)| (choice.kind, *value) != (ChoiceKind::Fault, 0));
        let mut order = choices.fold(0, |sum: u64, (choice, value)| sum.wrapping_add(digest(&(&choice.name, value))));
        for instant in self.instants() {
            let mut depths: Vec<usize> = Vec::new();
            for (event, earlier) in instant.events.iter().zip(&instant.conflicts) {
                let depth = earlier.iter().map(|&other| depths[other] + 1).max().unwrap_or(0);
                order = order.wrapping_add(digest(&(event.step.id, event.at, depth)));
                depths.push(depth);
            }
        }
        order
    }

    /// Whether an exhaustive search, which tries the ends of each range, could have made these choices.
    pub(crate) fn keeps_to_ends(&self) -> bool {
        self.choices.iter().all(|(choice, value)| choice.ends().contains(value))
    }
}

fn conflicts(events: &[TraceEvent]) -> Vec<Vec<usize>> {
    // For each key and mode: the steps since the last write, and that write.
    let mut recent: HashMap<u64, [Vec<usize>; 3]> = HashMap::new();
    let mut all = Vec::new();
    for (position, event) in events.iter().enumerate() {
        let mut earlier = Vec::new();
        for access in event.step.footprint.accesses() {
            let users = recent.entry(access.key).or_default();
            for mode in [AccessMode::Read, AccessMode::Part, AccessMode::Write]
                .into_iter()
                .filter(|&mode| access.mode.conflicts_with(mode))
            {
                earlier.extend(users[mode as usize].iter().filter(|&&other| other != position));
            }
            if access.mode == AccessMode::Write {
                *users = Default::default();
            }
            users[access.mode as usize].push(position);
        }
        earlier.sort_unstable();
        earlier.dedup();
        all.push(earlier);
    }
    all
}

impl Instant<'_> {
    /// The steps of this instant that led to the one at `position`.
    pub(crate) fn causes(&self, position: usize) -> impl Iterator<Item = usize> + Clone {
        self.events[position].step.after.iter().filter_map(|cause| cause.checked_sub(self.start))
    }

    /// Its causes, and the earlier steps that it conflicts with.
    pub(crate) fn predecessors(&self, position: usize) -> impl Iterator<Item = usize> + Clone {
        self.causes(position).chain(self.conflicts[position].iter().copied())
    }

    /// The transitive closure of `edges`.
    pub(crate) fn closure<I: Iterator<Item = usize>>(&self, edges: impl Fn(usize) -> I) -> Closure {
        let mut pasts: Vec<Vec<u64>> = Vec::new();
        for position in 0..self.events.len() {
            let mut past = vec![0; position.div_ceil(64)];
            for earlier in edges(position) {
                for (word, theirs) in past.iter_mut().zip(&pasts[earlier]) {
                    *word |= theirs;
                }
                past[earlier / 64] |= 1 << (earlier % 64);
            }
            pasts.push(past);
        }
        Closure(pasts)
    }
}

/// For each step, a bit for each step that must come before it.
pub(crate) struct Closure(Vec<Vec<u64>>);

impl Closure {
    pub(crate) fn before(&self, earlier: usize, later: usize) -> bool {
        earlier < later && self.0[later][earlier / 64] >> (earlier % 64) & 1 == 1
    }
}
