//! Runs real programs in trials, sets experiments up, finds fixes and saves schedules. It prints nothing.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

// Each module imports only those above it, which a test enforces. The blank lines keep rustfmt from sorting them.

mod error;

mod relay;

mod runner;

mod environment;

mod actors;

mod checkers;

mod dry;

mod setup;

mod schedule;

mod fix;

mod harness;

pub use applyrace_engine::explore::{Activity, EarlyStop, Options, Progress, Search};
pub use applyrace_kubernetes::api::RoundTrips;

pub use crate::error::Error;
pub use crate::harness::{Harness, Judgement, PlannedRoot, Probe, Replayed, Timing, judge_across_roots, validate};
pub use crate::schedule::Schedule;
pub use crate::setup::{LoadedChange, TerraformChange, TestCase};

#[cfg(test)]
mod api_contract;
