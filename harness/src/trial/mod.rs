//! One trial: wait until every actor is parked, asleep or finished; take the step that the
//! scheduler chooses; check the invariants; and again.

mod decider;
mod history;
mod waiting;

use std::sync::Arc;
use std::time::Duration;

use applyrace_reports::Recovery;
use applyrace_scenarios::Time;
use applyrace_scenarios::format::Role;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;

pub(crate) use self::decider::Decider;
pub(crate) use self::history::{Detail, Record};
use self::waiting::{Waiter, Waiting};
use crate::actors::controllers::Controllers;
use crate::actors::{Failure, Run, Venue};
use crate::check::{self, Outage, Outcome};
use crate::error::Error;
use crate::gate::{Gate, Parked};
use crate::lobby::{Lobby, Released, Visitor, Wish};
use crate::redact::Redactor;
use crate::search::{Event, Footprint, Guided, Scheduler, Step, Stop, Trace};
use crate::server::Server;
use crate::stage::Stage;

const MAX_STEPS: usize = 20_000;
/// Only a program can be this slow to come to rest.
const SETTLE_DEADLINE: Duration = Duration::from_secs(600);

/// Why a trial has no outcome.
#[derive(Debug)]
pub(crate) enum Halt {
    Stopped(Stop),
    /// An actor never ends.
    Hung(String),
    /// Something that the verdict rests on could not be evaluated.
    Unjudged(String),
    Broken(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Broken(error)
    }
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

/// What a strategy spent in one trial.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) applies: u32,
    pub(crate) requests: u32,
    /// Until the last actor finished.
    pub(crate) duration: Time,
    pub(crate) outage: Time,
}

enum Done<'a> {
    Run(Box<Run<'a>>),
    Chore(Result<(), Failure>),
}

pub(crate) struct Trial<'a> {
    stage: &'a Stage,
    server: &'a mut Server,
    redactor: &'a mut Redactor,
    lobby: Arc<Lobby>,
    gate: Gate<'a>,
    controllers: Controllers<'a>,
    running: FuturesUnordered<LocalBoxFuture<'a, Done<'a>>>,
    finished: Vec<Run<'a>>,
    waiting: Waiting,
    outages: Vec<Outage>,
    /// The first `always` invariant that could not be evaluated.
    doubt: Option<String>,
    detail: Detail,
    pub(crate) trace: Trace,
    /// One for each step, if the detail was asked for.
    pub(crate) history: Vec<Record>,
    pub(crate) spent: Spent,
}

impl<'a> Trial<'a> {
    /// The server must be at the stage's set-up.
    pub(crate) fn new(
        stage: &'a Stage,
        server: &'a mut Server,
        client: &kube::Client,
        redactor: &'a mut Redactor,
        detail: Detail,
    ) -> Self {
        let venue = Venue { stage, lobby: Arc::default(), client: client.clone() };
        let start = |(role, name, actor): (Role, &'a String, _)| {
            Run::new(venue.clone(), role, name, actor).run().map(|run| Done::Run(Box::new(run))).boxed_local()
        };
        Self {
            running: stage.plan().cast().map(start).collect(),
            controllers: Controllers::new(venue.clone(), server.staged()),
            gate: Gate::new(stage),
            waiting: Waiting::new(stage.triggers.len()),
            lobby: venue.lobby,
            finished: Vec::new(),
            outages: Vec::new(),
            doubt: None,
            trace: Trace::default(),
            history: Vec::new(),
            spent: Spent::default(),
            stage,
            server,
            redactor,
            detail,
        }
    }

    pub(crate) async fn play(&mut self, scheduler: &mut dyn Scheduler) -> Result<Outcome, Halt> {
        let mut decider = Decider::new(scheduler);
        let played = async {
            self.watch(None).await?;
            self.run_until_quiet(&mut decider).await
        }
        .await;
        self.trace.choices = decider.into_choices();
        played?;
        self.spent.applies = self.actors().map(|run| run.applies).sum();
        let outage = |outage: &Outage| outage.to.map_or(self.lobby.now(), |(_, at)| at) - outage.from.1;
        self.spent.outage = self.outages.iter().map(outage).max().unwrap_or_default();
        self.judge().await
    }

    /// Whether a wrong end is mended by each actor's last apply once more: one actor at a time, with
    /// every range at its minimum and no faults.
    pub(crate) async fn recover(&mut self) -> Result<Recovery, Halt> {
        let (steps, spent) = (self.trace.events.len(), self.spent);
        self.detail = Detail::Outcome;
        self.gate.heal();
        let mut scheduler = Guided::default();
        let mut decider = Decider::new(&mut scheduler);
        let outcome = async {
            for name in self.stage.plan().actors.keys() {
                if let Some(position) = self.finished.iter().position(|run| run.name == name) {
                    self.running
                        .push(self.finished.remove(position).again().map(|run| Done::Run(Box::new(run))).boxed_local());
                    self.run_until_quiet(&mut decider).await?;
                }
            }
            self.judge().await
        }
        .await;
        self.trace.events.truncate(steps);
        self.spent = spent;
        match outcome {
            Ok(outcome) if !outcome.class().is_wrong() => Ok(Recovery::Reapply),
            Err(broken @ Halt::Broken(_)) => Err(broken),
            _ => Ok(Recovery::Stuck),
        }
    }

