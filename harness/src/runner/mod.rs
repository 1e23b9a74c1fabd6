//! Runs a real program as an actor: lets it work until it has sent all it can, leaves those requests at the gate, and
//! hands back each reply when the scheduler has released it.
//!
//! It knows no system. Each API's classifier says what a request means, and [`PlannedOperations`] says what each
//! resource will do.

mod addresses;
mod attribution;
mod event;
mod graph_progress;
mod operation;
mod peer;
mod planned;
mod process;
mod quiescence;
mod relayed_apply;
mod requests;
mod running;
mod state;
mod submit;
#[cfg(test)]
mod tests;
mod threads;

use applyrace_engine::api::{Credential, ReadBehaviour};
use applyrace_engine::gate::listener::HeldRequest;
use applyrace_engine::history::{Attempt, Failure};
use applyrace_model::Time;
use tokio::process::Command;

pub(crate) use self::planned::{
    ApplyGraph, NodeId, OperationId, Ownership, PlannedOperation, PlannedOperations, RequestPattern,
};
pub(crate) use self::process::Exited;
pub(crate) use self::running::{ProgramContext, run};
use crate::relay::Relay;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pace {
    /// The order of the program's requests is being controlled.
    Scheduled,
    /// The program only prepares or judges a trial, so each request goes as it comes.
    Eager,
    /// The same, and its requests count as an administrator's, whatever token it is given.
    EagerAsAdmin,
}

/// How a program proves who it is.
pub(crate) trait SignIn {
    /// What its tokens begin with, by which the listener knows its requests.
    fn secret(&self) -> &str;

    /// Stamps the program's next token with the current virtual time.
    fn stamp_next_token(&self) -> Attempt;

    /// Who the resource at `address` sends a request as, or with none, its first. `slept` is how long the sleeps that
    /// the resource has waited for took.
    fn credential(&self, address: &str, request: Option<&HeldRequest>, slept: Time) -> Credential;
}

/// A program that is to be run.
pub(crate) struct Launch<'l> {
    pub(crate) command: Command,
    pub(crate) pace: Pace,
    /// What the program as a whole does with what it reads.
    pub(crate) behaviour: ReadBehaviour,
    /// Where its providers are, if it has any.
    pub(crate) relay: Option<&'l Relay>,
    /// `None` unless it is an `apply -json`.
    pub(crate) apply: Option<ApplySettings<'l>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct ApplySettings<'l> {
    /// With no plan, its operations go as they come.
    pub(crate) planned: Option<&'l PlannedOperations>,
    /// How many operations may run at once. The tool itself has no limit, so that the scheduler picks them.
    pub(crate) limit: Option<usize>,
}

pub(crate) fn cannot(doing: &str) -> impl FnOnce(std::io::Error) -> Failure {
    move |cause| Failure::harness_error(format!("cannot {doing}: {cause}"))
}
