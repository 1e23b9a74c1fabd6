//! Runs the tool's commands in a sandbox, and keeps the state and the plan that every trial starts from.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use applyrace_model::{Caveat, ObjectId, known};
use applyrace_scenarios::format::{Scope, TokenSource};
use applyrace_terraform::sandbox::{Cloud, Cluster, Connection, Difference, Inputs, Leftover, Sandbox, leftover};
use applyrace_terraform::{Change, Graph, Plan};
use serde_json::Value;
use tokio::process::Command;

use super::gaps::Gaps;
use super::workspace::Root;
use super::{Configuration, Errors, Login, Workspace, diagnostics, gaps, sensitive};
use crate::actors::program::{self, Exited, Expected, Habits, Launch, Pace, ProgramEnvironment, Relaying};
use crate::actors::relay::Relay;
use crate::actors::{ActorContext, Task};
use crate::error::{Result, io};
use crate::history::{Attempt, Failure, Redactor};
use crate::strategy::ResolvedStrategy;

/// Under a lower limit the tool would pick some of the order itself.
const WIDE: usize = 10_000;
/// `plan -detailed-exitcode`, when there is something to do.
const HAS_CHANGES: i32 = 2;
const DRAWING_DEADLINE: Duration = Duration::from_secs(600);

/// A saved plan.
pub(crate) struct Planned {
    pub(crate) file: PathBuf,
    pub(crate) plan: Plan,
    json: Value,
    expected: Expected,
}

/// How the server's kinds stand to those that the running providers know.
#[derive(Clone, Copy, Default)]
struct Kinds {
    have_changed_in_trial: bool,
    are_news_to_providers: bool,
}

/// It stands for the strategy's first actor.
pub(crate) struct Terraform {
    strategy: Rc<ResolvedStrategy>,
    environment: Rc<ProgramEnvironment>,
    redactor: Redactor,
    pub(super) seed: Option<Root>,
    pub(super) before: Option<Root>,
    pub(super) after: Root,
    pub(super) sandbox: Sandbox,
    pub(super) gaps: Gaps,
    login: Login,
    /// A provider remembers which kinds there are.
    kinds: Cell<Kinds>,
    /// Such as `-destroy`.
    plan_flags: Vec<&'static str>,
    names: BTreeMap<String, String>,
    inputs: Inputs,
    /// The state that every trial starts from.
    first_state: RefCell<Option<Vec<u8>>>,
    /// Planning takes twice as long as applying, so the first apply's plan is made once.
    first_plan: RefCell<Option<Rc<Planned>>>,
    last_applied: RefCell<Option<Rc<Planned>>>,
}

