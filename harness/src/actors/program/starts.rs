//! Makes a step of the start of each operation that the relay holds, and keeps them within the limit on parallelism.

use super::attribution::{RequestPattern, Stage};
use super::expected::Key;
use super::requests::Arrival;
use super::{Answer, Program};
use crate::gate::filters::faults;
use crate::gate::inbox::Message;

impl Program<'_> {
    fn limit(&self) -> Option<usize> {
        self.relayed.as_ref().and_then(|relayed| relayed.limit)
    }

    pub(super) fn post_starts(&mut self) {
        for _ in 0..std::mem::take(&mut self.attribution.freed_slots) {
            self.task.context.tell(Message::FreeSlot);
        }
        self.attribution.freed_locks.drain(..).for_each(|lock| self.task.context.tell(Message::Unlock(lock)));
        let mut queued = Vec::new();
        for (key, operation) in &mut self.attribution.running {
            operation.stage = match std::mem::take(&mut operation.stage) {
                Stage::Held(start) => {
                    queued.push(key.clone());
                    Stage::Queued(start)
                }
                stage => stage,
            };
        }
        queued.into_iter().for_each(|key| self.post_start(key));
    }

    fn post_start(&mut self, key: Key) {
        let (limit, credential) = (self.limit(), self.credential(None, &key));
        let Some(operation) = self.attribution.running.get_mut(&key) else { return };
        let name = operation.label.as_ref().map(ToString::to_string).unwrap_or_default();
        let after = self.causes.iter().copied().chain(std::mem::take(&mut operation.causes)).collect();
        let (limit, mut reads) = (limit.filter(|_| !operation.has_slot), operation.look_ups());
        let (label, lock) = (operation.label.clone(), operation.lock.as_ref().map(|lock| lock.key));
        operation.lock.iter().for_each(|lock| reads.merge(&lock.footprint));
        // Nothing starts in a program that has been killed.
        reads.merge(&faults::footprint(&self.task.context.requester.actor, &[]));
        let credential = operation.begins_with_discovery.then_some(credential);
        self.requests.held += 1;
        self.ask(
            (name, after),
            move |reply| Message::Start { limit, lock, reads, credential, label, reply },
            |position| Answer::Started(key, position),
        );
    }

    /// The tool runs a provisioner without asking any provider, so its first request stands for its start.
    pub(super) fn lacks_slot(&self, sender: &Key) -> bool {
        let operation = self.attribution.running.get(sender);
        self.limit().is_some() && operation.is_some_and(|it| it.pattern == RequestPattern::Command && !it.has_slot)
    }

    pub(super) fn defer(&mut self, sender: &Key, arrival: Arrival) {
        let Some(operation) = self.attribution.running.get_mut(sender) else { return };
        operation.deferred.push(arrival);
        if operation.deferred.len() == 1 {
            self.post_start(sender.clone());
        }
    }

    pub(super) fn start(&mut self, key: Key, position: usize) {
        let (key, has_slot) = (self.attribution.corrected(key), self.limit().is_some());
        self.requests.held -= 1;
        self.causes.push(position);
        self.task.context.requester.after.push(position);
        if let Some(operation) = self.attribution.running.get_mut(&key) {
            (operation.has_slot, operation.held_lock) = (has_slot, operation.lock.take().map(|lock| lock.key));
            self.requests.fresh.append(&mut operation.deferred);
            operation.stage = match std::mem::take(&mut operation.stage) {
                Stage::Queued(start) => start.send(key.0.clone()).map_or(Stage::Returned, |()| Stage::Running),
                stage => stage,
            };
        }
        self.wake(key, Some(position));
    }

    /// Once the program has ended, or been killed.
    pub(super) fn free_all_slots(&mut self) {
        let held = self.attribution.running.values().filter(|operation| operation.has_slot).count();
        (0..held + self.attribution.freed_slots).for_each(|_| self.task.context.tell(Message::FreeSlot));
        let held = self.attribution.running.values().filter_map(|operation| operation.held_lock);
        held.chain(self.attribution.freed_locks.drain(..))
            .for_each(|lock| self.task.context.tell(Message::Unlock(lock)));
    }
}
