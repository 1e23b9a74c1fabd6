//! What can go wrong. Each message is complete: it names the place, the cause and the way out.

use std::{io, path::PathBuf};

/// Why a control plane did not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its place in the message")]
pub enum Error {
    /// A pinned program or a temporary folder could not be had.
    #[error(transparent)]
    Programs(#[from] applyrace_programs::Error),

    /// A program could not be started at all.
    #[error(
        "cannot run {path}: {cause}. Name a folder of binaries that run on this machine \
         with --bin-dir DIR, or use --cluster k3s"
    )]
    Spawn { path: PathBuf, cause: io::Error },

    /// No Docker engine answered.
    #[error(
        "--cluster k3s needs Docker, and no engine answers at {engine}: {cause}. \
         Start Docker, or use --cluster local. A Docker context is not read, so if `docker ps` works, set DOCKER_HOST to \
         what `docker context inspect --format '{{{{.Endpoints.docker.Host}}}}'` prints"
    )]
    NoDocker { engine: String, cause: String },

    /// The image is neither on this machine nor to be had.
    #[error(
        "Docker does not have the image {image} and cannot pull it: {cause}. \
         Load it with `docker load`, name another with --image REF, or use --cluster local"
    )]
    NoImage { image: String, cause: String },

    /// The server lacks something that trials depend on.
    #[error(
        "the API server is {version}, and applyrace needs v1.{oldest_minor} or later. \
         Name a newer one with --image REF or --bin-dir DIR, or leave those flags out"
    )]
    TooOld { version: String, oldest_minor: u32 },

    /// The control plane died, or did not become ready in time.
    #[error(
        "the local control plane did not start: {cause}\n\
         Check free memory and any binaries in --bin-dir, or use --cluster k3s"
    )]
    LocalStart { cause: String },

    /// The container could not be made, died, or did not become ready in time.
    #[error(
        "k3s did not start from the image {image}: {cause}\n\
         Check that Docker runs on this machine, name another k3s image with --image REF, \
         or use --cluster local"
    )]
    K3sStart { image: String, cause: String },
}

/// How many lines of a server's log go into a message.
pub(crate) const LOG_LINES: usize = 12;

/// `what` happened, followed by the indented end of `log`.
pub(crate) fn with_log(what: &str, log: &str) -> String {
    const LINE_CHARS: usize = 400;
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    if lines.is_empty() {
        return format!("{what}. It logged nothing.");
    }
    let mut text = format!("{what}. Its last log lines:");
    for line in &lines[lines.len().saturating_sub(LOG_LINES)..] {
        text.push_str("\n    ");
        text.extend(line.chars().take(LINE_CHARS));
    }
    text
}
