//! Everything that sends requests in a trial.

pub(crate) mod applies;
pub(crate) mod cloud;
mod context;
pub(crate) mod controllers;
pub(crate) mod operations;
mod preparation;
mod task;
pub(crate) mod terraform;
mod tokens;

use applyrace_model::Role;
use async_trait::async_trait;
use futures::future::LocalBoxFuture;

pub(crate) use self::applies::Applies;
pub(crate) use self::context::ActorContext;
pub(crate) use self::preparation::{Preparation, Work};
pub(crate) use self::task::Task;
use crate::api::{Call, Stored};
use crate::error::Result;
use crate::history::{Attempt, FailedOperation, Phase, Write};
use crate::search::Footprint;

/// Work that a write has set off. It runs beside the actors, and an error in it leaves the trial unjudged.
pub(crate) type Chore = LocalBoxFuture<'static, Attempt>;

/// The writes of one request.
pub(crate) struct Landed<'w> {
    pub(crate) writes: &'w [Write],
    /// The name of the actor that sent it.
    pub(crate) by: &'w str,
    /// Of its step, in the trace.
    pub(crate) position: usize,
    pub(crate) phase: Phase,
}

/// It takes `&self` throughout, since it is told of writes while it runs.
#[async_trait(?Send)]
pub(crate) trait Actor {
    /// A part of its steps' names.
    fn name(&self) -> &str;

    /// A stand-in runs only in the race, and the trial does not wait for it.
    fn role(&self) -> Role;

    /// Does its part in one phase, and returns the errors of its last apply. It may wait only through `context`.
    async fn run(&self, _phase: Phase, _context: ActorContext) -> Vec<FailedOperation> {
        Vec::new()
    }

    /// The chores that a write sets off.
    fn react(&self, _landed: &Landed<'_>, _context: &ActorContext) -> Vec<Chore> {
        Vec::new()
    }

    /// What its reaction to this call would depend on, besides what the call itself touches.
    fn footprint(&self, _call: &Call) -> Footprint {
        Footprint::default()
    }

    /// Forgets the last trial. The next starts with these objects of the set-up.
    fn reset(&self, _set_up: &[Stored]) -> Result<()> {
        Ok(())
    }
}
