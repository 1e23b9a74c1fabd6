//! What can stop a run.

/// A failure of the input or of the harness. A race is a result, and never an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or an argument is wrong.
    #[error(transparent)]
    Input(#[from] applyrace_scenarios::Error),
    /// The control plane or a pinned program could not be had.
    #[error(transparent)]
    Start(#[from] applyrace_k3s::Error),
    /// The control plane stopped working.
    #[error("the control plane failed: {0}\n  help: check free memory and disk, and run again with the same --seed")]
    Server(String),
    /// A Terraform folder is refused, or could not be made ready.
    #[error(transparent)]
    Sandbox(#[from] applyrace_terraform::sandbox::Error),
    /// A real program misbehaved outside any trial.
    #[error("{0}\n  help: check that the program runs by itself; --binary and --bin-dir name another")]
    Program(String),
    /// The machine refused something.
    #[error("cannot {doing}: {cause}\n  help: check the permissions and the free space there")]
    Io {
        /// What was being done, and where.
        doing: String,
        /// The system's answer.
        cause: std::io::Error,
    },
}

impl Error {
    /// Whether the user can mend it by changing a file or an argument.
    pub fn is_input(&self) -> bool {
        matches!(self, Self::Input(_)) || matches!(self, Self::Sandbox(error) if error.is_input())
    }
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) fn io(doing: impl Into<String>) -> impl FnOnce(std::io::Error) -> Error {
    |cause| Error::Io { doing: doing.into(), cause }
}
