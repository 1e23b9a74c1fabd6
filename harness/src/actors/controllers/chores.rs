//! Starts the chores that one request sets off.

use std::collections::HashMap;
use std::rc::Rc;

use applyrace_scenarios::format::ADMIN;
use futures::FutureExt;

use super::NAME;
use crate::actors::{ActorContext, Chore, Landed, Task};
use crate::history::Attempt;
use crate::strategy::ResolvedStrategy;

/// How many chores the trial has had for each purpose.
pub(super) type Counts = HashMap<String, u32>;

pub(super) struct Chores<'c> {
    pub(super) strategy: &'c Rc<ResolvedStrategy>,
    /// Of the request's step.
    pub(super) position: usize,
    pub(super) is_from_a_controller: bool,
    context: ActorContext,
    counts: &'c mut Counts,
    started: Vec<Chore>,
}

impl<'c> Chores<'c> {
    pub(super) fn new(
        strategy: &'c Rc<ResolvedStrategy>,
        context: ActorContext,
        landed: &Landed<'_>,
        counts: &'c mut Counts,
    ) -> Self {
        let (position, is_from_a_controller) = (landed.position, landed.by == NAME);
        Self { strategy, position, is_from_a_controller, context, counts, started: Vec::new() }
    }

    /// A task that follows the request, with a name that no other chore of the trial has.
    pub(super) fn task(&mut self, purpose: String) -> Task {
        let count = self.counts.entry(purpose.clone()).and_modify(|count| *count += 1).or_insert(1);
        let mut context = self.context.operation(&if *count == 1 { purpose } else { format!("{purpose} ({count})") });
        context.requester.after = vec![self.position];
        Task::new(context, self.strategy, ADMIN)
    }

    /// An object that has gone or changed meanwhile is no error to a controller: that write sets off its own chores.
    pub(super) fn start(&mut self, chore: impl Future<Output = Attempt> + 'static) {
        let tolerant = |result: Attempt| {
            result.or_else(|failure| if failure.is(404) || failure.is(409) { Ok(()) } else { Err(failure) })
        };
        self.started.push(chore.map(tolerant).boxed_local());
    }

    pub(super) fn into_started(self) -> Vec<Chore> {
        self.started
    }
}
