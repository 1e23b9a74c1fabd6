//! A control plane that is k3s in a container.

mod engine;
mod keeper;
mod owner;
mod request;

use std::sync::Arc;

use testcontainers::{ContainerAsync, GenericImage};

use crate::{
    Error,
    client::Credentials,
    error::{with_log, with_sources},
    programs::Network,
    ready::{self, Ready, Starting},
};
use engine::Engine;
use keeper::Keeper;
use owner::Owner;

const KUBECONFIG: &str = "/etc/rancher/k3s/k3s.yaml";

/// Fields drop in order: the keeper must hold the last handle, and the owner outlive the container.
pub(crate) struct Container {
    handle: Arc<ContainerAsync<GenericImage>>,
    engine: Engine,
    _keeper: Keeper,
    owner: Owner,
}

impl Container {
    pub(crate) async fn start(image: &str, network: Network) -> Result<(Self, Ready), Error> {
        let failed = |cause| Error::K3sStart { image: image.into(), cause };
        let engine = Engine::connect().await?;
        owner::sweep(&engine).await;
        engine.ensure_image(image, network).await?;

        let owner = Owner::new()?;
        let request = request::k3s(image, &owner);
        let (keeper, handle) = Keeper::start(request, engine.clone(), owner.container_name()).await.map_err(failed)?;
        let container = Self { handle, engine, _keeper: keeper, owner };
        let ready = ready::wait(&container).await.map_err(failed)?;
        Ok((container, ready))
    }
}

impl Starting for Container {
    async fn connect(&self) -> Result<kube::Client, String> {
        let port = self.handle.get_host_port_ipv4(request::API_PORT).await.map_err(|error| with_sources(&error))?;
        let kubeconfig = self
            .handle
            .copy_file_from(KUBECONFIG, Vec::new())
            .await
            .map_err(|error| format!("{KUBECONFIG}: {}", with_sources(&error)))?;
        Credentials::from_kubeconfig(&String::from_utf8_lossy(&kubeconfig))
            .ok_or_else(|| format!("{KUBECONFIG} holds no client certificate"))?
            .client(port)
    }

    async fn death(&self) -> Option<String> {
        let name = self.owner.container_name();
        let ending = self.engine.ending(&name).await?;
        Some(self.with_log(&format!("the k3s container {name} {ending}")).await)
    }

    async fn with_log(&self, what: &str) -> String {
        match self.engine.log_tail(self.handle.id()).await {
            Some(log) => with_log(what, &log),
            None => format!("{what}."),
        }
    }
}
