//! The scenario file format of applyrace, its checks, and the built-in library.
//!
//! A file is read into a tree that remembers where each value was written. Variants, shared
//! strategies and parameters are resolved on that tree, so that an error found last still names
//! the right file and line. Each strategy ends as one self-contained [`Plan`].
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod checks;
mod error;
mod expand;
mod expression;
pub mod format;
mod library;
mod load;
mod manifests;
mod node;
mod object;
mod schema;
mod source;
mod stack;
mod time;
mod typed;
mod verdict;

pub use error::{Error, Place, did_you_mean};
pub use expression::{Expression, Query};
pub use format::Plan;
pub use library::{built_in_names, template};
pub use load::{Origin, Scenario, Settings, Strategy};
pub use manifests::{Manifest, read_manifests};
pub use object::ObjectRef;
pub use schema::json_schema;
pub use time::{Span, Time};
pub use verdict::Verdict;

/// The newest scenario format that this release reads.
pub const FORMAT: u64 = 1;
