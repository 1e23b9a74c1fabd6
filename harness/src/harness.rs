//! A control plane, and the subjects that are judged on it one after another.

use std::time::{Duration, Instant};

use applyrace_k3s::{Cluster, ClusterChoice, Programs};
use applyrace_reports::{ClusterInfo, Explanation, Row};

use crate::error::{Error, Result};
use crate::explore::{Example, Explorer, Options, Progress, Tally, explain};
use crate::rig::Rig;
use crate::schedule::{Ending, Schedule};
use crate::server::{PINNED, Server};
use crate::stage::Stage;
use crate::subject::Subject;
use crate::trial::Detail;

/// Judges strategies on a control plane of its own, which goes when it is dropped.
pub struct Harness {
    pub(crate) rig: Rig,
    pub(crate) cluster: Cluster,
}

/// What came of one subject.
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

/// Checks a subject's kinds against those of the pinned API server, with no cluster.
pub fn validate(subject: &Subject) -> Result<()> {
    Ok(Stage::new(&subject.strategy, &PINNED).map(drop)?)
}

impl Harness {
    /// Starts a control plane.
    pub async fn start(choice: &ClusterChoice, programs: &Programs) -> Result<Self> {
        let cluster = Cluster::start(choice, programs).await?;
        let server = watching(&cluster, Server::connect(cluster.client())).await?;
        Ok(Self { cluster, rig: Rig::new(server, programs.clone()) })
    }

    /// What it runs on.
    pub fn cluster(&self) -> ClusterInfo {
        ClusterInfo { kind: self.cluster.kind().to_owned(), version: self.cluster.version().to_owned() }
    }

    /// Checks a subject's kinds against this server's, and that its commands are allowed.
    pub fn validate(&self, subject: &Subject) -> Result<()> {
        subject.check_commands()?;
        Ok(Stage::new(&subject.strategy, &self.rig.server.kinds).map(drop)?)
    }

    /// Tries a subject's orders. If `interrupt` ends first, the row holds the trials so far.
    pub async fn judge(
        &mut self,
        subject: &Subject,
        options: &Options,
        on_trial: &mut dyn FnMut(Progress),
        interrupt: impl Future<Output = ()>,
    ) -> Judgement {
        let (mut tally, mut start, mut seconds, mut explanation) = (Tally::default(), Instant::now(), None, None);
        let work = watching(&self.cluster, async {
            let mut runner = self.rig.runner(subject).await?;
            start = Instant::now();
            let mut explorer = Explorer { runner: &mut runner, tally: &mut tally, options, on_trial };
            explorer.explore().await?;
            seconds = Some(start.elapsed());
            explanation = explorer.explain().await?;
            Ok(true)
        });
        let ended = tokio::select! {
            result = work => result,
            () = interrupt => Ok(false),
        };
        if !matches!(ended, Ok(true)) {
            self.rig.forget();
        }
        if seconds.is_none() {
            let why = ended.as_ref().err().map_or("the run was interrupted".to_owned(), Error::to_string);
            tally.doubt(why.lines().next().unwrap_or_default());
        }
        let seconds = (seconds.unwrap_or(start.elapsed()).as_secs_f64() * 1000.0).round() / 1000.0;
        let mut row = Row { explanation, seconds, reason: None, ..subject.row() };
        tally.fill(&mut row, |text| self.rig.redactor.clean(text));
        Judgement {
            row,
            schedule: tally.worst.map(|worst| Schedule::new(subject, &worst.trace, &worst.outcome)),
            error: ended.err(),
        }
    }

    /// Follows a schedule of `subject` once.
    pub async fn replay(&mut self, subject: &Subject, schedule: &Schedule) -> Result<Replayed> {
        watching(&self.cluster, async {
            let mut runner = self.rig.runner(subject).await?;
            let mut scheduler = schedule.scheduler();
            let played = runner.play(&mut scheduler, Detail::History, &|_, _| false).await?;
            Ok(match played.ending.and_then(|outcome| Ok(scheduler.finish().map(|()| outcome)?)) {
                Ok(outcome) => Replayed::Followed {
                    is_same: Ending::of(&outcome) == schedule.ending,
                    saved: schedule.ending.to_string(),
                    now: Ending::of(&outcome).to_string(),
                    explanation: explain(&runner, &Example::new(played.account, outcome, None), &[]),
                },
                Err(halt) => Replayed::Diverged(runner.redactor.clean(&halt.to_string())),
            })
        })
        .await
    }

    /// Stops the control plane.
    pub async fn stop(self) {
        drop(self.rig);
        self.cluster.stop().await;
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
