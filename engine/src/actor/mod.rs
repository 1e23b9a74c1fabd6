//! Everything that sends requests in a trial.

mod context;

use applyrace_model::Role;
use async_trait::async_trait;
use futures::future::LocalBoxFuture;

pub use self::context::ActorContext;
use crate::api::{Call, StoredObject};
use crate::error::Result;
use crate::history::{Attempt, FailedOperation, Phase, Write};
use crate::search::Footprint;

/// Work that a write has set off. It runs beside the actors, and an error in it leaves the trial unjudged.
pub type Reaction = LocalBoxFuture<'static, Attempt>;

/// The writes of one request.
pub struct LandedWrites<'w> {
    /// Each object that the request changed.
    pub writes: &'w [Write],
    /// The name of the actor that sent it.
    pub by: &'w str,
    /// The position of the request's step in the trace.
    pub position: usize,
    /// The phase that the request was sent in.
    pub phase: Phase,
}

/// Sends requests in a trial. Its methods take `&self`, since an actor is told of writes while it runs.
#[async_trait(?Send)]
pub trait Actor {
    /// A part of its steps' names.
    fn name(&self) -> &str;

    /// A stand-in runs only in the race, and the trial does not wait for it.
    fn role(&self) -> Role;

    /// Does its part in one phase, and returns the errors of its last apply. It may wait only through `context`.
    async fn run(&self, _phase: Phase, _context: ActorContext) -> Vec<FailedOperation> {
        Vec::new()
    }

    /// The reactions that a write sets off.
    fn react(&self, _landed: &LandedWrites<'_>, _context: &ActorContext) -> Vec<Reaction> {
        Vec::new()
    }

    /// What its reaction to this call would depend on, besides what the call itself touches.
    fn footprint(&self, _call: &Call) -> Footprint {
        Footprint::default()
    }

    /// Forgets the last trial. The next starts with these objects of the set-up.
    fn reset(&self, _set_up: &[StoredObject]) -> Result<()> {
        Ok(())
    }
}
