//! Runs the tool's commands in a sandbox, and keeps the state that every trial starts from.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::api::ReadBehaviour;
use applyrace_engine::error::{Error as EngineError, io};
use applyrace_engine::gate::inbox::Message;
use applyrace_engine::history::{Failure, Redactor, World};
use applyrace_kubernetes::strategy::ResolvedStrategy;
use applyrace_kubernetes::task::Task;
use applyrace_model::json::items;
use applyrace_model::{Caveat, InconclusiveReason, ObjectId, known};
use applyrace_relay::store::{Store, StoreStage};
use applyrace_terraform::Plan;
use applyrace_terraform::fix::{Edit, Edited, FixObstacle, Undo};
use applyrace_terraform::sandbox::{ClusterConnection, Inputs, ProviderTarget, Sandbox};
use serde_json::Value;
use tokio::process::Command;

use super::gaps::EmulatorGaps;
use super::plans::{FirstPlans, SavedPlan};
use super::workspace::RelayedRoot;
use super::{Errors, Goal, Login, Scoping, Workspace, WorkspaceSettings, diagnostics, sensitive};
use crate::environment::{AwsAdapter, ProgramEnvironment};
use crate::error::Result;
use crate::relay::ValueSet;
use crate::runner::{ApplySettings, Exited, Launch, Pace};

/// Under a lower limit the tool would pick some of the order itself.
pub(super) const WIDE: usize = 10_000;
const DRAWING_DEADLINE: Duration = Duration::from_secs(600);

/// How the server's kinds stand to those that the running providers know.
#[derive(Clone, Copy, Default)]
struct KnownKinds {
    have_changed_in_trial: bool,
    are_news_to_providers: bool,
}

/// `None` before the first apply.
pub(super) type SavedState = Option<Vec<u8>>;

/// One pipeline: its working copies, and its state.
pub(crate) struct Terraform {
    strategy: Rc<ResolvedStrategy>,
    environment: Rc<ProgramEnvironment>,
    pub(super) redactor: Redactor,
    pub(super) seed: Option<RelayedRoot>,
    pub(super) before: Option<RelayedRoot>,
    pub(super) after: RelayedRoot,
    pub(super) sandbox: Sandbox,
    pub(super) gaps: EmulatorGaps,
    pub(crate) store: Store,
    adapter: AwsAdapter,
    pub(super) scoping: RefCell<Option<Scoping>>,
    pub(super) login: Login,
    /// A provider remembers which kinds there are.
    kinds: Cell<KnownKinds>,
    pub(super) goal: Goal,
    pub(super) names: BTreeMap<String, String>,
    pub(super) inputs: Inputs,
    /// The saved plan of the next apply outside the trials, if one has been made.
    pub(super) previewed: Cell<Option<PathBuf>>,
    /// The data sources that every plan with `-target` has to take in.
    pub(super) moved_data_sources: RefCell<BTreeSet<String>>,
    /// The state before the change.
    pub(super) earlier_state: OnceCell<SavedState>,
    /// The state that every trial starts from.
    pub(super) first_state: RefCell<SavedState>,
    /// Planning takes twice as long as applying, so the first apply's plan is made once.
    pub(super) first_plans: RefCell<Option<FirstPlans>>,
    pub(super) last_applied: RefCell<Option<Rc<SavedPlan>>>,
}

impl Terraform {
    pub(crate) fn new(
        Workspace { seed, before, after, store, adapter, sandbox, configuration, .. }: Workspace,
        mut login: Login,
        strategy: Rc<ResolvedStrategy>,
        environment: Rc<ProgramEnvironment>,
        redactor: Redactor,
    ) -> Result<Self> {
        let (WorkspaceSettings { goal, inputs, names, scoping, .. }, listener) = (configuration, &environment.listener);
        redactor.hide(login.credentials.secret());
        let auth = login.credentials.for_terraform();
        redactor.hide_these(sandbox.secrets());
        listener.accept_on(sandbox.gate_socket())?;
        sandbox.connect(&ClusterConnection {
            host: sandbox.gate_url().to_owned(),
            ca_pem: listener.ca_pem.clone(),
            auth,
        })?;
        environment.aws.get().map(|aws| sandbox.trust_proxy(&aws.ca_pem)).transpose()?;
        login.credentials.renewal = after.copy.renewal().clone();
        let (gaps, kinds, previewed, earlier_state, first_state, first_plans, last_applied) = Default::default();
        Ok(Self {
            store,
            adapter,
            scoping: scoping.into(),
            strategy,
            environment,
            redactor,
            sandbox,
            gaps,
            seed,
            before,
            after,
            login,
            kinds,
            goal,
            names,
            inputs,
            previewed,
            moved_data_sources: RefCell::default(),
            first_state,
            earlier_state,
            first_plans,
            last_applied,
        })
    }

