//! The dry pass: applies the configuration before the change to the store, and plans the one after it. It needs no
//! control plane and no emulator, and its result is what has to be raced.

mod earlier_state;
mod newer_arguments;
mod tool;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use applyrace_model::{InconclusiveReason, ReasonKind};
use applyrace_programs::Programs;
use applyrace_terraform::dry::{
    AnalysedChange, Breadth, ChangeContext, DryPassFindings, EditCoverage, Environments, VerdictBlocker,
    file_that_cannot_be_planned, list_environments, work_around,
};
use applyrace_terraform::sandbox::{Environment, Inputs, Sandbox};
use applyrace_terraform::{Plan, Side};
use serde_json::Value;

use self::tool::{DryTool, FailedCommand};
use crate::actors::terraform::{DryPassResult, WorkspaceSettings};
use crate::error::{Error, Result};

/// Each gets past at least one error, or applies at least one more resource.
const MAX_ROUNDS: usize = 25;

/// What the dry pass is asked.
pub(crate) struct DryPassRequest<'r> {
    pub(crate) configuration: &'r WorkspaceSettings,
    pub(crate) breadth: Breadth,
    /// The objects that the user says are in the cluster.
    pub(crate) existing: Vec<Value>,
    pub(crate) principal: Option<&'r str>,
    /// A replay knows which one it needs.
    pub(crate) environment: Option<&'r Environment>,
}

/// What it has found.
pub(crate) struct DryPass {
    /// One for each way in which the environments' plans differ. There is at least one.
    pub(crate) results: Vec<Arc<DryPassResult>>,
}

/// Two environments with the same of this need only one race.
fn signature(findings: &DryPassFindings) -> String {
    let operations = findings.plan.changes().iter().filter(|change| change.is_an_operation());
    let losses: Vec<_> = findings.losses.lost.iter().map(|loss| (&loss.address, loss.lost)).collect();
    format!(
        "{:?}",
        (operations.map(|change| (&change.address, change.action)).collect::<Vec<_>>(), &findings.hazards, losses)
    )
}

/// A dry pass whose working copies are ready. Every provider that its change needs has been fetched by then.
pub(crate) struct OpenDryPass<'r> {
    request: DryPassRequest<'r>,
    programs: &'r Programs,
    study: AnalysedChange,
    tool: DryTool<'r>,
    start: Instant,
}

impl<'r> OpenDryPass<'r> {
    pub(crate) async fn open(request: DryPassRequest<'r>, programs: &'r Programs) -> Result<Self> {
        let start = Instant::now();
        let (tool, study) = DryTool::open(request.configuration, request.principal, programs).await?;
        Ok(Self { request, programs, study, tool, start })
    }

    pub(crate) fn sandbox(&self) -> &Sandbox {
        &self.tool.sandbox
    }

    pub(crate) async fn run(self) -> Result<DryPass> {
        run_environments(self).await
    }
}

async fn run_environments(open: OpenDryPass<'_>) -> Result<DryPass> {
    let OpenDryPass { mut tool, study, request, programs, start } = open;
    let Environments { mut all, mut coverage } = match request.environment {
        Some(environment) => Environments { all: vec![environment.clone()], coverage: EditCoverage::default() },
        None => list_environments(&study, &mut tool.sandbox, &mut tool.copies)?,
    };
    let Inputs { is_amended, environments: wanted, .. } = &request.configuration.inputs;
    if all.iter().any(|environment| wanted.contains(environment)) {
        all.retain(|environment| wanted.contains(environment));
    }
    let (mut results, mut errors) = (Vec::new(), Vec::new());
    for environment in all.iter().cloned() {
        match dry(&mut tool, &study, environment.clone(), &request, &mut coverage, programs).await {
            Ok(dry) => results.push(dry),
            Err(error) if error.is_of_the_change() => errors.push((environment, error)),
            Err(error) => return Err(error),
        }
    }
    // A real plan is of one environment, and its operations tell which ones that cannot be.
    let (mut planned_environments, mut doubts) = (Vec::new(), Vec::new());
    let is_compared = tool.sandbox.real_plan().is_some() && !is_amended;
    if is_compared && results.iter().any(|dry| !dry.findings.differs_from_real_plan) {
        results.retain(|dry| !dry.findings.differs_from_real_plan);
        errors.clear();
        planned_environments.extend(results.iter().map(|dry| dry.findings.assumptions.environment.clone()));
        doubts.extend(edits_of_other_environments(&study, &all, &planned_environments));
    }
    let blockers = results.iter().flat_map(|dry| &dry.findings.doubts).filter(|it| it.may_hide_a_failure);
    doubts.extend(blockers.map(|it| it.reason.clone()));
    let mut signatures = BTreeSet::new();
    results.retain(|dry| signatures.insert(signature(&dry.findings)));
    if results.is_empty() {
        return Err(errors
            .into_iter()
            .next()
            .map_or(Error::Program("the root has no environment".to_owned()), |(_, error)| error));
    }
    for (environment, error) in errors {
        let cause = error.parts().0.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ");
        let name =
            if environment == Environment::default() { "no variable file".to_owned() } else { environment.to_string() };
        doubts.push(error.reason().reworded(|_| format!("with {name}, {cause}")));
    }
    doubts.extend(coverage.doubts().into_iter().map(|VerdictBlocker { reason, .. }| reason));
    doubts.extend(tool.sandbox.doubts().iter().cloned());
    let mut doubts: Vec<_> =
        doubts.iter().map(|reason| reason.reworded(|words| tool.sandbox.secrets().clean(words))).collect();
    let mut seen = BTreeSet::new();
    doubts.retain(|why| seen.insert(why.to_string()));
    // An environment that changes nothing says nothing, if another does.
    if results.iter().any(|dry| !dry.findings.scope.is_empty()) {
        results.retain(|dry| !dry.findings.scope.is_empty());
    }
    let complete =
        |dry| DryPassResult { doubts: doubts.clone(), planned_environments: planned_environments.clone(), ..dry };
    let results = results.into_iter().map(complete).map(Arc::new).collect();
    tracing::info!(total_ms = start.elapsed().as_millis(), plan_ms = tool.plan_time.as_millis(), "dry pass");
    Ok(DryPass { results })
}

