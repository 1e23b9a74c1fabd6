//! Everyone who is waiting in a trial: for the gate, for a slot, for the clock or for a trigger.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use applyrace_model::{ObjectId, Role, Time};
use futures::channel::oneshot::Sender;

use crate::api::Call;
use crate::gate::HeldCall;
use crate::gate::inbox::{Released, Requester, Scheduling, Timer};
use crate::history::{Hang, Label, Record, Write};
use crate::search::{Footprint, Step, StepName};

/// A server cuts a longer prefix to this length before it adds the part of a name that it makes up.
const LONGEST_KEPT_PREFIX: usize = 58;

pub(super) enum Waiter {
    Call(Box<HeldCall>, Sender<Released>),
    Start(WaitingStart),
}

pub(super) struct WaitingStart {
    pub(super) limit: Option<usize>,
    pub(super) lock: Option<u64>,
    pub(super) label: Option<Label>,
    pub(super) reply: Sender<usize>,
}

impl Waiter {
    fn is_awaitable(&self) -> bool {
        matches!(self, Self::Call(held, _) if held.requester.scheduling == Scheduling::Awaitable)
    }
}

struct Sleeper {
    timer: Timer,
    /// How many writes there had been when it fell asleep.
    writes: usize,
    reply: Sender<()>,
}

enum TriggerState {
    Unfired(Option<(Requester, Sender<Option<usize>>)>),
    /// With the step that fired it. It stays fired, as a watch misses no event.
    Fired(Option<usize>),
}

pub(super) struct Waiting {
    steps: BTreeMap<StepName, (Arc<Step>, Waiter)>,
    occurrences: HashMap<StepName, u32>,
    /// Each name that the server made up, with the pattern that stands for it in a step's name.
    generated: Vec<(String, String)>,
    slots_in_use: HashMap<String, usize>,
    locks: HashSet<u64>,
    timers: BTreeMap<Time, Vec<Sleeper>>,
    triggers: Vec<TriggerState>,
    /// The positions of the steps that changed something.
    writes: Vec<usize>,
    /// For each step, the awaitable ones that it set off and that have been taken.
    outcomes: HashMap<usize, Vec<usize>>,
}

impl Waiting {
    pub(super) fn new(triggers: usize) -> Self {
        Self {
            steps: BTreeMap::new(),
            occurrences: HashMap::new(),
            generated: Vec::new(),
            slots_in_use: HashMap::new(),
            locks: HashSet::new(),
            timers: BTreeMap::new(),
            triggers: (0..triggers).map(|_| TriggerState::Unfired(None)).collect(),
            writes: Vec::new(),
            outcomes: HashMap::new(),
        }
    }

    /// The name of a new request, or of a start.
    pub(super) fn name(&mut self, requester: &Requester, call: Option<&Call>) -> StepName {
        let steady =
            |text: String| self.generated.iter().fold(text, |text, (name, pattern)| text.replace(name, pattern));
        let name = StepName {
            actor: requester.actor.clone(),
            operation: requester.operation.clone(),
            verb: call.map(|call| call.verb),
            object: call.map(Call::object_name).map(steady).unwrap_or_default(),
            fields: call.into_iter().flat_map(|call| call.fields.clone()).map(steady).collect(),
            occurrence: 0,
        };
        let occurrence = *self.occurrences.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        StepName { occurrence, ..name }
    }

    pub(super) fn add(&mut self, step: Step, waiter: Waiter) {
        self.steps.insert(step.name.clone(), (Arc::new(step), waiter));
    }

    pub(super) fn queue(&mut self, requester: Requester, mut reads: Footprint, start: WaitingStart) {
        if start.limit.is_some() {
            reads.merge(&Footprint::of_start(&requester.actor));
        }
        let step = Step::new(self.name(&requester, None), reads, requester.after);
        self.add(step, Waiter::Start(start));
    }

    pub(super) fn unlock(&mut self, lock: u64) {
        self.locks.remove(&lock);
    }

    pub(super) fn free_slot(&mut self, actor: &str) {
        self.slots_in_use.entry(actor.to_owned()).and_modify(|used| *used -= 1);
    }

    pub(super) fn immediate(&self) -> Option<Arc<Step>> {
        self.steps
            .values()
            .find(|(_, waiter)| matches!(waiter, Waiter::Call(held, _) if held.requester.scheduling == Scheduling::Immediate))
            .map(|(step, _)| step.clone())
    }

    pub(super) fn ready(&self) -> Vec<Arc<Step>> {
        let awaitable = self.steps.values().filter(|(_, waiter)| waiter.is_awaitable());
        let unfinished: Vec<usize> = awaitable.flat_map(|(step, _)| step.after.iter().copied()).collect();
        let is_ready = |(step, waiter): &&(Arc<Step>, Waiter)| match waiter {
            Waiter::Call(held, _) => held.sending.awaits.is_none_or(|write| !unfinished.contains(&write)),
            Waiter::Start(WaitingStart { limit, lock, reply, .. }) => {
                let has_room = |limit| self.slots_in_use.get(&step.name.actor).is_none_or(|used| *used < limit);
                !reply.is_canceled()
                    && limit.is_none_or(has_room)
                    && lock.is_none_or(|lock| !self.locks.contains(&lock))
            }
        };
        self.steps.values().filter(is_ready).map(|(step, _)| step.clone()).collect()
    }

