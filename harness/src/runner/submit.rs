//! Leaves a program's requests, and the starts of its operations, at the gate.

use std::collections::VecDeque;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::api::{Answered, Call, Continuation, Credential, Handling, Sender, StepCall};
use applyrace_engine::gate::filters::faults;
use applyrace_engine::gate::inbox::{Admission, Message, Released, Scheduling, Wakening};
use applyrace_engine::gate::listener::HeldRequest;
use applyrace_engine::history::{Note, World};
use applyrace_model::Time;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;

use super::operation::ProviderCall;
use super::requests::{Arrival, sort_key};
use super::state::ProgramState;
use super::{OperationId, Pace, SignIn};

/// One call of one operation. Identical requests that are released as one step share it.
pub(super) struct Submitted {
    pub(super) call: Call,
    pub(super) sender: OperationId,
    pub(super) requests: Vec<HeldRequest>,
}

/// The trial's answer to something that was left at the gate.
pub(super) enum GateAnswer {
    Released(Box<Submitted>, Released),
    /// The start of an operation has been taken as the step at this position.
    Started(OperationId, usize),
    /// What becomes of a request that is passed through.
    Identified(Box<Submitted>, Admission),
    /// Something has happened that the program's watches may have seen.
    Woken(Wakening),
}

pub(super) struct Submitter<'p> {
    pub(super) context: &'p mut ActorContext,
    pub(super) sign_in: &'p dyn SignIn,
    pub(super) pace: Pace,
    pub(super) world: World,
    /// Whether any actor can write while the program runs.
    pub(super) may_meet_writes: bool,
    /// How many operations may run at once.
    pub(super) limit: Option<usize>,
    pub(super) answers: FuturesUnordered<LocalBoxFuture<'static, GateAnswer>>,
    pub(super) is_awaiting_write: bool,
}

/// How long the sleeps that an operation has waited for took.
fn slept_before(state: &ProgramState<'_>, sender: &OperationId) -> Time {
    state.apply.as_ref().map(|apply| apply.slept_before(sender)).unwrap_or_default()
}

