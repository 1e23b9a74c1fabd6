//! One trial: wait until every actor is at the gate, asleep or finished; take the step that the
//! scheduler chooses; tell the checkers and the actors what it wrote; and again.

mod experiment;
mod findings;
mod idle;
mod runner;
mod waiting;

use std::ops::RangeBounds;
use std::sync::Arc;
use std::time::Duration;

use applyrace_model::{ReasonKind, Role, ScenarioPart, Time};
use futures::FutureExt;
use futures::channel::oneshot::Sender;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use tracing::{Instrument, debug, debug_span};

pub use self::experiment::{ApiWithParts, Budget, Experiment, Trigger};
pub(crate) use self::experiment::{Control, EdgeAdvice};
use self::findings::TrialFindings;
use self::idle::{IdlePrograms, Poll};
pub use self::runner::{Runner, TrialResult};
use self::waiting::{Waiter, Waiting, WaitingStart};
use crate::actor::{Actor, ActorContext, LandedWrites};
use crate::api::{Apis, Call, Classifiers};
use crate::checker::{Checker, Moment};
use crate::gate::filters::FilterContext;
use crate::gate::inbox::{Inbox, Message, Released, Requester};
use crate::gate::{Gate, HeldCall};
use crate::history::{
    Attempt, Exchange, FailedOperation, Failure, Halt, Hang, History, Outcome, Phase, Point, Record, Reference, Write,
};
use crate::search::{ChoiceKind, Decider, Footprint, Guided, Scheduler, Step, StepName, TraceEvent};

/// In one phase.
const MAX_STEPS: usize = 20_000;
/// Only a program can be this slow to come to rest.
const SETTLE_DEADLINE: Duration = Duration::from_secs(600);

enum Done {
    /// An actor, by its index, with its errors.
    Actor(usize, Vec<FailedOperation>),
    Reaction(Attempt),
}

struct Trial<'t> {
    apis: Apis<'t>,
    classifiers: Classifiers,
    gate: Gate<'t>,
    actors: &'t [Box<dyn Actor>],
    checkers: &'t [Box<dyn Checker>],
    triggers: &'t [Trigger],
    reference: Option<&'t Reference>,
    /// One for each actor.
    contexts: Vec<ActorContext>,
    inbox: Arc<Inbox>,
    phase: Phase,
    running: FuturesUnordered<LocalBoxFuture<'t, Done>>,
    /// How many of those the phase has to wait for.
    unfinished: usize,
    waiting: Waiting,
    idle: IdlePrograms,
    findings: TrialFindings,
    history: History,
}

fn filter_context<'c, 'a>(
    apis: &'c mut Apis<'a>,
    history: &'c mut History,
    phase: Phase,
    now: Time,
) -> FilterContext<'c, 'a> {
    FilterContext { apis, phase, now, used: &mut history.used, notes: &mut history.notes }
}

impl<'t> Trial<'t> {
    fn new(experiment: &'t mut Experiment, apis: Apis<'t>) -> Self {
        let Experiment { filters, actors, checkers, triggers, redactor, reference, .. } = experiment;
        let watched = checkers.iter().filter_map(|checker| checker.watches());
        let watched = watched.chain(triggers.iter().map(|trigger| trigger.when.reads())).collect();
        let (inbox, classifiers) = (Arc::<Inbox>::default(), apis.classifiers());
        Self {
            gate: Gate { filters, watched, redactor },
            contexts: actors
                .iter()
                .map(|actor| ActorContext::new(inbox.clone(), classifiers.clone(), actor.name(), actor.role()))
                .collect(),
            reference: reference.as_ref(),
            phase: Phase::Race,
            running: FuturesUnordered::new(),
            unfinished: 0,
            waiting: Waiting::new(triggers.len()),
            idle: IdlePrograms::default(),
            findings: TrialFindings::default(),
            history: History {
                actors: actors.iter().map(|actor| actor.name().to_owned()).collect(),
                failures: vec![Vec::new(); actors.len()],
                ..History::default()
            },
            apis,
            classifiers,
            actors,
            checkers,
            triggers,
            inbox,
        }
    }

    fn into_history(self) -> History {
        self.history
    }

    fn now(&self) -> Time {
        self.inbox.now()
    }

    /// The clock, with the sleeps that did not move it.
    fn elapsed(&self) -> Time {
        self.inbox.now() + self.inbox.delay()
    }

