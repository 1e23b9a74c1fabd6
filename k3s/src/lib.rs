//! Throwaway Kubernetes control planes.
//!
//! A [`Cluster`] is a real API server with no controllers and no nodes, reachable only from this
//! machine and only with a credential made for it. It is either two child processes or k3s in a
//! container.
//!
//! ```no_run
//! use applyrace_k3s::{Cluster, ClusterChoice};
//! use applyrace_programs::Programs;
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
mod ready;
mod release;
mod roles;
mod server;
mod settings;

pub use cluster::{Cluster, ClusterChoice};
pub use container::has_image;
pub use error::Error;
pub use release::Release;
