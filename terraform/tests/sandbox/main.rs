//! The sandbox, with the real tools and providers. Nothing here reaches a registry.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support outside #[test] functions")]

mod credentials;
mod decoy;
mod drift;
mod folders;
mod gate;
mod git;
mod modules;
mod refusals;
mod support;
