//! What makes an order right, one concern a file. An actor's own errors count without any checker.

pub(crate) mod blind_spots;
pub(crate) mod invariant;
pub(crate) mod next_plan;
pub(crate) mod release_objects;
pub(crate) mod time_outs;

use applyrace_model::Caveat;
use async_trait::async_trait;

use crate::api::Apis;
use crate::error::Result;
use crate::history::{Breach, History};
use crate::search::Footprint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// Before the first step.
    Start,
    /// After a write that conflicts with what the checker watches.
    Write,
    /// Once all is quiet and, if no actor has failed, inspected.
    End,
}

pub(crate) enum Finding {
    /// It ends an outage of this name.
    Holds(String),
    /// At the end, the order is wrong. Before that, an outage begins.
    Broken(Breach),
    /// Why it cannot be told. Unless the order is wrong anyway, the trial has no outcome.
    Unknown(String),
    /// Why the trial has no outcome, whatever else was found.
    Void(String),
    Caveat(Caveat),
}

#[async_trait(?Send)]
pub(crate) trait Checker {
    /// What it reads before the end. Two writes that both conflict with this are tried in either order.
    fn watches(&self) -> Option<&Footprint> {
        None
    }

    /// It may depend only on the state and on the order of steps that conflict, as no other order is searched.
    async fn check(&self, at: Moment, history: &History, apis: &mut Apis<'_>) -> Result<Vec<Finding>>;
}
