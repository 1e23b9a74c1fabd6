//! Why an input was refused. No message quotes a value, since any of them may be a secret.

use super::{MAX_BYTES, MAX_NESTING};

const SHOW: &str = "run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`";
const GRAPH: &str = "run `terraform graph -plan=tfplan > plan.dot` on the same saved plan, before it is applied";

/// An input that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct Error {
    /// The file, as the user named it.
    pub place: String,
    /// What is wrong with it, and the way out.
    pub problem: Problem,
}

/// What is wrong with an input.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Problem {
    #[error("cannot be read: {0}")]
    Unreadable(std::io::Error),
    #[error("is larger than the limit of {} MiB; plan a part of the configuration with -target", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is not UTF-8 text, nor UTF-16 with a byte order mark; save the command's output as it comes")]
    NotText,
    #[error(
        "is a binary plan file; `terraform show -json` on it gives the plan, and `terraform graph -plan=` the graph"
    )]
    BinaryPlan,
    #[error("is an archive, but no saved plan that this version can read; {SHOW}")]
    UnreadableArchive,
    #[error("is empty; {SHOW}")]
    EmptyPlan,
    #[error("is a state, not a plan; {SHOW}")]
    State,
    #[error("is the stream of messages from `plan -json` or `apply -json`, not a plan; {SHOW}")]
    Stream,
    #[error("is a graph, not a plan, and belongs after --graph; for the plan, {SHOW}")]
    GraphForPlan,
    #[error("is JSON that is cut off at line {line}, column {column}; {SHOW}")]
    CutOff { line: usize, column: usize },
    #[error("is not JSON at line {line}, column {column}; {SHOW}, with no wrapper that adds to the output")]
    NotJson { line: usize, column: usize },
    #[error("is JSON, but not a plan: a field is missing or of another type at line {line}, column {column}; {SHOW}")]
    Misshapen { line: usize, column: usize },
    #[error("is JSON, but not a plan; {SHOW}")]
    NotPlan,
    #[error(
        "is nested deeper than the limit of {MAX_NESTING} at line {line}, column {column}; leave that resource out"
    )]
    TooDeep { line: usize, column: usize },
    #[error(
        "is a plan in format {0}, and only formats up to 1.x are known; upgrade applyrace, or run `terraform show -json` \
         with a version that writes 1.x"
    )]
    NewerFormat(u64),
    #[error("is a plan that failed, so it lacks changes; mend the error, then {SHOW}")]
    Errored,
    #[error("lists {0:?} twice; {SHOW}")]
    Repeated(String),
    #[error("plans an action for {0:?} that this version does not know; upgrade applyrace")]
    UnknownAction(String),
    #[error("is not a graph; {GRAPH}")]
    NotGraph,
    #[error("is the simplified graph, which has no destroys; {GRAPH}")]
    SimplifiedGraph,
    #[error("line {0} is not a line of Terraform's graph; {GRAPH}")]
    GraphLine(usize),
    #[error("is a graph that is cut off; {GRAPH}")]
    GraphCutOff,
    #[error("has a cycle, so no apply can follow it; {GRAPH}")]
    Cycle,
    #[error("is not the graph of this plan: it lacks {0:?}; {GRAPH}")]
    GraphLacks(String),
    #[error(
        "is not the graph of this plan: it has none of its operations, such as {0:?}; {GRAPH}. Under a `cloud` block or \
         the `remote` backend that command ignores the plan, so run `check` without --graph, and `change` on folders"
    )]
    GraphIgnoresPlan(String),
    #[error("is not the graph of this plan, which has no {0:?}; {GRAPH}")]
    PlanLacks(String),
    #[error("line {0} does not start with a finding's id; write one id a line, and comments after #")]
    NotAnId(usize),
}

impl Problem {
    pub(crate) fn at(self, place: &str) -> Error {
        Error { place: place.to_owned(), problem: self }
    }
}
