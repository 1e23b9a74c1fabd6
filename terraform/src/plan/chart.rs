//! What is known of the charts of a Helm release. `chart` renders them, and attaches them to the plan's changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use applyrace_model::ObjectId;
use serde_json::Value;

use super::Claim;

/// A release on one side of its change, rendered.
#[derive(Debug)]
pub(crate) struct Chart {
    /// The arguments that install the chart as it was rendered: `chart`, `values`, `set` and `set_list`. None holds a
    /// sensitive value.
    pub(crate) arguments: Value,
    /// What an uninstall would delete.
    pub(crate) claims: Vec<Claim>,
    /// All the chart's objects, with its hooks, its `crds` folder and what an uninstall keeps.
    pub(crate) objects: Vec<ObjectId>,
    /// The objects that controllers tie the chart's objects to, such as service accounts.
    pub(crate) needs: Vec<ObjectId>,
    /// The chart's CRDs, marked so that the release can adopt them.
    pub(crate) definitions: Vec<Value>,
    /// The names in the chart's custom resources, whose operators may make objects of those names.
    pub(crate) named_by_custom_resources: BTreeSet<String>,
    /// The chart's claims, and those of its StatefulSets.
    pub(crate) volumes: Vec<HeldVolume>,
    pub(crate) fidelity: Fidelity,
}

/// A volume claim that a release or a StatefulSet holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct HeldVolume {
    pub(crate) claim: ObjectId,
    pub(crate) fate: VolumeFate,
}

/// What becomes of a claim when its holder goes, or no longer has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VolumeFate {
    Deleted,
    /// It stays, which is only Kubernetes's default and may be a surprise.
    Abandoned,
    /// It stays, as its chart asks.
    Kept,
}

/// How far a rendered chart is what the user's release has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fidelity {
    Exact,
    /// Some values were made up, and its objects are the same whatever they are.
    MadeUpValues,
    /// The chart that was installed is not at hand, so this is the new one. With the way out.
    OtherVersion(String),
    /// Why the real release may hold other objects.
    Doubtful(&'static str),
}

/// The chart of each side that a release has, or why it cannot be had.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReleaseCharts {
    pub(crate) before: Option<Result<Arc<Chart>, String>>,
    pub(crate) after: Option<Result<Arc<Chart>, String>>,
}
