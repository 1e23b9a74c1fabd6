//! A control plane, and the strategies that are judged on it one after another.

use std::time::{Duration, Instant};

use applyrace_k3s::{Cluster, ClusterChoice, Programs};
use applyrace_reports::{ClusterInfo, Explanation, Row};
use applyrace_scenarios::Strategy;
use serde_json::Value;

use crate::actors::gate_client;
use crate::error::{Error, Result};
use crate::explore::{Explorer, Options, Progress, Tally, explain};
use crate::redact::Redactor;
use crate::runner::Runner;
use crate::schedule::{Ending, Schedule};
use crate::search::Stop;
use crate::server::{PINNED, Server};
use crate::stage::Stage;
use crate::trial::{Detail, Halt};

/// Judges strategies on a control plane of its own, which goes when it is dropped.
pub struct Harness {
    cluster: Cluster,
    rig: Rig,
}

/// All but the cluster, which is watched while these are in use.
struct Rig {
    server: Server,
    client: kube::Client,
    redactor: Redactor,
    /// The set-up that the server is at. Strategies of one scenario mostly share it.
    staged: Option<Vec<(Value, Option<String>)>>,
}

/// What came of one strategy.
pub struct Judgement {
    /// The verdict, from however many trials were run.
    pub row: Row,
    /// The worst order found.
    pub schedule: Option<Schedule>,
    /// What cut the trials short, if the harness cannot go on.
    pub error: Option<Error>,
}

/// What came of following a schedule.
pub enum Replayed {
    /// It was followed to its end.
    Followed {
        /// Whether it ended as it did when it was saved.
        is_same: bool,
        /// How it ended then, in words.
        saved: String,
        /// How it ended now.
        now: String,
        /// Its steps.
        explanation: Explanation,
    },
    /// It could not be followed, for this reason.
    Diverged(String),
}

/// Checks a strategy's kinds against those of the pinned API server, with no cluster.
pub fn validate(strategy: &Strategy) -> Result<()> {
    Ok(Stage::new(strategy, &PINNED).map(drop)?)
}

impl Harness {
    /// Starts a control plane.
    pub async fn start(choice: &ClusterChoice, programs: &Programs) -> Result<Self> {
        let cluster = Cluster::start(choice, programs).await?;
        let server = watching(&cluster, Server::connect(cluster.client())).await?;
        Ok(Self { cluster, rig: Rig { server, client: gate_client(), redactor: Redactor::default(), staged: None } })
    }

    /// What it runs on.
    pub fn cluster(&self) -> ClusterInfo {
        ClusterInfo { kind: self.cluster.kind().to_owned(), version: self.cluster.version().to_owned() }
    }

    /// Checks a strategy's kinds against this server's.
    pub fn validate(&self, strategy: &Strategy) -> Result<()> {
        Ok(Stage::new(strategy, &self.rig.server.kinds).map(drop)?)
    }

    /// Tries a strategy's orders. If `interrupt` ends first, the row holds the trials so far.
    pub async fn judge(
        &mut self,
        strategy: &Strategy,
        options: &Options,
        on_trial: &mut dyn FnMut(Progress),
        interrupt: impl Future<Output = ()>,
    ) -> Judgement {
        let (mut row, mut tally, mut schedule) = (Row::unjudged(strategy), Tally::default(), None);
        let mut explained = row.clone();
        let mut start = Instant::now();
        let mut seconds = None;
        let work = watching(&self.cluster, async {
            let stage = Stage::new(strategy, &self.rig.server.kinds)?;
            let mut runner = self.rig.runner(&stage).await?;
            start = Instant::now();
            let mut explorer =
                Explorer { runner: &mut runner, tally: &mut tally, options, on_trial, contention: Default::default() };
            explorer.explore().await?;
            seconds = Some(start.elapsed());
            explained.exhaustive = true;
            schedule = explorer.explain(&mut explained).await?;
            Ok(())
        });
        let error = tokio::select! {
            result = work => result.err(),
            () = interrupt => None,
        };
        if seconds.is_none() {
            self.rig.staged = None;
            tally.doubt(error.as_ref().map_or("the run was interrupted".to_owned(), |error| {
                error.to_string().lines().next().unwrap_or_default().to_owned()
            }));
        }
        row.reason = None;
        tally.fill(&mut row, |text| self.rig.redactor.clean(text));
        row.exhaustive &= explained.exhaustive;
        row.caveats.append(&mut explained.caveats);
        (row.explanation, row.replays) = (explained.explanation, explained.replays);
        row.seconds = (seconds.unwrap_or(start.elapsed()).as_secs_f64() * 1000.0).round() / 1000.0;
        let schedule =
            schedule.or_else(|| tally.worst().map(|worst| Schedule::new(strategy, &worst.trace, &worst.outcome)));
        Judgement { row, schedule, error }
    }

