//! The sandbox that the operating system keeps a program in: which files it sees, and whom it can talk to.
//!
//! A confined command starts this same executable as a helper, which shuts itself in and then becomes the program.

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
mod helper;
#[cfg(target_os = "linux")]
mod landlock;
mod network;
mod protection;
#[cfg(target_os = "linux")]
mod seccomp;
mod system;
#[cfg(test)]
#[cfg(target_os = "linux")]
mod tests;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::process::Command;

pub use self::network::GateNetwork;
pub use self::protection::Protection;

/// It names the running executable even after the file has been replaced.
const THIS_EXECUTABLE: &str = "/proc/self/exe";
/// The first argument of a helper that runs a program. The policy, the program and its arguments follow.
const CONFINE: &str = "--applyrace-confine";
/// The only argument of a helper that holds a network namespace.
const HOLD_NETWORK: &str = "--applyrace-hold-network";

/// What a confined program is there to do. It gets no more than that takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Job {
    /// It talks to the gate, and to nothing else.
    Client,
    /// The same, and it serves one Unix socket.
    Provider,
    /// The tool, when it starts its providers itself and talks to them over Unix sockets.
    ToolWithProviders,
    /// It lays files out, and may make links. Its caller checks those afterwards.
    Install,
    /// The same, with the machine's network.
    Fetch,
}

/// Starts programs that see only the given files, the system's programs and libraries, and the gate.
#[derive(Clone, Debug)]
pub struct Confinement {
    protection: Protection,
    network: Option<Arc<GateNetwork>>,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
}

/// All that the helper is told. Others on the machine can read it, so it holds no secret.
#[derive(Debug, Serialize, Deserialize)]
struct Policy {
    protection: Protection,
    job: Job,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    /// The process whose network namespace it joins.
    network_holder: Option<u32>,
    /// Those that it may connect to, where the filter is by port.
    ports: Vec<u16>,
    parent: u32,
}

impl Confinement {
    /// With no files and no gate yet.
    pub fn new(protection: Protection) -> Self {
        Self { protection, network: None, readable: Vec::new(), writable: Vec::new() }
    }

    /// Lets its programs read and run what is at these absolute paths.
    #[must_use]
    pub fn reading<P: Into<PathBuf>>(mut self, paths: impl IntoIterator<Item = P>) -> Self {
        self.readable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Lets them also change what is in these folders.
    #[must_use]
    pub fn writing<P: Into<PathBuf>>(mut self, paths: impl IntoIterator<Item = P>) -> Self {
        self.writable.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Lets them reach the listeners of `network`.
    #[must_use]
    pub fn on(self, network: Arc<GateNetwork>) -> Self {
        Self { network: Some(network), ..self }
    }

    /// What enforces it.
    pub fn protection(&self) -> &Protection {
        &self.protection
    }

    /// Where its programs find the gate, once it has one.
    pub fn network(&self) -> Option<&Arc<GateNetwork>> {
        self.network.as_ref()
    }

    /// Whether its programs are kept off the machine's network.
    pub fn is_cut_off(&self) -> bool {
        self.protection.is_enforced() || self.network.as_ref().is_some_and(|network| network.holder().is_some())
    }

    /// Whether what is at `path` is among the files that it has been given. With no sandbox, everything is.
    pub fn shows(&self, path: &Path) -> bool {
        let is_given = |path: PathBuf| self.readable.iter().chain(&self.writable).any(|given| path.starts_with(given));
        !self.protection.is_enforced() || path.canonicalize().is_ok_and(is_given)
    }

    /// `program`, with no arguments yet. It does not start if it cannot be confined.
    pub fn command(&self, program: &Path, job: Job) -> Command {
        let network = if job == Job::Fetch { None } else { self.network.as_ref() };
        let network_holder = network.and_then(|network| network.holder());
        if !self.protection.is_enforced() && network_holder.is_none() {
            return Command::new(program);
        }
        let mut readable = system::paths(job);
        readable.extend(self.readable.iter().cloned());
        // A bare name is left to `PATH`, in the sandbox.
        if program.is_absolute() {
            readable.push(program.to_owned());
            readable.extend(system::wrapped_by(program));
        }
        let policy = Policy {
            protection: self.protection.clone(),
            job,
            readable,
            writable: self.writable.clone(),
            network_holder,
            ports: network.map(|network| network.ports()).unwrap_or_default(),
            parent: std::process::id(),
        };
        let mut command = Command::new(THIS_EXECUTABLE);
        // A path that is not UTF-8 leaves the policy empty, which the helper refuses.
        command.arg(CONFINE).arg(serde_json::to_string(&policy).unwrap_or_default()).arg(program);
        command
    }
}

/// The program that `command` runs, whether or not it is confined.
pub fn program_of(command: &Command) -> &OsStr {
    let command = command.as_std();
    match command.get_args().nth(2) {
        Some(program) if is_confined(command) => program,
        _ => command.get_program(),
    }
}

pub(crate) fn is_confined(command: &std::process::Command) -> bool {
    command.get_args().next().is_some_and(|first| first == CONFINE)
}
