//! The small types that the parts of the account share.

use applyrace_model::Span;

/// Where a call is made.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccountRegion {
    pub(crate) account: String,
    pub(crate) region: String,
}

/// What the account is being brought to. Only the change itself meets IAM, refusals and slow operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountStage {
    /// The seed configuration is being applied.
    Seed,
    /// The earlier configuration is being applied.
    Before,
    /// The change is being applied.
    Change,
}

/// Among a reply's extensions: the operation goes on, and its request is to be sent again as [`Resumed`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Unfinished {
    Takes(Span),
    /// Until another operation has done something.
    Waits,
}

/// Among a request's extensions: it is for the end of the operation that it began.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Resumed;
