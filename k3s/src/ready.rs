//! Waiting for a starting API server, and making it fit for trials.

use std::time::Duration;

use applyrace_programs::with_sources;
use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use tokio::time::{Instant, sleep, timeout};

use crate::roles;

const START_DEADLINE: Duration = Duration::from_secs(120);
const ATTEMPT_DEADLINE: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(20);
const NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/// A control plane that answers.
pub(crate) struct Ready {
    pub(crate) client: Client,
    pub(crate) version: String,
}

/// A control plane on its way up.
pub(crate) trait Starting {
    /// A client for it, or why there is none yet.
    async fn connect(&self) -> Result<Client, String>;
    /// What ended and how, once it has died.
    async fn death(&self) -> Option<String>;
    /// `what` happened, followed by the end of its log.
    async fn with_log(&self, what: &str) -> String;
}

/// Waits until `plane` is ready. The error says that it died, or what it still lacked in the end.
pub(crate) async fn wait(plane: &impl Starting) -> Result<Ready, String> {
    wait_for(plane, START_DEADLINE).await
}

async fn wait_for(plane: &impl Starting, patience: Duration) -> Result<Ready, String> {
    let deadline = Instant::now() + patience;
    loop {
        let attempt = async { prepare(plane.connect().await?).await };
        let lacking = tokio::select! {
            outcome = timeout(ATTEMPT_DEADLINE, attempt) => match outcome {
                Ok(Ok(ready)) => return Ok(ready),
                Ok(Err(lacking)) => lacking,
                Err(_) => "it does not answer".into(),
            },
            death = died(plane) => return Err(death),
        };
        if let Some(death) = plane.death().await {
            return Err(death);
        }
        if Instant::now() >= deadline {
            let what = format!("it was not ready after {} s ({lacking})", patience.as_secs());
            return Err(plane.with_log(&what).await);
        }
        sleep(PAUSE).await;
    }
}

/// Cuts short an attempt that hangs because the server is dead.
async fn died(plane: &impl Starting) -> String {
    loop {
        sleep(25 * PAUSE).await;
        if let Some(death) = plane.death().await {
            return death;
        }
    }
}

async fn prepare(client: Client) -> Result<Ready, String> {
    let failed = |what: &str, error: kube::Error| format!("{what}: {}", with_sources(&error));
    // One of its checks is that the bootstrap roles and bindings exist.
    let readyz = http::Request::get("/readyz").body(Vec::new()).map_err(|error| error.to_string())?;
    client.request_text(readyz).await.map_err(|error| failed("/readyz", error))?;
    let namespaces = Api::<Namespace>::all(client.clone());
    for name in NAMESPACES {
        namespaces.get(name).await.map_err(|error| failed(name, error))?;
    }
    roles::aggregate(&client).await.map_err(|error| failed("aggregating roles", error))?;
    let version = client.apiserver_version().await.map_err(|error| failed("/version", error))?;
    Ok(Ready { client, version: version.git_version })
}

#[cfg(test)]
mod tests {
    use super::*;

    struct NeverReady;

    impl Starting for NeverReady {
        async fn connect(&self) -> Result<Client, String> {
            Err("no kubeconfig yet".into())
        }
        async fn death(&self) -> Option<String> {
            None
        }
        async fn with_log(&self, what: &str) -> String {
            crate::error::with_log(what, "still starting")
        }
    }

    #[tokio::test]
    async fn a_server_that_never_gets_ready_is_given_up_on() {
        let cause = wait_for(&NeverReady, Duration::from_secs(1)).await.err().unwrap();
        assert_eq!(cause, "it was not ready after 1 s (no kubeconfig yet). Its last log lines:\n    still starting");
    }
}
