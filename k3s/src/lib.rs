//! Throwaway Kubernetes control planes, and the pinned programs they are made of.
//!
//! A [`Cluster`] is a real API server with no controllers and no nodes, reachable only from this
//! machine and only with a credential made for it. It is either two child processes or k3s in a
//! container. [`Supervised`] and [`Scratch`] make sure that no process or folder outlives a run.
//!
//! ```no_run
//! use applyrace_k3s::{Cluster, ClusterChoice, Programs};
//!
//! # async fn example() -> Result<(), applyrace_k3s::Error> {
//! let cluster = Cluster::start(&ClusterChoice::default(), &Programs::new()).await?;
//! println!("{} {}", cluster.kind(), cluster.version());
//! cluster.stop().await;
//! # Ok(())
//! # }
//! ```

mod client;
mod cluster;
mod container;
mod error;
mod local;
mod pki;
mod programs;
mod ready;
mod roles;
mod scratch;
mod server;
mod settings;
mod supervised;
mod watchdog;

pub use client::{install_crypto, kubeconfig};
pub use cluster::{Cluster, ClusterChoice, DEFAULT_IMAGE};
pub use error::Error;
pub use programs::{Download, DownloadStage, Program, Programs};
pub use scratch::Scratch;
pub use supervised::Supervised;
