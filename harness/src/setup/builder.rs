//! The steps that setting up any test case is made of.

use std::rc::Rc;

use applyrace_aws::Services;
use applyrace_engine::api::Api;
use applyrace_engine::explore::Activity;
use applyrace_engine::gate::filters::Filter;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::{FailedOperation, History, Note, World};
use applyrace_engine::trial::{Budget, Experiment, Runner, Trigger};
use applyrace_kubernetes::api::{NoCluster, Reset};
use applyrace_kubernetes::applies::Applies;
use applyrace_kubernetes::checkers::blind_spots::BlindSpots;
use applyrace_kubernetes::checkers::finalizers::Finalizers;
use applyrace_kubernetes::controllers::Controllers;
use applyrace_kubernetes::filters::aggregated::AggregatedApis;
use applyrace_kubernetes::filters::eks_identity::EksIdentity;
use applyrace_kubernetes::filters::webhooks::Webhooks;
use applyrace_kubernetes::operations::Operations;
use applyrace_kubernetes::scenario_parts;
use applyrace_kubernetes::strategy::{ResolvedStrategy, located};
use applyrace_model::{ObjectId, Place, ScenarioPart, System};
use applyrace_relay::cloud::STORE;
use applyrace_scenarios::Manifest;
use applyrace_scenarios::format::ActorKeys;

use super::start::Pipelines;
use super::{Prefetched, Setup, TestCase, aws, store};
use crate::actors::terraform::{Login, Terraform, TerraformActor, Workspace, WorkspaceSettings, gaps};
use crate::actors::{Preparation, PreparationStep};
use crate::environment::ProgramEnvironment;
use crate::error::{Error, Result};

pub(super) const EARLIER_APPLY_FAILS: &str = "the configuration before the change does not apply";
pub(super) const GIVE_SET_UP: &str = "it must apply to an empty cluster; give whatever it presupposes with --setup";
const SEED_THE_ACCOUNT: &str =
    "the AWS account starts empty; make what a data source looks for in a folder, and give that with --seed-from";

pub(super) struct ExperimentBuilder<'a> {
    pub(super) setup: &'a mut Setup,
    pub(super) test_case: &'a TestCase,
    pub(super) strategy: Rc<ResolvedStrategy>,
    /// What a program's errors are reported at.
    pub(super) place: Place,
    /// How the controllers finish deletions.
    pub(super) deletions: Scheduling,
    /// What pods may need, of all that a change makes or removes.
    pub(super) changing: Vec<ObjectId>,
    environment: Option<Rc<ProgramEnvironment>>,
    on_activity: &'a mut dyn FnMut(Activity),
}

impl<'a> ExperimentBuilder<'a> {
    /// Brings the server to the test case's manifests.
    pub(super) async fn new(
        setup: &'a mut Setup,
        test_case: &'a TestCase,
        on_activity: &'a mut dyn FnMut(Activity),
    ) -> Result<Self> {
        let mut builder = Self::of(setup, test_case, None, on_activity)?;
        builder.setup.emulator.reclaim(builder.setup.more_apis.drain(..));
        let (Setup { kubernetes, redactor, loaded, is_helper, .. }, strategy) =
            (&mut *builder.setup, &builder.strategy);
        let manifests = strategy.manifests.iter().map(|(_, it)| (it.object.clone(), it.manager.clone())).collect();
        let wanted = (manifests, strategy.surroundings.clone());
        let is_new = loaded.take().is_none_or(|loaded| loaded != wanted);
        if is_new && !*is_helper {
            redactor.forget_all();
        }
        let Some(kubernetes) = kubernetes else { return Ok(builder) };
        kubernetes.kinds = strategy.kinds.clone();
        if is_new {
            let secrets = strategy.manifests.iter().flat_map(|(id, manifest)| kubernetes.secrets(id, &manifest.object));
            for secret in secrets {
                redactor.hide_all(secret);
            }
            kubernetes.clear().await?;
            kubernetes.set_up(&strategy.manifests).await?;
        }
        kubernetes.reset = Reset::KeepingGenerations;
        if is_new {
            builder.adopt().await?;
        }
        builder.setup.loaded = Some(wanted);
        Ok(builder)
    }

