//! Terraform plans and graphs, the static check, fixes, a repository's roots, and sandboxed working copies.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod analysis;
pub mod chart;
pub mod check;
pub mod dry;
mod error;
pub mod fix;
mod graph;
mod input;
mod object;
mod plan;
pub mod repository;
pub mod sandbox;
pub mod slice;

pub use self::error::{Error, Problem};
pub use self::graph::{Graph, Node, Phase};
pub use self::object::{Claim, Extent, Field, Identity, OnExisting};
pub use self::plan::{Action, Change, Configuration, Plan, ProviderBlock, ResourceBlock, Side, address};
