//! A thread that makes the container and removes it.
//!
//! testcontainers leaks a container if its start is cancelled or fails half-way, and its `Drop`
//! needs a live runtime. On a thread with a runtime of its own, a start always runs to its end and
//! is always followed by removal, whatever becomes of the caller.

use std::{sync::Arc, thread};

use testcontainers::{ContainerAsync, ContainerRequest, GenericImage, runners::AsyncRunner};
use tokio::sync::oneshot;

use super::engine::Engine;
use crate::error::with_sources;

type Handle = Arc<ContainerAsync<GenericImage>>;

/// Dropping it blocks until the container is gone. Drop every handle first.
pub(super) struct Keeper {
    release: Option<oneshot::Sender<()>>,
    thread: Option<thread::JoinHandle<()>>,
}

impl Keeper {
    pub(super) async fn start(
        request: ContainerRequest<GenericImage>,
        engine: Engine,
        name: String,
    ) -> Result<(Self, Handle), String> {
        let (release, released) = oneshot::channel();
        let mut keeper = Self { release: Some(release), thread: None };
        // Declared after the keeper, so that a handle still in the channel is dropped before it.
        let (report, reported) = oneshot::channel();

        let keep = move || {
            let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime,
                Err(error) => return drop(report.send(Err(error.to_string()))),
            };
            runtime.block_on(async {
                let started = request.start().await.map(Arc::new).map_err(|error| with_sources(&error));
                drop(report.send(started.clone()));
                let _ = released.await;
                // By name, which also covers a container that was made but did not start.
                engine.remove(&name).await;
            });
        };
        let thread = thread::Builder::new().name("k3s-keeper".into()).spawn(keep);
        keeper.thread = Some(thread.map_err(|error| error.to_string())?);

        let handle = reported.await.map_err(|_| "testcontainers panicked".to_owned())??;
        Ok((keeper, handle))
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        drop(self.release.take());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
