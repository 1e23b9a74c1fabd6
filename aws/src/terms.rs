//! The small types that the parts of the account share.

use applyrace_model::{Span, Time};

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

/// Among a request's extensions: its sender has been trying for as long as a write takes to spread.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outwaited;

/// Among a refusal's extensions: the same call is accepted once this much time has passed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Passing(pub(crate) Time);

/// Whether the raced configuration has the user's `time_sleep` resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sleeps {
    /// It has them, or there are none.
    #[default]
    Kept,
    /// It was rebuilt from a plan without them, so it cannot be told how long a write has had to spread.
    LeftOut,
}