    async fn race(&mut self, scheduler: &mut dyn Scheduler) -> Result<(), Halt> {
        self.start(Phase::Race, ..);
        self.check(Moment::Start, None).await?;
        let mut decider = Decider::new(scheduler);
        let ended = self.run_until_quiet(&mut decider).await;
        self.history.choices = decider.into_choices();
        self.history.spent.outage = self.findings.longest_outage(self.elapsed());
        ended
    }

    async fn judge(&mut self) -> Result<Outcome, Halt> {
        if !self.history.has_errors() {
            self.run_unscheduled(Phase::Inspect, ..).await?;
        }
        self.check(Moment::End, None).await?;
        self.findings.take_outcome(&self.history, self.reference)
    }

    /// How it ends after each actor's last apply once more, one actor at a time.
    async fn recover(&mut self) -> Result<Outcome, Halt> {
        for index in 0..self.actors.len() {
            self.run_unscheduled(Phase::Recover, index..=index).await?;
        }
        self.judge().await
    }

    /// Runs a phase other than the race, for the actors with these indexes. It adds nothing to the cost or the notes.
    async fn run_unscheduled(&mut self, phase: Phase, actors: impl RangeBounds<usize>) -> Result<(), Halt> {
        let (spent, notes) = (self.history.spent, self.history.notes.clone());
        self.start(phase, actors);
        let mut as_they_come = Guided::default();
        let ended =
            self.run_until_quiet(&mut Decider::new(&mut as_they_come)).instrument(debug_span!("phase", ?phase)).await;
        (self.history.spent, self.history.notes) = (spent, notes);
        ended
    }

    fn start(&mut self, phase: Phase, chosen: impl RangeBounds<usize>) {
        self.phase = phase;
        for (index, actor) in self.actors.iter().enumerate().filter(|(index, _)| chosen.contains(index)) {
            if actor.role() == Role::Actor || phase == Phase::Race {
                self.unfinished += usize::from(actor.role() == Role::Actor);
                let run = actor.run(phase, self.contexts[index].clone());
                self.running.push(run.map(move |failures| Done::Actor(index, failures)).boxed_local());
            }
        }
    }