    /// For a test case that starts where the last one did.
    pub(super) fn resume(
        setup: &'a mut Setup,
        test_case: &'a TestCase,
        environment: &Rc<ProgramEnvironment>,
        on_activity: &'a mut dyn FnMut(Activity),
    ) -> Result<Self> {
        Self::of(setup, test_case, Some(environment.clone()), on_activity)
    }

    fn of(
        setup: &'a mut Setup,
        test_case: &'a TestCase,
        environment: Option<Rc<ProgramEnvironment>>,
        on_activity: &'a mut dyn FnMut(Activity),
    ) -> Result<Self> {
        test_case.check_commands()?;
        let mut strategy = ResolvedStrategy::new(&test_case.strategy, setup.own_kinds())?;
        strategy.surroundings = test_case.surroundings()?;
        let place = match test_case.change {
            Some(_) => Place::file(&test_case.engine.to_string()),
            None => test_case.strategy.place(),
        };
        let (strategy, deletions) = (Rc::new(strategy), Scheduling::Scheduled);
        Ok(Self { setup, test_case, strategy, place, deletions, changing: Vec::new(), environment, on_activity })
    }

    async fn new_environment(&self) -> Result<Rc<ProgramEnvironment>> {
        let api = match &self.setup.kubernetes {
            Some(kubernetes) => kubernetes.passthrough(),
            None => Box::new(NoCluster),
        };
        ProgramEnvironment::open(&self.test_case.strategy, self.test_case.allow_exec, api, &self.setup.programs)
            .await
            .map(Rc::new)
    }

    /// Lets the controllers catch up with the manifests.
    async fn adopt(&mut self) -> Result<()> {
        let history = self.prepare(Controllers::adopting(&self.strategy)).await?;
        self.require_success(&history, "a controller cannot act on the set-up", "leave out what refuses its request")
    }

    async fn prepare(&mut self, Controllers { actors, filters }: Controllers) -> Result<History> {
        let (filters, redactor) = (self.filters(filters), self.setup.redactor.clone());
        let experiment = &mut Experiment { filters, actors, redactor, ..Experiment::default() };
        Ok(Runner::new(experiment, self.setup.apis()).prepare().await?)
    }

    /// Makes ready for real programs, and runs the scenario's `prepare` commands.
    pub(super) async fn open_environment(&mut self) -> Result<Rc<ProgramEnvironment>> {
        self.setup.forget();
        if let Some(kubernetes) = &mut self.setup.kubernetes {
            kubernetes.restore().await?;
        }
        let environment = self.new_environment().await?;
        self.environment = Some(environment.clone());
        for words in &self.test_case.strategy.spec.prepare {
            let history = self.run(PreparationStep::Command(environment.clone(), words.clone())).await?;
            self.require_success(
                &history,
                "a command under `prepare` failed",
                "mend the command, or the set-up that it needs",
            )?;
        }
        Ok(environment)
    }

    pub(super) async fn open_terraform(&mut self, configuration: WorkspaceSettings) -> Result<Rc<Terraform>> {
        if let Some(kubernetes) = &mut self.setup.kubernetes {
            kubernetes.reset = Reset::KeepingUids;
        }
        let environment = self.open_environment().await?;
        let actor = self.strategy.spec.actors.values().next();
        let token_source = Login::token_source(&self.strategy, actor);
        let workspace =
            match self.setup.prefetched.take().filter(|Prefetched(test_case, _)| test_case.is_same(self.test_case)) {
                Some(Prefetched(_, workspace)) => workspace?,
                None => {
                    let warm = self.setup.take_warm(self.test_case);
                    Workspace::open(configuration, token_source.as_deref(), warm, &self.setup.programs).await?
                }
            };
        let login = Login::new(&self.strategy, actor, &workspace.sandbox);
        aws::open_aws(self, &workspace, &login, &environment).await?;
        store::open_store(self, &workspace);
        self.terraform(workspace, login, environment)
    }

    fn terraform(
        &self,
        workspace: Workspace,
        login: Login,
        environment: Rc<ProgramEnvironment>,
    ) -> Result<Rc<Terraform>> {
        let terraform =
            Terraform::new(workspace, login, self.strategy.clone(), environment, self.setup.redactor.clone())?;
        if self.setup.serves(STORE) {
            terraform.race_the_store();
        }
        Ok(Rc::new(terraform))
    }

