//! Starts a worker's control plane, and watches over it.

use std::time::Duration;

use applyrace_engine::error::Error as EngineError;
use applyrace_engine::trial::Runner;
use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_kubernetes::api::Kubernetes;
use applyrace_programs::Programs;
use futures::FutureExt;
use futures::future::try_join;

use crate::error::{Error, Result};
use crate::setup::{Prefetched, Prepared, Setup, TestCase};

/// Waits for a control plane for `setup`, and meanwhile makes ready what it can for the test case that is to come `first`.
pub(super) async fn connect(
    starting: impl Future<Output = Result<Cluster, applyrace_k3s::Error>>,
    setup: &mut Setup,
    first: Option<&TestCase>,
) -> Result<Cluster> {
    let prefetched = async { Prefetched::of(first?, setup).await };
    let server = async {
        let cluster = starting.await?;
        let kubernetes = watching(Some(&cluster), async { Ok(Kubernetes::connect(cluster.client()).await?) }).await?;
        Ok::<_, Error>((cluster, kubernetes))
    };
    let ((cluster, kubernetes), prefetched) = try_join(Box::pin(server), Box::pin(prefetched).map(Ok)).await?;
    setup.connect(kubernetes, prefetched);
    Ok(cluster)
}

/// A further worker for one test case's trials.
pub(super) struct Helper {
    prepared: Prepared,
    setup: Setup,
    /// `None` if the test case needs no control plane.
    cluster: Option<Cluster>,
}

impl Helper {
    pub(super) async fn start(
        choice: &ClusterChoice,
        programs: &Programs,
        test_case: &TestCase,
        mut setup: Setup,
    ) -> Result<Self> {
        let mut cluster = None;
        if test_case.needs_cluster() {
            cluster = Some(connect(Cluster::start(choice, programs), &mut setup, Some(test_case)).await?);
        }
        let prepared = watching(cluster.as_ref(), setup.prepare(test_case, &mut |_| {})).await?;
        Ok(Self { prepared, setup, cluster })
    }

    pub(super) fn runner(&mut self) -> Runner<'_> {
        Runner::new(&mut self.prepared.experiment, self.setup.apis())
    }

    pub(super) async fn stop(self) {
        drop((self.prepared, self.setup));
        if let Some(cluster) = self.cluster {
            cluster.stop().await;
        }
    }
}

/// Ends `work` if the control plane dies, and names that as the cause of whatever else went wrong.
pub(super) async fn watching<T>(cluster: Option<&Cluster>, work: impl Future<Output = Result<T>>) -> Result<T> {
    let work = Box::pin(work);
    let Some(cluster) = cluster else { return work.await };
    let death = async {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            if let Some(how) = cluster.death().await {
                return EngineError::Server(how).into();
            }
        }
    };
    let mut death = std::pin::pin!(death);
    tokio::select! {
        error = &mut death => Err(error),
        result = work => match result {
            // Connections drop a moment before the process is seen to have ended.
            Err(error @ Error::Engine(EngineError::Server(_))) => Err(tokio::time::timeout(Duration::from_secs(2), death).await.unwrap_or(error)),
            result => result,
        },
    }
}
