//! Waits until a program has sent all that it can, taking in its requests and its output meanwhile.
//!
//! Where [the events](ProgramState) do not show that, it is so when the program's threads are asleep, and each operation
//! that it is running has a request at the gate.

use std::time::{Duration, Instant};

use applyrace_engine::actor::ActorContext;
use applyrace_engine::gate::inbox::Message;
use applyrace_engine::gate::listener::{HeldRequest, Listener};
use applyrace_engine::history::{Attempt, Failure, Note};
use applyrace_model::Caveat;
use tokio::sync::mpsc;

use super::process::ChildProcess;
use super::state::ProgramState;
use super::{Pace, peer, threads};
use crate::relay::{Relay, RelayEvent};

/// Threads hand work to one another, so a single sweep can find each of them asleep in turn.
const CALM_SWEEPS: u32 = 3;
/// Stands in for the sweeps where there is no `/proc`.
const LULL: Duration = Duration::from_millis(100);
/// A sweep takes a core from the program, so none is made until it has been quiet for this long.
const FIRST_SWEEP: Duration = Duration::from_millis(4);

/// Everything through which a program can be heard.
pub(super) struct Observer<'p> {
    pub(super) process: ChildProcess,
    pub(super) listener: &'p Listener,
    pub(super) incoming: mpsc::UnboundedReceiver<HeldRequest>,
    pub(super) relay: Option<&'p Relay>,
    /// What the relay tells of an apply. No other command has any.
    pub(super) events: Option<mpsc::UnboundedReceiver<RelayEvent>>,
}

impl Observer<'_> {
    pub(super) async fn wait_for_rest(
        &mut self,
        state: &mut ProgramState<'_>,
        pace: Pace,
        context: &ActorContext,
    ) -> Attempt {
        let (mut last_news, mut calm, mut mark) = (Instant::now(), 0, None);
        let (mut is_stirred, mut events) = (state.requests.answered.is_empty(), Vec::new());
        let mut is_sweep_due = self.relay.is_none();
        loop {
            if let Some(cause) = self.listener.failure().or(self.relay.and_then(Relay::failure)) {
                return Err(Failure::harness_error(format!(
                    "the gate cannot accept a connection: {cause}; raise the limit on open files"
                )));
            }
            let arrived: Vec<_> = std::iter::from_fn(|| self.incoming.try_recv().ok()).collect();
            let lines: Vec<_> = self.process.lines().collect();
            for line in &lines {
                is_stirred |= self.events.is_some() && state.read(line);
            }
            events.extend(std::iter::from_fn(|| self.events.as_mut()?.try_recv().ok()));
            if !arrived.is_empty() || !events.is_empty() {
                (last_news, calm) = (Instant::now(), 0);
            }
            state.take_in(std::mem::take(&mut events));
            for held in arrived {
                self.receive(held, state, context);
            }
            if self.process.status().is_some()
                || (pace != Pace::Scheduled && state.requests.any_waits())
                || (!is_stirred && state.has_carried_on())
                || (state.has_handed_over()
                    && self.relay.is_some_and(|relay| !relay.is_busy() && relay.panic().is_none()))
            {
                return Ok(());
            }

            let mut pause = FIRST_SWEEP;
            if is_sweep_due {
                let moved = std::mem::replace(&mut mark, self.mark()) != mark || mark.is_none() || !lines.is_empty();
                let providers = self.relay.iter().flat_map(|relay| relay.processes());
                let sweep = threads::are_asleep([self.process.id()].into_iter().chain(providers));
                let is_asleep = !moved && sweep.unwrap_or_else(|| has_lull(last_news, context));
                // The runtime of an idle program stirs now and then, but not twice in a row.
                if moved || (sweep == Some(false) && calm == 0) {
                    last_news = Instant::now();
                }
                calm = if is_asleep { calm + 1 } else { 0 };
                if calm >= CALM_SWEEPS {
                    let is_busy = self.relay.is_some_and(Relay::is_busy);
                    if state.apply.as_mut().is_some_and(|apply| !apply.settle(&mut state.attribution, is_busy)) {
                        calm = 0;
                    } else if state.is_accounted_for(last_news.elapsed(), is_busy, context)? {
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
            is_sweep_due = self.relay.is_none();
            let is_apply = self.events.is_some();
            let next_event = async { self.events.as_mut()?.recv().await };
            tokio::select! {
                biased;
                line = self.process.line() => {
                    calm = 0;
                    is_stirred |= is_apply && line.is_some_and(|line| state.read(&line));
                }
                Some(held) = self.incoming.recv() => {
                    (last_news, calm) = (Instant::now(), 0);
                    self.receive(held, state, context);
                }
                Some(event) = next_event => events.push(event),
                () = tokio::time::sleep(pause) => is_sweep_due = true,
            }
        }
    }

    /// Two marks are equal if nothing has moved in between.
    fn mark(&self) -> Option<(u64, Option<u64>)> {
        Some((self.listener.traffic().mark()?, self.relay.map(Relay::mark)))
    }

    fn receive(&self, held: HeldRequest, state: &mut ProgramState<'_>, context: &ActorContext) {
        let command =
            if state.attribution.may_run_commands() { peer::command_at(self.process.id(), held.port) } else { None };
        state.requests.receive(held, command, &context.classifiers);
    }
}

fn has_lull(last_news: Instant, context: &ActorContext) -> bool {
    context.tell(Message::Note(Note::Caveat(Caveat::RestByTimer)));
    last_news.elapsed() > LULL
}
