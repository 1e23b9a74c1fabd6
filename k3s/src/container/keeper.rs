//! A thread that makes the container, holds it and removes it.
//!
//! testcontainers leaks a container if its start is cancelled or fails half-way, its `Drop` needs a
//! live runtime, and some of its futures are not `Send`. On a thread with a runtime of its own, a
//! start always runs to its end and is always followed by removal, whatever becomes of the caller.

use std::thread;

use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, runners::AsyncRunner};
use tokio::sync::{mpsc, oneshot};

use super::{engine::ContainerEngine, request::API_PORT};
use applyrace_programs::with_sources;

use crate::client::Credentials;

const KUBECONFIG: &str = "/etc/rancher/k3s/k3s.yaml";
const THREAD_LOST: &str = "the thread that holds the container has ended";

/// How to reach the API server from this machine.
pub(super) struct ContainerEndpoint {
    pub(super) port: u16,
    pub(super) credentials: Credentials,
}

type KeeperReply<T> = oneshot::Sender<Result<T, String>>;

/// Dropping it blocks until the container is gone: fields drop in order, so the channel closes and
/// then the thread is joined.
pub(super) struct Keeper {
    questions: mpsc::Sender<KeeperReply<ContainerEndpoint>>,
    _thread: JoinOnDrop,
}

impl Keeper {
    pub(super) async fn start(
        request: ContainerRequest<GenericImage>,
        engine: ContainerEngine,
        name: String,
    ) -> Result<Self, String> {
        let (questions, inbox) = mpsc::channel(1);
        let (report, started) = oneshot::channel();
        let run = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime.block_on(async {
                let _container = keep(request, report, inbox).await;
                // By name, which also covers a container that was made but did not start.
                engine.remove(&name).await;
            }),
            Err(error) => drop(report.send(Err(error.to_string()))),
        };
        let thread = thread::Builder::new().name("k3s-keeper".into()).spawn(run).map_err(|error| error.to_string())?;
        let keeper = Self { questions, _thread: JoinOnDrop(Some(thread)) };
        started.await.map_err(|_| THREAD_LOST)??;
        Ok(keeper)
    }

    /// Fails until k3s has written its kubeconfig.
    pub(super) async fn endpoint(&self) -> Result<ContainerEndpoint, String> {
        let (reply, answer) = oneshot::channel();
        self.questions.send(reply).await.map_err(|_| THREAD_LOST)?;
        answer.await.map_err(|_| THREAD_LOST)?
    }
}

/// Starts the container and answers questions about it until the keeper is dropped.
async fn keep(
    request: ContainerRequest<GenericImage>,
    report: KeeperReply<()>,
    mut inbox: mpsc::Receiver<KeeperReply<ContainerEndpoint>>,
) -> Option<ContainerAsync<GenericImage>> {
    let started = request.start().await;
    drop(report.send(started.as_ref().map(|_| ()).map_err(|error| with_sources(error))));
    let container = started.ok()?;
    while let Some(mut reply) = inbox.recv().await {
        tokio::select! {
            endpoint = read_endpoint(&container) => drop(reply.send(endpoint)),
            () = reply.closed() => {}
        }
    }
    Some(container)
}

async fn read_endpoint(container: &ContainerAsync<GenericImage>) -> Result<ContainerEndpoint, String> {
    let port = container.get_host_port_ipv4(API_PORT).await.map_err(|error| with_sources(&error))?;
    let kubeconfig = container
        .copy_file_from(KUBECONFIG, Vec::new())
        .await
        .map_err(|error| format!("{KUBECONFIG}: {}", with_sources(&error)))?;
    let credentials = Credentials::from_kubeconfig(&String::from_utf8_lossy(&kubeconfig))
        .ok_or_else(|| format!("{KUBECONFIG} holds no client certificate"))?;
    Ok(ContainerEndpoint { port, credentials })
}

struct JoinOnDrop(Option<thread::JoinHandle<()>>);

impl Drop for JoinOnDrop {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}