    /// A further one, which works in the cluster and the account of `applier`.
    pub(super) async fn open_pipeline(
        &mut self,
        configuration: WorkspaceSettings,
        actor: &ActorKeys,
        applier: &Terraform,
    ) -> Result<Rc<Terraform>> {
        let environment = self.new_environment().await?;
        let workspace = Workspace::open(configuration, None, None, &self.setup.programs).await?;
        let login = Login::new(&self.strategy, Some(actor), &workspace.sandbox);
        if let Some((aws, principal)) = workspace.sandbox.aws().zip(applier.environment().aws_principal()) {
            login.open_aws(aws, &environment, principal, Services::Emulator)?;
        }
        self.terraform(workspace, login, environment)
    }

    pub(super) async fn make_first_plan(&mut self, terraform: &Rc<Terraform>) -> Result<()> {
        store::expect_on_the_store(self, terraform, None);
        let history = self.run(PreparationStep::FirstPlan(terraform.clone(), self.test_case.first_part())).await?;
        let help = match history.refusals(401).next() {
            Some(_) if self.setup.serves(System::Aws) => "give the principal that the cluster lets in with --as",
            Some(_) => "the principal of --as must be mapped in aws-auth before the change",
            None => "mend it; give variables with --var-file, and CRDs or objects that it presupposes with --setup",
        };
        self.require_success(&history, "the configuration does not plan", help)?;
        if let Some(first) = terraform.first_plan() {
            aws::expect_in_aws(self, &first.plan);
            store::expect_on_the_store(self, terraform, Some(&first.plan));
        }
        Ok(())
    }

    /// Runs a program outside any trial, and keeps what it writes as a part of the set-up.
    pub(super) async fn run(&mut self, work: PreparationStep) -> Result<History> {
        (self.on_activity)(match work {
            PreparationStep::Command(..) | PreparationStep::Pruning(_) => Activity::SettingUp,
            PreparationStep::Preview(..) | PreparationStep::EarlierApply(..) => Activity::ApplyingBefore,
            PreparationStep::FirstPlan(..) => Activity::Planning,
        });
        let mut all = Controllers::new(&self.strategy, Scheduling::Immediate, Vec::new());
        all.actors.insert(0, Box::new(Preparation { strategy: self.strategy.clone(), work }));
        all.actors.extend(self.setup.more_apis.iter().flat_map(|api| api.actors()));
        self.prepare(all).await
    }

    pub(super) fn require_success(&self, history: &History, what: &str, help: &str) -> Result<()> {
        let lines: String = history.errors().map(|failed| format!("\n  {failed}")).collect();
        let cause = format!("{what}:{}", self.setup.redactor.clean(&lines));
        // The dry pass has applied and planned the same files, so what fails now has failed in the emulator.
        let is_emulators = |failed: &&FailedOperation| {
            self.test_case.scoping.is_some()
                && gaps::is_of_data_source(failed) == Some(false)
                && !failed.failure.is_harness_error()
        };
        if let Some(gap) = history.errors().find(|failed| gaps::is_named(failed) || is_emulators(failed)) {
            return Err(Error::NotEmulated {
                why: self.setup.redactor.clean(&gaps::reason(gap).to_string()),
                resource: Some(gap.operation.clone()),
            });
        }
        let finds_nothing = history.errors().any(|failed| gaps::is_of_data_source(failed) == Some(true));
        let help = if finds_nothing { SEED_THE_ACCOUNT } else { help };
        match history.errors().map(|failed| failed.failure.is_harness_error()).max() {
            None => Ok(()),
            Some(_)
                if self.test_case.change.as_ref().is_some_and(|it| it.is_rebuilt) && self.setup.serves(System::Aws) =>
            {
                Err(Error::NotRebuilt(cause))
            }
            Some(true) => Err(Error::Program(cause)),
            Some(false) if self.test_case.scoping.as_ref().is_some_and(|it| it.dry.has_placeholders) => {
                Err(Error::Assumed(cause))
            }
            Some(false) => Err(self.place.error(cause, help).into()),
        }
    }