    /// The steps that led to a call, with those that it has waited for.
    pub(super) fn causes(&self, held: &HeldCall) -> Vec<usize> {
        let awaited = held.sending.awaits.and_then(|write| self.outcomes.get(&write));
        held.requester.after.iter().chain(awaited.into_iter().flatten()).copied().collect()
    }

    /// The resource whose step it is, or whose write set it off.
    pub(super) fn origin(&self, step: &Step, records: &[Record]) -> Option<Label> {
        match &self.steps.get(&step.name)?.1 {
            Waiter::Start(start) => start.label.clone(),
            Waiter::Call(held, _) if held.requester.role == Role::Actor => held.sending.labels.first().cloned(),
            Waiter::Call(..) => records.get(*step.after.last()?)?.origin.clone(),
        }
    }

    /// Takes a step off the list. A start is carried out here, and a request is handed back.
    pub(super) fn remove(&mut self, step: &Step, position: usize) -> Option<(Box<HeldCall>, Sender<Released>)> {
        let waiter = self.steps.remove(&step.name)?.1;
        if waiter.is_awaitable() {
            for &cause in &step.after {
                self.outcomes.entry(cause).or_default().push(position);
            }
        }
        match waiter {
            Waiter::Start(WaitingStart { limit, lock, reply, .. }) => {
                self.locks.extend(lock);
                *self.slots_in_use.entry(step.name.actor.clone()).or_default() += usize::from(limit.is_some());
                reply.send(position).ok();
                None
            }
            Waiter::Call(held, reply) => Some((held, reply)),
        }
    }

    /// The steps whose footprints may be out of date after a step with this one.
    pub(super) fn take_conflicting(&mut self, footprint: &Footprint) -> Vec<(Arc<Step>, Waiter)> {
        self.steps
            .extract_if(.., |_, (step, _)| step.footprint.conflicts_with(footprint))
            .map(|(_, entry)| entry)
            .collect()
    }

    /// `aimed_at` is the object as the call named it.
    pub(super) fn note_writes(&mut self, position: usize, aimed_at: &ObjectId, writes: &[Write]) {
        self.writes.push(position);
        if !aimed_at.has_generated_name() {
            return;
        }
        let prefix = aimed_at.name().trim_end_matches('*');
        let prefix = prefix.get(..LONGEST_KEPT_PREFIX).unwrap_or(prefix);
        for Write { object, .. } in writes {
            if object.kind == aimed_at.kind && object.name().len() > prefix.len() && object.name().starts_with(prefix) {
                self.generated.push((object.name().to_owned(), aimed_at.name().to_owned()));
            }
        }
    }

    /// What the reads at these positions touch, if each would get the same answer again.
    pub(super) fn unchanged(&self, records: &[Record], positions: &[usize], now: Time) -> Option<Footprint> {
        let mut reads = Footprint::default();
        for &position in positions {
            let read = &records.get(position).filter(|record| record.event.at == now)?.event.step.footprint;
            let since = &self.writes[self.writes.partition_point(|&write| write <= position)..];
            if since.iter().any(|&write| records[write].event.step.footprint.conflicts_with(read)) {
                return None;
            }
            reads.merge(read);
        }
        (!positions.is_empty()).then_some(reads)
    }

    pub(super) fn set_timer(&mut self, due: Time, timer: Timer, reply: Sender<()>) {
        self.timers.entry(due).or_default().push(Sleeper { timer, writes: self.writes.len(), reply });
    }

    /// When the clock should go next. Once the actors are done, polls that can learn nothing new do not count.
    pub(super) fn next_timer(&self, actors_are_done: bool) -> Option<Time> {
        let is_idle = |sleeper: &Sleeper| sleeper.timer == Timer::Periodic && sleeper.writes == self.writes.len();
        if actors_are_done && self.timers.values().flatten().all(is_idle) {
            return None;
        }
        self.timers.keys().next().copied()
    }

    /// Wakes all who are due. What each does next is a step like any other.
    pub(super) fn ring(&mut self, now: Time) {
        for sleeper in self.timers.remove(&now).unwrap_or_default() {
            sleeper.reply.send(()).ok();
        }
    }

    /// True if there is nothing to wait for.
    pub(super) fn await_trigger(
        &mut self,
        trigger: Option<usize>,
        requester: Requester,
        reply: Sender<Option<usize>>,
    ) -> bool {
        let Some(trigger) = trigger else { return reply.send(None).is_ok() };
        match &mut self.triggers[trigger] {
            TriggerState::Fired(cause) => reply.send(*cause).is_ok(),
            TriggerState::Unfired(waiter) => {
                *waiter = Some((requester, reply));
                false
            }
        }
    }

    pub(super) fn has_fired(&self, trigger: usize) -> bool {
        matches!(self.triggers[trigger], TriggerState::Fired(_))
    }

    pub(super) fn fire(&mut self, trigger: usize, cause: Option<usize>) {
        if let TriggerState::Unfired(Some((_, reply))) =
            std::mem::replace(&mut self.triggers[trigger], TriggerState::Fired(cause))
        {
            reply.send(cause).ok();
        }
    }

    /// Why the actors cannot go on, when nothing else is waiting.
    pub(super) fn untriggered(&self) -> Hang {
        let stuck = self.triggers.iter().find_map(|trigger| match trigger {
            TriggerState::Unfired(Some((it, _))) if it.role == Role::Actor => {
                Some((it.actor.clone(), it.operation.clone()))
            }
            _ => None,
        });
        stuck.map_or(Hang::Stuck, |(actor, operation)| Hang::Untriggered { actor, operation })
    }
}
