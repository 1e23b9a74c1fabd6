//! Slices of plans: what they hold, and what the real tools make of them on a real server.

#![allow(clippy::unwrap_used, clippy::panic, reason = "test support outside #[test] functions")]

mod contents;
mod plans;
mod real;
mod server;
mod unraced;
