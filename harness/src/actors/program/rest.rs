//! Waits until a program has sent all that it can.
//!
//! That is when its threads are asleep, and each operation that it is running has a request at the
//! gate. An operation that sleeps is waited for, so its next request can be put anywhere in the
//! order: a real delay makes a race rarer, and does not remove it.
//!
//! Behind the relay it is mostly known without a look at any thread: the one operation at work has sent its next
//! request, or it has ended and all that waited for it is held.

use std::time::{Duration, Instant};

use applyrace_model::Caveat;

use super::attribution::{Attribution, RequestPattern, Stage};
use super::event::ApplyEvent;
use super::expected::Key;
use super::process::Process;
use super::relayed::Relayed;
use super::requests::Requests;
use super::{Pace, idle, peer};
use crate::actors::ActorContext;
use crate::gate::inbox::Message;
use crate::gate::listener::{HeldRequest, Listener};
use crate::history::{Attempt, Failure, Note};

/// Threads hand work to one another, so a single sweep can find each of them asleep in turn.
const CALM_SWEEPS: u32 = 3;
/// Stands in for the sweeps where there is no `/proc`.
const LULL: Duration = Duration::from_millis(100);
/// A sweep takes a core from the program, so none is made until it has been quiet for this long.
const FIRST_SWEEP: Duration = Duration::from_millis(4);
/// An informer looks at its cache every 100 ms, so a watcher may act a while after its event.
const WATCH_GRACE: Duration = Duration::from_millis(350);
/// The kubernetes provider sleeps for at most 10 seconds between two polls.
const POLL_PATIENCE: Duration = Duration::from_secs(15);
/// The aws provider sleeps for up to a minute or two before a waiter's first poll.
const WAITER_PATIENCE: Duration = Duration::from_secs(300);
/// Before some operations' first call, it sleeps for a random time of up to a minute.
const FIRST_CALL_PATIENCE: Duration = Duration::from_secs(75);
/// For a command with no request at all.
const COMMAND_PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct RestDetector<'r, 'p> {
    pub(super) process: &'r mut Process,
    pub(super) attribution: &'r mut Attribution<'p>,
    pub(super) requests: &'r mut Requests<'p>,
    pub(super) relayed: Option<&'r mut Relayed<'p>>,
    pub(super) listener: &'r Listener,
    pub(super) context: &'r ActorContext,
    pub(super) pace: Pace,
    /// The steps that gave the last replies.
    pub(super) causes: &'r [usize],
}

impl RestDetector<'_, '_> {
    pub(super) async fn wait(mut self) -> Attempt {
        let (mut last_news, mut calm, mut mark) = (Instant::now(), 0, None);
        let (mut is_stirred, mut event) = (self.requests.answered.is_empty(), None);
        let mut is_sweep_due = self.relayed.is_none();
        loop {
            if let Some(cause) = self.listener.failure().or(self.relayed.as_ref().and_then(|it| it.relay.failure())) {
                return Err(Failure::Flaw(format!(
                    "the gate cannot accept a connection: {cause}; raise the limit on open files"
                )));
            }
            let arrived: Vec<_> = std::iter::from_fn(|| self.requests.incoming.try_recv().ok()).collect();
            let lines: Vec<_> = self.process.lines().collect();
            for line in &lines {
                is_stirred |= self.read(line);
            }
            let has_events = self.relayed.as_mut().is_some_and(|it| it.take_in(event.take(), self.attribution));
            if !arrived.is_empty() || has_events {
                (last_news, calm) = (Instant::now(), 0);
                arrived.into_iter().for_each(|held| self.receive(held));
            }
            if self.process.status().is_some()
                || (self.pace != Pace::Scheduled && self.requests.any_waits())
                || (!is_stirred && self.has_carried_on())
                || self.has_handed_over()
            {
                return Ok(());
            }
            let mut pause = FIRST_SWEEP;
            if is_sweep_due {
                let moved = std::mem::replace(&mut mark, self.mark()) != mark || mark.is_none() || !lines.is_empty();
                let providers = self.relayed.iter().flat_map(|relayed| relayed.relay.processes());
                let sweep = idle::is_asleep([self.process.id()].into_iter().chain(providers));
                let is_asleep = !moved && sweep.unwrap_or_else(|| self.has_lull(last_news));
                // The runtime of an idle program stirs now and then, but not twice in a row.
                if moved || (sweep == Some(false) && calm == 0) {
                    last_news = Instant::now();
                }
                calm = if is_asleep { calm + 1 } else { 0 };
                if calm >= CALM_SWEEPS {
                    if self.relayed.as_mut().is_some_and(|relayed| !relayed.settle(self.attribution)) {
                        calm = 0;
                    } else if self.is_accounted_for(last_news.elapsed())? {
                        return Ok(());
                    }
                }
                // Sweeps are rarer while the program works or sleeps.
                pause = Duration::from_millis(match calm {
                    0 if !moved => 6,
                    0..CALM_SWEEPS => 1,
                    _ => 20,
                });
            }
            is_sweep_due = self.relayed.is_none();
            let next_event = async { self.relayed.as_mut()?.next_event().await };
            tokio::select! {
                biased;
                line = self.process.line() => {
                    calm = 0;
                    is_stirred |= line.is_some_and(|line| self.read(&line));
                }
                Some(held) = self.requests.incoming.recv() => {
                    (last_news, calm) = (Instant::now(), 0);
                    self.receive(held);
                }
                Some(next) = next_event => event = Some(next),
                () = tokio::time::sleep(pause) => is_sweep_due = true,
            }
        }
    }

