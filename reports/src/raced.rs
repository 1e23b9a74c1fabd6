//! Which resources of a change were raced, and on what.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::words::count;

/// How many operations a report lists. `report.json` has them all.
const MAX_LINES: usize = 40;

/// The part of a root that was raced.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Raced {
    /// What the plan does.
    pub operations: Vec<RacedResource>,
    /// How many resources were set up, with those.
    pub scope: u64,
    /// How many the root has.
    pub resources: u64,
    /// The variable file, the workspace and the values that were chosen, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

/// One resource that the plan changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RacedResource {
    /// With its module and its key.
    pub address: String,
    /// What is done to it.
    pub action: RacedAction,
    /// What that is done on.
    pub backend: Backend,
}

/// What a plan does to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "each is Terraform's own word")]
pub enum RacedAction {
    Create,
    Update,
    Replace,
    Destroy,
}

/// What a resource is raced on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// Its real provider, and for Kubernetes and Helm, a real API server.
    Real,
    /// Its real provider, and the emulator of AWS.
    Emulated,
    /// Its real provider plans it, and no server has it.
    Modelled,
    /// Its provider is not run.
    Stub,
}

impl fmt::Display for RacedAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Replace => "replace",
            Self::Destroy => "destroy",
        })
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Real => "real",
            Self::Emulated => "emulated",
            Self::Modelled => "modelled",
            Self::Stub => "stub",
        })
    }
}

impl Raced {
    /// A heading, and a line for each operation. There are none if there was nothing to race.
    pub(crate) fn lines(&self) -> Vec<String> {
        if self.operations.is_empty() {
            return Vec::new();
        }
        let environment =
            self.environment.as_ref().map(|environment| format!(", with {environment}")).unwrap_or_default();
        let mut lines = vec![format!("Raced {} of {}{environment}:", self.scope, count(self.resources, "resource"))];
        for RacedResource { address, action, backend } in self.operations.iter().take(MAX_LINES) {
            lines.push(format!("  {action:7}  {address} ({backend})"));
        }
        if self.operations.len() > MAX_LINES {
            lines.push(format!("  and {} more, which are in report.json", self.operations.len() - MAX_LINES));
        }
        lines
    }
}
