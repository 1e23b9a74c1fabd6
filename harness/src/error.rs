//! What can stop a run.

use applyrace_engine::error::Error as EngineError;
use applyrace_model::{InconclusiveReason, ReasonKind};

const CHECK_PROGRAM: &str = "check that the program runs by itself; --binary and --bin-dir name another";
const NOT_YOUR_FAULT: &str = "this is a limit of applyrace; race a plan of the change with `change --plan --graph`, made with -target if need be";
const RACE_THE_FOLDERS: &str =
    "the AWS part of the plan could not be rebuilt; race the folders with --before and --after";
const GIVE_REAL_VALUES: &str =
    "a placeholder or a stub may be the cause; give real values with --var-file or --plan, and modules with --module";
const RACE_ALL: &str = "race all of the root with --whole-root";

/// A failure of the input or of the harness. A race is a result, and never an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or an argument is wrong, or a server or the machine has failed.
    #[error(transparent)]
    Engine(#[from] EngineError),
    /// The control plane could not be had.
    #[error(transparent)]
    Start(#[from] applyrace_k3s::Error),
    /// A pinned program or a temporary folder could not be had.
    #[error(transparent)]
    Fetch(#[from] applyrace_programs::Error),
    /// A plan or its graph cannot be read.
    #[error(transparent)]
    Plan(#[from] applyrace_terraform::Error),
    /// A Terraform folder is refused, or could not be made ready.
    #[error(transparent)]
    Sandbox(#[from] applyrace_terraform::FolderError),
    /// A real program misbehaved outside any trial.
    #[error("{0}\n  help: {CHECK_PROGRAM}")]
    Program(String),
    /// The change needs something of AWS that the emulator lacks.
    #[error("{why}\n  help: {NOT_YOUR_FAULT}")]
    NotEmulated {
        /// What it lacks.
        why: String,
        /// The address of the resource that needs it.
        resource: Option<String>,
    },
    /// The configuration cannot be planned with what stands in for its real inputs.
    #[error("{0}\n  help: {GIVE_REAL_VALUES}")]
    Assumed(String),
    /// No tool can plan the configuration before the change, so nobody has applied it.
    #[error("{error}")]
    NeverApplied {
        /// The file that is wrong.
        file: std::path::PathBuf,
        /// How it is wrong.
        error: Box<Error>,
    },
    /// The race has planned something that the dry pass did not foresee.
    #[error("the race and the dry pass disagree about {0}\n  help: {RACE_ALL}")]
    OutOfScope(String),
    /// The configurations that were rebuilt from a plan do not work.
    #[error("{0}\n  help: {RACE_THE_FOLDERS}")]
    NotRebuilt(String),
}

impl Error {
    /// Whether the user can mend it by changing a file or an argument.
    pub fn is_input(&self) -> bool {
        matches!(self, Self::Engine(EngineError::Input(_)) | Self::Plan(_))
            || matches!(self, Self::Sandbox(error) if error.is_input())
            || matches!(self, Self::NeverApplied { error, .. } if error.is_input())
    }

    /// Whether another change can still be judged.
    pub fn is_of_the_change(&self) -> bool {
        !matches!(self, Self::Start(_) | Self::Engine(EngineError::Server(_) | EngineError::Io { .. }))
    }

    /// The kind of reason for which a change that ran into it is inconclusive.
    pub fn reason_kind(&self) -> ReasonKind {
        match self {
            _ if self.is_input() => ReasonKind::InvalidInput,
            Self::NeverApplied { error, .. } => error.reason_kind(),
            Self::NotEmulated { .. } => ReasonKind::EmulatorGap,
            Self::Assumed(_) => ReasonKind::Placeholder,
            Self::NotRebuilt(_) => ReasonKind::PlanPartlyRaced,
            _ => ReasonKind::HarnessError,
        }
    }

    /// That reason, in one line.
    pub(crate) fn reason(&self) -> InconclusiveReason {
        let cause = self.parts().0;
        // A line that ends in a colon says nothing without the next.
        let length = cause.lines().position(|line| !line.ends_with(':')).map_or(usize::MAX, |last| last + 1);
        self.reason_kind().because(cause.lines().take(length).map(str::trim).collect::<Vec<_>>().join(" "))
    }

    /// What went wrong, and the way out if that is given apart.
    pub fn parts(&self) -> (String, Option<&str>) {
        match self {
            Self::Engine(error) => {
                let (cause, help) = error.parts();
                (cause, Some(help))
            }
            Self::NeverApplied { error, .. } => error.parts(),
            Self::Program(how) => (how.clone(), Some(CHECK_PROGRAM)),
            Self::NotEmulated { why, .. } => (why.clone(), Some(NOT_YOUR_FAULT)),
            Self::Assumed(why) => (why.clone(), Some(GIVE_REAL_VALUES)),
            Self::OutOfScope(what) => (format!("the race and the dry pass disagree about {what}"), Some(RACE_ALL)),
            Self::NotRebuilt(why) => (why.clone(), Some(RACE_THE_FOLDERS)),
            Self::Start(_) | Self::Fetch(_) | Self::Plan(_) | Self::Sandbox(_) => (self.to_string(), None),
        }
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl From<applyrace_model::Error> for Error {
    fn from(error: applyrace_model::Error) -> Self {
        Self::Engine(error.into())
    }
}
