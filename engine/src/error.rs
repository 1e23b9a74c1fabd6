//! What can stop the trials. A race is a result, and never an error.

const CHECK_MACHINE: &str = "check free memory and disk, and run again with the same --seed";
const CHECK_FOLDER: &str = "check the permissions and the free space there";

/// A failure of the input, of a server or of the machine.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or an argument is wrong.
    #[error(transparent)]
    Input(#[from] applyrace_model::Error),
    /// A server has stopped working.
    #[error("the control plane failed: {0}\n  help: {CHECK_MACHINE}")]
    Server(String),
    /// The machine refused something.
    #[error("cannot {doing}: {cause}\n  help: {CHECK_FOLDER}")]
    Io {
        /// What was being done, and where.
        doing: String,
        /// The system's answer.
        cause: std::io::Error,
    },
}

impl Error {
    /// What went wrong, and the way out.
    pub fn parts(&self) -> (String, &str) {
        match self {
            Self::Input(error) => (error.problem(), error.help()),
            Self::Server(how) => (format!("the control plane failed: {how}"), CHECK_MACHINE),
            Self::Io { doing, cause } => (format!("cannot {doing}: {cause}"), CHECK_FOLDER),
        }
    }
}

/// The result of anything that can stop the trials.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Turns the machine's refusal into an error that says what was being done.
pub fn io(doing: impl Into<String>) -> impl FnOnce(std::io::Error) -> Error {
    |cause| Error::Io { doing: doing.into(), cause }
}
