//! Why a request or an operation did not succeed.

use std::fmt;

use applyrace_model::Code;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RequestError {
    #[error("{0} {1}")]
    Status(u16, String),
    #[error("connection refused")]
    Refused,
    #[error("the reply was lost")]
    Lost,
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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Request(RequestError),
    /// The operation gave up by itself.
    #[error("{0}")]
    GaveUp(String),
    #[error("killed")]
    Killed,
    /// The scenario or the harness is at fault, so the trial says nothing about the strategy.
    #[error("{0}")]
    Flaw(String),
}

impl Failure {
    pub fn is(&self, status: u16) -> bool {
        self.is_among(&[Code::Status(status)])
    }

    pub fn is_among(&self, codes: &[Code]) -> bool {
        matches!(self, Self::Request(error) if codes.contains(&error.code()))
    }

    pub fn is_flaw(&self) -> bool {
        matches!(self, Self::Flaw(_))
    }
}

pub type Attempt<T = ()> = Result<T, Failure>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FailedOperation {
    /// An operation's name, a resource's address or a place in a file. Empty for the actor as a whole.
    pub operation: String,
    pub failure: Failure,
}

impl From<Failure> for FailedOperation {
    fn from(failure: Failure) -> Self {
        Self { operation: String::new(), failure }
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
