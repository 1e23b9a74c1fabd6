//! What the user could give to settle an inconclusive verdict.

use crate::FindingId;

/// One entry that `.applyrace.yaml` lacks. Paths are from the top of the repository.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MissingSetting {
    /// The real value of this variable.
    Variable(String),
    /// A file with the variables that the root is applied with, where no one variable is known to be the cause.
    Variables,
    /// The variable file that the root was raced with, by its path from the root. A list of files has to keep it.
    RacedVarFile(String),
    /// This variable file, which may be the root's.
    VarFile(String),
    /// The root that this variable file is for.
    RootOfVarFile(String),
    /// Whether anything applies this folder.
    UseOfFolder(String),
    /// A copy of this module, named as `SOURCE@VERSION`.
    Module(String),
    /// A copy of the chart of the release at this address.
    Chart(String),
    /// Manifests of the objects that exist beforehand.
    Setup,
    /// A file that names the operator of a finalizer.
    Operators,
    /// A file with rows for the table of resource types.
    Types,
    /// The tool that applies the root.
    Engine,
    /// This id, among those of the losses that are meant.
    Accept(FindingId),
}
