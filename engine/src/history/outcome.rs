//! How one order ended.

use std::rc::Rc;

use applyrace_model::Time;

use super::{EndState, FailedOperation};
use crate::search::Footprint;

/// All that went wrong in one order.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// What the actors' last applies reported.
    pub errors: Vec<FailedOperation>,
    /// The name of the actor of each of those.
    pub(crate) erring_actors: Vec<String>,
    /// What must hold at the end, and does not.
    pub broken: Vec<Breach>,
    /// What failed to hold for a time.
    pub outages: Vec<Outage>,
    /// What is there at the end, but has lost its data on the way.
    pub losses: Vec<Breach>,
    /// To compare with other orders, if the experiment does that and this one is not wrong by itself.
    pub end: Option<Rc<EndState>>,
}

/// Something that must hold, and does not.
#[derive(Clone, Debug, Default)]
pub struct Breach {
    /// Schedules hold it, so its text must not change.
    pub name: String,
    /// How it is broken, a line each.
    pub details: Vec<Detail>,
    /// A write that conflicts with this is shown as a cause.
    pub concerns: Footprint,
}

/// One line of a breach, by the heading that it goes under.
#[derive(Clone, Debug)]
pub enum Detail {
    /// A resource that the next plan would change.
    Drift {
        /// The resource's address.
        address: String,
        /// What the plan would do to it.
        what: String,
    },
    /// What should be there, and is not.
    Missing(String),
    /// What another order ends with.
    Difference(String),
    /// What was made anew, and is empty.
    DataLost(String),
    /// What was missing for a time.
    Down(String),
    /// What is being deleted, and never goes.
    Stuck(String),
    /// The rule of the real system that makes it so.
    Rule(String),
}

/// A point in a trial.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    /// How many steps there have been.
    pub(crate) steps: usize,
    pub(crate) time: Time,
}

/// A stretch in which something that must always hold did not.
#[derive(Clone, Debug)]
pub struct Outage {
    /// What did not hold.
    pub breach: Breach,
    pub(crate) from: Point,
    pub(crate) to: Option<Point>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// Nothing went wrong.
    Right,
    /// The end is right, but something was down or was lost on the way.
    Degraded,
    /// An apply reported an error.
    Loud,
    /// The end is wrong, and every apply reported success.
    Silent,
}

impl Class {
    pub(crate) fn is_wrong(self) -> bool {
        self >= Self::Loud
    }

    /// Whether the verdict for this class alone would be a better one than for `other`.
    pub(crate) fn is_better_than(self, other: Self) -> bool {
        self < other && !self.is_wrong()
    }
}

impl Outcome {
    /// The addresses that the next plan would change.
    pub fn unsettled(&self) -> impl Iterator<Item = String> {
        self.broken.iter().flat_map(|breach| &breach.details).filter_map(|detail| match detail {
            Detail::Drift { address, .. } => Some(address.clone()),
            _ => None,
        })
    }

    /// How bad the outcome is.
    pub fn class(&self) -> Class {
        match self {
            Self { errors, .. } if !errors.is_empty() => Class::Loud,
            Self { broken, .. } if !broken.is_empty() => Class::Silent,
            Self { outages, losses, .. } if !outages.is_empty() || !losses.is_empty() => Class::Degraded,
            Self { .. } => Class::Right,
        }
    }
}
