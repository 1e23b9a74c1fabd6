//! What happened in a trial: its steps, their writes and failures, and how it ended.

mod end_state;
mod failure;
mod halt;
mod label;
mod outcome;
mod redact;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

pub use applyrace_model::HIDDEN;
use applyrace_model::{Caveat, InconclusiveReason, ObjectId, ScenarioPart, Time};
use serde_json::Value;

pub use self::end_state::{Chance, Departure, EndState, Fields, ObjectEnd, Reference};
pub use self::failure::{Attempt, ErrorClass, FailedOperation, Failure, RequestError};
pub use self::halt::Halt;
pub(crate) use self::halt::Hang;
pub use self::label::{Label, LabelAction};
pub(crate) use self::outcome::Point;
pub use self::outcome::{Breach, Class, Detail, Outage, Outcome};
pub use self::redact::Redactor;
use crate::search::{Choice, Trace, TraceEvent};

/// What a trial is doing. Only the race is scheduled. In the others each step goes as it comes, every range is at
/// its minimum, and no fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Makes what every trial starts from.
    Prepare,
    /// Runs the actors in the order that the scheduler picks.
    Race,
    /// Looks at the end, for the checkers.
    Inspect,
    /// Applies once more, to see whether that mends a wrong end.
    Recover,
}

impl Phase {
    /// Whether the scenario's rules, triggers and `always` invariants apply.
    pub(crate) fn follows_scenario(self) -> bool {
        matches!(self, Self::Race | Self::Recover)
    }
}

/// Whether more may be running than is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum World {
    /// A scenario says all that there is.
    #[default]
    Closed,
    /// A change is one of many to its cluster.
    Open,
}

/// An object that a request may have changed. `null` stands for none.
#[derive(Clone, Debug)]
pub struct Write {
    /// The object that was written.
    pub object: ObjectId,
    /// Its state before the write, or `null` if it did not exist.
    pub before: Arc<Value>,
    /// Its state after the write, or `null` if it has gone.
    pub after: Arc<Value>,
}

/// A request that was released, and what came of it.
#[derive(Clone, Debug)]
pub struct Exchange {
    /// The object that the request named.
    pub object: ObjectId,
    /// For a program: the resources that it most likely came from.
    pub labels: Vec<Label>,
    /// Whether the request was meant to write.
    pub is_write: bool,
    pub(crate) is_poll: bool,
    /// How the request failed, if it did.
    pub error: Option<RequestError>,
    /// The rule that it was refused by, if its API names one.
    pub(crate) rule: Option<String>,
    /// The objects that it changed.
    pub writes: Vec<Write>,
}

/// One step.
#[derive(Clone, Debug)]
pub struct Record {
    /// The step, and its virtual time.
    pub event: TraceEvent,
    /// The virtual time, with the sleeps that order nothing.
    pub(crate) elapsed: Time,
    /// The phase that the step was taken in.
    pub phase: Phase,
    /// The resource whose step it is, or whose write set it off.
    pub origin: Option<Label>,
    /// `None` for the start of an operation.
    pub exchange: Option<Exchange>,
}

/// Something that the verdict has to mention.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Note {
    /// Something that the verdict rests on.
    Caveat(Caveat),
    /// With this, no good verdict can be given.
    Doubt(InconclusiveReason),
}

/// What a strategy spent in one race.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spent {
    pub(crate) applies: u32,
    pub(crate) requests: u32,
    /// Until the last actor finished.
    pub(crate) duration: Time,
    pub(crate) outage: Time,
}

/// All that is kept of a trial, but its outcome.
#[derive(Clone, Default)]
pub struct History {
    /// The steps of every phase, with the race's first.
    pub records: Vec<Record>,
    /// Each duration, fault and flag that the scheduler chose.
    pub choices: Vec<(Choice, u64)>,
    /// The name of each actor.
    pub actors: Vec<String>,
    /// For each actor, the errors of its last apply.
    pub failures: Vec<Vec<FailedOperation>>,
    /// Each object that a step or a reaction of any phase has written, from before the first write to after the last.
    pub written: BTreeMap<ObjectId, Write>,
    /// What programs have polled for when nothing was left that could change it, and the resources that did.
    pub waited_in_vain: BTreeSet<(ObjectId, Vec<Label>)>,
    /// The objects whose deletion a program was kept from waiting for, as nothing was left that could finish it.
    pub given_up: BTreeSet<ObjectId>,
    /// Where the trial's wall time went.
    pub spent: Spent,
    /// Caveats, and reasons for `inconclusive`.
    pub notes: BTreeSet<Note>,
    /// The rules, faults and triggers that came into play.
    pub used: HashSet<ScenarioPart>,
}

impl History {
    pub(crate) fn note_writes(&mut self, writes: &[Write]) {
        for write in writes {
            let known = self.written.entry(write.object.clone()).or_insert_with(|| write.clone());
            known.after = write.after.clone();
        }
    }

    /// The records of the race, without the later phases.
    pub fn race(&self) -> &[Record] {
        &self.records[..self.records.partition_point(|record| record.phase == Phase::Race)]
    }

    /// The race, as the search sees it.
    pub(crate) fn trace(&self) -> Trace {
        Trace { events: self.race().iter().map(|record| record.event.clone()).collect(), choices: self.choices.clone() }
    }

    /// The requests of the race.
    pub fn exchanges(&self) -> impl Iterator<Item = (&TraceEvent, &Exchange)> {
        self.race().iter().filter_map(|record| Some((&record.event, record.exchange.as_ref()?)))
    }

    /// The objects of the requests, in any phase, that were answered with this error.
    pub fn refusals(&self, status: u16) -> impl Iterator<Item = &ObjectId> {
        let exchanges = self.records.iter().filter_map(|record| record.exchange.as_ref());
        exchanges.filter(move |it| it.error.as_ref().is_some_and(|error| error.is(status))).map(|it| &it.object)
    }

    /// The failed operations of every actor.
    pub fn errors(&self) -> impl Iterator<Item = &FailedOperation> {
        self.failures.iter().flatten()
    }

    /// Whether any operation failed.
    pub fn has_errors(&self) -> bool {
        self.errors().next().is_some()
    }
}
