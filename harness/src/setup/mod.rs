//! Turns a test case into an [`Experiment`]: brings the server to where its trials start, and picks its filters,
//! actors and checkers. Nothing later asks what kind of test case it was.

mod access;
mod aws;
mod backends;
mod builder;
mod change;
mod commands;
mod emulator;
mod loaded_change;
mod lockouts;
mod of_change;
mod of_scenario;
mod reuse;
mod start;
mod store;
mod test_case;

use std::any::Any;
use std::rc::Rc;

use applyrace_engine::api::{Api, Apis};
use applyrace_engine::explore::Activity;
use applyrace_engine::history::Redactor;
use applyrace_engine::trial::{ApiWithParts, Experiment};
use applyrace_kubernetes::api::{Kubernetes, NoCluster};
use applyrace_kubernetes::strategy::Surroundings;
use applyrace_model::providers::is_in_cluster;
use applyrace_model::{BUILT_IN, Kinds, System, Tool};
use applyrace_programs::Programs;
use applyrace_reports::{Engine, Raced};
use applyrace_terraform::address;
use applyrace_terraform::fix::Undo;
use applyrace_terraform::sandbox::Sandbox;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use self::builder::ExperimentBuilder;
pub use self::change::TerraformChange;
use self::emulator::IdleEmulator;
pub use self::loaded_change::LoadedChange;
use self::start::ChangeStart;
pub use self::test_case::TestCase;
pub(crate) use self::test_case::{Amendment, SavedScope};
use crate::actors::terraform::{BareWorkspace, Terraform, Workspace, scoping};
use crate::error::Result;
use crate::relay::RecordedValues;

type ManagedManifest = (Value, Option<String>);

/// What lasts from one test case to the next.
pub(crate) struct Setup {
    /// `None` until a test case has needed the control plane.
    pub(crate) kubernetes: Option<Kubernetes>,
    no_cluster: NoCluster,
    /// The APIs besides the cluster. They last only as long as the present test case.
    more_apis: Vec<Box<dyn ApiWithParts>>,
    emulator: IdleEmulator,
    pub(crate) redactor: Redactor,
    programs: Programs,
    /// The manifests that the server is set up with and their field managers, if it is set up with nothing else.
    /// A scenario's strategies mostly share them.
    loaded: Option<(Vec<ManagedManifest>, Surroundings)>,
    /// What the present test case's providers have made up.
    pub(crate) recorded_values: RecordedValues,
    prefetched: Option<Prefetched>,
    /// What was made ready beside the dry pass of this test case.
    pub(crate) warm: Option<(TestCase, BareWorkspace)>,
    /// The state before the last test case, if that was a change. Its other strategies and its fixes start there too.
    start: Option<ChangeStart>,
    /// A helper shares the redactor and the recorded values of the first worker, and only that worker forgets them.
    is_helper: bool,
}

/// The workspace of a test case, made while the server starts. An error is kept for when the test case's turn comes.
pub(crate) struct Prefetched(TestCase, Result<Workspace>);

impl Prefetched {
    pub(crate) async fn of(test_case: &TestCase, setup: &mut Setup) -> Option<Self> {
        let configuration = test_case.configuration(test_case.change.as_deref()?, &setup.recorded_values);
        let warm = setup.take_warm(test_case);
        let workspace = Workspace::open(configuration, None, warm, &setup.programs).await;
        if let Ok(Workspace { needs_emulator: true, sandbox, .. }) = &workspace {
            setup.expect_aws(sandbox).await;
        }
        Some(Self(test_case.clone(), workspace))
    }
}

/// An experiment whose trials can start.
pub(crate) struct Prepared {
    pub(crate) experiment: Experiment,
    /// For the benchmarks, which also run it with no gate.
    pub(crate) terraform: Option<Rc<Terraform>>,
    pub(crate) raced: Option<Raced>,
    /// Takes a candidate fix out of the working copy again.
    _undo: Option<Undo>,
}

impl Setup {
    pub(crate) fn new(programs: Programs) -> Self {
        let (kubernetes, more_apis, redactor, loaded, recorded_values, prefetched, warm, start, is_helper) =
            Default::default();
        Self {
            kubernetes,
            no_cluster: NoCluster,
            more_apis,
            emulator: IdleEmulator::default(),
            programs,
            redactor,
            loaded,
            recorded_values,
            prefetched,
            warm,
            start,
            is_helper,
        }
    }

    /// For a further worker of the test case that `first` is turned to.
    pub(crate) fn helping(first: &Self) -> Self {
        Self {
            redactor: first.redactor.clone(),
            recorded_values: first.recorded_values.clone(),
            is_helper: true,
            ..Self::new(first.programs.clone())
        }
    }

