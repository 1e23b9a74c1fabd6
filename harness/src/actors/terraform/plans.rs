//! Makes and reads the tool's plans: the first, those of later applies, and the one that shows what is left.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use applyrace_engine::history::{Attempt, Failure};
use applyrace_kubernetes::task::Task;
use applyrace_model::providers::is_in_aws;
use applyrace_relay::store::StoreStage;
use applyrace_scenarios::format::{Scope, TokenSource};
use applyrace_terraform::drift::{self, Drift, DriftItem};
use applyrace_terraform::{Change, Graph, Plan};
use serde_json::Value;

use super::tool::{WIDE, words};
use super::workspace::RelayedRoot;
use super::{Errors, Terraform, diagnostics, gaps, outline, planned_operations, scoping, sensitive};
use crate::runner::{Pace, PlannedOperations};

/// `plan -detailed-exitcode`, when there is something to do.
const HAS_CHANGES: i32 = 2;

/// What the user asks of every plan.
#[derive(Clone, Default)]
pub(crate) struct Goal {
    pub(crate) is_destroy: bool,
    pub(crate) replace: Vec<String>,
    pub(crate) targets: Vec<String>,
}

/// What one apply takes on.
#[derive(Clone)]
pub(crate) enum ApplyPart {
    Scope(Scope),
    Instances(Vec<String>),
}

/// A saved plan.
pub(crate) struct SavedPlan {
    pub(crate) file: PathBuf,
    pub(crate) plan: Plan,
    /// The plan as `show -json` printed it.
    pub(super) json: String,
    pub(super) operations: PlannedOperations,
}

#[derive(Clone)]
pub(super) struct FirstPlans {
    pub(super) whole: Rc<SavedPlan>,
    /// `None` if its part has nothing to do.
    pub(super) applied: Option<Rc<SavedPlan>>,
    untargeted: Untargeted,
}

/// An apply with `-target` can harm what it leaves out, so the next plan looks at that too.
#[derive(Clone, Default)]
struct Untargeted {
    watched: Vec<String>,
    /// The resources that had changes waiting before the apply.
    pending: HashSet<String>,
}

/// One `plan` command.
#[derive(Clone, Copy)]
pub(super) struct PlanCommand<'r> {
    /// The name of the plan's file.
    name: &'r str,
    pace: Pace,
    targets: &'r [String],
    replace: &'r [String],
}

#[derive(Clone, Copy)]
enum PlanPurpose<'p> {
    /// Its graph is worth the time.
    Race,
    /// The same, and it leaves the rest of this plan to a later apply.
    RacePartOf(&'p Plan),
    Look,
}

impl ApplyPart {
    fn is_whole(&self) -> bool {
        matches!(self, Self::Scope(Scope::All | Scope::IfFailed))
    }

    fn has(&self, change: &Change) -> bool {
        match self {
            Self::Scope(Scope::All | Scope::IfFailed) => true,
            Self::Scope(Scope::Destroys) => change.action.destroys(),
            Self::Scope(Scope::Creates) => change.action.writes(),
            Self::Instances(addresses) => addresses.contains(&change.address),
        }
    }
}

fn request<'r>(terraform: &'r Terraform, name: &'r str, pace: Pace, scope: &'r [String]) -> PlanCommand<'r> {
    let targets = if scope.is_empty() { &terraform.goal.targets } else { scope };
    PlanCommand { name, pace, targets, replace: &terraform.goal.replace }
}

