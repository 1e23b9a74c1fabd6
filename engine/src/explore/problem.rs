//! The ways in which the search itself can fall short of a verdict.

use applyrace_model::{InconclusiveReason, ReasonKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SearchProblem {
    #[error("one order ended in two different ways, so something that the harness does not control has a say")]
    TwoEndings,
    #[error("a sampled order is one that the exhaustive search missed; please report this as a bug in applyrace")]
    MissedOrder,
    #[error("the worst order did not end the same when it was replayed")]
    NotRepeated,
    #[error("the run ended before this strategy's trials did")]
    Unfinished,
    #[error("the budget of {0} trials ended before the search did; raise --trials")]
    OutOfBudget(u64),
    #[error("no trial was run")]
    NoTrial,
}

impl From<SearchProblem> for InconclusiveReason {
    fn from(problem: SearchProblem) -> Self {
        let kind = match problem {
            SearchProblem::TwoEndings | SearchProblem::NotRepeated => ReasonKind::NotRepeatable,
            SearchProblem::MissedOrder | SearchProblem::NoTrial => ReasonKind::HarnessError,
            SearchProblem::Unfinished => ReasonKind::Interrupted,
            SearchProblem::OutOfBudget(_) => ReasonKind::OutOfBudget,
        };
        kind.because(problem.to_string())
    }
}
