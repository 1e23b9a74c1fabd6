//! Terraform plans and graphs, the static check, fixes, a repository's roots, and sandboxed working copies.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.
//!
//! A module imports only the modules that are listed before it, and a test enforces that. The blank lines keep rustfmt
//! from sorting the list.

mod error;

mod input;

mod plan;

mod graph;

pub mod object;

pub mod succession;

pub mod drift;

pub mod files;

pub mod process;

mod hcl;

pub mod source;

mod terragrunt;

pub mod analysis;

pub mod repository;

pub mod sandbox;

pub mod chart;

pub mod fix;

pub mod check;

pub mod dry;

pub mod slice;

pub use self::error::FolderError;
pub use self::graph::{Graph, Node};
pub use self::input::{Error, Problem};
pub use self::plan::{
    Action, Change, Claim, Configuration, Extent, Field, GraphPhase, OnExisting, Plan, ProviderBlock, RealPlan,
    ResourceBlock, ResourceIdentity, Side, address,
};
