//! Starts the reactions that one request sets off.

use std::collections::HashMap;
use std::rc::Rc;

use applyrace_engine::actor::{ActorContext, LandedWrites, Reaction};
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::{Attempt, Phase};
use applyrace_scenarios::format::ADMIN;
use futures::FutureExt;

use crate::api::CONTROLLERS;
use crate::strategy::ResolvedStrategy;
use crate::task::Task;

/// How many reactions the trial has had for each purpose.
pub(super) type Counts = HashMap<String, u32>;

pub(super) struct Reactions<'c> {
    pub(super) strategy: &'c Rc<ResolvedStrategy>,
    /// The position of the request's step in the trace.
    pub(super) position: usize,
    pub(super) is_from_a_controller: bool,
    /// Outside the race every reaction is immediate.
    pub(super) is_in_race: bool,
    context: &'c ActorContext,
    scheduling: Scheduling,
    counts: &'c mut Counts,
    started: Vec<Reaction>,
}

impl<'c> Reactions<'c> {
    pub(super) fn new(
        strategy: &'c Rc<ResolvedStrategy>,
        context: &'c ActorContext,
        scheduling: Scheduling,
        landed: &LandedWrites<'_>,
        counts: &'c mut Counts,
    ) -> Self {
        let (position, is_from_a_controller) = (landed.position, landed.by == CONTROLLERS);
        let is_in_race = landed.phase == Phase::Race;
        Self { strategy, position, is_from_a_controller, is_in_race, context, scheduling, counts, started: Vec::new() }
    }

    /// A task that follows the request, with a name that no other reaction of the trial has.
    pub(super) fn task(&mut self, purpose: String) -> Task {
        self.task_as(self.scheduling, purpose)
    }

    /// The same, scheduled otherwise than the controller's reactions mostly are.
    pub(super) fn task_as(&mut self, scheduling: Scheduling, purpose: String) -> Task {
        let count = self.counts.entry(purpose.clone()).and_modify(|count| *count += 1).or_insert(1);
        let mut context = self.context.operation(&if *count == 1 { purpose } else { format!("{purpose} ({count})") });
        context.requester.after = vec![self.position];
        context.requester.scheduling = if self.is_in_race { scheduling } else { Scheduling::Immediate };
        Task::new(context, self.strategy, ADMIN)
    }

    /// An object that has gone or changed meanwhile is no error to a controller: that write sets off its own reactions.
    pub(super) fn start(&mut self, reaction: impl Future<Output = Attempt> + 'static) {
        let tolerant = |result: Attempt| {
            result.or_else(|failure| if failure.is(404) || failure.is(409) { Ok(()) } else { Err(failure) })
        };
        self.started.push(reaction.map(tolerant).boxed_local());
    }

    pub(super) fn into_started(self) -> Vec<Reaction> {
        self.started
    }
}
