//! Programs that wait in real time: for a poll to learn something new, or for a watch to.
//!
//! How many polls fit into a real wait is chance, so a poll that could learn nothing new is no
//! step. It is held until a write gives it something to learn.

use std::time::{Duration, Instant};

use applyrace_model::json::{is_terminating, start_blocker};
use futures::channel::oneshot::Sender;

use crate::api::{Awaited, Reply, never_deleted, never_ready};
use crate::gate::HeldCall;
use crate::gate::inbox::{Released, Wakening};
use crate::history::{Hang, History};
use crate::search::Footprint;

/// How long programs may wait with nothing else left to happen. Their own limits are mostly 5 to 20 minutes.
const STALL_DEADLINE: Duration = Duration::from_secs(60);

pub(super) struct Poll {
    /// What its whole round of polls reads.
    pub(super) reads: Footprint,
    pub(super) held: Box<HeldCall>,
    pub(super) reply: Sender<Released>,
}

#[derive(Default)]
pub(super) struct IdlePrograms {
    polls: Vec<Poll>,
    /// Each with what it may be waiting for.
    watchers: Vec<(Vec<Awaited>, Sender<Wakening>)>,
    /// Since when nothing has happened.
    stalled: Option<Instant>,
}

impl IdlePrograms {
    pub(super) fn hold(&mut self, poll: Poll) {
        self.polls.push(poll);
    }

    pub(super) fn await_write(&mut self, awaited: Vec<Awaited>, watcher: Sender<Wakening>) {
        self.watchers.push((awaited, watcher));
    }

    pub(super) fn is_empty(&mut self) -> bool {
        self.watchers.retain(|(_, watcher)| !watcher.is_canceled());
        self.polls.retain(|poll| !poll.reply.is_canceled());
        self.polls.is_empty() && self.watchers.is_empty()
    }

    /// Tells the watchers of a write, and returns the polls that it bears on.
    pub(super) fn written(&mut self, write: &Footprint, position: usize) -> Vec<Poll> {
        self.stalled = None;
        for (_, watcher) in self.watchers.drain(..) {
            watcher.send(Wakening::Written(position)).ok();
        }
        self.polls.extract_if(.., |poll| poll.reads.conflicts_with(write)).collect()
    }

    pub(super) fn clock_moved(&mut self) {
        self.stalled = None;
        self.wake_all();
    }

    /// With nothing else left to happen, only their own time-outs can end their waits.
    pub(super) fn let_time_pass(&mut self, history: &mut History) -> Result<(), Hang> {
        let hopeless = self.polls.iter().position(|poll| poll.held.sending.final_reply.is_some());
        if let Some(Poll { held, reply: sender, .. }) = hopeless.map(|index| self.polls.remove(index)) {
            let (reply, awaited) = held.sending.final_reply.unwrap_or((Reply::Lost, None));
            history.given_up.extend(awaited);
            drop(sender.send(Released { position: None, reply }));
            return Ok(());
        }
        let mut watchers = self.watchers.iter().enumerate();
        let hopeless = watchers.find_map(|(index, it)| Some((index, it.0.iter().find_map(|it| give_up(it, history))?)));
        if let Some((index, why)) = hopeless {
            self.watchers.remove(index).1.send(Wakening::Hopeless(why)).ok();
            return Ok(());
        }
        let polled: Vec<_> =
            self.polls.iter().map(|poll| (poll.held.call.object.clone(), poll.held.sending.labels.clone())).collect();
        if self.stalled.get_or_insert_with(Instant::now).elapsed() >= STALL_DEADLINE {
            return Err(Hang::Stalled { polled: polled.into_iter().next().map(|(object, _)| object) });
        }
        self.wake_all();
        history.waited_in_vain.extend(polled);
        Ok(())
    }

    /// Their polls were sent before now, and get the old answer.
    fn wake_all(&mut self) {
        for poll in self.polls.drain(..) {
            drop(poll.reply.send(Released { position: None, reply: Reply::Lost }));
        }
        for (_, watcher) in self.watchers.drain(..) {
            watcher.send(Wakening::TimePassed).ok();
        }
    }
}

/// Returns why a wait can only time out, if the object shows that.
fn give_up(awaited: &Awaited, history: &mut History) -> Option<String> {
    match awaited {
        Awaited::Rollout(object) => start_blocker(&history.written.get(object)?.after).map(never_ready),
        Awaited::Deletion(object) if is_terminating(&history.written.get(object)?.after) => {
            history.given_up.insert(object.clone());
            Some(never_deleted(object))
        }
        Awaited::Deletion(_) => None,
    }
}
