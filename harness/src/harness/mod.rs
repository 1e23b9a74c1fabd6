//! A control plane, and the test cases that are judged on it one after another.

mod across_roots;
mod ahead;
mod broken_base;
mod failed_base;
mod fixing;
mod gaps;
mod losses;
mod measure;
mod replay;
mod scoping;
mod worker;

use std::ops::Range;
use std::pin::Pin;
use std::rc::Rc;
use std::time::Instant;

use applyrace_engine::explore::{Activity, EarlyStop, Explorer, Helpers, Options, Progress, Tally, explain};
use applyrace_engine::trial::Runner;
use applyrace_k3s::{Cluster, ClusterChoice};
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_model::{BUILT_IN, InconclusiveReason, ReasonKind, known};
use applyrace_programs::Programs;
use applyrace_reports::{ClusterInfo, Explanation, Row};
use applyrace_terraform::dry::{Breadth, ChangeLosses};
use applyrace_terraform::{Plan, Side, object};
use futures::FutureExt;
use futures::future::{FusedFuture, LocalBoxFuture, try_join, try_join_all};
use tracing::{Instrument, info_span};

pub use self::across_roots::{PlannedRoot, judge_across_roots};
use self::ahead::EarlyCluster;
use self::fixing::NeedsEveryOrder;
pub use self::measure::{Probe, Timing};
use self::scoping::{Race, RaceControls};
use self::worker::{Helper, connect, watching};
use crate::actors::terraform::scoping::emulator_gaps;
use crate::dry::DryPass;
use crate::error::{Error, Result};
use crate::fix::Evidence;
use crate::schedule::{SavedEnding, Schedule};
use crate::setup::{Prepared, Setup, TerraformChange, TestCase};

/// Judges strategies on a control plane of its own, which goes when it is dropped.
///
/// Its futures are boxed. The body of an `async fn` would be compiled again in every crate that awaits it.
pub struct Harness {
    /// What the server is set up for. Replays of one schedule follow each other.
    current: Option<(TestCase, Prepared)>,
    setup: Setup,
    /// `None` until a test case has needed it.
    cluster: Option<Cluster>,
    early_cluster: EarlyCluster,
    /// That of the last change.
    dry_pass: Option<(TestCase, Breadth, Rc<DryPass>)>,
    choice: ClusterChoice,
    programs: Programs,
}

/// What came of one test case.
#[derive(Default)]
pub struct Judgement {
    /// The verdict, from however many trials were run.
    pub row: Row,
    /// The worst order found.
    pub schedule: Option<Schedule>,
    /// What cut the trials short, if the harness cannot go on.
    pub error: Option<Error>,
    /// For a change that has had a dry pass: its plans, for a review to hold against those of other roots.
    pub planned: Option<PlannedRoot>,
}

impl Judgement {
    fn of_error(test_case: &TestCase, error: Error) -> Self {
        Self { row: test_case.row().with_reason(error.reason()), error: Some(error), ..Self::default() }
    }
}

/// What came of following a schedule.
pub enum Replayed {
    /// The schedule was followed to its end.
    Followed {
        /// Whether it ended as it did when it was saved.
        is_same: bool,
        /// How it ended then, in words.
        saved: String,
        /// How it ended now.
        now: String,
        /// Its steps.
        explanation: Box<Explanation>,
    },
    /// The schedule could not be followed, for this reason.
    Diverged(String),
}

/// Checks a test case's kinds against those of the pinned API server, with no cluster.
pub fn validate(test_case: &TestCase) -> Result<()> {
    Ok(ResolvedStrategy::new(&test_case.strategy, &BUILT_IN).map(drop)?)
}

impl Harness {
    /// Makes a harness, which starts its control plane when a test case first needs one.
    pub fn new(choice: &ClusterChoice, programs: &Programs) -> Self {
        let (setup, choice, programs) = (Setup::new(programs.clone()), choice.clone(), programs.clone());
        Self {
            current: None,
            setup,
            cluster: None,
            early_cluster: EarlyCluster::default(),
            dry_pass: None,
            choice,
            programs,
        }
    }

