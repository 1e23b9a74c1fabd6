//! Everyone who is waiting in a trial: for the gate, for a slot, for the clock or for a trigger.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use applyrace_scenarios::Time;
use futures::channel::oneshot::Sender;

use crate::gate::{Parked, Request, conflicts};
use crate::lobby::{Released, Timer, Visitor};
use crate::search::{Footprint, Step, StepName};

pub(super) enum Waiter {
    Request(Box<Parked>, Sender<Released>),
    Start { limit: usize, reply: Sender<usize> },
}

struct Sleeper {
    timer: Timer,
    /// How many writes there had been when it fell asleep.
    writes: usize,
    reply: Sender<()>,
}

enum Trigger {
    Unfired(Option<(Visitor, Sender<Option<usize>>)>),
    /// With the step that fired it. It stays fired, as a watch misses no event.
    Fired(Option<usize>),
}

pub(super) struct Waiting {
    steps: BTreeMap<StepName, (Arc<Step>, Waiter)>,
    occurrences: HashMap<StepName, u32>,
    /// Each name that the server made up, with the pattern that stands for it in a step's name.
    generated: Vec<(String, String)>,
    slots_in_use: HashMap<String, usize>,
    timers: BTreeMap<Time, Vec<Sleeper>>,
    triggers: Vec<Trigger>,
    /// The positions of the steps that changed something.
    writes: Vec<usize>,
}

impl Waiting {
    pub(super) fn new(triggers: usize) -> Self {
        Self {
            steps: BTreeMap::new(),
            occurrences: HashMap::new(),
            generated: Vec::new(),
            slots_in_use: HashMap::new(),
            timers: BTreeMap::new(),
            triggers: (0..triggers).map(|_| Trigger::Unfired(None)).collect(),
            writes: Vec::new(),
        }
    }

    /// The name of a new request, or of a start.
    pub(super) fn name(&mut self, visitor: &Visitor, request: Option<&Request>) -> StepName {
        let steady =
            |text: String| self.generated.iter().fold(text, |text, (name, pattern)| text.replace(name, pattern));
        let name = StepName {
            actor: visitor.actor.clone(),
            operation: visitor.operation.clone(),
            verb: request.map(|request| request.verb),
            object: request.map(Request::object).map(steady).unwrap_or_default(),
            fields: request.into_iter().flat_map(Request::fields).map(steady).collect(),
            occurrence: 0,
        };
        let occurrence = *self.occurrences.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        StepName { occurrence, ..name }
    }

    pub(super) fn note_generated(&mut self, name: &str, pattern: &str) {
        self.generated.push((name.to_owned(), pattern.to_owned()));
    }

    pub(super) fn park(&mut self, step: Step, waiter: Waiter) {
        self.steps.insert(step.name.clone(), (Arc::new(step), waiter));
    }

    pub(super) fn queue(&mut self, visitor: Visitor, limit: usize, reply: Sender<usize>) {
        let step = Step::new(self.name(&visitor, None), conflicts::of_start(&visitor.actor), visitor.after);
        self.park(step, Waiter::Start { limit, reply });
    }

    pub(super) fn free_slot(&mut self, actor: &str) {
        self.slots_in_use.entry(actor.to_owned()).and_modify(|used| *used -= 1);
    }

    pub(super) fn prompt(&self) -> Option<Arc<Step>> {
        self.steps
            .values()
            .find(|(_, waiter)| matches!(waiter, Waiter::Request(parked, _) if parked.visitor.is_prompt))
            .map(|(step, _)| step.clone())
    }

    pub(super) fn ready(&self) -> Vec<Arc<Step>> {
        let is_ready = |(step, waiter): &&(Arc<Step>, Waiter)| match waiter {
            Waiter::Request(..) => true,
            Waiter::Start { limit, .. } => self.slots_in_use.get(&step.name.actor).is_none_or(|used| used < limit),
        };
        self.steps.values().filter(is_ready).map(|(step, _)| step.clone()).collect()
    }

    /// Takes a step off the list. A start is carried out here, and a request is handed back.
    pub(super) fn remove(&mut self, step: &Step, position: usize) -> Option<Waiter> {
        match self.steps.remove(&step.name)?.1 {
            Waiter::Start { reply, .. } => {
                *self.slots_in_use.entry(step.name.actor.clone()).or_default() += 1;
                reply.send(position).ok();
                None
            }
            request => Some(request),
        }
    }

    /// The steps whose footprints may be out of date after a step with this one.
    pub(super) fn take_conflicting(&mut self, footprint: &Footprint) -> Vec<(Arc<Step>, Waiter)> {
        self.steps
            .extract_if(.., |_, (step, _)| step.footprint.conflicts_with(footprint))
            .map(|(_, entry)| entry)
            .collect()
    }

    pub(super) fn note_write(&mut self, position: usize) {
        self.writes.push(position);
    }

    pub(super) fn forget_writes_from(&mut self, position: usize) {
        self.writes.retain(|&write| write < position);
    }

    /// The steps after `position` that changed something.
    pub(super) fn writes_since(&self, position: usize) -> &[usize] {
        &self.writes[self.writes.partition_point(|&write| write <= position)..]
    }

    pub(super) fn set_timer(&mut self, due: Time, timer: Timer, reply: Sender<()>) {
        self.timers.entry(due).or_default().push(Sleeper { timer, writes: self.writes.len(), reply });
    }

    /// When the clock should go next. Once the actors are done, polls that can learn nothing new do not count.
    pub(super) fn next_timer(&self, actors_are_done: bool) -> Option<Time> {
        let is_idle = |sleeper: &Sleeper| sleeper.timer == Timer::Periodic && sleeper.writes == self.writes.len();
        self.timers.keys().next().copied().filter(|_| !actors_are_done || !self.timers.values().flatten().all(is_idle))
    }

    /// Wakes all who are due. What each does next is a step like any other.
    pub(super) fn ring(&mut self, now: Time) {
        for sleeper in self.timers.remove(&now).unwrap_or_default() {
            sleeper.reply.send(()).ok();
        }
    }

    /// True if it has fired already.
    pub(super) fn await_trigger(&mut self, trigger: usize, visitor: Visitor, reply: Sender<Option<usize>>) -> bool {
        match &mut self.triggers[trigger] {
            Trigger::Fired(cause) => reply.send(*cause).is_ok(),
            Trigger::Unfired(waiter) => {
                *waiter = Some((visitor, reply));
                false
            }
        }
    }

    pub(super) fn has_fired(&self, trigger: usize) -> bool {
        matches!(self.triggers[trigger], Trigger::Fired(_))
    }

    pub(super) fn fire(&mut self, trigger: usize, cause: Option<usize>) {
        if let Trigger::Unfired(Some((_, reply))) =
            std::mem::replace(&mut self.triggers[trigger], Trigger::Fired(cause))
        {
            reply.send(cause).ok();
        }
    }

    pub(super) fn untriggered(&self) -> impl Iterator<Item = &Visitor> {
        self.triggers.iter().filter_map(|trigger| match trigger {
            Trigger::Unfired(Some((visitor, _))) if visitor.role == applyrace_scenarios::format::Role::Actor => {
                Some(visitor)
            }
            _ => None,
        })
    }
}
