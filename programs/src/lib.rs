//! Other people's programs: fetching the pinned ones, running them, and giving them folders to work in.
//!
//! [`Supervised`] and [`Scratch`] make sure that no process or folder outlives a run.
//!
//! This crate is a part of `applyrace`, and has no stable interface of its own.

mod cache;
mod error;
mod kubeconfig;
mod scratch;
mod supervised;
mod watchdog;

pub use cache::{Download, DownloadStage, HAS_PINS, Network, Program, Programs};
pub use error::{Error, with_sources};
pub use kubeconfig::kubeconfig;
pub use scratch::Scratch;
pub use supervised::Supervised;
pub use watchdog::Watchdog;

/// Makes ring the process's rustls provider, unless one is installed already.
pub fn install_crypto() {
    // Deprecated for lacking post-quantum algorithms. The alternative needs cmake to build.
    #[allow(deprecated)]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