    pub(crate) fn caveats(&self) -> &[Caveat] {
        self.sandbox.caveats()
    }

    pub(crate) fn doubts(&self) -> &[InconclusiveReason] {
        self.sandbox.doubts()
    }

    /// The user's own address for one in the plan.
    pub(crate) fn name(&self, address: &str) -> String {
        self.names.get(address).map_or(address, String::as_str).to_owned()
    }

    /// The same, with no secret in it.
    pub(crate) fn shown_name(&self, address: &str) -> String {
        self.redactor.clean_names(&self.name(address))
    }

    pub(crate) fn real_plan(&self) -> Option<&applyrace_terraform::RealPlan> {
        self.sandbox.real_plan()
    }

    pub(crate) fn may_reach_several_clusters(&self) -> bool {
        self.sandbox.clusters().may_be_several()
    }

    /// Where each of the plan's resources is, by its address. Empty if all are known to be in one cluster.
    pub(crate) fn clusters(&self, plan: &Plan) -> HashMap<String, ProviderTarget> {
        self.sandbox.clusters().of_resources(plan, &self.state())
    }

    /// Whether each step of an apply is known to be one operation's, with all that the operation waited for.
    pub(crate) fn tells_every_cause(&self) -> bool {
        self.first_plan().is_some_and(|planned| planned.operations.has_every_edge())
    }

    /// The plan of the whole change, though the first apply may take on only a part.
    pub(crate) fn first_plan(&self) -> Option<Rc<SavedPlan>> {
        self.first_plans.borrow().as_ref().map(|plans| plans.whole.clone())
    }

    pub(crate) fn environment(&self) -> &Rc<ProgramEnvironment> {
        &self.environment
    }

    /// Changes the configuration that is planned next.
    pub(crate) fn edit(&self, edits: &[Edit]) -> Result<Undo, FixObstacle> {
        Edited::of(self.after.copy.dir(), self.after.copy.sandbox_root(), self.after.copy.tool(), edits)?.write()
    }

    /// Starts each trial from the state that `other` had before its change.
    pub(crate) fn share_earlier_state(&self, other: &Self) {
        self.first_state.replace(other.earlier_state().clone());
        self.store.enter(StoreStage::Trials);
    }

    /// Makes a step of each operation on the store, from the first trial on.
    pub(crate) fn race_the_store(&self) {
        self.store.race_at(self.environment.listener.inlet(self.login.credentials.secret()));
    }

    /// The present one, when it is first asked for.
    pub(super) fn earlier_state(&self) -> &SavedState {
        self.earlier_state.get_or_init(|| self.saved_state())
    }

    pub(super) fn saved_state(&self) -> SavedState {
        std::fs::read(self.sandbox.state_file()).ok()
    }

    pub(super) fn restore_state(&self, state: &SavedState) -> Result<(), EngineError> {
        let file = self.sandbox.state_file();
        let restored = match state {
            Some(state) => std::fs::write(file, state),
            None if file.exists() => std::fs::remove_file(file),
            None => Ok(()),
        };
        restored.map_err(io("restore the state file"))
    }

    /// The tool with no arguments, led past the gate by this kubeconfig.
    pub(crate) fn bare_command(&self, kubeconfig: &str) -> Result<Command> {
        let file = self.sandbox.dir().join("bare-kubeconfig");
        std::fs::write(&file, kubeconfig).map_err(io("write a kubeconfig"))?;
        let mut command = self.after.copy.unconfined_command();
        command.env("KUBE_CONFIG_PATH", file);
        Ok(command)
    }

    /// The first plan, as `show -json` and `graph -plan` print it.
    pub(crate) async fn print_first_plan(&self) -> Result<Option<[String; 2]>> {
        let Some(planned) = self.first_plan() else { return Ok(None) };
        // The tool refuses a plan whose state has moved on.
        self.reset()?;
        let mut command = self.after.copy.command();
        command
            .arg("graph")
            .args(self.after.copy.variable_arguments_for_reading())
            .arg("-plan")
            .arg(&planned.file)
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        let drawn =
            tokio::time::timeout(DRAWING_DEADLINE, command.output()).await.unwrap_or_else(|late| Err(late.into()));
        let graph = String::from_utf8_lossy(&drawn.map_err(io("draw the plan's graph"))?.stdout).into_owned();
        Ok(Some([planned.json.clone(), graph]))
    }

    /// What it starts now gets a new token.
    pub(crate) fn task(&self, context: ActorContext) -> Task {
        Task::new(context, &self.strategy, &self.login.identity)
    }

    pub(super) fn state(&self) -> Value {
        parsed(&self.saved_state())
    }