    /// The future is boxed so that it is compiled once, and not again for each phase.
    fn run_until_quiet<'r>(&'r mut self, decider: &'r mut Decider<'_>) -> LocalBoxFuture<'r, Result<(), Halt>> {
        let limit = self.history.records.len() + MAX_STEPS;
        Box::pin(async move {
            loop {
                // Steps that reach no server never wait, and an interrupt must still get its turn.
                tokio::task::coop::consume_budget().await;
                while self.settle(decider).await? {}
                if let Some(step) = self.waiting.immediate() {
                    self.take_step(&step, decider).await?;
                    continue;
                }
                let ready = self.waiting.ready();
                if let Some(first) = ready.first() {
                    if self.history.records.len() >= limit {
                        return Err(Hang::TooManySteps { steps: MAX_STEPS, next: Box::new(first.name.clone()) }.into());
                    }
                    let (step, position) = (ready[decider.step(&ready)?].clone(), self.history.records.len());
                    let event = TraceEvent { step: step.clone(), at: self.now() };
                    self.history.records.push(Record {
                        event,
                        elapsed: self.elapsed(),
                        phase: self.phase,
                        origin: self.waiting.origin(&step, &self.history.records),
                        exchange: None,
                    });
                    self.history.records[position].exchange = self.take_step(&step, decider).await?;
                } else if let Some(next) = self.waiting.next_timer(self.unfinished == 0) {
                    self.inbox.set_clock(next);
                    self.waiting.ring(next);
                    self.idle.clock_moved();
                } else if self.unfinished == 0 {
                    return Ok(());
                } else if self.idle.is_empty() {
                    return Err(self.waiting.untriggered().into());
                } else {
                    self.idle.let_time_pass(&mut self.history)?;
                }
            }
        })
    }

    /// Lets the actors run, and takes in their messages. True if an answer has set one going again.
    async fn settle(&mut self, decider: &mut Decider<'_>) -> Result<bool, Halt> {
        let settled = tokio::time::timeout(SETTLE_DEADLINE, self.inbox.settle(&mut self.running)).await;
        let (finished, messages) = settled.map_err(|_| Hang::Silent)?;
        finished.into_iter().try_for_each(|done| self.retire(done))?;
        let mut is_going = false;
        for (requester, message) in messages {
            is_going |= self.receive(requester, message, decider).await?;
        }
        Ok(is_going)
    }

    /// True if the message is answered at once.
    async fn receive(
        &mut self,
        requester: Requester,
        message: Message,
        decider: &mut Decider<'_>,
    ) -> Result<bool, Halt> {
        let now = self.now();
        match message {
            Message::Send { request, sending, reply } => {
                let unknown = || {
                    Halt::Unjudged(
                        ReasonKind::HarnessError
                            .because(format!("{} asked for something that is not a resource", requester.actor)),
                    )
                };
                let call = Call { is_poll: sending.is_poll, ..self.classifiers.parse(&request).ok_or_else(unknown)? };
                let held = Box::new(HeldCall { name: StepName::default(), call, requester, sending });
                match self.waiting.unchanged(&self.history.records, &held.sending.repeats, now) {
                    Some(reads) => self.idle.hold(Poll { reads, held, reply }),
                    None => self.hold(held, reply).await?,
                }
            }
            Message::Start { limit, lock, mut reads, credential, label, reply } => {
                if let Some(credential) = credential {
                    let context = &mut filter_context(&mut self.apis, &mut self.history, self.phase, now);
                    reads.merge(&self.gate.identity_footprint(&requester, &credential, context).await?);
                }
                self.waiting.queue(requester, reads, WaitingStart { limit, lock, label, reply });
            }
            Message::FreeSlot => self.waiting.free_slot(&requester.actor),
            Message::Unlock(lock) => self.waiting.unlock(lock),
            Message::Sleep { length, timer, reply } => self.waiting.set_timer(now + length, timer, reply),
            Message::AwaitWrite { awaited, reply } => self.idle.await_write(awaited, reply),
            Message::Note(note) => self.history.notes.extend([note]),
            Message::Apply => self.history.spent.applies += u32::from(requester.role == Role::Actor),
            Message::AwaitTrigger { reply } => {
                let is_own = |it: &Trigger| (&it.actor, &it.operation) == (&requester.actor, &requester.operation);
                return Ok(self.waiting.await_trigger(self.triggers.iter().position(is_own), requester, reply));
            }
            Message::Identify { credential, reply } => {
                let context = &mut filter_context(&mut self.apis, &mut self.history, self.phase, now);
                return Ok(reply.send(self.gate.identify(&requester, &credential, context).await?).is_ok());
            }
            Message::Read { query, reply } => return Ok(reply.send(self.apis.read(&query).await?).is_ok()),
            Message::IsRerunDue { reply } => return Ok(reply.send(self.gate.calls_for_rerun(&requester)).is_ok()),
            Message::InjectedFault { name, reply } => {
                return Ok(reply.send(decider.flag(name, ChoiceKind::Fault)?).is_ok());
            }
            Message::Draw { span, reply } => {
                let length = decider.duration(&format!("{} ({})", requester.operation, requester.actor), span)?;
                return Ok(reply.send(length).is_ok());
            }
        }
        Ok(false)
    }

    async fn hold(&mut self, mut held: Box<HeldCall>, reply: Sender<Released>) -> Result<(), Halt> {
        held.name = self.waiting.name(&held.requester, Some(&held.call));
        let step = self.step_of(&held).await?;
        self.waiting.add(step, Waiter::Call(held, reply));
        Ok(())
    }

    async fn step_of(&mut self, held: &HeldCall) -> Result<Step, Halt> {
        let (phase, now) = (self.phase, self.now());
        let context = &mut filter_context(&mut self.apis, &mut self.history, phase, now);
        let mut footprint = self.gate.footprint(held, context).await?;
        for actor in self.actors {
            footprint.merge(&actor.footprint(&held.call));
        }
        Ok(Step::new(held.name.clone(), footprint, self.waiting.causes(held)))
    }

    /// Carries out the history's last step, or an immediate reaction of that step.
    async fn take_step(&mut self, step: &Step, decider: &mut Decider<'_>) -> Result<Option<Exchange>, Halt> {
        let (position, phase, now) = (self.history.records.len().saturating_sub(1), self.phase, self.now());
        let span = debug_span!("step", number = position + 1, at = %now, name = ?self.gate.redactor.clean_names(&step.name.to_string()));
        let Some((mut held, sender)) = self.waiting.remove(step, position) else {
            span.in_scope(|| debug!("started"));
            return Ok(None);
        };
        self.history.spent.requests += u32::from(held.requester.role == Role::Actor);
        let context = &mut filter_context(&mut self.apis, &mut self.history, phase, now);
        let (reply, writes) = self.gate.release(&mut held, context, decider).instrument(span.clone()).await?;
        span.in_scope(|| debug!(reply = %reply.summary(), writes = writes.len(), "released"));

        let HeldCall { call, sending, .. } = *held;
        if !writes.is_empty() {
            self.waiting.note_writes(position, &call.object, &writes);
            self.history.note_writes(&writes);
            self.announce(step, &writes, position).await?;
        }
        // What the steps that conflict with it would touch may have changed.
        for (other, waiter) in self.waiting.take_conflicting(&step.footprint) {
            let step = match &waiter {
                Waiter::Call(held, _) => self.step_of(held).await?,
                Waiter::Start(_) => Arc::unwrap_or_clone(other),
            };
            self.waiting.add(step, waiter);
        }
        let (is_write, is_poll, error) =
            (call.is_write(), sending.is_poll || !sending.repeats.is_empty(), reply.error());
        let rule = reply.broken_rule().map(str::to_owned);
        // An actor that no longer listens was killed, and has no use for its reply.
        drop(sender.send(Released { position: Some(position), reply }));
        Ok(Some(Exchange { object: call.object, labels: sending.labels, is_write, is_poll, error, rule, writes }))
    }

    /// Tells of a step's writes: first the checkers and triggers, then idle programs, then the actors.
    async fn announce(&mut self, step: &Step, writes: &[Write], position: usize) -> Result<(), Halt> {
        if self.phase.follows_scenario() {
            self.check(Moment::Write, Some(&step.footprint)).await?;
        }
        for Poll { mut held, reply, .. } in self.idle.written(&step.footprint, position) {
            held.requester.after.push(position);
            self.hold(held, reply).await?;
        }
        let landed = LandedWrites { writes, by: &step.name.actor, position, phase: self.phase };
        let reactions =
            self.actors.iter().zip(&self.contexts).flat_map(|(actor, context)| actor.react(&landed, context));
        self.running.extend(reactions.map(|reaction| reaction.map(Done::Reaction).boxed_local()));
        Ok(())
    }

    /// After a write, only what it bears on is asked. No condition can read the time, so the clock changes none.
    async fn check(&mut self, at: Moment, write: Option<&Footprint>) -> Result<(), Halt> {
        let is_affected =
            |reads: Option<&Footprint>| write.is_none_or(|write| reads.is_some_and(|r| write.conflicts_with(r)));
        let here = Point { steps: self.history.records.len(), time: self.elapsed() };
        for checker in self.checkers.iter().filter(|checker| is_affected(checker.watches())) {
            for finding in checker.check(at, &self.history, &mut self.apis).await? {
                self.findings.add(finding, at, here, &mut self.history)?;
            }
        }
        for (index, Trigger { operation, when, .. }) in self.triggers.iter().enumerate() {
            if at == Moment::End || !is_affected(Some(when.reads())) || self.waiting.has_fired(index) {
                continue;
            }
            let truth = when.holds(&mut self.apis).await?;
            if truth.map_err(|why| {
                Halt::Unjudged(ReasonKind::ScenarioFailed.because(format!("the `when` of \"{operation}\": {why}")))
            })? {
                self.waiting.fire(index, here.steps.checked_sub(1));
                self.history.used.insert(ScenarioPart::Operation(operation.clone()));
            }
        }
        Ok(())
    }

    /// A stand-in's error is no result of the strategy: the outside world did not do what the file assumes.
    fn retire(&mut self, done: Done) -> Result<(), Halt> {
        let (index, failures) = match done {
            Done::Actor(index, failures) => (index, failures),
            Done::Reaction(result) => {
                return result.map_err(|failure| {
                    Halt::Unjudged(
                        ReasonKind::HarnessError.because(format!("a controller's stand-in failed: {failure}")),
                    )
                });
            }
        };
        let (name, role) = (self.actors[index].name(), self.actors[index].role());
        for FailedOperation { operation, failure, .. } in &failures {
            let who = if operation.is_empty() { name.to_owned() } else { format!("{name}'s \"{operation}\"") };
            match (failure, role) {
                (Failure::HarnessError(reason), _) => {
                    return Err(Halt::Unjudged(reason.reworded(|words| format!("{who}: {words}"))));
                }
                (Failure::Killed, _) | (_, Role::Actor) => {}
                (_, Role::StandIn) => {
                    let help = "if that can happen, list it under `tolerate`";
                    return Err(Halt::Unjudged(
                        ReasonKind::ScenarioFailed.because(format!("the stand-in {who} failed: {failure}; {help}")),
                    ));
                }
            }
        }
        if role == Role::Actor {
            self.unfinished -= 1;
            self.history.spent.duration = self.elapsed();
            self.history.failures[index] = failures;
        }
        Ok(())
    }
}
