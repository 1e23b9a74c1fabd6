//! The built-in actor. An apply is a plan that refreshes, and then a walk of the graph by Terraform's rules:
//! a failure skips only what waits for it, everything else still runs, and nothing is rolled back.

mod resource;
mod script;

use std::cell::RefCell;
use std::rc::Rc;

use applyrace_engine::actor::{Actor, ActorContext};
use applyrace_engine::api::StoredObject;
use applyrace_engine::error::Result;
use applyrace_engine::gate::inbox::Message;
use applyrace_engine::history::{Attempt, ErrorClass, FailedOperation, Failure, Phase};
use applyrace_model::Role;
use applyrace_scenarios::format::{Operation, OperationKind, Scope};
use async_trait::async_trait;
use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use serde_json::Value;

use self::resource::{BuiltInProvider, ResourceState, has_drifted};
use crate::applies::Applies;
use crate::task::Task;
use crate::tokens::Tokens;

/// Runs the operations of a scenario that are commands, such as `kubectl apply`.
#[async_trait(?Send)]
pub trait CommandRunner {
    /// Runs one command to its end, with its requests scheduled as those of `task`.
    async fn run(&self, task: &mut Task, words: &[String]) -> Attempt;

    /// Undoes what the last trial's commands have done to their files.
    fn reset(&self) -> Result<()>;
}

/// An actor that carries out a scenario's own operations.
pub struct Operations {
    applies: Applies,
    /// `None` if no operation is a command.
    commands: Option<Rc<dyn CommandRunner>>,
    /// For each operation. A script that has succeeded is `Present`.
    states: RefCell<Vec<ResourceState>>,
}

#[async_trait(?Send)]
impl Actor for Operations {
    fn name(&self) -> &str {
        &self.applies.name
    }

    fn role(&self) -> Role {
        self.applies.role
    }

    async fn run(&self, phase: Phase, context: ActorContext) -> Vec<FailedOperation> {
        self.applies.run(phase, context, async |context, turn| self.apply(context, turn.scope).await).await
    }

    fn reset(&self, _: &[StoredObject]) -> Result<()> {
        let state = |operation: &Operation| match operation.work() {
            OperationKind::Update(_) | OperationKind::Destroy(_) => ResourceState::Present(Value::Null),
            OperationKind::Create(_) | OperationKind::Script(_) | OperationKind::Command(_) => ResourceState::Absent,
        };
        self.states.replace(self.applies.written.operations.values().map(state).collect());
        self.applies.reset();
        self.commands.as_ref().map_or(Ok(()), |commands| commands.reset())
    }
}

/// How one operation ended.
struct EndedOperation {
    index: usize,
    state: ResourceState,
    task: Task,
    result: Attempt,
}

impl Operations {
    /// `commands` runs the operations that are commands.
    pub fn new(applies: Applies, commands: Option<Rc<dyn CommandRunner>>) -> Self {
        Self { applies, commands, states: RefCell::default() }
    }

    fn task(&self, context: &ActorContext, index: usize, tokens: &Rc<Tokens>) -> Task {
        let operations = &self.applies.written.operations;
        let name = operations.get_index(index).map_or("", |(name, _)| name);
        let identity = operations[index].identity.as_deref().unwrap_or(self.applies.identity());
        Task { tokens: tokens.clone(), ..Task::new(context.operation(name), &self.applies.strategy, identity) }
    }

    fn state(&self, index: usize) -> ResourceState {
        self.states.borrow()[index].clone()
    }

    async fn apply(&self, context: &mut ActorContext, scope: Scope) -> Vec<FailedOperation> {
        let waits_for = self.applies.written.dependencies();
        let chosen = self.chosen(scope, &waits_for);
        let planned = context.now();
        let failures = self.plan(context, &chosen, &Rc::new(Tokens::new(planned, planned))).await;
        if !failures.is_empty() {
            return failures;
        }
        self.applies.await_approval(context).await;
        let tokens = Rc::new(Tokens::new(planned, context.now()));
        let ended = self.walk(context, &chosen, &waits_for, &tokens).await;
        self.finish(context, ended)
    }

    /// Keeps the states, puts what comes next after these steps, and returns the errors.
    fn finish(&self, context: &mut ActorContext, mut ended: Vec<EndedOperation>) -> Vec<FailedOperation> {
        ended.sort_by_key(|ended| ended.index);
        let (after, mut failures) = (&mut context.requester.after, Vec::new());
        for EndedOperation { index, state, task, result } in ended {
            self.states.borrow_mut()[index] = state;
            let requester = task.context.requester;
            after.extend(requester.after);
            failures.extend(result.err().map(|failure| FailedOperation {
                operation: requester.operation,
                failure,
                class: ErrorClass::Other,
            }));
        }
        after.sort_unstable();
        after.dedup();
        failures
    }

