//! Why a trial has no outcome.

use applyrace_model::{InconclusiveReason, ObjectId, ReasonKind};

use crate::error::Error;
use crate::search::{StepName, Stop};

/// Why a trial has no outcome.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    /// The scheduler stopped it.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// The trial did not come to an end.
    #[error("an actor never ends: {0}")]
    Hung(#[from] Hang),
    /// Something that the verdict rests on could not be evaluated.
    #[error("{0}")]
    Unjudged(InconclusiveReason),
    /// The harness cannot go on.
    #[error(transparent)]
    Broken(#[from] Error),
}

impl Halt {
    /// What it means for the verdict.
    pub fn reason(&self) -> InconclusiveReason {
        match self {
            Self::Stopped(stop) => ReasonKind::NotRepeatable.because(format!("the requests vary between runs: {stop}")),
            Self::Hung(_) => ReasonKind::NeverEnds.because(self.to_string()),
            Self::Unjudged(reason) => reason.clone(),
            Self::Broken(error) => ReasonKind::HarnessError.because(error.to_string()),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Hang {
    #[error("after {steps} steps, {next} is still to come; give each `wait` a `timeout`, or poll less often")]
    TooManySteps { steps: usize, next: Box<StepName> },
    #[error("the `when` of {actor}'s \"{operation}\" never comes true; use `wait` with a `timeout`")]
    Untriggered { actor: String, operation: String },
    #[error(
        "it waits, and no request, timer or condition is left that could wake it; this is a bug in applyrace, so please report it"
    )]
    Stuck,
    #[error(
        "a program has waited a minute for {} to change; no controller runs here but the stand-ins; \
         give the wait a time-out under a minute, or turn it off",
        polled.as_ref().map_or("something that it watches".to_owned(), ObjectId::to_string)
    )]
    Stalled { polled: Option<ObjectId> },
    #[error("a program went 10 minutes with no request; shorten its sleeps")]
    Silent,
}
