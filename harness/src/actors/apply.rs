//! An actor's applies: a plan that refreshes, and then a walk of the graph by Terraform's rules.
//! A failure skips only what waits for it, everything else still runs, and nothing is rolled back.

use std::rc::Rc;

use applyrace_scenarios::format::{ADMIN, Actor, Operation, Role, Scope, Work};
use applyrace_scenarios::{Span, Time};
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use serde_json::Value;

use super::credentials::Phase;
use super::resource::{Provider, State, has_drifted};
use super::thread::{Thread, Venue};
use super::{Attempt, Errors, Failure, Pace, Terraform, command, script};
use crate::lobby::{Visitor, Wish};

pub(crate) const DEFAULT_GAP: Time = Time::minutes(1);

/// An actor, and what its applies so far have left.
pub(crate) struct Run<'a> {
    venue: Venue<'a>,
    pub(crate) name: &'a str,
    pub(crate) role: Role,
    actor: &'a Actor,
    /// For each operation. A script that has succeeded is `Present`.
    states: Vec<State>,
    after: Vec<usize>,
    pub(crate) applies: u32,
    /// Of the last apply, each with its operation's name.
    pub(crate) failures: Vec<(String, Failure)>,
}

impl<'a> Run<'a> {
    pub(crate) fn new(venue: Venue<'a>, role: Role, name: &'a str, actor: &'a Actor) -> Self {
        let state = |operation: &Operation| match operation.work() {
            Work::Update(_) | Work::Destroy(_) => State::Present(Value::Null),
            Work::Create(_) | Work::Script(_) | Work::Command(_) => State::Absent,
        };
        let states = actor.operations.values().map(state).collect();
        Self { venue, name, role, actor, states, after: Vec::new(), applies: 0, failures: Vec::new() }
    }

    pub(crate) async fn run(mut self) -> Self {
        let scopes = if self.actor.applies.is_empty() { &[Scope::All] } else { &self.actor.applies[..] };
        for &scope in scopes {
            let has_flaw = self.failures.iter().any(|(_, failure)| matches!(failure, Failure::Flaw(_)));
            if !has_flaw && (scope != Scope::IfFailed || self.applies == 0 || !self.failures.is_empty()) {
                self.apply(scope).await;
            }
        }
        self
    }

    /// Runs its last apply once more.
    pub(crate) async fn again(mut self) -> Self {
        self.apply(self.actor.applies.last().copied().unwrap_or(Scope::All)).await;
        self
    }

