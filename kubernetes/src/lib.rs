//! A real Kubernetes API server as an `Api`, with the stand-ins for its controllers, its filters and checkers, and the
//! built-in operations of a scenario.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

// Each module imports only those above it, which a test enforces. The blank lines keep rustfmt from sorting them.

pub mod api;

pub mod strategy;

pub mod scenario_parts;

pub mod filters;

pub mod tokens;

pub mod task;

pub mod applies;

pub mod controllers;

pub mod operations;

pub mod checkers;

#[cfg(test)]
mod tests;