/// Makes the state before the change, and a plan from it, what every trial starts from.
pub(crate) async fn make_first_plan(terraform: &Terraform, task: &mut Task, part: &ApplyPart) -> Result<(), Errors> {
    terraform.first_state.replace(terraform.earlier_state().clone());
    terraform.reset().map_err(|error| vec![Failure::harness_error(error.to_string()).into()])?;
    if !part.is_whole() && !terraform.names.is_empty() {
        // A slice moves all that it has, and a plan with `-target` would have to take in each.
        let arguments = words(["apply", "-json", "-lock=false", "-refresh-only", "-auto-approve"]);
        terraform.run(task, terraform.launch(&terraform.after, Pace::Eager, arguments)).await?;
    }
    terraform.store.enter(StoreStage::Planning);
    let scope = scoping::scope(terraform);
    let request = request(terraform, "first", Pace::Eager, &scope);
    let (file, _) = save_plan(terraform, task, request).await?;
    let whole = show(terraform, task, file, PlanPurpose::Race).await?;
    sensitive::hide_in_plan(&terraform.redactor, &whole.plan);
    let applied = narrow(terraform, task, whole.clone(), part, PlanCommand { name: "first-part", ..request }).await?;
    let untargeted = plan_untargeted(terraform, task, &whole.plan).await?;
    terraform.first_state.replace(terraform.saved_state());
    terraform.first_plans.replace(Some(FirstPlans { whole, applied, untargeted }));
    Ok(())
}

async fn plan_untargeted(terraform: &Terraform, task: &mut Task, plan: &Plan) -> Result<Untargeted, Errors> {
    if terraform.goal.targets.is_empty() {
        return Ok(Untargeted::default());
    }
    let left_out = plan.untargeted().iter().map(|change| &change.address);
    let watched: Vec<String> = terraform.goal.targets.iter().chain(left_out).cloned().collect();
    let request = PlanCommand { name: "untargeted", pace: Pace::Eager, targets: &watched, replace: &[] };
    let (file, _) = save_plan(terraform, task, request).await?;
    let all = show(terraform, task, file, PlanPurpose::Look).await?;
    let targeted: HashSet<&String> = plan.changes().iter().map(|change| &change.address).collect();
    let pending =
        all.plan.changes().iter().filter(|it| it.phases().next().is_some() && !targeted.contains(&it.address));
    Ok(Untargeted { pending: pending.map(|change| change.address.clone()).collect(), watched })
}

/// The plan of an apply within a trial. `None` if there is nothing to do. What has been replaced is not replaced
/// again, unless that apply has failed.
pub(super) async fn plan_later(
    terraform: &Terraform,
    task: &mut Task,
    part: &ApplyPart,
    follows_failure: bool,
) -> Result<Option<Rc<SavedPlan>>, Errors> {
    let scope = scoping::scope(terraform);
    let mut request = request(terraform, "later", Pace::Scheduled, &scope);
    if !follows_failure {
        request.replace = &[];
    }
    let (file, true) = save_plan(terraform, task, request).await? else { return Ok(None) };
    let whole =
        show(terraform, task, file, if part.is_whole() { PlanPurpose::Race } else { PlanPurpose::Look }).await?;
    narrow(terraform, task, whole, part, request).await
}

/// Plans a part of `whole` with `-target`.
async fn narrow(
    terraform: &Terraform,
    task: &mut Task,
    whole: Rc<SavedPlan>,
    part: &ApplyPart,
    request: PlanCommand<'_>,
) -> Result<Option<Rc<SavedPlan>>, Errors> {
    if part.is_whole() {
        return Ok(Some(whole));
    }
    // A slice has two resources for one that is replaced.
    let changes = whole.plan.changes();
    let chosen: HashSet<String> =
        changes.iter().filter(|it| part.has(it)).map(|it| terraform.name(&it.address)).collect();
    if chosen.is_empty() {
        return Ok(None);
    }
    // The tool refuses to leave out what has moved.
    let needed =
        changes.iter().filter(|it| it.previous_address.is_some() || chosen.contains(&terraform.name(&it.address)));
    let targets: Vec<String> =
        needed.flat_map(|change| change.previous_address.iter().chain([&change.address])).cloned().collect();
    let (file, _) = save_plan(terraform, task, PlanCommand { targets: &targets, ..request }).await?;
    show(terraform, task, file, PlanPurpose::RacePartOf(&whole.plan)).await.map(Some)
}

