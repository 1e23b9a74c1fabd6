//! One trial: wait until every actor is parked, asleep or finished; take the step that the
//! scheduler chooses; check the invariants; and again.

mod decider;
mod dormant;
mod history;
mod judge;
mod steps;
mod waiting;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use applyrace_reports::Recovery;
use applyrace_scenarios::Time;
use applyrace_scenarios::format::Role;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;

pub(crate) use self::decider::Decider;
use self::dormant::{Dormant, STALL_DEADLINE};
pub(crate) use self::history::{Detail, Record};
use self::waiting::Waiting;
use crate::actors::controllers::Controllers;
use crate::actors::{Failure, Run, Venue};
use crate::check::{Outage, Outcome};
use crate::error::Error;
use crate::gate::{Gate, Reply};
use crate::lobby::{Note, Released};
use crate::redact::Redactor;
use crate::runner::Runner;
use crate::search::{Event, Guided, Scheduler, Stop, Trace};
use crate::server::Server;
use crate::stage::Stage;
use crate::subject::Subject;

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

impl std::fmt::Display for Halt {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stopped(Stop::Redundant) => f.write_str("the order had been tried"),
            Self::Stopped(Stop::Diverged(why)) | Self::Hung(why) | Self::Unjudged(why) => f.write_str(why),
            Self::Broken(error) => error.fmt(f),
        }
    }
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

/// All that is kept of a trial, but its outcome.
#[derive(Default)]
pub(crate) struct Account {
    pub(crate) trace: Trace,
    /// One for each step, if the detail was asked for.
    pub(crate) history: Vec<Record>,
    pub(crate) spent: Spent,
    pub(crate) notes: BTreeSet<Note>,
    /// The rules, faults and triggers that came into play.
    pub(crate) used: HashSet<String>,
}

enum Done<'a> {
    Run(Box<Run<'a>>),
    Chore(Result<(), Failure>),
    Aside,
}

pub(crate) struct Trial<'a> {
    subject: &'a Subject,
    stage: &'a Stage,
    server: &'a mut Server,
    redactor: &'a mut Redactor,
    venue: Venue<'a>,
    gate: Gate<'a>,
    controllers: Controllers<'a>,
    running: FuturesUnordered<LocalBoxFuture<'a, Done<'a>>>,
    /// How many of those the trial has to wait for.
    unfinished: usize,
    finished: Vec<Run<'a>>,
    waiting: Waiting,
    dormant: Dormant,
    outages: Vec<Outage>,
    /// The first `always` invariant that could not be evaluated.
    doubt: Option<String>,
    detail: Detail,
    pub(crate) account: Account,
}

impl<'a> Trial<'a> {
    /// The server must be at the stage's set-up.
    pub(crate) fn new(runner: Runner<'a>, detail: Detail) -> Self {
        let Runner { subject, stage, workshop, server, client, redactor, .. } = runner;
        let venue = Venue { stage, lobby: Arc::default(), client: client.clone(), workshop };
        Self {
            running: FuturesUnordered::new(),
            controllers: Controllers::new(venue.clone(), server.staged()),
            gate: Gate::new(stage),
            waiting: Waiting::new(stage.triggers.len()),
            dormant: Dormant::default(),
            unfinished: 0,
            finished: Vec::new(),
            outages: Vec::new(),
            doubt: None,
            account: Account::default(),
            subject,
            venue,
            stage,
            server,
            redactor,
            detail,
        }
    }

