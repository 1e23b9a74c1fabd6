//! Why a request or an operation did not succeed.

use std::fmt;

use applyrace_model::{Code, InconclusiveReason, ReasonKind};

/// How a request failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RequestError {
    /// The server answered with this status and message.
    #[error("{0} {1}")]
    Status(u16, String),
    /// The connection was refused.
    #[error("connection refused")]
    Refused,
    /// The reply never came.
    #[error("the reply was lost")]
    Lost,
    /// The sender was killed.
    #[error("killed")]
    Killed,
}

impl RequestError {
    pub(crate) fn code(&self) -> Code {
        if let Self::Status(status, _) = self { Code::Status(*status) } else { Code::Network }
    }

    pub(crate) fn is(&self, status: u16) -> bool {
        self.code() == Code::Status(status)
    }
}

/// Why an operation did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// One of its requests failed.
    #[error(transparent)]
    Request(RequestError),
    /// The operation gave up by itself.
    #[error("{0}")]
    GaveUp(String),
    /// Its apply was killed.
    #[error("killed")]
    Killed,
    /// The scenario or the harness is at fault, so the trial says nothing about the strategy.
    #[error("{0}")]
    HarnessError(InconclusiveReason),
}

impl Failure {
    /// A failure of applyrace, of a program that it runs, or of the machine.
    pub fn harness_error(words: impl Into<String>) -> Self {
        Self::HarnessError(ReasonKind::HarnessError.because(words))
    }

    /// A failure that shows the scenario to be wrong, such as an expression that cannot be evaluated.
    pub fn scenario_error(words: impl Into<String>) -> Self {
        Self::HarnessError(ReasonKind::ScenarioFailed.because(words))
    }

    /// Whether a request failed with this HTTP status.
    pub fn is(&self, status: u16) -> bool {
        self.is_among(&[Code::Status(status)])
    }

    /// Whether a request failed with one of these codes.
    pub fn is_among(&self, codes: &[Code]) -> bool {
        matches!(self, Self::Request(error) if codes.contains(&error.code()))
    }

    /// Whether the scenario or the harness is at fault.
    pub fn is_harness_error(&self) -> bool {
        matches!(self, Self::HarnessError(_))
    }
}

/// The result of an operation, or of a part of one.
pub type Attempt<T = ()> = Result<T, Failure>;

/// An error that an actor reports.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedOperation {
    /// An operation's name, a resource's address or a place in a file. Empty for the actor as a whole.
    pub operation: String,
    /// Why the operation failed.
    pub failure: Failure,
    /// What the program's words for the failure say of its cause.
    pub class: ErrorClass,
}

/// What kind of error a program has reported. Its words are read once, where its output is, and never searched again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ErrorClass {
    /// Nothing more is known.
    #[default]
    Other,
    /// An emulator lacks something, which these words name.
    EmulatorGap(String),
    /// One of the refusals that applyrace adds to an emulator, each of which the real system has.
    OwnRule,
    /// The server says that another object is in the way.
    Clash,
    /// The server says that an object is missing.
    Absence,
    /// The configuration's resources depend on each other in a circle.
    Cycle,
    /// The provider has contradicted its own plan for the resource at this address.
    Inconsistent(String),
}

impl From<Failure> for FailedOperation {
    fn from(failure: Failure) -> Self {
        Self { operation: String::new(), failure, class: ErrorClass::Other }
    }
}

impl fmt::Display for FailedOperation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.operation.as_str() {
            "" => self.failure.fmt(f),
            operation => write!(f, "{operation}: {}", self.failure),
        }
    }
}