    /// Starts a control plane at once.
    pub fn start<'f>(choice: &'f ClusterChoice, programs: &'f Programs) -> LocalBoxFuture<'f, Result<Self>> {
        Box::pin(async move {
            let mut harness = Self::new(choice, programs);
            harness.cluster = Some(connect(Cluster::start(choice, programs), &mut harness.setup, None).await?);
            Ok(harness)
        })
    }

    /// Drops what was made ready for another test case, and starts the control plane if this one needs it.
    async fn turn_to(&mut self, test_case: &TestCase) -> Result<()> {
        self.current.take_if(|(last, _)| !last.is_same(test_case));
        if self.current.is_none() {
            self.setup.turn_to(test_case);
        }
        if self.cluster.is_none() && test_case.needs_cluster() {
            let starting = self.early_cluster.or_new(&self.choice, &self.programs);
            self.cluster = Some(connect(starting, &mut self.setup, Some(test_case)).await?);
        }
        Ok(())
    }

    /// What it runs on, once it has started.
    pub fn cluster(&self) -> Option<ClusterInfo> {
        self.cluster
            .as_ref()
            .map(|cluster| ClusterInfo { kind: cluster.kind().to_owned(), version: cluster.version().to_owned() })
    }

    /// Checks a test case's kinds against this server's, and that its commands are allowed.
    pub fn validate(&self, test_case: &TestCase) -> Result<()> {
        test_case.check_commands()?;
        Ok(ResolvedStrategy::new(&test_case.strategy, self.setup.own_kinds()).map(drop)?)
    }

