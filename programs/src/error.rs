//! What can go wrong. Each message is complete: it names the place, the cause and the way out.

use std::{io, path::PathBuf, time::Duration};

use crate::{Build, Program};

/// Why a program or a temporary folder could not be had.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each field is explained by its place in the message")]
pub enum Error {
    /// No build of the program is pinned for this machine, and it has none of its own.
    #[error("{build} is not pinned for this platform ({platform}), and is not on PATH. {}", advice(build.program))]
    NotPinned { build: Build, platform: String },

    /// The AWS emulator does not run on this machine.
    #[error(
        "the AWS emulator is pinned only for Linux x86-64 with glibc, and this is {platform}. \
         Run applyrace in a Debian or Ubuntu container for linux/amd64"
    )]
    NoEmulator { platform: String },

    /// bubblewrap is neither pinned for this machine nor installed on it.
    #[error("it is not pinned for {platform}, and no bwrap is on PATH")]
    NoBubblewrap { platform: String },

    /// The cached program is not the file that was fetched, and may not be fetched again.
    #[error(
        "{path} is damaged, and --offline forbids fetching it again. Run `applyrace fetch {program}@{version}` first"
    )]
    Damaged { program: &'static str, version: &'static str, path: PathBuf },

    /// The program would have to be downloaded, and that is not allowed.
    #[error(
        "{program} is not in the cache at {cache}, and --offline forbids fetching it. \
         Run `applyrace fetch {program}@{version}` first, or name a folder that holds {program} with --bin-dir DIR"
    )]
    NotCached { program: &'static str, version: &'static str, cache: PathBuf },

    /// The user's folder of binaries, or the program in it, is unusable.
    #[error("cannot use {path} from --bin-dir: {cause}. Fix that, or leave --bin-dir out")]
    BinDir { path: PathBuf, cause: &'static str },

    /// The binary that the user named is unusable.
    #[error("cannot use {path} as {program}: {cause}. Give --binary the path of an executable, or leave it out")]
    OwnBinary { program: &'static str, path: PathBuf, cause: String },

    /// The user's folder of binaries lacks the program, and the cache could not supply it either.
    #[error("--bin-dir {dir} holds no {program}; put it there. Without it: {cause}")]
    NotInBinDir { program: String, dir: PathBuf, cause: Box<Error> },

    /// The user has no cache folder.
    #[error(
        "there is no home folder to keep the cache of programs in. \
         Set APPLYRACE_CACHE_DIR, or name a folder of binaries with --bin-dir DIR"
    )]
    NoCacheDir,

    /// The cache could not be written.
    #[error(
        "cannot write to the cache at {path}: {cause}. Set APPLYRACE_CACHE_DIR to a writable \
         folder with free space, or name a folder of binaries with --bin-dir DIR"
    )]
    Cache { path: PathBuf, cause: io::Error },

    /// Another run has been fetching the same program for too long.
    #[error(
        "another run has held {lock} for {} s while fetching {program}. \
         Let it finish or stop it, or set APPLYRACE_CACHE_DIR to another folder",
        waited.as_secs()
    )]
    CacheBusy { program: &'static str, lock: PathBuf, waited: Duration },

    /// `APPLYRACE_MIRROR` is not usable.
    #[error(
        "APPLYRACE_MIRROR is not an http or https URL. \
         Set it to the base URL of a conda-forge mirror, or unset it"
    )]
    BadMirror,

    /// The download failed, broke off or stalled.
    #[error(
        "cannot download {program} from {url}: {cause}. Check the network and try again, set \
         APPLYRACE_MIRROR to a conda-forge mirror, or name a folder of binaries with --bin-dir DIR"
    )]
    Download { program: &'static str, url: String, cause: String },

    /// The download is not the pinned file.
    #[error(
        "the download of {program} from {url} has the wrong checksum, and was discarded: its \
         SHA-256 is {actual}, not the pinned {expected}. Try again, set APPLYRACE_MIRROR to \
         another conda-forge mirror, or name a folder of binaries with --bin-dir DIR"
    )]
    Checksum { program: &'static str, url: String, expected: &'static str, actual: String },

    /// The temporary folder could not be made or filled.
    #[error(
        "cannot write temporary files in {path}: {cause}. \
         Set TMPDIR to a writable local folder with free space"
    )]
    Scratch { path: PathBuf, cause: io::Error },
}

fn advice(program: Program) -> &'static str {
    match program {
        Program::Etcd | Program::KubeApiserver => {
            "Use --cluster k3s, which needs only Docker, or name a folder that holds it with --bin-dir DIR"
        }
        Program::Tofu | Program::Terraform => "Install it, or give its path with --binary PATH",
        _ => "Install it, or name a folder that holds it with --bin-dir DIR",
    }
}

/// An error and its sources on one line, because the outermost often says only "request failed".
pub fn with_sources(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| error.source()) {
        let more = source.to_string();
        if !text.contains(&more) {
            text = format!("{text}: {more}");
        }
    }
    text
}
