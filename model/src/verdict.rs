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
    /// Every order ends right, but something was down on the way, or data is lost.
    Degraded,
    /// Some orders end wrong, and some right.
    Flaky,
    /// Every order tried ends wrong.
    Fails,
    /// The harness could not tell. Never counted as surviving.
    Inconclusive,
}

impl Verdict {
    /// The worse of two has the greater. What was found wrong outranks what could not be judged.
    pub fn gravity(self) -> u8 {
        match self {
            Self::Survives => 0,
            Self::Degraded => 1,
            Self::Inconclusive => 2,
            Self::Flaky => 3,
            Self::Fails => 4,
        }
    }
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