/// A real plan says nothing of a variable file that the change edits and that the plan was not made with.
fn edits_of_other_environments(
    study: &AnalysedChange,
    all: &[Environment],
    planned: &[Environment],
) -> Vec<InconclusiveReason> {
    let files: BTreeSet<&PathBuf> = all.iter().flat_map(|it| &it.var_file).filter(|file| study.edits(file)).collect();
    let others = files.into_iter().filter(|file| planned.iter().all(|it| it.var_file.as_ref() != Some(file)));
    let doubt = |file: &PathBuf| {
        ReasonKind::EnvironmentsLeftOut.because(format!(
            "{} has changed, and the real plan is not of that environment; name the plan's own file with --var-file, and review the other apart",
            file.display()
        ))
    };
    others.map(doubt).collect()
}

async fn dry(
    tool: &mut DryTool<'_>,
    study: &AnalysedChange,
    environment: Environment,
    request: &DryPassRequest<'_>,
    coverage: &mut EditCoverage,
    programs: &Programs,
) -> Result<DryPassResult> {
    let mut run = study.begin(&mut tool.sandbox, &mut tool.copies, environment)?;
    let (mut is_applied, mut made, mut round) = (false, 0, 0);
    tool.forget_state();
    let plan: Plan = loop {
        round += 1;
        let applied = if is_applied || !study.has_before() { Ok(()) } else { tool.reach_earlier_state().await? };
        is_applied = applied.is_ok();
        let stop: FailedCommand = match applied {
            Ok(()) => match tool.plan_after().await? {
                Ok(plan) => break plan,
                Err(stop) => stop,
            },
            Err(stop) => stop,
        };
        let mut has_worked_around = false;
        for diagnostic in &stop.diagnostics {
            has_worked_around |= work_around(&mut run, stop.side, diagnostic, &tool.sandbox, &|mode, name, path| {
                tool.argument(mode, name, path)
            });
        }
        if has_worked_around {
            // A workaround holds for both sides, so what has been applied without it would show as a change.
            run.renew(&mut tool.sandbox, &mut tool.copies)?;
            tool.forget_state();
            (is_applied, made) = (false, 0);
        } else if stop.side == Side::Before && !stop.plannable.is_empty() {
            // A real state grew over several applies, so a part that cannot be planned yet waits for the rest.
            tool.apply_before(&stop.plannable).await?.ok();
        }
        let has_grown = std::mem::replace(&mut made, tool.instances()) < made;
        if round == MAX_ROUNDS || !(has_worked_around || stop.side == Side::Before && has_grown) {
            let error = tool.error(&stop, run.has_assumed());
            if stop.side == Side::Before
                && !has_worked_around
                && !run.lacks_code()
                && let Some(file) = stop.diagnostics.iter().find_map(file_that_cannot_be_planned)
            {
                let file = tool.sandbox.scrub(&tool.copies[0].dir().join(file).to_string_lossy()).into();
                return Err(Error::NeverApplied { file, error: Box::new(error) });
            }
            return Err(error);
        }
    };
    let has_placeholders = run.has_assumed();
    let surroundings = ChangeContext {
        breadth: request.breadth,
        existing: request.existing.clone(),
        roles: tool.roles(),
        state: tool.state(),
        identities: tool.identities(),
        newer_arguments: newer_arguments::among(run.lacking_arguments(&plan), tool, programs).await,
    };
    let findings = run.conclude(plan, &tool.sandbox, &surroundings, coverage, programs).await?;
    let (imports, caveats) = (tool.store.report().imports, tool.sandbox.caveats().to_vec());
    Ok(DryPassResult {
        findings,
        imports,
        has_placeholders,
        caveats,
        doubts: Vec::new(),
        planned_environments: Vec::new(),
    })
}
