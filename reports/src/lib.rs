//! The results of applyrace, and their formats. Every format is made from one [`Report`].
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod model;
mod saved;
pub mod terminal;
mod words;

pub use model::*;
pub use saved::read_saved;
