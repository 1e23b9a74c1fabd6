//! The gate, the search and the trial loop of applyrace. It prints nothing.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod actors;
mod change;
mod check;
mod error;
mod explore;
mod gate;
mod harness;
mod json;
mod lobby;
mod measure;
mod redact;
mod rig;
mod runner;
mod schedule;
mod search;
mod server;
mod stage;
mod subject;
mod trial;

pub use change::Change;
pub use error::Error;
pub use explore::{Options, Progress, Search};
pub use harness::{Harness, Judgement, Replayed, validate};
pub use measure::{Probe, Timing};
pub use schedule::Schedule;
pub use server::RoundTrips;
pub use subject::Subject;
