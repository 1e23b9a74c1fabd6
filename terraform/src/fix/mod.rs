//! Candidate fixes for a change that races, and the edits and patches that carry them out. Only a race proves one.

pub(crate) mod blocks;
mod candidates;
pub(crate) mod depends_on;
mod edit;
mod facts;
mod files;
pub(crate) mod handover;
mod import_id;
pub mod intent;
mod json;
mod moves;
mod native;
mod patch;
mod relabel;
mod remedy;
#[cfg(test)]
mod tests;
pub(crate) mod versions;

pub use self::candidates::{Suspects, candidates, objects_not_kept};
pub use self::depends_on::depends_on_advice;
pub use self::edit::{Edit, edits, for_the_user, to_paste};
pub use self::facts::FixFacts;
pub use self::files::{Edited, Undo};
pub use self::patch::{KnownSecrets, PatchPlace, to_patch};
pub use self::remedy::{Remedy, summary};
pub use self::versions::AllowedVersions;

/// Why a candidate cannot be written down.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FixObstacle {
    /// The block is in a remote module, or in a local one outside the repository.
    #[error("{0} is declared outside the repository")]
    Outside(String),
    /// No file has the block in a form that can be edited.
    #[error("{0} is not written in a way that can be edited")]
    NotEditable(String),
    /// The import id is unknown or sensitive.
    #[error("{0} has no import id that can be shown")]
    NoImportId(String),
    /// The address has a key that comes from a placeholder, or from a value that a provider makes up.
    #[error("the real key of {0} is not known here")]
    MadeUpKey(String),
    /// The fix needs these versions, and the root has those constraints.
    #[error("it needs {0}, and the root allows `{1}`")]
    TooNew(&'static str, String),
    /// The fix would have this resource destroyed before its successor is there.
    #[error("it would destroy {0} first, and that may hold data")]
    DestroysDataFirst(String),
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