impl Submitter<'_> {
    /// The credential of a request, or with none, of whatever the operation sends first.
    fn credential(&self, state: &ProgramState<'_>, sender: &OperationId, held: Option<&HeldRequest>) -> Credential {
        self.sign_in.credential(&sender.address, held, slept_before(state, sender))
    }

    /// The context of one of the program's operations, after the steps at these positions.
    fn context_of(&self, operation: &str, after: Vec<usize>) -> ActorContext {
        let mut context = self.context.clone();
        context.requester.operation += operation;
        context.requester.after = after;
        context
    }

    fn ask<T: 'static>(
        &mut self,
        context: &ActorContext,
        message: impl FnOnce(oneshot::Sender<T>) -> Message + 'static,
        answer: impl FnOnce(T) -> GateAnswer + 'static,
    ) {
        self.answers.push(context.ask(message).map(answer).boxed_local());
    }

    /// Leaves each fresh request at the gate, in the way that its API asks for.
    pub(super) fn submit_requests(&mut self, state: &mut ProgramState<'_>) {
        let senders = state.attribution.senders(&state.requests);
        let mut fresh: VecDeque<_> = std::mem::take(&mut state.requests.fresh).into_iter().zip(senders).collect();
        while let Some((arrival, sender)) = fresh.pop_front() {
            if let Some(arrival) = self.defer_without_slot(state, &sender, arrival) {
                self.submit_request(state, arrival, sender, &mut fresh);
            }
        }
        if state.requests.is_watching() && !std::mem::replace(&mut self.is_awaiting_write, true) {
            // A scenario's own time-outs are among its results, so only a change's wait is cut short.
            let mut awaited = Vec::new();
            if self.world == World::Open {
                let conversations = state.attribution.running.values().flat_map(|it| it.conversations.values());
                awaited.extend(conversations.flat_map(|conversation| conversation.awaited()));
            }
            self.ask(
                &self.context_of("", Vec::new()),
                |reply| Message::AwaitWrite { awaited, reply },
                GateAnswer::Woken,
            );
        }
    }

    /// `later` are the fresh requests after this one, of which its duplicates are the first.
    fn submit_request(
        &mut self,
        state: &mut ProgramState<'_>,
        Arrival { mut call, held, .. }: Arrival,
        sender: OperationId,
        later: &mut VecDeque<(Arrival, OperationId)>,
    ) {
        let (credential, key) = (self.credential(state, &sender, Some(&held)), sort_key(&call));
        let is_duplicate =
            |(other, its_sender): &(Arrival, OperationId)| *its_sender == sender && sort_key(&other.call) == key;
        let (is_applying, slept) = (state.attribution.is_applying(), slept_before(state, &sender));
        let Some(operation) = state.attribution.running.get_mut(&sender) else { return };
        let (label, behaviour) = (operation.label.clone(), operation.behaviour());
        call.request.extensions_mut().extend(operation.planned.marks.clone());
        let known = Sender {
            label: label.as_ref(),
            is_provider: is_applying && operation.provisioner.is_none(),
            credential: &credential,
            behaviour: &behaviour,
            is_applying,
            is_scheduled: self.pace == Pace::Scheduled,
            has_duplicates: later.front().is_some_and(is_duplicate),
            may_meet_writes: self.may_meet_writes,
            world: self.world,
        };
        let handling =
            operation.conversation(call.object.kind.system, &self.context.classifiers).classify(&mut call, &known);

        let mut requests = vec![held];
        if matches!(&handling, Handling::Step(step) if step.takes_duplicates) {
            let duplicates = later.iter().take_while(|other| is_duplicate(other)).count();
            requests.extend(later.drain(..duplicates).map(|(other, _)| other.held));
        }
        operation.waiting += requests.len();
        state.requests.held += 1;
        let request = call.request.clone();
        let submitted = Box::new(Submitted { call, sender, requests });
        match handling {
            Handling::Step(step) => {
                let StepCall { mut sending, after, caveat, waited, .. } = *step;
                // Operations retry side by side, so their waits do not add up.
                self.context.delay_until(slept + waited);
                if let Some(caveat) = caveat {
                    self.context.tell(Message::Note(Note::Caveat(caveat)));
                }
                sending.labels.extend(label);
                let mut causes = state.causes.clone();
                for cause in operation.last.into_iter().chain(after) {
                    if !causes.contains(&cause) {
                        causes.push(cause);
                    }
                }
                causes.append(&mut operation.causes);
                let message = |reply| Message::Send { request: Box::new(request), sending, reply };
                self.ask(&self.context_of(&operation.name(), causes), message, |released| {
                    GateAnswer::Released(submitted, released)
                });
            }
            Handling::Passthrough => {
                let message = |reply| Message::Identify { credential, reply };
                self.ask(&self.context_of("", Vec::new()), message, |admission| {
                    GateAnswer::Identified(submitted, admission)
                });
            }
            Handling::Immediate(sending) => {
                let mut context = self.context.operation("a read that is no step");
                context.requester.scheduling = Scheduling::Immediate;
                self.answers.push(Box::pin(async move {
                    let reply = context.send(request, *sending).await;
                    GateAnswer::Released(submitted, Released { position: None, reply })
                }));
            }
            Handling::Repeat(reply) => {
                self.answers
                    .push(Box::pin(async { GateAnswer::Released(submitted, Released { position: None, reply }) }));
            }
        }
    }

    /// If `released` is only for the start of a slow operation, asks for its end, and keeps the request until then.
    /// Otherwise the request is handed back.
    pub(super) fn await_end(
        &mut self,
        state: &mut ProgramState<'_>,
        submitted: Box<Submitted>,
        released: &Released,
    ) -> Option<Box<Submitted>> {
        let Some(operation) = state.attribution.running.get_mut(&submitted.sender) else { return Some(submitted) };
        let has_more_waiting = operation.waiting > submitted.requests.len();
        let answered =
            Answered { call: &submitted.call, position: released.position, reply: &released.reply, has_more_waiting };
        let conversation = operation.conversation(submitted.call.object.kind.system, &self.context.classifiers);
        let Some(Continuation { call, mut sending, after, takes }) = conversation.continuation(&answered) else {
            return Some(submitted);
        };
        sending.labels.extend(operation.label.clone());
        let context = self.context_of(&operation.name(), Vec::from_iter(after));
        state.requests.held += 1;
        self.answers.push(Box::pin(async move {
            if let Some(span) = takes {
                context.sleep(span).await;
            }
            let request = Box::new(call.request.clone());
            let released = context.ask(|reply| Message::Send { request, sending, reply }).await;
            GateAnswer::Released(Box::new(Submitted { call, ..*submitted }), released)
        }));
        None
    }

    /// Makes a step of the start of each operation that the relay holds.
    pub(super) fn submit_starts(&mut self, state: &mut ProgramState<'_>) {
        self.free_slots_and_locks(state);
        let mut queued = Vec::new();
        for (id, operation) in &mut state.attribution.running {
            operation.provider_call = match std::mem::take(&mut operation.provider_call) {
                ProviderCall::Held(start) => {
                    queued.push(id.clone());
                    ProviderCall::Queued(start)
                }
                other => other,
            };
        }
        for id in queued {
            self.submit_start(state, id);
        }
    }

    fn submit_start(&mut self, state: &mut ProgramState<'_>, id: OperationId) {
        let credential = self.credential(state, &id, None);
        let Some(operation) = state.attribution.running.get_mut(&id) else { return };
        let after = state.causes.iter().copied().chain(std::mem::take(&mut operation.causes)).collect();
        let limit = if operation.has_slot { None } else { self.limit };
        let mut reads = operation.planned.start_reads.clone();
        if let Some(lock) = &operation.lock {
            reads.merge(&lock.footprint);
        }
        // Nothing starts in a program that has been killed.
        reads.merge(&faults::footprint(&self.context.requester.actor, &[]));
        let (label, lock) = (operation.label.clone(), operation.lock.as_ref().map(|lock| lock.key));
        let credential = operation.planned.signs_in_at_start.then_some(credential);
        state.requests.held += 1;
        self.ask(
            &self.context_of(&operation.name(), after),
            move |reply| Message::Start { limit, lock, reads, credential, label, reply },
            |position| GateAnswer::Started(id, position),
        );
    }

    /// The tool runs a provisioner without asking any provider, so under a limit on parallelism its first request stands
    /// for its start. A request that need not wait for that is handed back.
    fn defer_without_slot(
        &mut self,
        state: &mut ProgramState<'_>,
        sender: &OperationId,
        arrival: Arrival,
    ) -> Option<Arrival> {
        match state.attribution.running.get_mut(sender) {
            Some(operation) if self.limit.is_some() && operation.provisioner.is_some() && !operation.has_slot => {
                operation.deferred.push(arrival);
                if operation.deferred.len() == 1 {
                    self.submit_start(state, sender.clone());
                }
                None
            }
            _ => Some(arrival),
        }
    }

    /// Tells the trial what the operations that have ended no longer hold.
    fn free_slots_and_locks(&self, state: &mut ProgramState<'_>) {
        for _ in 0..std::mem::take(&mut state.attribution.freed_slots) {
            self.context.tell(Message::FreeSlot);
        }
        for lock in state.attribution.freed_locks.drain(..) {
            self.context.tell(Message::Unlock(lock));
        }
    }

    /// Gives up every slot and lock, once the program has ended or been killed.
    pub(super) fn free_all(&self, state: &mut ProgramState<'_>) {
        for operation in state.attribution.running.values() {
            state.attribution.freed_slots += usize::from(operation.has_slot);
            state.attribution.freed_locks.extend(operation.held_lock);
        }
        self.free_slots_and_locks(state);
    }
}
