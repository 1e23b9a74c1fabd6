//! Why trials cannot vouch for a strategy.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    /// A trial had no outcome, or something that the verdict rests on is missing.
    #[error("{0}")]
    Unjudged(String),
    #[error("the requests vary between runs: {0}")]
    RequestsVary(String),
    #[error("one order ended in two different ways, so something that the harness does not control has a say")]
    TwoEndings,
    #[error("a sampled order is one that the exhaustive search missed; please report this as a bug in applyrace")]
    MissedOrder,
    #[error("the worst order did not end the same when it was replayed")]
    NotRepeated,
    #[error("the run was interrupted")]
    Interrupted,
    #[error("the run ended before this strategy's trials did")]
    Unfinished,
    #[error("the budget of {0} trials ended before the search did; raise --trials")]
    OutOfBudget(u64),
    #[error("no trial was run")]
    NoTrial,
}
