//! Candidate fixes for a change that races, and the edits and patches that carry them out. Only a race proves one.

pub(crate) mod blocks;
mod candidates;
pub(crate) mod depends_on;
mod edit;
mod files;
pub(crate) mod handover;
pub mod intent;
mod json;
mod native;
mod patch;
mod remedy;
#[cfg(test)]
mod tests;

pub use self::candidates::{Suspects, candidates};
pub use self::depends_on::depends_on_advice;
pub use self::edit::{Edit, edits, to_paste};
pub use self::files::{Edited, Undo};
pub use self::patch::{KnownSecrets, to_patch};
pub use self::remedy::{Remedy, summary};

/// Why a candidate cannot be written down.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FixObstacle {
    /// The block is in a remote module, or in a local one elsewhere.
    #[error("{0} is declared outside the change's folder")]
    Outside(String),
    /// No file has the block in a form that can be edited.
    #[error("{0} is not written in a way that can be edited")]
    NotEditable(String),
    /// The import id is unknown or sensitive.
    #[error("{0} has no import id that can be shown")]
    NoImportId(String),
    /// The files say so already, or do not have the block that it is for.
    #[error("it would change nothing")]
    Pointless,
    /// A line that it changes has a secret in it.
    #[error("its patch would show a secret")]
    ShowsSecret,
    /// A slice has two resources for it.
    #[error("{0} is replaced, which a plan's slice cannot prove a fix of")]
    Replaced(String),
    /// The machine refused.
    #[error("{0}")]
    Io(String),
}
