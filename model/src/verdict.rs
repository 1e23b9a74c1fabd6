//! The five answers that a strategy can get.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the orders tried say about a strategy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// No order tried broke anything.
    #[default]
    Survives,
    /// Every order ends right, but an `always` invariant broke on the way.
    Degraded,
    /// Some orders end wrong, and some right.
    Flaky,
    /// Every order tried ends wrong.
    Fails,
    /// The harness could not tell. Never counted as surviving.
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Survives => "survives",
            Self::Degraded => "degraded",
            Self::Flaky => "flaky",
            Self::Fails => "fails",
            Self::Inconclusive => "inconclusive",
        })
    }
}