    /// Tries a test case's orders. If `interrupt` ends first, the row holds the trials so far.
    pub fn judge<'f>(
        &'f mut self,
        test_case: &'f TestCase,
        options: &'f Options,
        on_progress: &'f mut dyn FnMut(Progress),
        interrupt: LocalBoxFuture<'f, ()>,
    ) -> LocalBoxFuture<'f, Judgement> {
        Box::pin(async move {
            let (mut interrupt, programs) = (std::pin::pin!(interrupt.fuse()), self.programs.clone());
            let test_case = match Box::pin(test_case.resolved(&programs)).await {
                Ok(test_case) => test_case,
                Err(error) => return Judgement::of_error(test_case, error),
            };
            let mut options = options.clone();
            loop {
                let watch = &mut RaceControls { options: &options, on_progress, interrupt: interrupt.as_mut() };
                match Box::pin(self.race_and_fix(&test_case, watch)).await {
                    Ok(judgement) => return judgement,
                    Err(NeedsEveryOrder) => options.early_stop = EarlyStop::Never,
                }
            }
        })
    }

    async fn race_and_fix(
        &mut self,
        test_case: &TestCase,
        watch: &mut RaceControls<'_, '_>,
    ) -> std::result::Result<Judgement, NeedsEveryOrder> {
        let Race { test_case, mut judgement, evidence } = if test_case.has_a_dry_pass() {
            Box::pin(broken_base::race(self, test_case, watch)).await
        } else {
            let mut race = gaps::race_once(self, test_case.clone(), watch).await;
            if let Some((change, plan)) = race.test_case.change.as_ref().zip(race.test_case.whole_plan.as_deref()) {
                losses::add(&mut race.judgement, change, [(plan, &ChangeLosses::of_real_plan(plan))]);
            }
            race
        };
        if test_case.has_only_the_usual_title() && !evidence.plan.iter().any(|saved| touches_aws_auth(&saved.plan)) {
            judgement.row.title.clear();
        }
        if watch.options.fix && judgement.error.is_none() && !watch.interrupt.is_terminated() {
            Box::pin(fixing::fix(self, &test_case, &mut judgement, evidence, watch)).await?;
        }
        Ok(judgement)
    }

    async fn race(
        &mut self,
        test_case: &TestCase,
        options: &Options,
        on_progress: &mut dyn FnMut(Progress),
        interrupt: Pin<&mut dyn FusedFuture<Output = ()>>,
    ) -> (Judgement, Evidence) {
        let (mut tally, mut start, mut seconds, mut explanation) = (Tally::default(), Instant::now(), None, None);
        let mut helpers = Vec::new();
        let work = async {
            on_progress(Progress { activity: Activity::SettingUp, ..Progress::default() });
            self.turn_to(test_case).await?;
            watching(self.cluster.as_ref(), async {
                let starting: Vec<_> = (0..options.helpers)
                    .map(|_| Helper::start(&self.choice, &self.programs, test_case, Setup::helping(&self.setup)))
                    .collect();
                let mut show = |activity| on_progress(Progress { activity, ..Progress::default() });

                let prepared;
                (prepared, helpers) =
                    try_join(prepare(&mut self.current, &mut self.setup, test_case, &mut show), try_join_all(starting))
                        .await?;
                let mut runner = Runner::new(&mut prepared.experiment, self.setup.apis());
                start = Instant::now();
                let helpers = Helpers::new(helpers.iter_mut().map(Helper::runner).collect());
                let mut explorer = Explorer { runner: &mut runner, helpers, tally: &mut tally, options, on_progress };
                explorer.explore().await?;
                seconds = Some(start.elapsed());
                explanation = explorer.explain().await?;
                if options.fix && explanation.is_some() {
                    explorer.confirm_right_end().await?;
                }
                Ok(true)
            })
            .await
        };
        let span = info_span!("row", scenario = ?test_case.strategy.spec.name, strategy = ?test_case.strategy.name);
        let ended = tokio::select! {
            result = Box::pin(work.instrument(span)) => result,
            () = interrupt => Ok(false),
        };
        futures::future::join_all(helpers.into_iter().map(Helper::stop)).await;
        let reference = self.current.as_mut().and_then(|(_, prepared)| prepared.experiment.reference.take());
        let prepared = self.current.as_ref().map(|(_, prepared)| prepared);
        let (terraform, raced) =
            (prepared.and_then(|it| it.terraform.as_ref()), prepared.and_then(|it| it.raced.clone()));
        let evidence = Evidence {
            plan: terraform.and_then(|it| it.first_plan()),
            gaps: terraform.map(|it| emulator_gaps(it)).unwrap_or_default(),
            errors: tally.worst.iter().flat_map(|worst| worst.outcome.errors.clone()).collect(),
            unsettled: tally.worst.iter().flat_map(|worst| worst.outcome.unsettled()).collect(),
            culprits: std::mem::take(&mut tally.culprits),
            right_end: tally.right_end(),
        };
        if !matches!(ended, Ok(true)) {
            self.current = None;
            // A plan that is refused leaves the start as it was.
            if !ended.as_ref().is_err_and(Error::is_input) {
                self.setup.forget();
            }
        }
        if seconds.is_none() {
            tally.doubt(ended.as_ref().map_or_else(Error::reason, |_| interrupted()));
        }
        let seconds = (seconds.unwrap_or(start.elapsed()).as_secs_f64() * 1000.0).round() / 1000.0;
        let resources = evidence.culprits.all.iter().map(|address| self.setup.redactor.clean_names(address));
        let explanation = explanation.map(|it| Explanation { resources: resources.collect(), ..it });
        let mut row = Row { explanation, raced, seconds, ..test_case.row() };
        tally.fill(&mut row, &self.setup.redactor);
        let judgement = Judgement {
            row,
            schedule: tally.worst.map(|worst| {
                Schedule::new(
                    test_case,
                    &worst.trace,
                    &worst.outcome,
                    reference.as_ref(),
                    &self.setup.recorded_values,
                    &self.setup.redactor,
                )
            }),
            error: ended.err(),
            planned: None,
        };
        (judgement, evidence)
    }

    /// Follows a schedule of `test_case` once.
    pub fn replay<'f>(
        &'f mut self,
        test_case: &'f TestCase,
        schedule: &'f Schedule,
    ) -> LocalBoxFuture<'f, Result<Replayed>> {
        Box::pin(async move {
            let resolved = Box::pin(test_case.resolved(&self.programs.clone())).await?;
            let test_case = &Box::pin(scoping::scoped(self, &resolved)).await?;
            self.turn_to(test_case).await?;
            watching(self.cluster.as_ref(), async {
                let prepared = prepare(&mut self.current, &mut self.setup, test_case, &mut |_| {}).await?;
                let mut runner = Runner::new(&mut prepared.experiment, self.setup.apis());
                let ended = replay::follow(&mut runner, schedule).await?;
                Ok(match ended {
                    Ok(example) => Replayed::Followed {
                        is_same: SavedEnding::of(&example.outcome).repeats(schedule),
                        saved: schedule.ending.to_string(),
                        now: SavedEnding::of(&example.outcome).to_string(),
                        explanation: Box::new(explain(&mut runner, &example, &[])?),
                    },
                    Err(halt) => Replayed::Diverged(runner.experiment.redactor.clean(&halt.to_string())),
                })
            })
            .await
        })
    }

    /// Runs `probe` once for each seed, for the benchmarks. The set-up is not timed.
    pub fn time<'f>(
        &'f mut self,
        test_case: &'f TestCase,
        probe: Probe,
        seeds: Range<u64>,
    ) -> LocalBoxFuture<'f, Result<Timing>> {
        Box::pin(async move {
            let test_case = &Box::pin(scoping::scoped(self, test_case)).await?;
            self.turn_to(test_case).await?;
            let prepared = prepare(&mut self.current, &mut self.setup, test_case, &mut |_| {}).await?;
            let mut stopwatch = measure::Stopwatch {
                prepared,
                setup: &mut self.setup,
                kubeconfig: self.cluster.as_ref().and_then(Cluster::kubeconfig),
            };
            let mut timing = Timing::default();
            for seed in seeds {
                timing += stopwatch.time(probe, seed).await?;
            }
            Ok(timing)
        })
    }

    /// How long the tool takes by itself to apply one side of a change and then the other, for the benchmarks.
    pub fn time_plain_applies(&mut self, change: TerraformChange) -> LocalBoxFuture<'_, Result<std::time::Duration>> {
        Box::pin(async move {
            self.current = None;
            self.setup.time_plain_applies(change).await
        })
    }

    /// The JSON and the graph of the plan that was raced last, so that `check` can be held to the same plan.
    pub fn last_plan(&self) -> LocalBoxFuture<'_, Result<Option<[String; 2]>>> {
        Box::pin(async move {
            match self.current.as_ref().and_then(|(_, prepared)| prepared.terraform.as_ref()) {
                Some(terraform) => terraform.print_first_plan().await,
                None => Ok(None),
            }
        })
    }

    /// Stops the control plane.
    pub fn stop(self) -> LocalBoxFuture<'static, ()> {
        Box::pin(async move {
            drop((self.current, self.setup));
            self.early_cluster.stop().await;
            if let Some(cluster) = self.cluster {
                cluster.stop().await;
            }
        })
    }
}

fn touches_aws_auth(plan: &Plan) -> bool {
    let operations = plan.changes().iter().filter(|change| change.is_an_operation());
    let claims = operations.flat_map(|change| [Side::Before, Side::After].map(|side| object::claims(change, side)));
    claims.flatten().any(|claim| claim.object == *known::AWS_AUTH)
}

fn interrupted() -> InconclusiveReason {
    ReasonKind::Interrupted.because("the run was interrupted")
}

async fn prepare<'a>(
    current: &'a mut Option<(TestCase, Prepared)>,
    setup: &mut Setup,
    test_case: &TestCase,
    on_activity: &mut dyn FnMut(Activity),
) -> Result<&'a mut Prepared> {
    let prepared = match current.take() {
        Some((_, prepared)) => prepared,
        None => setup.prepare(test_case, on_activity).await?,
    };
    Ok(&mut current.insert((test_case.clone(), prepared)).1)
}