    pub(crate) fn connect(&mut self, kubernetes: Kubernetes, prefetched: Option<Prefetched>) {
        (self.kubernetes, self.prefetched) = (Some(kubernetes), prefetched);
        self.forget();
    }

    /// Gives up the last test case's account, and has the emulator make one ready for a sandbox like this. If that
    /// fails, it fails again when the account is needed.
    pub(crate) async fn expect_aws(&mut self, sandbox: &Sandbox) {
        self.start = None;
        self.emulator.reclaim(self.more_apis.drain(..));
        self.emulator.prepare(sandbox).await.ok();
    }

    fn take_warm(&mut self, test_case: &TestCase) -> Option<BareWorkspace> {
        self.warm.take().filter(|(own, _)| own.plans_like(test_case)).map(|(_, warm)| warm)
    }

    /// The kinds that the server has of itself.
    pub(crate) fn own_kinds(&self) -> &Kinds {
        self.kubernetes.as_ref().map_or(&BUILT_IN, |kubernetes| &kubernetes.own_kinds)
    }

    /// Whether the cluster lacks a part of the last change's earlier configuration.
    pub(crate) fn has_fallen_back_in_cluster(&self) -> bool {
        let mut stored = self.start.iter().flat_map(|start| scoping::stored(&start.terraform));
        stored.any(|resource| is_in_cluster(&address::resource_type(&resource)))
    }

    /// Forgets what the last test case's providers made up.
    pub(crate) fn turn_to(&mut self, test_case: &TestCase) {
        self.start.take_if(|start| !start.test_case.starts_like(test_case));
        if self.start.is_none() {
            self.recorded_values = test_case.recorded_values();
        }
    }

    /// Serves one more API to the present test case.
    fn add_api(&mut self, api: impl ApiWithParts) {
        self.more_apis.push(Box::new(api));
    }

    /// The API of this type, if the present test case uses it.
    fn api<A: ApiWithParts>(&mut self) -> Option<&mut A> {
        self.more_apis.iter_mut().find_map(|api| (&mut **api as &mut dyn Any).downcast_mut())
    }

    fn systems(&self) -> Vec<System> {
        self.more_apis.iter().map(|api| api.system()).chain([System::Kubernetes]).collect()
    }

    fn serves(&self, system: System) -> bool {
        self.more_apis.iter().any(|api| api.system() == system)
    }

    pub(crate) fn apis(&mut self) -> Apis<'_> {
        // The cluster takes any unknown path for discovery, so it is asked last.
        let others = self.more_apis.iter_mut().map(|api| &mut **api as &mut dyn Api);
        let cluster: &mut dyn Api = match &mut self.kubernetes {
            Some(kubernetes) => kubernetes,
            None => &mut self.no_cluster,
        };
        Apis::new(others.chain([cluster]).collect())
    }

    /// After work that was cut short.
    pub(crate) fn forget(&mut self) {
        (self.loaded, self.start) = (None, None);
    }

    /// For the benchmarks: how long one plain apply of each side of a change takes.
    pub(crate) async fn time_plain_applies(&mut self, change: TerraformChange) -> Result<std::time::Duration> {
        let test_case = TestCase::change(change.clone())?;
        let configuration = test_case.configuration(&change, &self.recorded_values);
        aws::time_plain_applies(&mut ExperimentBuilder::new(self, &test_case, &mut |_| {}).await?, configuration).await
    }

    /// The future is boxed so that it is compiled once.
    pub(crate) fn prepare<'a>(
        &'a mut self,
        test_case: &'a TestCase,
        on_activity: &'a mut dyn FnMut(Activity),
    ) -> LocalBoxFuture<'a, Result<Prepared>> {
        Box::pin(async move {
            if let Some((start, change)) = self.start.clone().zip(test_case.change.as_deref()) {
                let builder = ExperimentBuilder::resume(self, test_case, start.terraform.environment(), on_activity)?;
                return of_change::prepare(builder, change, start).await;
            }
            let mut builder = ExperimentBuilder::new(self, test_case, on_activity).await?;
            match (&test_case.change, test_case.engine) {
                (Some(change), _) => {
                    let start = ChangeStart::reach(&mut builder, change).await?;
                    of_change::prepare(builder, change, start).await
                }
                (None, Engine::Native) => of_scenario::prepare(builder).await,
                (None, Engine::Tofu) => of_scenario::prepare_twin(builder, Tool::Tofu).await,
                (None, Engine::Terraform) => of_scenario::prepare_twin(builder, Tool::Terraform).await,
            }
        })
    }
}