/// The file, and whether there is anything to do.
async fn save_plan(
    terraform: &Terraform,
    task: &mut Task,
    request: PlanCommand<'_>,
) -> Result<(PathBuf, bool), Errors> {
    let PlanCommand { name, pace, targets, replace } = request;
    let file = terraform.sandbox.dir().join(format!("{name}.tfplan"));
    // Where requests go as they come, more of them at once only open more connections.
    let parallelism = (pace == Pace::Scheduled).then(|| format!("-parallelism={WIDE}"));
    let flags = [
        parallelism.as_deref(),
        terraform.goal.is_destroy.then_some("-destroy"),
        (terraform.login.source == TokenSource::State).then_some("-refresh=false"),
    ];
    let launch = || {
        let moved = if targets.is_empty() { Default::default() } else { terraform.moved_data_sources.borrow().clone() };
        let arguments = words(["plan", "-json", "-lock=false", "-detailed-exitcode", "-out"])
            .chain([file.clone().into()])
            .chain(words(flags.into_iter().flatten()))
            .chain(terraform.after.copy.variable_arguments())
            .chain(targets.iter().chain(&moved).map(|address| format!("-target={address}").into()))
            .chain(replace.iter().map(|address| format!("-replace={address}").into()));
        terraform.launch(&terraform.after, pace, arguments)
    };
    let mut exited = terraform.launch_and_wait(task, launch()).await?;
    // No plan lists the data sources that have moved. A user's own `--target` fails for them as it really would.
    let moved = diagnostics::moved_data_sources(&exited.stdout);
    if !moved.is_empty() && terraform.goal.targets.is_empty() {
        terraform.moved_data_sources.borrow_mut().extend(moved);
        exited = terraform.launch_and_wait(task, launch()).await?;
    }
    match exited.status.code() {
        Some(0) => Ok((file, false)),
        // A crash of Go's runtime has this code too, and prints no summary.
        Some(HAS_CHANGES) if diagnostics::has_summary(&exited) => Ok((file, true)),
        _ => Err(terraform.errors(&exited)),
    }
}

/// The plan of a configuration that is applied outside the trials, as far as that can be planned.
pub(super) async fn preview(
    terraform: &Terraform,
    task: &mut Task,
    root: &RelayedRoot,
) -> Result<Option<Plan>, Errors> {
    let file = terraform.sandbox.dir().join("preview.tfplan");
    std::fs::remove_file(&file).ok();
    let arguments = words(["plan", "-json", "-lock=false", "-out"]).chain([file.clone().into()]);
    let arguments = arguments
        .chain(root.copy.variable_arguments())
        .chain(root.targets.iter().flatten().map(|address| format!("-target={address}").into()));
    let exited = terraform.launch_and_wait(task, terraform.launch(root, Pace::EagerAsAdmin, arguments)).await?;
    let show = terraform.launch(
        root,
        Pace::EagerAsAdmin,
        words(["show", "-json"]).chain(root.copy.variable_arguments_for_reading()).chain([file.clone().into()]),
    );
    let shown = serde_json::from_str::<Value>(&terraform.launch_and_wait(task, show).await?.stdout).ok();
    let plan = shown.filter(Value::is_object).and_then(|mut shown| {
        shown["errored"] = false.into();
        Plan::parse("the plan", shown.to_string().as_bytes()).ok()
    });
    // The account supplies an imported object only once it has seen this plan, so such a plan has to be made again.
    let can_be_applied = exited.status.success() && plan.as_ref().is_some_and(|it| it.all().all(|it| !it.importing));
    terraform.previewed.set(can_be_applied.then_some(file));
    Ok(plan)
}

/// What a command prints of a saved plan.
async fn print(terraform: &Terraform, task: &mut Task, command: [&str; 2], file: &Path) -> Result<String, Errors> {
    let ([name, flag], variables) = (command, terraform.after.copy.variable_arguments_for_reading());
    let launch = terraform.launch(
        &terraform.after,
        Pace::Eager,
        words([name]).chain(variables).chain(words([flag])).chain([file.into()]),
    );
    Ok(terraform.run(task, launch).await?.stdout)
}