    /// Which operations an apply takes on.
    fn chosen(&self, scope: Scope, waits_for: &[Vec<usize>]) -> Vec<bool> {
        let is_named = |index: &usize| match scope {
            Scope::All | Scope::IfFailed => true,
            Scope::Destroys => self.applies.written.operations[*index].destroy.is_some(),
            Scope::Creates => self.applies.written.operations[*index].destroy.is_none(),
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
    async fn plan(&self, context: &mut ActorContext, chosen: &[bool], tokens: &Rc<Tokens>) -> Vec<FailedOperation> {
        let (mut refreshes, mut failures) = (Vec::new(), Vec::new());
        for (index, (name, operation)) in self.applies.written.operations.iter().enumerate() {
            let mut state = self.state(index);
            if !chosen[index] || state == ResourceState::Absent {
                continue;
            }
            let Some(resource) = operation.resource() else {
                continue;
            };
            if operation.prevent_destroy {
                let failure = Failure::GaveUp("Instance cannot be destroyed: it has prevent_destroy set".to_owned());
                failures.push(FailedOperation { operation: name.clone(), failure, class: ErrorClass::Other });
            } else if context.requester.apply > 1 || operation.update.is_some() {
                let mut task = self.task(context, index, tokens);
                refreshes.push(async move {
                    let result = BuiltInProvider::new(&mut task, resource).refresh(&mut state).await;
                    EndedOperation { index, state, task, result }
                });
            }
        }
        failures.extend(self.finish(context, join_all(refreshes).await));
        failures
    }

    fn has_work(&self, index: usize) -> bool {
        let operation = &self.applies.written.operations[index];
        match (operation.work(), &self.states.borrow()[index]) {
            (OperationKind::Destroy(_), state) => *state != ResourceState::Absent,
            (OperationKind::Script(_) | OperationKind::Command(_), ResourceState::Present(_)) => operation.rerun,
            (OperationKind::Create(resource) | OperationKind::Update(resource), ResourceState::Present(live)) => {
                has_drifted(resource, live)
            }
            (_, ResourceState::Absent | ResourceState::Tainted) => true,
        }
    }

    async fn walk(
        &self,
        context: &ActorContext,
        chosen: &[bool],
        waits_for: &[Vec<usize>],
        tokens: &Rc<Tokens>,
    ) -> Vec<EndedOperation> {
        let (written, count) = (&self.applies.written, chosen.len());
        let has_work: Vec<bool> = (0..count).map(|index| chosen[index] && self.has_work(index)).collect();
        let busy = has_work.iter().filter(|has| **has).count();
        let limit = written.parallelism.map(usize::from).filter(|&limit| limit < busy);
        let mut missing: Vec<usize> = waits_for.iter().map(Vec::len).collect();
        let mut dependents = vec![Vec::new(); count];
        for (index, others) in waits_for.iter().enumerate() {
            for &other in others.iter() {
                dependents[other].push(index);
            }
        }
        let mut causes = vec![Vec::new(); count];
        let mut free: Vec<usize> = (0..count).filter(|&index| missing[index] == 0).collect();
        let (mut running, mut all_ended) = (FuturesUnordered::new(), Vec::new());
        loop {
            for index in free.drain(..) {
                let mut task = self.task(context, index, tokens);
                let after = &mut task.context.requester.after;
                after.append(&mut causes[index]);
                after.sort_unstable();
                after.dedup();
                let (mut state, has_work) = (self.state(index), has_work[index]);
                running.push(async move {
                    let (commands, operation) = (self.commands.as_deref(), &written.operations[index]);
                    let result = if has_work {
                        perform(commands, &mut task, operation, &mut state, limit).await
                    } else {
                        Ok(())
                    };
                    EndedOperation { index, state, task, result }
                });
            }
            let Some(ended) = running.next().await else { return all_ended };
            let freed = if ended.result.is_ok() { dependents[ended.index].as_slice() } else { &[] };
            for &dependent in freed {
                causes[dependent].extend(&ended.task.context.requester.after);
                missing[dependent] -= 1;
                if missing[dependent] == 0 {
                    free.extend([dependent]);
                }
            }
            all_ended.push(ended);
        }
    }
}

async fn perform(
    commands: Option<&dyn CommandRunner>,
    task: &mut Task,
    operation: &Operation,
    state: &mut ResourceState,
    limit: Option<usize>,
) -> Attempt {
    if operation.when.is_some() {
        task.context.await_trigger().await;
    }
    if let Some(limit) = limit {
        task.context.take_slot(limit).await;
    }
    let (was_absent, mut attempts) = (*state == ResourceState::Absent, 1);
    let result = loop {
        let result = match operation.work() {
            OperationKind::Create(resource) | OperationKind::Update(resource) => {
                BuiltInProvider::new(task, resource).write(state).await
            }
            OperationKind::Destroy(resource) => BuiltInProvider::new(task, resource).destroy(state).await,
            OperationKind::Script(steps) => script::run(task, steps).await,
            OperationKind::Command(words) => match commands {
                Some(commands) => commands.run(task, words).await,
                None => Err(Failure::harness_error("no program was made ready")),
            },
        };
        match (&result, operation.resource()) {
            (Ok(()), None) => *state = ResourceState::Present(Value::Null),
            (Err(_), None) => *state = ResourceState::Absent,
            // A process that is killed has not yet recorded the object that it was making.
            (Err(Failure::Killed), Some(_)) if was_absent => *state = ResourceState::Absent,
            (_, Some(_)) => {}
        }
        let retry = operation.retry.as_ref().filter(|retry| attempts < retry.attempts.get());
        match (&result, retry) {
            (Err(failure @ (Failure::Request(_) | Failure::GaveUp(_))), Some(retry))
                if retry.codes.is_empty() || failure.is_among(&retry.codes) =>
            {
                task.context.sleep(retry.delay).await;
            }
            _ => break result,
        }
        attempts += 1;
    };
    if limit.is_some() {
        task.context.tell(Message::FreeSlot);
    }
    result
}