    pub(crate) fn into_server(self) -> &'a mut Server {
        self.server
    }

    fn now(&self) -> Time {
        self.venue.lobby.now()
    }

    fn launch(&mut self, role: Role, run: impl Future<Output = Run<'a>> + 'a) {
        self.unfinished += usize::from(role == Role::Actor);
        self.running.push(run.map(|run| Done::Run(Box::new(run))).boxed_local());
    }

    pub(crate) async fn play(&mut self, scheduler: &mut dyn Scheduler) -> Result<Outcome, Halt> {
        for (role, name, actor) in self.stage.plan().cast() {
            self.launch(role, Run::new(self.venue.clone(), role, name, actor).run());
        }
        let mut decider = Decider::new(scheduler);
        let played = async {
            self.watch(None).await?;
            self.run_until_quiet(&mut decider).await
        }
        .await;
        self.account.trace.choices = decider.into_choices();
        self.account.used.extend(self.gate.matched.drain());
        played?;
        self.account.spent.applies = self.finished.iter().map(|run| run.applies).sum();
        let outage = |outage: &Outage| outage.to.map_or(self.now(), |(_, at)| at) - outage.from.1;
        self.account.spent.outage = self.outages.iter().map(outage).max().unwrap_or_default();
        self.judge().await
    }

    /// Lets whatever is running come to its end off the record: each step as it comes, every range
    /// at its minimum, and no faults.
    async fn run_unrecorded(&mut self) -> Result<(), Halt> {
        let (steps, spent, notes) = (self.account.trace.events.len(), self.account.spent, self.account.notes.clone());
        self.detail = Detail::Outcome;
        self.gate.heal();
        let ended = self.run_until_quiet(&mut Decider::new(&mut Guided::default())).await;
        self.account.trace.events.truncate(steps);
        self.waiting.forget_writes_from(steps);
        (self.account.spent, self.account.notes) = (spent, notes);
        ended
    }

    /// Runs something that is no part of the order, and to which no rule of the scenario applies.
    pub(crate) async fn aside<T: 'a, F: Future<Output = T> + 'a>(
        &mut self,
        work: impl FnOnce(Venue<'a>) -> F,
    ) -> Result<T, Halt> {
        let (sender, mut result) = oneshot::channel();
        self.running.push(work(self.venue.clone()).map(|value| sender.send(value)).map(|_| Done::Aside).boxed_local());
        self.unfinished += 1;
        self.gate.is_open = true;
        self.run_unrecorded().await?;
        self.gate.is_open = false;
        result.try_recv().ok().flatten().ok_or_else(|| Halt::Hung("a program never ends".to_owned()))
    }

    /// Whether a wrong end is mended by each actor's last apply once more, one actor at a time.
    pub(crate) async fn recover(&mut self) -> Result<Recovery, Halt> {
        let outcome = async {
            for name in self.stage.plan().actors.keys() {
                if let Some(position) = self.finished.iter().position(|run| run.name == name) {
                    let run = self.finished.remove(position);
                    self.launch(Role::Actor, run.again());
                    self.run_unrecorded().await?;
                }
            }
            self.judge().await
        };
        match outcome.await {
            Ok(outcome) if !outcome.class().is_wrong() => Ok(Recovery::Reapply),
            Err(broken @ Halt::Broken(_)) => Err(broken),
            _ => Ok(Recovery::Stuck),
        }
    }

    async fn run_until_quiet(&mut self, decider: &mut Decider<'_>) -> Result<(), Halt> {
        let limit = self.account.trace.events.len() + MAX_STEPS;
        loop {
            while self.settle(decider).await? {}
            if let Some(step) = self.waiting.prompt() {
                self.carry_out(&step, decider).await?;
                continue;
            }
            let ready = self.waiting.ready();
            if let Some(first) = ready.first() {
                if self.account.trace.events.len() >= limit {
                    let help = "give each `wait` a `timeout`, or poll less often";
                    return Err(Halt::Hung(format!(
                        "an actor never ends: after {MAX_STEPS} steps, {} is still to come; {help}",
                        first.name
                    )));
                }
                let step = ready[decider.step(&ready)?].clone();
                self.account.trace.events.push(Event { step: step.clone(), at: self.now() });
                let record = self.carry_out(&step, decider).await?;
                self.account.history.extend((self.detail == Detail::History).then_some(record));
            } else if let Some(next) = self.waiting.next_timer(self.unfinished == 0) {
                self.venue.lobby.set_clock(next);
                self.waiting.ring(next);
                self.dormant.stalled = None;
                self.wake_dormant();
            } else if self.unfinished == 0 {
                return Ok(());
            } else if self.dormant.is_empty() {
                let stuck = self
                    .waiting
                    .untriggered()
                    .next()
                    .map_or(String::new(), |v| format!("{}'s \"{}\"", v.actor, v.operation));
                return Err(Halt::Hung(format!(
                    "an actor never ends: the `when` of {stuck} never comes true; use `wait` with a `timeout`"
                )));
            } else if self.dormant.stalled.get_or_insert_with(Instant::now).elapsed() < STALL_DEADLINE {
                let polled = self.dormant.polls.first().map(|poll| poll.parked.request.object());
                self.dormant.waited_in_vain = polled.or(self.dormant.waited_in_vain.take());
                self.wake_dormant();
            } else {
                let what = self
                    .dormant
                    .polls
                    .first()
                    .map_or("something that it watches".to_owned(), |poll| poll.parked.request.object());
                let help = "no controller runs here but the stand-ins; give the wait a time-out under a minute, or turn it off";
                return Err(Halt::Hung(format!(
                    "an actor never ends: a program has waited a minute for {what} to change; {help}"
                )));
            }
        }
    }

    /// Lets programs that wait in real time go on. Their polls were sent before the clock moved, and get the old answer.
    fn wake_dormant(&mut self) {
        for poll in self.dormant.polls.drain(..) {
            drop(poll.reply.send(Released { position: None, reply: Reply::Lost, away: self.venue.lobby.away() }));
        }
        for watcher in self.dormant.watchers.drain(..) {
            watcher.send(None).ok();
        }
    }

    /// Lets the actors run, and takes in what they ask for. True if that has set one going again.
    async fn settle(&mut self, decider: &mut Decider<'_>) -> Result<bool, Halt> {
        let settled = tokio::time::timeout(SETTLE_DEADLINE, self.venue.lobby.settle(&mut self.running)).await;
        let too_slow = |_| {
            Halt::Hung("an actor never ends: a program went 10 minutes with no request; shorten its sleeps".to_owned())
        };
        let (finished, arrivals) = settled.map_err(too_slow)?;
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
            Done::Aside => {
                self.unfinished -= 1;
                return Ok(());
            }
        };
        for (operation, failure) in &run.failures {
            let who =
                if operation.is_empty() { run.name.to_owned() } else { format!("{}'s \"{operation}\"", run.name) };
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
            self.unfinished -= 1;
            self.account.spent.duration = self.now();
            self.finished.push(run);
        }
        Ok(())
    }
}
