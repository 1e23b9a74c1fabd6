//! Other people's programs: fetching the pinned ones, running them in a sandbox, and giving them folders to work in.
//!
//! [`Supervised`] and [`Scratch`] make sure that no process or folder outlives a run.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod cache;
mod confinement;
mod error;
mod kubeconfig;
mod scratch;
mod supervised;
mod watchdog;

pub use cache::{
    Build, Bundles, Download, DownloadStage, Moto, Network, Program, ProgramLocation, Programs, StateEntry, on_path,
};
pub use confinement::{Confinement, GateNetwork, Job, Protection, program_of};
pub use error::{Error, with_sources};
pub use kubeconfig::kubeconfig;
pub use scratch::Scratch;
pub use supervised::{Supervised, version_of};
pub use watchdog::Watchdog;

/// Makes ring the process's rustls provider, unless one is installed already.
pub fn install_crypto() {
    // Deprecated for lacking post-quantum algorithms. The alternative needs cmake to build.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// Raises the limit on open files as far as it goes. A tool has a connection for each request that is held.
pub fn allow_many_open_files() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    // Some programs close every descriptor up to the limit.
    const ENOUGH: u64 = 65_536;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = current.map(|current| current.max(maximum.map_or(ENOUGH, |maximum| maximum.min(ENOUGH))));
    // If it is refused, running out is reported where it happens.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum });
}