    /// Follows a schedule of `strategy` once.
    pub async fn replay(&mut self, strategy: &Strategy, schedule: &Schedule) -> Result<Replayed> {
        watching(&self.cluster, async {
            let stage = Stage::new(strategy, &self.rig.server.kinds)?;
            let mut runner = self.rig.runner(&stage).await?;
            let mut scheduler = schedule.scheduler();
            let played = runner.play(&mut scheduler, Detail::History, |_, _| false).await?;
            Ok(match played.ending.and_then(|outcome| Ok(scheduler.finish().map(|()| outcome)?)) {
                Ok(outcome) => Replayed::Followed {
                    is_same: Ending::of(&outcome) == schedule.ending,
                    saved: schedule.ending.to_string(),
                    now: Ending::of(&outcome).to_string(),
                    explanation: explain(&runner, &played.trace, &outcome, &played.history, &[]),
                },
                Err(Halt::Stopped(Stop::Diverged(why)) | Halt::Hung(why) | Halt::Unjudged(why)) => {
                    Replayed::Diverged(runner.redactor.clean(&why))
                }
                Err(Halt::Stopped(Stop::Redundant)) => Replayed::Diverged("the replay was stopped".to_owned()),
                Err(Halt::Broken(error)) => return Err(error),
            })
        })
        .await
    }

    /// Stops the control plane.
    pub async fn stop(self) {
        self.cluster.stop().await;
    }
}

impl Rig {
    /// Brings the server to the stage's set-up.
    async fn runner<'a>(&'a mut self, stage: &'a Stage) -> Result<Runner<'a>> {
        let wanted: Vec<_> =
            stage.manifests.iter().map(|(_, manifest)| (manifest.object.clone(), manifest.manager.clone())).collect();
        if self.staged.as_ref() != Some(&wanted) {
            (self.staged, self.redactor) = (None, Redactor::default());
            stage.manifests.iter().for_each(|(target, manifest)| self.redactor.learn(target, &manifest.object));
            self.server.clear().await?;
            self.server.apply(&stage.manifests, &stage.kinds).await?;
            self.server.keep().await?;
            self.staged = Some(wanted);
        }
        Ok(Runner { stage, server: &mut self.server, client: &self.client, redactor: &mut self.redactor })
    }
}

/// Ends `work` if the control plane dies, and names that as the cause of whatever else went wrong.
async fn watching<T>(cluster: &Cluster, work: impl Future<Output = Result<T>>) -> Result<T> {
    let death = async {
        loop {
            tokio::time::sleep(Duration::from_millis(250)).await;
            if let Some(how) = cluster.death().await {
                return Error::Server(how);
            }
        }
    };
    let mut death = std::pin::pin!(death);
    tokio::select! {
        error = &mut death => Err(error),
        result = Box::pin(work) => match result {
            // Connections drop a moment before the process is seen to have ended.
            Err(error @ Error::Server(_)) => Err(tokio::time::timeout(Duration::from_secs(2), death).await.unwrap_or(error)),
            result => result,
        },
    }
}
