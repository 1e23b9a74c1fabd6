//! How one order ended.

use applyrace_scenarios::Time;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcome {
    /// What the actors' last applies reported.
    pub(crate) errors: Vec<String>,
    /// The `finally` invariants that are false.
    pub(crate) broken: Vec<String>,
    pub(crate) outages: Vec<Outage>,
    /// For a Terraform change: what the next plan would do.
    pub(crate) leftover: Vec<String>,
}

/// A stretch in which an `always` invariant was false. Each end is a count of steps, and a time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Outage {
    pub(crate) invariant: String,
    pub(crate) from: (usize, Time),
    pub(crate) to: Option<(usize, Time)>,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Class {
    Right,
    Degraded,
    Loud,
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
    pub(crate) fn class(&self) -> Class {
        match self {
            Self { errors, .. } if !errors.is_empty() => Class::Loud,
            Self { broken, .. } if !broken.is_empty() => Class::Silent,
            Self { outages, .. } if !outages.is_empty() => Class::Degraded,
            Self { .. } => Class::Right,
        }
    }
}