    fn thread(&self, operation: &str) -> Thread<'a> {
        let (actor, operation) = (self.name.to_owned(), operation.to_owned());
        Thread::new(
            self.venue.clone(),
            Visitor {
                actor,
                operation,
                role: self.role,
                is_prompt: false,
                apply: self.applies,
                after: self.after.clone(),
            },
        )
    }

    fn thread_of(&self, index: usize, phase: &Rc<Phase>) -> Thread<'a> {
        let name = self.actor.operations.get_index(index).map_or("", |(name, _)| name);
        let identity = self.actor.operations[index]
            .identity
            .as_ref()
            .or(self.actor.identity.as_ref())
            .map_or(ADMIN, String::as_str);
        Thread { identity, phase: phase.clone(), ..self.thread(name) }
    }

    async fn apply(&mut self, scope: Scope) {
        if self.applies > 0 {
            self.thread("the gap between applies").sleep(self.actor.gap.unwrap_or(Span::from(DEFAULT_GAP))).await;
        }
        self.applies += 1;
        self.failures.clear();
        if let Some(terraform) = self.venue.terraform().filter(|_| self.role == Role::Actor) {
            self.failures = self.apply_with(terraform, scope).await.err().unwrap_or_default();
            return;
        }
        let waits_for = self.actor.dependencies();
        let chosen = self.chosen(scope, &waits_for);
        let planned = self.venue.lobby.now();
        self.plan(&chosen, &Rc::new(Phase::new(planned, planned))).await;
        if self.failures.is_empty() {
            self.thread("the wait for approval").sleep(self.actor.approval).await;
            self.walk(&chosen, &waits_for, &Rc::new(Phase::new(planned, self.venue.lobby.now()))).await;
        }
    }

    async fn apply_with(&self, terraform: &Terraform, scope: Scope) -> Result<(), Errors> {
        let (identity, now) = (self.actor.identity.as_deref().unwrap_or(ADMIN), self.venue.lobby.now());
        let mut thread = Thread { identity, phase: Rc::new(Phase::new(now, now)), ..self.thread("") };
        let planned = match self.applies {
            1 => terraform.first_plan(),
            _ => terraform.plan(&mut thread, "later", scope, Pace::Scheduled).await?,
        };
        let Some(planned) = planned else { return Ok(()) };
        self.thread("the wait for approval").sleep(self.actor.approval).await;
        thread.phase = Rc::new(Phase::new(now, thread.now()));
        terraform.apply(&mut thread, planned, self.actor.parallelism.map(usize::from), Pace::Scheduled).await
    }

    /// Which operations an apply takes on.
    fn chosen(&self, scope: Scope, waits_for: &[Vec<usize>]) -> Vec<bool> {
        let is_named = |index: &usize| match scope {
            Scope::All | Scope::IfFailed => true,
            Scope::Destroys => self.actor.operations[*index].destroy.is_some(),
            Scope::Creates => self.actor.operations[*index].destroy.is_none(),
        };
        let mut chosen = vec![false; waits_for.len()];
        let mut needed: Vec<usize> = (0..waits_for.len()).filter(is_named).collect();
        while let Some(index) = needed.pop() {
            if !std::mem::replace(&mut chosen[index], true) {
                needed.extend(&waits_for[index]);
            }
        }
        chosen
    }

    /// The first apply is of a plan made before the trial, so only its updates have to look.
    async fn plan(&mut self, chosen: &[bool], phase: &Rc<Phase>) {
        let mut refreshes = Vec::new();
        for (index, (name, operation)) in self.actor.operations.iter().enumerate() {
            let mut state = self.states[index].clone();
            let Some(resource) = operation.resource().filter(|_| chosen[index] && state != State::Absent) else {
                continue;
            };
            if operation.prevent_destroy {
                self.failures.push((
                    name.clone(),
                    Failure::GaveUp("Instance cannot be destroyed: it has prevent_destroy set".to_owned()),
                ));
            } else if self.applies > 1 || operation.update.is_some() {
                let mut thread = self.thread_of(index, phase);
                refreshes.push(async move {
                    let result = Provider::new(&mut thread, resource).refresh(&mut state).await;
                    (index, state, thread.visitor, result)
                });
            }
        }
        for (index, state, visitor, result) in join_all(refreshes).await {
            self.states[index] = state;
            self.after.extend(visitor.after);
            self.failures.extend(result.err().map(|failure| (visitor.operation, failure)));
        }
    }

    fn has_work(&self, index: usize) -> bool {
        let operation = &self.actor.operations[index];
        match (operation.work(), &self.states[index]) {
            (Work::Destroy(_), state) => *state != State::Absent,
            (Work::Script(_) | Work::Command(_), State::Present(_)) => operation.rerun,
            (Work::Create(resource) | Work::Update(resource), State::Present(live)) => has_drifted(resource, live),
            (_, State::Absent | State::Tainted) => true,
        }
    }

    async fn walk(&mut self, chosen: &[bool], waits_for: &[Vec<usize>], phase: &Rc<Phase>) {
        let count = chosen.len();
        let has_work: Vec<bool> = (0..count).map(|index| chosen[index] && self.has_work(index)).collect();
        let limit = self
            .actor
            .parallelism
            .map(usize::from)
            .filter(|&limit| limit < has_work.iter().filter(|has| **has).count());
        let mut missing: Vec<usize> = waits_for.iter().map(Vec::len).collect();
        let mut dependents = vec![Vec::new(); count];
        waits_for
            .iter()
            .enumerate()
            .for_each(|(index, others)| others.iter().for_each(|&other| dependents[other].push(index)));
        let mut causes = vec![Vec::new(); count];
        let mut free: Vec<usize> = (0..count).filter(|&index| missing[index] == 0).collect();
        let (mut running, mut ended) = (FuturesUnordered::new(), Vec::new());
        let actor = self.actor;
        loop {
            for index in free.drain(..) {
                let mut thread = self.thread_of(index, phase);
                thread.visitor.after.append(&mut causes[index]);
                thread.visitor.after.sort_unstable();
                thread.visitor.after.dedup();
                let (mut state, has_work) = (self.states[index].clone(), has_work[index]);
                running.push(async move {
                    let result = if has_work {
                        perform(&mut thread, &actor.operations[index], &mut state, limit).await
                    } else {
                        Ok(())
                    };
                    (index, state, thread.visitor, result)
                });
            }
            let Some((index, state, visitor, result)) = running.next().await else { break };
            self.states[index] = state;
            for &dependent in dependents[index].iter().filter(|_| result.is_ok()) {
                causes[dependent].extend(&visitor.after);
                missing[dependent] -= 1;
                free.extend((missing[dependent] == 0).then_some(dependent));
            }
            ended.push((index, visitor, result));
        }
        ended.sort_by_key(|(index, ..)| *index);
        for (_, visitor, result) in ended {
            self.after.extend(visitor.after);
            self.failures.extend(result.err().map(|failure| (visitor.operation, failure)));
        }
        self.after.sort_unstable();
        self.after.dedup();
    }
}

async fn perform<'a>(
    thread: &mut Thread<'a>,
    operation: &'a Operation,
    state: &mut State,
    limit: Option<usize>,
) -> Attempt {
    thread.await_trigger().await;
    if let Some(limit) = limit {
        thread.take_slot(limit).await;
    }
    let (was_absent, mut attempts) = (*state == State::Absent, 1);
    let result = loop {
        let result = match operation.work() {
            Work::Create(resource) | Work::Update(resource) => Provider::new(thread, resource).write(state).await,
            Work::Destroy(resource) => Provider::new(thread, resource).destroy(state).await,
            Work::Script(steps) => script::run(thread, steps).await,
            Work::Command(words) => command::run(thread, words, Pace::Scheduled).await,
        };
        match (&result, operation.resource()) {
            (Ok(()), None) => *state = State::Present(Value::Null),
            (Err(_), None) => *state = State::Absent,
            // A process that is killed has not yet recorded the object that it was making.
            (Err(Failure::Killed), Some(_)) if was_absent => *state = State::Absent,
            (_, Some(_)) => {}
        }
        let retry = operation.retry.as_ref().filter(|retry| attempts < retry.attempts.get());
        match (&result, retry) {
            (Err(failure @ (Failure::Api(..) | Failure::GaveUp(_))), Some(retry))
                if retry.codes.is_empty() || failure.is_among(&retry.codes) =>
            {
                thread.sleep(retry.delay).await;
            }
            _ => break result,
        }
        attempts += 1;
    };
    if limit.is_some() {
        thread.tell(Wish::FreeSlot);
    }
    result
}
