//! Programs that wait in real time: for a poll to learn something new, or for a watch to.
//!
//! How many polls fit into a real wait is chance, so a poll that could learn nothing new is no
//! step. It is held until a write gives it something to learn.

use std::time::{Duration, Instant};

use futures::channel::oneshot::Sender;

use crate::gate::Parked;
use crate::lobby::Released;
use crate::search::Footprint;

/// How long programs may wait with nothing else left to happen. The provider's own limits are 5 to 20 minutes.
pub(super) const STALL_DEADLINE: Duration = Duration::from_secs(60);

pub(super) struct Poll {
    /// What its whole round of polls reads.
    pub(super) reads: Footprint,
    pub(super) parked: Box<Parked>,
    pub(super) reply: Sender<Released>,
}

#[derive(Default)]
pub(super) struct Dormant {
    pub(super) polls: Vec<Poll>,
    pub(super) watchers: Vec<Sender<Option<usize>>>,
    /// Since when nothing has been written.
    pub(super) stalled: Option<Instant>,
    /// What a program has polled for when nothing was left that could change it.
    pub(super) waited_in_vain: Option<String>,
}

impl Dormant {
    pub(super) fn is_empty(&mut self) -> bool {
        self.watchers.retain(|watcher| !watcher.is_canceled());
        self.polls.retain(|poll| !poll.reply.is_canceled());
        self.polls.is_empty() && self.watchers.is_empty()
    }

    /// Tells the watchers of a write, and returns the polls that it bears on.
    pub(super) fn rouse(&mut self, write: &Footprint, position: usize) -> Vec<Poll> {
        self.stalled = None;
        for watcher in self.watchers.drain(..) {
            watcher.send(Some(position)).ok();
        }
        self.polls.extract_if(.., |poll| poll.reads.conflicts_with(write)).collect()
    }
}