    /// Equal twice over if nothing moved in between.
    fn mark(&self) -> Option<(u64, Option<u64>)> {
        Some((self.listener.traffic().mark()?, self.relayed.as_ref().map(|relayed| relayed.relay.mark())))
    }

    /// True if the line says that an operation or a provisioner has moved on.
    fn read(&mut self, line: &[u8]) -> bool {
        let is_apply = self.attribution.reads_events() || self.relayed.as_ref().is_some_and(|it| it.is_apply());
        let Some(event) = is_apply.then(|| ApplyEvent::parse(line)).flatten() else { return false };
        self.relayed.iter_mut().for_each(|relayed| relayed.read(&event, self.attribution));
        self.attribution.read(event, self.causes);
        true
    }

    /// Whether the operation that was at work has ended, and the relay holds each that is left.
    fn has_handed_over(&self) -> bool {
        let mut operations = self.attribution.running.iter().filter(|(key, _)| !key.0.is_empty());
        self.attribution.is_exact
            && self.requests.answered.iter().all(|key| !self.attribution.running.contains_key(key))
            && self.relayed.as_ref().is_some_and(|relayed| relayed.has_started_all())
            && operations.clone().next().is_some()
            && operations.all(|(_, it)| it.is_held() && it.pattern != RequestPattern::Command)
    }

    fn receive(&mut self, held: HeldRequest) {
        let command =
            self.attribution.runs_commands().then(|| peer::command_at(self.process.id(), held.port)).flatten();
        self.requests.receive(held, command);
    }

    /// Each resource that had a reply has sent its next request. None has ended, so none can have started.
    fn has_carried_on(&self) -> bool {
        let is_one_by_one = |key: &Key| {
            self.attribution.running.get(key).is_some_and(|operation| operation.pattern == RequestPattern::OneByOne)
        };
        !self.requests.fresh.is_empty()
            && self.requests.fresh.len() == self.requests.answered.len()
            && self.requests.answered.iter().all(is_one_by_one)
            && self.requests.senders(self.attribution).iter().all(|key| self.requests.answered.contains(key))
    }

    fn has_lull(&self, last_news: Instant) -> bool {
        self.context.tell(Message::Note(Note::Caveat(Caveat::RestByTimer)));
        last_news.elapsed() > LULL
    }

    fn is_accounted_for(&mut self, lull: Duration) -> Attempt<bool> {
        let (senders, is_watching) = (self.requests.senders(self.attribution), self.requests.is_watching());
        let is_held = |stage: &Stage| matches!(stage, Stage::Held(_));
        let has_requests = self.requests.any_waits() || self.attribution.running.values().any(|it| is_held(&it.stage));
        let has_strays = senders.contains(&Key::default()) || self.attribution.has_strays();
        // A provider that plans is done soon, unless it waits for a request of its own.
        let is_planning = self.attribution.is_exact && self.relayed.as_ref().is_some_and(|it| it.relay.is_busy());
        if is_planning && !has_strays {
            if lull <= POLL_PATIENCE || !has_requests {
                return Ok(false);
            }
            let why = "a provider was silent for 15 seconds, so the orders that wait for it were not tried";
            self.context.tell(Message::Note(Note::Doubt(why.to_owned())));
        }
        let mut is_accounted_for = true;
        for operation in self.attribution.silent(&senders).filter(|operation| !operation.is_overdue) {
            operation.has_slept = true;
            let patience = match (operation.cloud.has_begun(), operation.is_in_aws) {
                (true, _) if operation.pattern == RequestPattern::OneByOne => WAITER_PATIENCE,
                (_, true) if operation.pattern == RequestPattern::OneByOne => FIRST_CALL_PATIENCE,
                _ => POLL_PATIENCE,
            };
            match operation.pattern {
                RequestPattern::Any | RequestPattern::Command if is_watching && lull > WATCH_GRACE => {}
                RequestPattern::Any if operation.label.is_none() && lull > COMMAND_PATIENCE => {
                    return Err(Failure::Flaw(
                        "it never ends: it has been asleep for a minute with no request; make it finish by itself"
                            .to_owned(),
                    ));
                }
                // A command may sleep for long, and is waited for, unless it may have sent what nobody is known to have.
                RequestPattern::Command if !has_strays => is_accounted_for = false,
                RequestPattern::OneByOne | RequestPattern::Any | RequestPattern::Command
                    if has_requests && lull > patience =>
                {
                    operation.is_overdue = true;
                    self.context.tell(Message::Note(Note::Doubt(format!(
                        "\"{}\" sent nothing for {} seconds, so the orders that wait for it were not tried",
                        operation.label.as_ref().map(ToString::to_string).unwrap_or_default(),
                        patience.as_secs()
                    ))));
                }
                _ => is_accounted_for = false,
            }
        }
        Ok(is_accounted_for && (has_requests || is_watching))
    }
}
