//! The gate, the search, the trial loop and the verdict. It knows no system, starts no process and prints nothing.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

// Each module imports only those above it, which a test enforces. The blank lines keep rustfmt from sorting them.

pub mod error;

pub mod search;

pub mod history;

pub mod api;

pub mod condition;

pub mod gate;

pub mod actor;

pub mod checker;

pub mod trial;

pub mod explore;

#[cfg(test)]
mod tests;
