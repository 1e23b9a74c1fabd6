//! The gate, the search and the trial loop of applyrace. It prints nothing.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

// Each module imports only those above it, which a test enforces. The blank lines keep rustfmt from sorting them.

mod error;

mod search;

mod history;

mod api;

mod strategy;

mod condition;

mod scenario_parts;

mod gate;

mod actors;

mod relay;

mod runner;

mod environment;

mod checkers;

mod trial;

mod explore;

mod dry;

mod setup;

mod schedule;

mod fix;

mod harness;

#[cfg(test)]
mod tests;

pub use api::kubernetes::RoundTrips;

pub use error::Error;
pub use explore::{Activity, Options, Progress, Search};
pub use harness::{Harness, Judgement, Probe, Replayed, Timing, validate};
pub use schedule::Schedule;
pub use setup::{Change, Given, Subject};