    pub(super) fn reset(&self) -> Result<(), EngineError> {
        self.last_applied.take();
        self.gaps.reset();
        let KnownKinds { have_changed_in_trial, are_news_to_providers } = self.kinds.take();
        self.kinds.set(KnownKinds {
            are_news_to_providers: are_news_to_providers || have_changed_in_trial,
            ..KnownKinds::default()
        });
        self.after.relay.turn_to(ValueSet::After);
        self.restore_state(&self.first_state.borrow())
    }

    pub(super) fn note_write(&self, object: &ObjectId) {
        if object.is(&known::DEFINITION) || object.is(&known::API_SERVICE) {
            self.kinds.set(KnownKinds { have_changed_in_trial: true, are_news_to_providers: true });
        }
    }

    pub(super) fn launch<'l>(
        &'l self,
        root: &'l RelayedRoot,
        pace: Pace,
        arguments: impl IntoIterator<Item = OsString>,
    ) -> Launch<'l> {
        let kinds = self.kinds.replace(KnownKinds { are_news_to_providers: false, ..self.kinds.get() });
        if kinds.are_news_to_providers {
            root.relay.forget_kinds();
            // The kubectl provider keeps them on disk, if it has run.
            std::fs::remove_dir_all(root.copy.home().join(".kube/cache")).ok();
        }
        let mut command = root.copy.relayed_command();
        command.args(arguments);
        Launch { command, pace, behaviour: ReadBehaviour::default(), relay: Some(&root.relay), apply: None }
    }

    pub(super) async fn launch_and_wait(&self, task: &mut Task, launch: Launch<'_>) -> Result<Exited, Errors> {
        let ended = self.environment.run(task, launch, &self.login.credentials, Some(&self.adapter)).await;
        ended.map_err(|failure| vec![failure.into()])
    }

    pub(super) fn errors(&self, exited: &Exited) -> Errors {
        diagnostics::errors(exited, &self.names, &|text| self.environment.scrub(&self.sandbox.scrub(text)))
    }

    pub(super) async fn run(&self, task: &mut Task, launch: Launch<'_>) -> Result<Exited, Errors> {
        let exited = self.launch_and_wait(task, launch).await?;
        if exited.status.success() { Ok(exited) } else { Err(self.errors(&exited)) }
    }

    pub(super) async fn apply(
        &self,
        task: &mut Task,
        planned: Rc<SavedPlan>,
        limit: Option<usize>,
    ) -> Result<(), Errors> {
        self.last_applied.replace(Some(planned.clone()));
        self.store.enter(StoreStage::Trials);
        let parallelism = format!("-parallelism={WIDE}");
        let arguments = words(["apply", "-json", "-lock=false", "-backup=-", &parallelism])
            .chain(self.after.copy.variable_arguments_for_apply())
            .chain([planned.file.clone().into()]);
        let apply = Some(ApplySettings { planned: Some(&planned.operations), limit });
        let launch = Launch { apply, ..self.launch(&self.after, Pace::Scheduled, arguments) };
        let earlier = self.saved_state();
        let ended = self.launch_and_wait(task, launch).await;
        sensitive::hide_in_state(&self.redactor, &self.state());
        let is_killed = ended.as_ref().is_err_and(|errors| errors.iter().any(|it| it.failure == Failure::Killed));
        if is_killed && self.strategy.surroundings.world == World::Open {
            let lost = self.risk_losing(&earlier, &task.context).await;
            lost.map_err(|error| vec![Failure::harness_error(error.to_string()).into()])?;
        }
        let exited = ended?;
        let errors = if exited.status.success() { Vec::new() } else { self.errors(&exited) };
        let errors = self.gaps.take_from_apply(errors, &exited, &planned.plan, &task.context);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// A remote backend is written to only now and then, so a killed apply may or may not have saved its work.
    async fn risk_losing(&self, earlier: &SavedState, context: &ActorContext) -> Result<(), EngineError> {
        let name = "the interrupted apply has not saved its state".to_owned();
        if resources(&self.saved_state()) == resources(earlier)
            || !context.ask(|reply| Message::InjectedFault { name, reply }).await
        {
            return Ok(());
        }
        self.after.relay.turn_to(ValueSet::Again);
        self.restore_state(earlier)
    }
}

pub(super) fn parsed(state: &SavedState) -> Value {
    serde_json::from_slice(state.as_deref().unwrap_or_default()).unwrap_or_default()
}

fn resources(state: &SavedState) -> Value {
    let has_instances = |resource: &&Value| !items(&resource["instances"]).is_empty();
    items(&parsed(state)["resources"]).iter().filter(has_instances).cloned().collect()
}

pub(super) fn words<'w>(words: impl IntoIterator<Item = &'w str>) -> std::vec::IntoIter<OsString> {
    words.into_iter().map(OsString::from).collect::<Vec<_>>().into_iter()
}