impl Terraform {
    pub(crate) fn new(
        Workspace { seed, before, after, sandbox, configuration, .. }: Workspace,
        login: Login,
        strategy: Rc<ResolvedStrategy>,
        environment: Rc<ProgramEnvironment>,
        redactor: Redactor,
    ) -> Result<Self> {
        let (Configuration { is_destroy, inputs, names, .. }, listener) = (configuration, &environment.listener);
        redactor.hide(login.credentials.secret());
        let auth = login.credentials.for_terraform();
        let host = sandbox.cloud().map_or(listener.url.clone(), |_| Cloud::kubernetes_url());
        sandbox.connect(&Connection { host, ca_pem: listener.ca_pem.clone(), auth })?;
        environment.cloud.get().map(|cloud| sandbox.trust_proxy(&cloud.ca_pem)).transpose()?;
        let flags = [(is_destroy, "-destroy"), (login.source == TokenSource::State, "-refresh=false")];
        let plan_flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).collect();
        let (gaps, kinds, first_state, first_plan, last_applied) = Default::default();
        Ok(Self {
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
            plan_flags,
            names,
            inputs,
            first_state,
            first_plan,
            last_applied,
        })
    }

    pub(crate) fn caveats(&self) -> &[Caveat] {
        self.sandbox.caveats()
    }

    /// The user's own address for one in the plan.
    pub(crate) fn name(&self, address: &str) -> String {
        self.names.get(address).map_or(address, String::as_str).to_owned()
    }

    pub(crate) fn may_reach_several_clusters(&self) -> bool {
        self.sandbox.clusters().may_be_several()
    }

    /// Where each of the plan's resources is, by its address. Empty if all are known to be in one cluster.
    pub(crate) fn clusters(&self, plan: &Plan) -> HashMap<String, Cluster> {
        self.sandbox.clusters().of_resources(plan, &self.state())
    }

    pub(crate) fn is_relayed(&self) -> bool {
        self.after.relay.is_some()
    }

    /// Whether each step of the first apply is known to be one operation's, with all that the operation waited for.
    pub(crate) fn tells_every_cause(&self) -> bool {
        self.is_relayed() && self.first_plan().is_some_and(|planned| planned.expected.has_every_edge())
    }

    pub(crate) fn first_plan(&self) -> Option<Rc<Planned>> {
        self.first_plan.borrow().clone()
    }

    /// The tool with no arguments, led past the gate by this kubeconfig.
    pub(crate) fn bare_command(&self, kubeconfig: &str) -> Result<Command> {
        let file = self.sandbox.dir().join("bare-kubeconfig");
        std::fs::write(&file, kubeconfig).map_err(io("write a kubeconfig"))?;
        let mut command = self.after.copy.command();
        command.env("KUBE_CONFIG_PATH", file);
        Ok(command)
    }

    /// The first plan, as `show -json` and `graph -plan` print it.
    pub(crate) async fn print_first_plan(&self) -> Result<Option<[String; 2]>> {
        let Some(planned) = self.first_plan() else { return Ok(None) };
        // The tool refuses a plan whose state has moved on.
        self.reset()?;
        let mut command = self.after.copy.command();
        command.args(["graph", "-plan"]).arg(&planned.file).stdout(Stdio::piped()).kill_on_drop(true);
        let drawn =
            tokio::time::timeout(DRAWING_DEADLINE, command.output()).await.unwrap_or_else(|late| Err(late.into()));
        let graph = String::from_utf8_lossy(&drawn.map_err(io("draw the plan's graph"))?.stdout).into_owned();
        Ok(Some([planned.json.to_string(), graph]))
    }

    /// What it starts now gets a new token.
    pub(in crate::actors) fn task(&self, context: ActorContext) -> Task {
        Task::new(context, &self.strategy, &self.login.identity)
    }

    pub(super) fn state(&self) -> Value {
        let bytes = std::fs::read(self.sandbox.state_file()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(super) fn reset(&self) -> Result<()> {
        self.last_applied.take();
        self.gaps.reset();
        let Kinds { have_changed_in_trial, are_news_to_providers } = self.kinds.take();
        self.kinds
            .set(Kinds { are_news_to_providers: are_news_to_providers || have_changed_in_trial, ..Kinds::default() });
        let file = self.sandbox.state_file();
        let restored = match &*self.first_state.borrow() {
            Some(state) => std::fs::write(file, state),
            None if file.exists() => std::fs::remove_file(file),
            None => Ok(()),
        };
        restored.map_err(io("restore the state file"))
    }

    pub(super) fn note_write(&self, object: &ObjectId) {
        if object.is(&known::DEFINITION) || object.is(&known::API_SERVICE) {
            self.kinds.set(Kinds { have_changed_in_trial: true, are_news_to_providers: true });
        }
    }

    pub(super) fn launch<'l>(
        &'l self,
        root: &'l Root,
        pace: Pace,
        arguments: impl IntoIterator<Item = OsString>,
    ) -> Launch<'l> {
        let kinds = self.kinds.replace(Kinds { are_news_to_providers: false, ..self.kinds.get() });
        root.relay.iter().filter(|_| kinds.are_news_to_providers).for_each(Relay::restart);
        if kinds.are_news_to_providers {
            // The kubectl provider keeps them on disk, if it has run.
            std::fs::remove_dir_all(root.copy.home().join(".kube/cache")).ok();
        }
        let mut command = root.copy.command();
        command.args(arguments);
        let relaying = root.relay.as_ref().map(|relay| Relaying { relay, is_apply: false, limit: None });
        Launch {
            command,
            credentials: &self.login.credentials,
            pace,
            habits: Habits::default(),
            expected: None,
            relaying,
        }
    }

    pub(super) async fn launch_and_wait(&self, task: &mut Task, launch: Launch<'_>) -> Result<Exited, Errors> {
        program::run(task, &self.environment, launch).await.map_err(|failure| vec![failure.into()])
    }

    pub(super) fn errors(&self, exited: &Exited) -> Errors {
        diagnostics::errors(exited, &self.names, &|text| self.environment.scrub(&self.sandbox.scrub(text)))
    }

    async fn run(&self, task: &mut Task, launch: Launch<'_>) -> Result<Exited, Errors> {
        let exited = self.launch_and_wait(task, launch).await?;
        if exited.status.success() { Ok(exited) } else { Err(self.errors(&exited)) }
    }

    /// Makes the present state, and a plan from it, what every trial starts from.
    pub(in crate::actors) async fn make_first_plan(&self, task: &mut Task) -> Result<(), Errors> {
        let scopes = self.strategy.spec.actors.values().next().map(|actor| &actor.applies[..]).unwrap_or_default();
        let planned = self.plan(task, "first", scopes.first().copied().unwrap_or(Scope::All), Pace::Eager).await?;
        planned.iter().for_each(|planned| sensitive::hide_in_plan(&self.redactor, &planned.plan));
        self.first_state.replace(std::fs::read(self.sandbox.state_file()).ok());
        self.first_plan.replace(planned);
        Ok(())
    }

    /// The file, and whether there is anything to do.
    async fn save_plan(
        &self,
        task: &mut Task,
        name: &str,
        targets: Vec<OsString>,
        pace: Pace,
    ) -> Result<(PathBuf, bool), Errors> {
        let file = self.sandbox.dir().join(format!("{name}.tfplan"));
        // Where requests go as they come, more of them at once only open more connections.
        let parallelism = (pace == Pace::Scheduled).then(|| format!("-parallelism={WIDE}"));
        let arguments = words(
            ["plan", "-json", "-lock=false", "-detailed-exitcode"]
                .into_iter()
                .chain(parallelism.as_deref())
                .chain(["-out"]),
        )
        .chain([file.clone().into()])
        .chain(words(self.plan_flags.iter().copied()))
        .chain(self.after.copy.variable_arguments())
        .chain(targets);
        let exited = self.launch_and_wait(task, self.launch(&self.after, pace, arguments)).await?;
        match exited.status.code() {
            Some(0) => Ok((file, false)),
            // A crash of Go's runtime has this code too, and prints no summary.
            Some(HAS_CHANGES) if diagnostics::has_summary(&exited) => Ok((file, true)),
            _ => Err(self.errors(&exited)),
        }
    }

    /// The plan of a configuration that is applied outside the trials, as far as that can be planned.
    pub(super) async fn preview(&self, task: &mut Task, root: &Root) -> Result<Option<Plan>, Errors> {
        let file = self.sandbox.dir().join("preview.tfplan");
        std::fs::remove_file(&file).ok();
        let arguments = words(["plan", "-json", "-lock=false", "-out"]).chain([file.clone().into()]);
        let arguments = arguments.chain(root.copy.variable_arguments());
        self.launch_and_wait(task, self.launch(root, Pace::EagerAsAdmin, arguments)).await?;
        let show = self.launch(root, Pace::EagerAsAdmin, words(["show", "-json"]).chain([file.into()]));
        let shown = serde_json::from_str::<Value>(&self.launch_and_wait(task, show).await?.stdout).ok();
        Ok(shown.filter(Value::is_object).and_then(|mut shown| {
            shown["errored"] = false.into();
            Plan::parse("the plan", shown.to_string().as_bytes()).ok()
        }))
    }

    /// What a command prints of a saved plan.
    async fn print(&self, task: &mut Task, command: [&str; 2], file: &Path) -> Result<String, Errors> {
        let launch = self.launch(&self.after, Pace::Eager, words(command).chain([file.into()]));
        Ok(self.run(task, launch).await?.stdout)
    }

    /// Reads a saved plan. Its graph is worth the time only if it is to be applied in many orders.
    async fn show(&self, task: &mut Task, file: PathBuf) -> Result<Rc<Planned>, Errors> {
        let shown = self.print(task, ["show", "-json"], &file).await?;
        let unreadable =
            |cause: &dyn std::fmt::Display| vec![Failure::Flaw(format!("cannot read the tool's plan: {cause}")).into()];
        let plan = Plan::parse("the plan", shown.as_bytes()).map_err(|cause| unreadable(&cause))?;
        let json = serde_json::from_str(&shown).map_err(|cause| unreadable(&cause))?;
        let mut graph = None;
        if self.first_plan().is_none()
            && plan.changes().iter().flat_map(|change| change.phases()).count() + plan.reads().len() > 2
        {
            let drawn = self.print(task, ["graph", "-plan"], &file).await?;
            graph = Graph::parse("the graph", drawn.as_bytes()).ok().filter(|graph| graph.verify(&plan).is_ok());
        }
        Ok(Rc::new(Planned {
            file,
            json,
            expected: Expected::of(&plan, graph, &self.names, &self.inputs, &self.after.copy),
            plan,
        }))
    }

    /// `None` if there is nothing to do. A part of the graph is planned with `-target`.
    pub(super) async fn plan(
        &self,
        task: &mut Task,
        name: &str,
        scope: Scope,
        pace: Pace,
    ) -> Result<Option<Rc<Planned>>, Errors> {
        let (file, has_changes) = self.save_plan(task, name, Vec::new(), pace).await?;
        if !has_changes && self.first_plan().is_some() {
            return Ok(None);
        }
        let whole = self.show(task, file).await?;
        let is_chosen = match scope {
            Scope::All | Scope::IfFailed => return Ok(Some(whole)),
            Scope::Destroys => |change: &&Change| change.action.destroys(),
            Scope::Creates => |change: &&Change| change.action.writes(),
        };
        let chosen = whole.plan.changes().iter().filter(is_chosen);
        let targets: Vec<OsString> = chosen.map(|change| format!("-target={}", change.address).into()).collect();
        if targets.is_empty() {
            return Ok(None);
        }
        let (file, _) = self.save_plan(task, name, targets, pace).await?;
        self.show(task, file).await.map(Some)
    }

    pub(super) async fn apply(
        &self,
        task: &mut Task,
        planned: Rc<Planned>,
        limit: Option<usize>,
    ) -> Result<(), Errors> {
        self.last_applied.replace(Some(planned.clone()));
        let parallelism = format!("-parallelism={}", limit.filter(|_| !self.is_relayed()).unwrap_or(WIDE));
        let arguments =
            words(["apply", "-json", "-lock=false", "-backup=-", &parallelism]).chain([planned.file.clone().into()]);
        let launch = self.launch(&self.after, Pace::Scheduled, arguments).applying(Some(&planned.expected), limit);
        let ended = self.launch_and_wait(task, launch).await;
        sensitive::hide_in_state(&self.redactor, &self.state());
        let exited = ended?;
        let errors = if exited.status.success() { Vec::new() } else { self.errors(&exited) };
        let errors = self.gaps.take_from_apply(errors, &exited, &planned.plan, &task.context);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// What the next plan would do.
    pub(super) async fn leftover(&self, task: &mut Task) -> Attempt<Leftover> {
        let next = match self.save_plan(task, "next", Vec::new(), Pace::Eager).await {
            // Even an empty plan tells how the AWS resources ended.
            Ok((_, false)) if self.sandbox.cloud().is_none() => return Ok(Leftover::default()),
            Ok((file, _)) => self.show(task, file).await,
            Err(errors) => Err(errors),
        };
        let applied = self.last_applied.borrow().clone().or(self.first_plan());
        match (next, applied) {
            (Ok(next), Some(applied)) => {
                let mut found = leftover(&applied.json, &next.json);
                for differences in [&mut found.from_cluster, &mut found.from_configuration, &mut found.from_emulator] {
                    differences.retain(|difference| !self.gaps.has_stopped(&difference.address));
                    differences.iter_mut().for_each(|it| it.address = self.name(&it.address));
                }
                found.settings = found.settings.into_iter().map(|(address, it)| (self.name(&address), it)).collect();
                Ok(found)
            }
            (Ok(_), None) => Err(Failure::Flaw("there is no earlier plan to compare it with".to_owned())),
            (Err(errors), _) => {
                let from_cluster = errors.into_iter().map(|failed| match failed.failure {
                    _ if gaps::is_named(&failed) => Err(Failure::Flaw(gaps::in_words(&failed))),
                    flaw @ Failure::Flaw(_) => Err(flaw),
                    error => Ok(Difference { address: failed.operation, what: format!("the plan fails: {error}") }),
                });
                Ok(Leftover { from_cluster: from_cluster.collect::<Attempt<_>>()?, ..Leftover::default() })
            }
        }
    }
}

pub(super) fn words<'w>(words: impl IntoIterator<Item = &'w str>) -> std::vec::IntoIter<OsString> {
    words.into_iter().map(OsString::from).collect::<Vec<_>>().into_iter()
}