/// Reads a saved plan.
async fn show(
    terraform: &Terraform,
    task: &mut Task,
    file: PathBuf,
    purpose: PlanPurpose<'_>,
) -> Result<Rc<SavedPlan>, Errors> {
    let shown = print(terraform, task, ["show", "-json"], &file).await?;
    let unreadable = |cause: &dyn std::fmt::Display| {
        vec![Failure::harness_error(format!("cannot read the tool's plan: {cause}")).into()]
    };
    let plan = Plan::parse("the plan", shown.as_bytes()).map_err(|cause| unreadable(&cause))?;
    let mut graph = None;
    // Of two operations, only AWS's rules need to know whether one waits for the other.
    let fewest =
        if plan.changes().iter().any(|it| is_in_aws(&it.resource_type) && it.is_an_operation()) { 2 } else { 3 };
    if !matches!(purpose, PlanPurpose::Look)
        && plan.changes().iter().flat_map(|change| change.phases()).count() + plan.reads().len() >= fewest
    {
        let drawn = print(terraform, task, ["graph", "-plan"], &file).await?;
        graph = Graph::parse("the graph", drawn.as_bytes()).ok().filter(|graph| graph.verify(&plan).is_ok());
    }
    let marks = match purpose {
        PlanPurpose::Race => outline::marks(terraform, &plan, graph.as_ref(), None),
        PlanPurpose::RacePartOf(whole) => outline::marks(terraform, &plan, graph.as_ref(), Some(whole)),
        PlanPurpose::Look => Default::default(),
    };
    let mut operations =
        planned_operations::of_plan(&plan, graph, &terraform.names, &terraform.inputs, &terraform.after.copy);
    for (id, mark) in marks {
        if let Some(operation) = operations.by_id.get_mut(&id) {
            operation.marks.insert(mark);
        }
    }
    Ok(Rc::new(SavedPlan { file, json: shown, operations, plan }))
}

/// What the next plan would do.
pub(super) async fn drift(terraform: &Terraform, task: &mut Task) -> Attempt<Drift> {
    let Untargeted { watched, pending } =
        terraform.first_plans.borrow().clone().map(|it| it.untargeted).unwrap_or_default();
    let targets = [watched, scoping::scope(terraform)].concat();
    let request = PlanCommand { name: "next", pace: Pace::Eager, targets: &targets, replace: &[] };
    let next = match save_plan(terraform, task, request).await {
        // Even an empty plan tells how the AWS resources ended.
        Ok((_, false)) if !scoping::has_emulator(terraform) => return Ok(Drift::default()),
        Ok((file, _)) => show(terraform, task, file, PlanPurpose::Look).await,
        Err(errors) => Err(errors),
    };
    let applied = terraform.last_applied.borrow().clone().or(terraform.first_plan());
    match (next, applied) {
        (Ok(next), Some(applied)) => {
            let mut found = drift::between(&applied.plan, &next.plan);
            for differences in [&mut found.from_cluster, &mut found.from_configuration, &mut found.from_emulator] {
                differences.retain(|it| !terraform.gaps.has_stopped(&it.address) && !pending.contains(&it.address));
                for it in differences.iter_mut() {
                    it.address = terraform.name(&it.address);
                }
            }
            if found.from_cluster.is_empty() {
                terraform.gaps.found.borrow_mut().extend(found.from_emulator.iter().map(|it| it.address.clone()));
            }
            found.settings = found.settings.into_iter().map(|(address, it)| (terraform.name(&address), it)).collect();
            Ok(found)
        }
        (Ok(_), None) => Err(Failure::harness_error("there is no earlier plan to compare it with")),
        (Err(errors), _) => {
            let from_cluster = errors.into_iter().map(|failed| match failed.failure {
                _ if gaps::is_named(&failed) || terraform.gaps.has_stopped(&failed.operation) => {
                    terraform.gaps.found.borrow_mut().insert(failed.operation.clone());
                    Err(Failure::HarnessError(gaps::reason(&failed)))
                }
                own @ Failure::HarnessError(_) => Err(own),
                error => Ok(DriftItem { address: failed.operation, what: format!("the plan fails: {error}") }),
            });
            Ok(Drift { from_cluster: from_cluster.collect::<Attempt<_>>()?, ..Drift::default() })
        }
    }
}
