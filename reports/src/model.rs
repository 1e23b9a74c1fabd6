//! The result of a run, as `report.json` holds it.

use applyrace_model::{Time, Tool, Verb};
use serde::{Deserialize, Serialize};

/// The newest report format that this release reads and the one that it writes.
pub const FORMAT: u64 = 1;

/// One part of a run that was split. Of the whole run's rows, it has those whose position, counted
/// from 0, leaves `index - 1` when divided by `count`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    /// From 1.
    pub index: usize,
    /// How many shards there are.
    pub count: usize,
    /// The same in all shards of one run: a digest of its strategies and its search options.
    pub run: String,
}

/// A strategy that was not run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skipped {
    /// The scenario's name.
    pub scenario: String,
    /// The strategy's name.
    pub strategy: String,
    /// The engine that was asked for.
    pub engine: Engine,
    /// Why not.
    pub reason: String,
}

/// A control plane.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClusterInfo {
    /// `local` or `k3s`.
    pub kind: String,
    /// The API server's; empty if it never started.
    pub version: String,
}

/// What sends a strategy's requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// The built-in operations.
    #[default]
    Native,
    /// OpenTofu.
    Tofu,
    /// Terraform.
    Terraform,
}

impl Engine {
    /// The tool that applies the configuration. Built-in operations need none.
    pub fn tool(self) -> Option<Tool> {
        match self {
            Self::Native => None,
            Self::Tofu => Some(Tool::Tofu),
            Self::Terraform => Some(Tool::Terraform),
        }
    }
}

impl From<Tool> for Engine {
    fn from(tool: Tool) -> Self {
        match tool {
            Tool::Tofu => Self::Tofu,
            Tool::Terraform => Self::Terraform,
        }
    }
}

/// Whether applying again mends a wrong end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Recovery {
    /// It does.
    Reapply,
    /// It does not.
    Stuck,
}

/// Groups of operations that have nothing to do with each other. Each was taken through all of its own orders.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Groups {
    /// How many there are.
    pub count: u64,
    /// The orders that the trials stand for: the product of the groups' own. It stops at the largest number of JSON.
    pub orders: f64,
}

impl Groups {
    /// From the number of orders of each.
    pub fn of(orders: impl Iterator<Item = usize>) -> Self {
        let mut orders: Vec<usize> = orders.collect();
        // Rounding must not depend on which comes first.
        orders.sort_unstable();
        let product: f64 = orders.iter().map(|&orders| orders as f64).product();
        Self { count: orders.len() as u64, orders: product.min(f64::MAX) }
    }
}

/// A way of drawing orders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampler {
    /// Uniform choice at each step.
    Random,
    /// Random priorities.
    Pct,
    /// Those in turn, mostly on the steps that were seen to race.
    Rotation,
}

/// How often a sampler hit a failure. It is no probability of failure in production.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    /// Whose rate it is.
    pub sampler: Sampler,
    /// Trials drawn.
    pub trials: u64,
    /// Those that ended wrong.
    pub failures: u64,
}

/// What a strategy spends. Times are virtual.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// How many of the sampler's first trials it is taken from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trials: Option<u64>,
    /// The mean number of applies.
    pub applies: f64,
    /// The mean number of the actors' requests.
    pub requests: f64,
    /// Until the last actor finished.
    pub median_duration: Time,
    /// The longest of those.
    pub worst_duration: Time,
    /// The longest that an `always` invariant was false.
    pub worst_outage: Time,
}

/// One order that goes wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Explanation {
    /// What must hold at the end, and does not.
    pub broken: Vec<String>,
    /// What the last applies reported.
    pub errors: Vec<String>,
    /// For a Terraform change: what the next plan would do.
    #[serde(rename = "leftover", default, skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<String>,
    /// The objects and fields that should be there at the end, and are not.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// The fields that another order ends with other values in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<String>,
    /// The claims and volumes that are deleted and made again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub data_lost: Vec<String>,
    /// The objects whose deletion never finishes, each with why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stuck: Vec<String>,
    /// The rules of the cloud that the order breaks, a sentence each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
    /// The edges that would keep a racing pair in the good order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_edges: Vec<String>,
    /// The addresses of the resources that have a part in it, those of a racing pair first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resources: Vec<String>,
    /// When an `always` invariant was false.
    pub outages: Vec<OutageRecord>,
    /// What the failure needs. With any one of these changed, the order ends better.
    pub causes: Vec<String>,
    /// Its requests.
    pub steps: Vec<StepRecord>,
    /// The causes that are two steps in the wrong order. They are not saved.
    #[serde(skip)]
    pub pairs: Vec<RacingPair>,
}

/// Two steps that nothing orders, and whose order decides the end.
#[derive(Clone, Debug)]
pub struct RacingPair {
    /// Their numbers, in the order that goes wrong.
    pub steps: [usize; 2],
    /// Why their order matters, such as `both write configmap kube-system/aws-auth`.
    pub conflict: String,
    /// The position of its sentence among the causes.
    pub cause: usize,
}

/// A stretch in which an `always` invariant was false, or something that serves was missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutageRecord {
    /// Its name.
    pub invariant: String,
    /// What was missing, if that is what the outage is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub down: Option<String>,
    /// The number of the step that broke it; 0 if it never held.
    pub from_step: usize,
    /// The number of the step that mended it.
    pub to_step: Option<usize>,
    /// In virtual time, if it was mended.
    pub length: Option<Time>,
}

/// One request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepRecord {
    /// Its place in the schedule, from 1.
    pub number: usize,
    /// The virtual time.
    pub at: Time,
    /// Who sent it.
    pub actor: String,
    /// The operation or the resource address.
    pub operation: String,
    /// The HTTP method.
    pub verb: Verb,
    /// What it was aimed at.
    pub object: String,
    /// What it did, in a few words.
    pub effect: String,
    /// The error that it got.
    pub failure: Option<String>,
    /// How many more polls got the same answer.
    pub repeats: usize,
    /// What it has to do with the failure.
    pub part: StepPart,
    /// The fields that it changed.
    pub changes: Vec<FieldChange>,
}

/// What a step has to do with a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StepPart {
    /// It is one of a pair whose order decides it.
    Racing,
    /// It failed, or wrote something that a broken invariant or a failed request looked at.
    Cause,
    /// Nothing known.
    Other,
}

/// One field, before a write and after.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FieldChange {
    /// Such as `data.mapRoles`.
    pub path: String,
    /// Absent if it was added.
    pub before: Option<String>,
    /// Absent if it was removed.
    pub after: Option<String>,
}
