//! A control plane that is k3s in a container.

mod engine;
mod keeper;
pub(crate) mod own_work;
mod owner;
mod request;

use applyrace_programs::Network;

use crate::{
    Error,
    error::with_log,
    ready::{self, Ready, Starting},
};
use engine::ContainerEngine;
pub use engine::has_image;
use keeper::Keeper;
use owner::Owner;

/// Fields drop in order: the owner's claim must outlast the container.
pub(crate) struct Container {
    keeper: Keeper,
    owner: Owner,
    engine: ContainerEngine,
}

impl Container {
    pub(crate) async fn start(image: &str, network: Network) -> Result<(Self, Ready), Error> {
        let failed = |cause| Error::K3sStart { image: image.into(), cause };
        let engine = ContainerEngine::connect().await?;
        owner::sweep(&engine).await;
        engine.ensure_image(image, network).await?;

        let owner = Owner::new()?;
        let request = request::k3s(image, &owner);
        let keeper = Keeper::start(request, engine.clone(), owner.container_name()).await.map_err(failed)?;
        let container = Self { keeper, owner, engine };
        let ready = ready::wait(&container).await.map_err(failed)?;
        Ok((container, ready))
    }
}

impl Starting for Container {
    async fn connect(&self) -> Result<kube::Client, String> {
        let endpoint = self.keeper.endpoint().await?;
        endpoint.credentials.client(endpoint.port)
    }

    async fn death(&self) -> Option<String> {
        let name = self.owner.container_name();
        let ending = self.engine.ending(&name).await?;
        Some(self.with_log(&format!("the k3s container {name} {ending}")).await)
    }

    async fn with_log(&self, what: &str) -> String {
        match self.engine.log_tail(&self.owner.container_name()).await {
            Some(log) => with_log(what, &log),
            None => format!("{what}."),
        }
    }
}
