//! What makes an order right, one concern a file. An actor's own errors count without any checker.

pub mod invariant;

use applyrace_model::{Caveat, InconclusiveReason, ObjectId};
use async_trait::async_trait;

use crate::api::{Apis, Query};
use crate::error::Result;
use crate::history::{Breach, Detail, EndState, History, Note};
use crate::search::Footprint;

/// What the breach is called when something that serves is missing for a time.
pub const OUTAGE: &str = "what serves stays up";

/// When in a trial a checker is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Before the first step.
    Start,
    /// After a write that conflicts with what the checker watches.
    Write,
    /// Once all is quiet and, if no actor has failed, inspected.
    End,
}

impl Moment {
    /// Whether it is the end, and every apply has reported success.
    pub fn is_quiet_end(self, history: &History) -> bool {
        self == Self::End && !history.has_errors()
    }
}

/// What a checker has to report.
pub enum Finding {
    /// The outage of this name is over.
    Holds(String),
    /// At the end, the order is wrong. Before that, an outage begins.
    Broken(Breach),
    /// An outage that shows only in the whole history.
    Down {
        /// What was down.
        breach: Breach,
        /// The position of the step that began it.
        from: usize,
        /// The position of the step that ended it.
        to: usize,
    },
    /// Why it cannot be told. Unless the order is wrong anyway, the trial has no outcome.
    Unknown(InconclusiveReason),
    /// Why the trial has no outcome, whatever else was found.
    Void(InconclusiveReason),
    /// Why no good verdict can be given. The search goes on, as it may still find a failure.
    Doubt(InconclusiveReason),
    /// The order ends right, but data has gone for good.
    Lost(Breach),
    /// What the order leaves behind, which must be the same in every order.
    Ends(EndState),
    /// Something that the verdict rests on.
    Caveat(Caveat),
}

impl From<Note> for Finding {
    fn from(note: Note) -> Self {
        match note {
            Note::Caveat(caveat) => Self::Caveat(caveat),
            Note::Doubt(reason) => Self::Doubt(reason),
        }
    }
}

/// Judges one concern of a trial, from its history and the objects that it can read.
#[async_trait(?Send)]
pub trait Checker {
    /// What it reads before the end. Two writes that both conflict with this are tried in either order.
    fn watches(&self) -> Option<&Footprint> {
        None
    }

    /// What it reads at the end as a whole. The writes that conflict with this are tried in every combination of their
    /// orders. A checker that looks at each object by itself needs none.
    fn combines(&self) -> Option<&Footprint> {
        None
    }

    /// The findings may depend only on the state and on the order of steps that conflict, as no other order is
    /// searched.
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>>;
}

/// A breach with a line for each of these objects, if there is any.
pub fn breach<'o>(
    name: &str,
    lines: impl IntoIterator<Item = (&'o ObjectId, Detail)>,
    apis: &Apis<'_>,
) -> Option<Breach> {
    let mut breach = Breach { name: name.to_owned(), ..Breach::default() };
    for (object, detail) in lines {
        breach.concerns.merge(&apis.reads(&Query::Object(object.clone())));
        breach.details.push(detail);
    }
    (!breach.details.is_empty()).then_some(breach)
}