    /// Adds objects to the set-up.
    pub(super) async fn add(&mut self, manifests: &[Manifest]) -> Result<()> {
        let Some(kubernetes) = &mut self.setup.kubernetes else { return Ok(()) };
        kubernetes.set_up(&located(manifests, &self.strategy.kinds)?).await?;
        self.adopt().await
    }

    fn filters(&mut self, of_controllers: Vec<Box<dyn Filter>>) -> Vec<Box<dyn Filter>> {
        let (strategy, apis) = (&self.strategy, self.setup.apis());
        let mut filters: Vec<Box<dyn Filter>> = vec![Box::new(scenario_parts::faults(strategy))];
        for (name, rule) in &strategy.spec.rules {
            filters.push(Box::new(scenario_parts::rule(name, rule, strategy, &apis)));
        }
        filters.push(Box::new(EksIdentity::new(strategy.spec.auth_cache)));
        filters.push(Box::new(AggregatedApis));
        filters.extend(of_controllers);
        filters.push(Box::new(Webhooks));
        filters.extend(self.setup.more_apis.iter().flat_map(|api| api.filters()));
        filters
    }

    /// Lets the search run independent groups side by side, if the plan's graph is known. Call it once every checker is
    /// there.
    pub(super) fn allow_groups(&self, experiment: &mut Experiment, terraform: &Terraform) {
        let limit = self.strategy.spec.actors.values().next().and_then(|actor| actor.parallelism).map(usize::from);
        if terraform.tells_every_cause() {
            let is_only_actor = self.strategy.spec.all_actors().count() == 1;
            experiment.allow_groups(if is_only_actor { limit } else { None });
        }
    }

    /// All that the strategy itself says. With `terraform`, that applies in place of the first actor's operations.
    pub(super) fn experiment(&mut self, terraform: Option<&Rc<Terraform>>, pipelines: &Pipelines) -> Experiment {
        let controllers = Controllers::new(&self.strategy, self.deletions, self.changing.clone());
        let mut experiment = Experiment {
            filters: self.filters(controllers.filters),
            budget: if self.environment.is_some() { Budget::FOR_PROGRAMS } else { Budget::default() },
            notes: terraform.iter().flat_map(|terraform| terraform.caveats()).cloned().map(Note::Caveat).collect(),
            redactor: self.setup.redactor.clone(),
            edge_advice: Some(applyrace_terraform::fix::depends_on_advice),
            ..Experiment::default()
        };
        let Experiment { actors, checkers, triggers, parts, .. } = &mut experiment;
        let (strategy, spec) = (&self.strategy, &self.strategy.spec);
        for (index, applies) in Applies::of_all(strategy).enumerate() {
            let first_part = (index == 0).then(|| self.test_case.first_part());
            let own = if index == 0 { terraform } else { None };
            actors.push(match own.or(pipelines.get(applies.name())) {
                Some(terraform) => Box::new(TerraformActor { applies, terraform: terraform.clone(), first_part }),
                None => {
                    Box::new(Operations::new(applies, self.environment.clone().map(|environment| environment as _)))
                }
            });
        }
        actors.extend(controllers.actors);
        for api in &self.setup.more_apis {
            actors.extend(api.actors());
            checkers.extend(api.checkers());
        }

        let set_up = self.setup.kubernetes.iter().flat_map(|kubernetes| kubernetes.set_up_objects()).collect();
        checkers.push(Box::new(BlindSpots { set_up }));
        if terraform.is_some() && strategy.surroundings.world == World::Open {
            checkers.push(Box::new(Finalizers(strategy.clone())));
        }
        let apis = self.setup.apis();
        for (name, invariant) in &spec.invariants {
            checkers.push(Box::new(scenario_parts::invariant(name, invariant, strategy, &apis)));
        }
        for (_, actor, written) in spec.all_actors() {
            for (operation, when) in written.operations.iter().filter_map(|(name, it)| Some((name, it.when.as_ref()?)))
            {
                let when = scenario_parts::condition(when, strategy, &apis);
                triggers.push(Trigger { actor: actor.clone(), operation: operation.clone(), when });
                parts.push(ScenarioPart::Operation(operation.clone()));
            }
        }
        parts.extend(spec.rules.keys().cloned().map(ScenarioPart::Rule));
        parts.extend(spec.faults.keys().cloned().map(ScenarioPart::Fault));
        experiment
    }
}
