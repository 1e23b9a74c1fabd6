//! Who decides the order. Search, sampling and replay are all schedulers, and none does any I/O.

mod decider;
#[cfg(any(test, feature = "testing"))]
mod dfs;
mod dpor;
mod exhaustive;
mod focus;
mod footprint;
mod grouping;
mod groups;
mod guided;
mod migration;
mod pct;
mod random;
mod replay;
mod trace;

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use applyrace_model::{Span, Time, Verb};
pub use decider::Decider;
pub use exhaustive::Exhaustive;
pub use focus::{Contention, Focused};
pub use footprint::{AccessMode, AccessReason, Footprint};
pub use grouping::TracePart;
pub(crate) use grouping::{GroupId, Grouping};
pub use groups::Independence;
pub use guided::{Guided, HeldSteps};
pub use migration::Migration;
pub use pct::Pct;
pub use random::Random;
pub use replay::{Replay, SavedStep};
use serde::{Deserialize, Serialize};
pub use trace::{Trace, TraceEvent};

#[cfg(any(test, feature = "testing"))]
pub use dfs::Dfs;

/// Decides one trial.
pub trait Scheduler {
    /// The position of the step to take. `ready` is never empty, and is sorted by name.
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop>;

    /// A value in the choice's range.
    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop>;
}

/// Why a scheduler ends a trial early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// Every way on from here repeats an order that was tried.
    #[error("the order had been tried")]
    Redundant,
    /// The actors did not do what they did before.
    #[error("{0}")]
    Diverged(String),
}

/// What a step is. It holds no position and no raw bytes, so that it means the same in a later release.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct StepName {
    /// The name of the actor.
    pub actor: String,
    /// Empty for a program's request, unless it is known which resource sent it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub operation: String,
    /// Absent for the start of an operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verb: Option<Verb>,
    /// The object that the step names.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub object: String,
    /// What tells it from other calls with this verb and object.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Counts from 1 among the steps that are alike in all else.
    pub occurrence: u32,
}

impl fmt::Display for StepName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.verb {
            Some(verb) => write!(f, "{verb} {}", self.object)?,
            None => write!(f, "the start")?,
        }
        if !self.fields.is_empty() {
            write!(f, " [{}]", self.fields.join(", "))?;
        }
        if self.occurrence > 1 {
            write!(f, " #{}", self.occurrence)?;
        }
        match self.operation.as_str() {
            "" => write!(f, " of {}", self.actor),
            operation => write!(f, " of {}'s \"{operation}\"", self.actor),
        }
    }
}

/// Stands for a [`StepName`] within one run.
pub(crate) type StepId = u64;

/// Something that the scheduler can let happen.
#[derive(Clone, Debug)]
pub struct Step {
    pub(crate) id: StepId,
    /// The same for the steps of one operation.
    pub(crate) task: u64,
    /// Its name, which is the same in every trial.
    pub name: StepName,
    /// What it reads and writes.
    pub footprint: Footprint,
    /// The positions in the trace of the steps that led to this one.
    pub(crate) after: Vec<usize>,
}

impl Step {
    /// A step that was caused by those at the positions `after`.
    pub fn new(name: StepName, footprint: Footprint, after: Vec<usize>) -> Self {
        let task = match name.operation.as_str() {
            // Of a program's requests, those for one object most likely come from one resource.
            "" => digest(&(&name.actor, &name.object, &name.fields)),
            operation => digest(&(&name.actor, operation)),
        };
        Self { id: digest(&name), task, name, footprint, after }
    }

    /// Whether it is a start under a limit on parallelism. Other steps can take its turn away and give it back.
    pub(crate) fn needs_slot(&self) -> bool {
        self.name.verb.is_none() && self.footprint.accesses().iter().any(|access| access.reason == AccessReason::Slot)
    }
}

/// A decision other than the order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// Unique within a trial. Schedules hold it, so its text must not change.
    pub name: String,
    /// Which values the choice can take.
    pub kind: ChoiceKind,
    /// What takes time, what a fault would do, or the step by which a token may have lapsed.
    pub(crate) subject: String,
}

/// The kind of a choice that is not about order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceKind {
    /// Milliseconds.
    Duration(Span),
    /// 1 if the fault strikes.
    Fault,
    /// 1 if a cached token is no longer accepted.
    Lapse,
}

impl Choice {
    /// `occurrence` counts from 1 among the choices of one kind and subject.
    pub fn new(kind: ChoiceKind, subject: String, occurrence: u32) -> Self {
        let lead = if kind == ChoiceKind::Lapse { "the cached token has lapsed by " } else { "" };
        let count = if occurrence == 1 { String::new() } else { format!(" #{occurrence}") };
        Self { name: format!("{lead}{subject}{count}"), kind, subject }
    }

    pub(crate) fn ends(&self) -> [u64; 2] {
        match self.kind {
            ChoiceKind::Duration(span) => [span.min, span.max].map(Time::as_millis),
            ChoiceKind::Fault | ChoiceKind::Lapse => [0, 1],
        }
    }
}

/// The same in every run of one build. Never saved.
pub fn digest(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
