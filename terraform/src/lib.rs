//! Terraform plans and graphs, the static check, and sandboxed working copies.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

pub mod sandbox;
