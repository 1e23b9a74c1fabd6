//! What can go wrong. Each message names the place, the cause and the way out.

use std::io;
use std::path::{Path, PathBuf};

/// Why a sandbox could not be prepared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its place in the message")]
pub enum FolderError {
    /// A folder or file of the user's cannot be read.
    #[error("cannot read {path}: {cause}. Check the path and its permissions")]
    Unreadable { path: PathBuf, cause: io::Error },

    /// The folder is probably not the one that was meant.
    #[error("{dir} holds no configuration that {tool} reads. Name the folder in which you run {tool}")]
    NoConfiguration { dir: PathBuf, tool: &'static str },

    /// An empty module would make nothing, and so survive everything.
    #[error("{dir}, which is given for {module}, holds no configuration. Check the path, or check the submodule out")]
    EmptyModule { dir: PathBuf, module: String },

    /// A generated configuration names a file outside itself.
    #[error("the file name {name:?} leaves its configuration. Use a relative path with no `..`")]
    FileName { name: String },

    /// There is too much to copy or to parse.
    #[error("cannot copy {path}: {cause}. Move what the configuration does not need, or use `applyrace change --plan`")]
    TooLarge { path: PathBuf, cause: String },

    /// Git could not supply the folder.
    #[error(
        "cannot read {dir} as of {reference:?}: {cause}\n\
         Name a commit that this clone has (`git fetch` it first)"
    )]
    Git { dir: PathBuf, reference: String, cause: String },

    /// The clone does not reach back to where the branch began.
    #[error(
        "this clone is too shallow to tell where the branch left {reference}: it has no merge base. \
         Run `git fetch --unshallow`, or in GitHub Actions give the checkout `fetch-depth: 0`"
    )]
    Shallow { reference: String },

    /// One of the settings' patterns is none.
    #[error("cannot read `ignore` in the settings: {0}. Write its patterns as in a .gitignore")]
    Pattern(ignore::Error),

    /// A file cannot be parsed, and so cannot be made safe.
    #[error("cannot parse {file}: {cause}. Correct the file, or use `applyrace change --plan`")]
    Syntax { file: PathBuf, copy: PathBuf, cause: String },

    /// The configuration could act outside the sandbox.
    #[error("{dir} cannot be run safely:\n{}", reasons.join("\n"))]
    Refused { dir: PathBuf, reasons: Vec<String> },

    /// The dry pass and the race did not get the same modules.
    #[error(
        "{module} could be fetched for one of the two passes and not for the other. Run again, or give a copy with --module"
    )]
    ModuleVaries { module: String },

    /// The system gives neither a sandbox nor a network namespace.
    #[error(
        "{dir} uses AWS, so it must run in a sandbox or a network namespace, and neither can be had: {cause}. \
         Allow unprivileged user namespaces, or use `applyrace change --plan`, which then races the Kubernetes part"
    )]
    Unconfined { dir: PathBuf, cause: String },

    /// The gate could not be put on the sandbox's network.
    #[error("cannot open the sandbox's network: {0}. Check the limits on namespaces and open files, and try again")]
    Network(io::Error),

    /// A provider would have to be downloaded by the tool.
    #[error(
        "{dir} needs the provider {provider} ({wanted}), and --offline or --pinned-only forbids fetching it. None is pinned for this platform, so run without that"
    )]
    ProviderOffline { dir: PathBuf, provider: String, wanted: String },

    /// A module would have to be downloaded by the tool.
    #[error(
        "{place}: {address} must be downloaded, and --offline forbids that. Run `init` in the folder first, give a copy with --module SOURCE@VERSION=PATH, or run without --offline"
    )]
    ModuleOffline { place: String, address: String },

    /// A chart was given for a release that the plan does not have.
    #[error("--chart names {release:?}, and the plan has no such release. Give a release's name, or one of these addresses: {}", known.join(", "))]
    NoSuchRelease { release: String, known: Vec<String> },

    /// The tool rejected the configuration.
    #[error("{tool} cannot {failed_to} {path}:\n{output}")]
    Tool { tool: &'static str, failed_to: &'static str, path: PathBuf, output: String },

    /// A program did not start or did not end.
    #[error("cannot run {program}: {cause}. Check that it runs on this machine, and try again")]
    Run { program: PathBuf, cause: io::Error },

    /// The sandbox's own files could not be written.
    #[error("cannot write {path}: {cause}. Set TMPDIR to a writable local folder with free space")]
    Unwritable { path: PathBuf, cause: io::Error },

    /// The tool cannot parse a file of the configuration before the change.
    #[error("{error}")]
    EarlierIsInvalid {
        /// The file.
        file: PathBuf,
        /// What the tool says.
        error: Box<FolderError>,
    },
    /// The user's real plan cannot be read.
    #[error("{0}")]
    RealPlan(String),
    /// A pinned program or a temporary folder could not be had.
    #[error(transparent)]
    Programs(#[from] applyrace_programs::Error),
}

impl FolderError {
    /// Whether the user's arguments or files are at fault, and not this machine.
    pub fn is_input(&self) -> bool {
        use applyrace_programs::Error::{BinDir, OwnBinary};
        match self {
            Self::Network(_) | Self::Run { .. } | Self::Unwritable { .. } | Self::ModuleVaries { .. } => false,
            Self::Programs(error) => matches!(error, BinDir { .. } | OwnBinary { .. }),
            _ => true,
        }
    }
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> FolderError {
    move |cause| FolderError::Unreadable { path: path.into(), cause }
}

pub(crate) fn unwritable(path: &Path) -> impl Fn(io::Error) -> FolderError {
    move |cause| FolderError::Unwritable { path: path.into(), cause }
}
