//! What is known of the charts of a Helm release. `chart` renders them, and attaches them to the plan's changes.

use std::sync::Arc;

use applyrace_model::ObjectId;
use serde_json::Value;

use super::Claim;

/// A release on one side of its change, rendered.
#[derive(Debug)]
pub(crate) struct Chart {
    /// What installs it as it was rendered: `chart`, `values`, `set` and `set_list`. None holds a sensitive value.
    pub(crate) arguments: Value,
    /// What an uninstall would delete.
    pub(crate) claims: Vec<Claim>,
    /// Those, with the hooks, the `crds` folder and what is kept.
    pub(crate) objects: Vec<ObjectId>,
    /// What controllers tie those to.
    pub(crate) needs: Vec<ObjectId>,
    /// Its CRDs, marked so that it can adopt them.
    pub(crate) definitions: Vec<Value>,
    pub(crate) fidelity: Fidelity,
}

/// How far a rendered chart is what the user's release has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fidelity {
    Exact,
    /// Some values were made up, and its objects are the same whatever they are.
    MadeUpValues,
    /// The chart that was installed is not at hand, so this is the new one. With the way out.
    OtherVersion(String),
    /// Why it may hold other objects.
    Doubtful(&'static str),
}

/// The chart of each side that a release has, or why it cannot be had.
#[derive(Clone, Debug, Default)]
pub(crate) struct Charts {
    pub(crate) before: Option<Result<Arc<Chart>, String>>,
    pub(crate) after: Option<Result<Arc<Chart>, String>>,
}
