//! The types that all parts of applyrace share: objects and their kinds, time, verdicts and caveats. It does no I/O.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod caveat;
pub mod cloud;
mod digest;
mod error;
mod fault;
mod inconclusive;
pub mod json;
mod kind;
mod kinds;
pub mod known;
mod missing_setting;
pub mod msgpack;
mod object;
pub mod placeholder;
pub mod protobuf;
pub mod providers;
mod real_look_up;
pub mod resource_types;
mod role;
mod secrets;
pub mod shape;
mod time;
mod tool;
pub mod type_table;
mod verb;
mod verdict;
pub mod words;

pub use caveat::{Caveat, ScenarioPart};
pub use digest::FindingId;
pub use error::{Error, Place, did_you_mean};
pub use fault::{Code, FaultEffect};
pub use inconclusive::{InconclusiveReason, ReasonKind};
pub use kind::{Kind, System};
pub use kinds::{BUILT_IN, Kinds, Unresolved};
pub use missing_setting::MissingSetting;
pub use object::ObjectId;
pub use real_look_up::RealLookUp;
pub use role::Role;
pub use secrets::{HIDDEN, Secrets, is_named_like_a_credential};
pub use time::{Span, Time};
pub use tool::Tool;
pub use verb::Verb;
pub use verdict::Verdict;

/// Values for a scenario's parameters, as they were typed.
pub type Settings = std::collections::BTreeMap<String, String>;
