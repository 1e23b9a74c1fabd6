//! Everything that sends requests in a trial.

mod api;
mod apply;
mod command;
pub(crate) mod controllers;
mod credentials;
mod program;
mod resource;
mod script;
mod terraform;
mod thread;
mod workshop;

use applyrace_scenarios::format::Code;

pub(crate) use self::apply::{DEFAULT_GAP, Run};
pub(crate) use self::command::run as run_command;
pub(crate) use self::program::Pace;
pub(crate) use self::terraform::{Errors, Planned, Terraform};
pub(crate) use self::thread::{Venue, gate_client};
pub(crate) use self::workshop::{PINNED_COMMANDS, Workshop};

/// Why an operation did not succeed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// A request failed.
    Api(Code, String),
    /// The operation gave up by itself.
    GaveUp(String),
    Killed,
    /// The scenario or the harness is at fault, so the trial says nothing about the strategy.
    Flaw(String),
}

impl Failure {
    fn is(&self, status: u16) -> bool {
        self.is_among(&[Code::Status(status)])
    }

    fn is_among(&self, codes: &[Code]) -> bool {
        matches!(self, Self::Api(code, _) if codes.contains(code))
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Api(_, message) | Self::GaveUp(message) | Self::Flaw(message) => f.write_str(message),
            Self::Killed => f.write_str("killed"),
        }
    }
}

type Attempt<T = ()> = Result<T, Failure>;
