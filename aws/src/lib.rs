//! An AWS account as an `Api`: an emulator, with EKS, IAM's decisions and the refusals that the emulator lacks.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod action;
mod api;
mod cbor;
mod classifier;
mod conflicts;
mod dns;
pub mod eks;
mod emulator;
mod ends;
mod errors;
mod identifiers;
mod inventory;
mod knowledge;
mod ledger;
mod listener;
mod models;
pub mod outline;
mod parameters;
mod policy;
mod proxy;
mod roles;
mod rules;
mod stalls;
pub mod sts;
mod supply;
mod terms;
#[cfg(test)]
mod tests;

pub use self::action::{ActionEffect, AwsAction};
pub use self::api::Aws;
pub use self::classifier::AwsClassifier;
pub use self::emulator::Emulator;
pub use self::errors::{classify_error, gap_in};
pub use self::identifiers::steady;
pub use self::knowledge::LockRule;
pub use self::listener::{AwsListener, Services};
pub use self::models::Models;
pub use self::supply::PlannedResource;
pub use self::terms::{AccountStage, Sleeps};
