//! The requests to Docker that testcontainers does not make for us, each with a deadline.

use std::{collections::HashMap, time::Duration};

use futures::TryStreamExt;
use testcontainers::{
    bollard::{
        Docker,
        errors::Error as DockerError,
        models::ContainerSummary,
        query_parameters::{ListContainersOptionsBuilder, LogsOptionsBuilder, RemoveContainerOptionsBuilder},
    },
    core::client::docker_client_instance,
    runners::AsyncRunner,
};
use tokio::time::timeout;

use super::request;
use applyrace_programs::{Network, with_sources};

use crate::{Error, error::LOG_LINES};

const REQUEST_DEADLINE: Duration = Duration::from_secs(30);
const PULL_DEADLINE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone)]
pub(super) struct ContainerEngine(Docker);

/// Whether Docker has the image at hand. It is an error if no engine answers.
pub async fn has_image(reference: &str) -> Result<bool, Error> {
    Ok(ContainerEngine::connect().await?.ensure_image(reference, Network::Offline).await.is_ok())
}

impl ContainerEngine {
    pub(super) async fn connect() -> Result<Self, Error> {
        let absent = |cause| Error::NoDocker {
            engine: std::env::var("DOCKER_HOST").unwrap_or_else(|_| "the default socket".into()),
            cause,
        };
        let docker = docker_client_instance().await.map_err(|error| absent(with_sources(&error)))?;
        bounded(docker.ping()).await.map_err(|error| absent(with_sources(&error)))?;
        Ok(Self(docker))
    }

    /// Pulls here, where it can be cancelled, so that starting the container is always short.
    pub(super) async fn ensure_image(&self, reference: &str, network: Network) -> Result<(), Error> {
        let missing = |cause| Error::NoImage { image: reference.into(), cause };
        match bounded(self.0.inspect_image(reference)).await {
            Ok(_) => return Ok(()),
            Err(error) if is_not_found(&error) => {}
            Err(error) => return Err(missing(with_sources(&error))),
        }
        if network == Network::Offline {
            return Err(missing("--offline forbids that".into()));
        }
        match timeout(PULL_DEADLINE, request::image(reference).pull_image()).await {
            Ok(pulled) => pulled.map(drop).map_err(|error| missing(with_sources(&error))),
            Err(_) => Err(missing(format!("the pull took over {} s", PULL_DEADLINE.as_secs()))),
        }
    }

    /// How the container ended. `None` while it runs, and if the engine is too busy to say.
    pub(super) async fn ending(&self, container: &str) -> Option<String> {
        let state = match bounded(self.0.inspect_container(container, None)).await {
            Ok(details) => details.state?,
            Err(DockerError::RequestTimeoutError) => return None,
            Err(error) if is_not_found(&error) => return Some("was removed".into()),
            Err(error) => return Some(format!("was lost with Docker: {}", with_sources(&error))),
        };
        if state.running? {
            None
        } else if state.oom_killed == Some(true) {
            Some("ran out of memory".into())
        } else {
            Some(format!("exited with status {}", state.exit_code.unwrap_or_default()))
        }
    }

    pub(super) async fn log_tail(&self, container: &str) -> Option<String> {
        let options = LogsOptionsBuilder::new().stdout(true).stderr(true).tail(&LOG_LINES.to_string()).build();
        let lines = self.0.logs(container, Some(options)).map_ok(|line| line.to_string());
        bounded(lines.try_collect()).await.ok()
    }

    /// Containers that have `label`, running or not. Empty if the engine does not say.
    pub(super) async fn labelled(&self, label: &str) -> Vec<ContainerSummary> {
        let filters = HashMap::from([("label", vec![label])]);
        let options = ListContainersOptionsBuilder::new().all(true).filters(&filters).build();
        bounded(self.0.list_containers(Some(options))).await.unwrap_or_default()
    }

    /// Kills and removes a container with its volumes. A failure is left to the next sweep.
    pub(super) async fn remove(&self, container: &str) {
        let options = RemoveContainerOptionsBuilder::new().force(true).v(true).build();
        let _ = bounded(self.0.remove_container(container, Some(options))).await;
    }
}

async fn bounded<T>(request: impl Future<Output = Result<T, DockerError>>) -> Result<T, DockerError> {
    timeout(REQUEST_DEADLINE, request).await.unwrap_or(Err(DockerError::RequestTimeoutError))
}

fn is_not_found(error: &DockerError) -> bool {
    matches!(error, DockerError::DockerResponseServerError { status_code: 404, .. })
}
