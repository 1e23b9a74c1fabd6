//! Starts, beside a dry pass, what its race is likely to need. Whatever turns out not to be needed is dropped, and so is
//! any error, as the race would meet that again.

use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_model::providers::{is_in_aws, is_in_cluster, is_modelled};
use applyrace_programs::{Program, ProgramLocation, Programs};
use futures::future::{Either, select};
use tokio::task::JoinSet;

use super::Harness;
use crate::actors::terraform::{BareWorkspace, WorkspaceSettings};
use crate::dry::{DryPass, OpenDryPass};
use crate::error::Result;
use crate::setup::TestCase;

/// A control plane that starts in the background. It is kept for whichever test case first needs one.
#[derive(Default)]
pub(super) struct EarlyCluster(JoinSet<Option<Cluster>>);

impl EarlyCluster {
    /// Only a local one whose programs are at hand is started on a guess, so that nothing is downloaded in vain.
    fn start(&mut self, choice: &ClusterChoice, programs: &Programs) {
        let is_at_hand = |program| {
            matches!(programs.locate(programs.build(program)), Ok(ProgramLocation::Cached(_) | ProgramLocation::Own(_)))
        };
        if self.0.is_empty()
            && *choice == ClusterChoice::Local
            && is_at_hand(Program::Etcd)
            && is_at_hand(Program::KubeApiserver)
        {
            let programs = programs.clone();
            self.0.spawn(async move { Cluster::start(&ClusterChoice::Local, &programs).await.ok() });
        }
    }

    /// The one that was started early, or else a new one.
    pub(super) async fn or_new(
        &mut self,
        choice: &ClusterChoice,
        programs: &Programs,
    ) -> Result<Cluster, applyrace_k3s::Error> {
        match self.0.join_next().await {
            Some(Ok(Some(cluster))) => Ok(cluster),
            _ => Cluster::start(choice, programs).await,
        }
    }

    pub(super) async fn stop(mut self) {
        self.0.shutdown().await;
    }
}

/// Runs the dry pass of a test case that is raced next.
pub(super) async fn run_beside(
    harness: &mut Harness,
    test_case: &TestCase,
    configuration: &WorkspaceSettings,
    dry_pass: OpenDryPass<'_>,
) -> Result<DryPass> {
    let has = |is_such: fn(&str) -> bool| dry_pass.sandbox().types().iter().any(|kind| is_such(kind));
    // Where a root has a cloud too, most changes leave its cluster alone.
    if harness.cluster.is_none() && has(is_in_cluster) && !has(is_in_aws) && !has(is_modelled) {
        harness.early_cluster.start(&harness.choice, &harness.programs);
    }
    // A user's own commands would see that the providers were started before the workspace was chosen.
    if configuration.inputs.allow_exec {
        return dry_pass.run().await;
    }
    if has(is_in_aws) {
        harness.current = None;
        harness.setup.expect_aws(dry_pass.sandbox()).await;
    }
    let warming = Box::pin(BareWorkspace::warmed_up(configuration, &harness.programs));
    let is_raced = |pass: &DryPass| pass.results.iter().any(|dry| !dry.findings.scope.is_empty());
    let (pass, warm) = match select(Box::pin(dry_pass.run()), warming).await {
        Either::Left((Ok(pass), warming)) if is_raced(&pass) => (pass, warming.await),
        Either::Left((pass, _)) => return pass,
        Either::Right((warm, pass)) => (pass.await?, warm),
    };
    if let (true, Ok(warm)) = (is_raced(&pass), warm) {
        harness.setup.warm = Some((test_case.clone(), warm));
    }
    Ok(pass)
}