    fn actors(&self) -> impl Iterator<Item = &Run<'a>> {
        self.stage.plan().actors.keys().filter_map(|name| self.finished.iter().find(|run| run.name == name))
    }

    async fn run_until_quiet(&mut self, decider: &mut Decider<'_>) -> Result<(), Halt> {
        let limit = self.trace.events.len() + MAX_STEPS;
        loop {
            while self.settle(decider).await? {}
            let ready = self.waiting.ready();
            let is_over = self.actors().count() == self.stage.plan().actors.len();
            if let Some(first) = ready.first() {
                if self.trace.events.len() >= limit {
                    let help = "give each `wait` a `timeout`, or poll less often";
                    return Err(Halt::Hung(format!(
                        "an actor never ends: after {MAX_STEPS} steps, {} is still to come; {help}",
                        first.name
                    )));
                }
                let step = ready[decider.step(&ready)?].clone();
                self.take(step, decider).await?;
            } else if let Some(next) = self.waiting.next_timer(is_over) {
                self.lobby.set_clock(next);
                self.waiting.ring(next);
            } else if is_over {
                return Ok(());
            } else {
                let stuck = self
                    .waiting
                    .untriggered()
                    .next()
                    .map_or(String::new(), |v| format!("{}'s \"{}\"", v.actor, v.operation));
                return Err(Halt::Hung(format!(
                    "an actor never ends: the `when` of {stuck} never comes true; use `wait` with a `timeout`"
                )));
            }
        }
    }

    /// Lets the actors run, and takes in what they ask for. True if that has set one going again.
    async fn settle(&mut self, decider: &mut Decider<'_>) -> Result<bool, Halt> {
        let settled = tokio::time::timeout(SETTLE_DEADLINE, self.lobby.settle(&mut self.running)).await;
        let (finished, arrivals) = settled.map_err(|_| {
            Halt::Hung("an actor never ends: a program was busy for 10 minutes with no request".to_owned())
        })?;
        for done in finished {
            self.retire(done)?;
        }
        let mut is_going = false;
        for (visitor, wish) in arrivals {
            is_going |= self.admit(visitor, wish, decider).await?;
        }
        Ok(is_going)
    }

    /// A stand-in's error is no result of the strategy: the outside world did not do what the file assumes.
    fn retire(&mut self, done: Done<'a>) -> Result<(), Halt> {
        let run = match done {
            Done::Run(run) => *run,
            Done::Chore(result) => {
                return result.map_err(|failure| Halt::Unjudged(format!("a controller's stand-in failed: {failure}")));
            }
        };
        for (operation, failure) in &run.failures {
            let who = format!("{}'s \"{operation}\"", run.name);
            match (failure, run.role) {
                (Failure::Flaw(flaw), _) => return Err(Halt::Unjudged(format!("{who}: {flaw}"))),
                (Failure::Killed, _) | (_, Role::Actor) => {}
                (_, Role::StandIn) => {
                    return Err(Halt::Unjudged(format!(
                        "the stand-in {who} failed: {failure}; if that can happen, list it under `tolerate`"
                    )));
                }
            }
        }
        if run.role == Role::Actor {
            self.spent.duration = self.lobby.now();
            self.finished.push(run);
        }
        Ok(())
    }

    async fn admit(&mut self, visitor: Visitor, wish: Wish, decider: &mut Decider<'_>) -> Result<bool, Halt> {
        match wish {
            Wish::Send { request, sending, reply } => {
                let request = crate::gate::Request::parse(&request, &self.stage.kinds);
                let request = request.ok_or_else(|| {
                    Halt::Unjudged(format!("{} asked for something that is not a resource", visitor.actor))
                })?;
                let parked = Parked { name: self.waiting.name(&visitor, Some(&request)), visitor, request, sending };
                let step = self.step_of(&parked).await?;
                self.waiting.park(step, Waiter::Request(Box::new(parked), reply));
            }
            Wish::Start { limit, reply } => self.waiting.queue(visitor, limit, reply),
            Wish::FreeSlot => self.waiting.free_slot(&visitor.actor),
            Wish::Sleep { length, timer, reply } => self.waiting.set_timer(self.lobby.now() + length, timer, reply),
            Wish::Await { trigger, reply } => return Ok(self.waiting.await_trigger(trigger, visitor, reply)),
            Wish::Draw { span, reply } => {
                let length = decider.duration(&format!("{} ({})", visitor.operation, visitor.actor), span)?;
                return Ok(reply.send(length).is_ok());
            }
        }
        Ok(false)
    }

    async fn step_of(&mut self, parked: &Parked) -> Result<Step, Halt> {
        let owners = self.controllers.owners(&parked.request);
        let footprint = self.gate.footprint(self.server, parked, owners, self.lobby.now()).await?;
        Ok(Step::new(parked.name.clone(), footprint, parked.visitor.after.clone()))
    }

    async fn take(&mut self, step: Arc<Step>, decider: &mut Decider<'_>) -> Result<(), Halt> {
        let (position, now) = (self.trace.events.len(), self.lobby.now());
        self.trace.events.push(Event { step: step.clone(), at: now });
        let Some(Waiter::Request(parked, reply)) = self.waiting.remove(&step, position) else {
            self.history.extend((self.detail == Detail::History).then(Record::default));
            return Ok(());
        };
        self.spent.requests += u32::from(parked.visitor.role == Role::Actor);
        self.redactor.learn(&parked.request.target, &parked.request.body);
        let before = match self.detail {
            Detail::History if parked.request.is_write() => Some(self.server.get(&parked.request.target).await?),
            _ => None,
        };
        let landed = self.gate.release(self.server, &parked, decider, now).await?;
        let mut changed = Vec::new();
        for target in landed.changed {
            let object = self.server.get(&target).await?;
            self.redactor.learn(&target, &object);
            changed.push((target, object));
        }
        if self.detail == Detail::History {
            self.history.push(Record::new(&parked, &landed.reply, before.as_deref(), &changed));
        }
        if !changed.is_empty() {
            self.waiting.note_write();
            self.watch(Some(&step.footprint)).await?;
            let chores = self.controllers.react(changed, &step.name.actor, position);
            self.running.extend(chores.into_iter().map(|chore| chore.map(Done::Chore).boxed_local()));
        }
        for (other, waiter) in self.waiting.take_conflicting(&step.footprint) {
            let step = match &waiter {
                Waiter::Request(parked, _) => self.step_of(parked).await?,
                Waiter::Start { .. } => Arc::unwrap_or_clone(other),
            };
            self.waiting.park(step, waiter);
        }
        // An actor that no longer listens was killed, and has no use for its reply.
        drop(reply.send(Released { position, reply: landed.reply, away: self.lobby.away() }));
        Ok(())
    }

    /// Checks the `always` invariants and the triggers that a write bears on, or all of them at the
    /// start. None of them can read the time, so a move of the clock changes none.
    async fn watch(&mut self, write: Option<&Footprint>) -> Result<(), Halt> {
        let stage = self.stage;
        let mut affected = stage.watched.iter().map(|reads| write.is_none_or(|write| write.conflicts_with(reads)));
        let here = (self.trace.events.len(), self.lobby.now());
        for (name, always) in
            stage.plan().invariants.iter().filter_map(|(name, invariant)| Some((name, invariant.always.as_ref()?)))
        {
            if affected.next() != Some(true) {
                continue;
            }
            let truth = check::holds(stage, self.server, always).await?;
            match (truth, self.outages.iter_mut().find(|outage| outage.invariant == *name && outage.to.is_none())) {
                (Ok(true), Some(open)) => open.to = Some(here),
                (Ok(false), None) => self.outages.push(Outage { invariant: name.clone(), from: here, to: None }),
                (Err(why), _) => drop(self.doubt.get_or_insert(format!("invariant \"{name}\": {why}"))),
                _ => {}
            }
        }
        for (trigger, ((_, operation, when), is_affected)) in stage.triggers.iter().zip(affected).enumerate() {
            if is_affected && !self.waiting.has_fired(trigger) {
                let truth = check::holds(stage, self.server, when).await?;
                if truth.map_err(|why| Halt::Unjudged(format!("the `when` of \"{operation}\": {why}")))? {
                    self.waiting.fire(trigger, here.0.checked_sub(1));
                }
            }
        }
        Ok(())
    }

    async fn judge(&mut self) -> Result<Outcome, Halt> {
        let errors = self
            .actors()
            .flat_map(|run| run.failures.iter().map(|(operation, failure)| format!("{operation}: {failure}")));
        let mut outcome = Outcome { errors: errors.collect(), broken: Vec::new(), outages: self.outages.clone() };
        let mut doubt = self.doubt.take();
        for (name, finally) in self
            .stage
            .plan()
            .invariants
            .iter()
            .filter_map(|(name, invariant)| Some((name, invariant.finally.as_ref()?)))
        {
            match check::holds(self.stage, self.server, finally).await? {
                Ok(true) => {}
                Ok(false) => outcome.broken.push(name.clone()),
                Err(why) => drop(doubt.get_or_insert(format!("invariant \"{name}\": {why}"))),
            }
        }
        match doubt {
            Some(why) if !outcome.class().is_wrong() => Err(Halt::Unjudged(why)),
            _ => Ok(outcome),
        }
    }
}
