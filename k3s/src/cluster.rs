//! A running control plane, of either kind.

use std::fmt;

use applyrace_programs::{Program, Programs, Scratch, install_crypto};
use futures::future::BoxFuture;

use crate::{
    Error,
    container::{Container, own_work},
    local::Local,
    ready::{Ready, Starting},
    release::Release,
};

/// The harness learns that a namespace has taken effect from Pod Security's warnings, which came with 1.23.
const OLDEST_MINOR: u32 = 23;

/// Which kind of control plane to start. The default is `Local` where its programs are pinned
/// (Linux x86-64), and k3s elsewhere.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClusterChoice {
    /// etcd and kube-apiserver as child processes.
    Local,
    /// k3s in a Docker container.
    K3s {
        /// A reference such as [`Release::image`] gives.
        image: String,
    },
}

impl Default for ClusterChoice {
    fn default() -> Self {
        let has_pins = [Program::Etcd, Program::KubeApiserver].iter().all(|it| Programs::new().is_pinned(*it));
        if has_pins { Self::Local } else { Self::K3s { image: Release::NEWEST.image() } }
    }
}

/// An API server with no controllers and no nodes. Dropping it removes every trace of it.
pub struct Cluster {
    ready: Ready,
    plane: Plane,
}

enum Plane {
    Local(Box<Local>),
    K3s(Box<Container>),
}

impl Cluster {
    /// Sweeps up after killed runs, starts a control plane and waits until it is ready.
    ///
    /// Dropping the future leaves nothing behind. If `programs` is offline, no image is pulled.
    pub fn start<'f>(choice: &'f ClusterChoice, programs: &'f Programs) -> BoxFuture<'f, Result<Self, Error>> {
        Box::pin(async move {
            install_crypto();
            Scratch::sweep();
            let cluster = match choice {
                ClusterChoice::Local => {
                    let (local, ready) = Local::start(programs).await?;
                    Self { ready, plane: Plane::Local(Box::new(local)) }
                }
                ClusterChoice::K3s { image } => {
                    let (container, ready) = Container::start(image, programs.network()).await?;
                    Self { ready, plane: Plane::K3s(Box::new(container)) }
                }
            };
            if is_too_old(cluster.version()) {
                return Err(Error::TooOld { version: cluster.version().to_owned(), oldest_minor: OLDEST_MINOR });
            }
            if let ClusterChoice::K3s { image } = choice {
                let kept_out = own_work::keep_out(&cluster.ready.client, cluster.version()).await;
                kept_out.map_err(|cause| Error::K3sStart { image: image.clone(), cause })?;
            }
            Ok(cluster)
        })
    }

    /// A local server that calls webhooks and aggregated APIs for real, for tests to compare the stand-ins with.
    /// It connects to whatever its objects name, so never give it a user's.
    pub async fn start_reference(programs: &Programs) -> Result<Self, Error> {
        install_crypto();
        let (local, ready) = Local::start_reference(programs).await?;
        Ok(Self { ready, plane: Plane::Local(Box::new(local)) })
    }

    /// A client in `system:masters`, which may impersonate anyone. It never retries and sets no
    /// deadline. It works for as long as the runtime that started the cluster does.
    pub fn client(&self) -> kube::Client {
        self.ready.client.clone()
    }

    /// The same administrator as a kubeconfig, for a local cluster.
    pub fn kubeconfig(&self) -> Option<String> {
        match &self.plane {
            Plane::Local(local) => Some(local.kubeconfig()),
            Plane::K3s(_) => None,
        }
    }

    /// `local` or `k3s`.
    pub fn kind(&self) -> &'static str {
        match self.plane {
            Plane::Local(_) => "local",
            Plane::K3s(_) => "k3s",
        }
    }

    /// The server's `gitVersion`, such as `v1.34.3`.
    pub fn version(&self) -> &str {
        &self.ready.version
    }

    /// Once the control plane has died: what ended, how, and its last log lines.
    ///
    /// This does not wait. A dying server drops its connections a moment before it counts as dead.
    pub async fn death(&self) -> Option<String> {
        match &self.plane {
            Plane::Local(local) => local.death().await,
            Plane::K3s(container) => container.death().await,
        }
    }

    /// Does what dropping does, without blocking the runtime meanwhile.
    pub async fn stop(self) {
        // If the runtime is shutting down, the closure is dropped, and the cluster with it.
        let _ = tokio::task::spawn_blocking(move || drop(self)).await;
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cluster({} {})", self.kind(), self.version())
    }
}

fn is_too_old(version: &str) -> bool {
    let minor = version.strip_prefix("v1.").and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    minor.is_some_and(|minor| minor < OLDEST_MINOR)
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_before_1_23_are_too_old() {
        let versions = ["v1.9.11", "v1.22.3+k3s1", "v1.23.0", "v1.34.3+k3s1", "v0.0.0-master"];
        assert_eq!(versions.map(super::is_too_old), [true, true, false, false, false]);
    }
}
