//! The parts of a change that no race can judge.

use std::collections::{BTreeSet, HashMap};

use applyrace_model::{InconclusiveReason, MissingSetting, ReasonKind};

use super::lacking_arguments::{LackingArgument, left_out_by};
use super::objects::{self, PlannedObjects};
use super::{DryRun, VerdictBlocker, edits, placeholders};
use crate::analysis::ValueSource;
use crate::files::encryption::holds_secrets;
use crate::plan::{Action, Plan, RealPlan};
use crate::sandbox::{ProviderTarget, WorkaroundTarget};

pub(super) fn about_change(
    run: &DryRun<'_>,
    objects: &PlannedObjects<'_>,
    newer: &BTreeSet<LackingArgument>,
    real_plan: Option<&RealPlan>,
) -> Vec<VerdictBlocker> {
    let mut doubts: Vec<VerdictBlocker> = about_files(run)
        .into_iter()
        .chain(about_workarounds(run, objects.plan, newer))
        .map(VerdictBlocker::hiding)
        .collect();
    let mut modules = BTreeSet::new();
    for object in objects.acted_on() {
        let address = &object.change.address;
        match objects.stub_module_of(object) {
            Some(module) if modules.insert(module) => {
                let reason = ReasonKind::FilesUnavailable.because(format!("{module} changes, and its source is not at hand; give it with --module, or run without --offline"));
                let sources = run.analysed.copies.iter().filter_map(|copy| copy.facts.stub_sources.get(module));
                let reason = reason.settled_by(sources.cloned().map(MissingSetting::Module));
                // A resource that is moved into it seems to be destroyed.
                let within = objects.acted_on().filter(|it| it.change.block().starts_with(&format!("{module}.")));
                doubts.push(VerdictBlocker { may_fail: within.map(|it| it.change.address.clone()).collect(), ..VerdictBlocker::hiding(reason) });
            }
            None if real_plan.is_some_and(|real| real.updates(address)) => {}
            None if object.is_a_stub() && object.change.action == Action::Update => doubts.push(VerdictBlocker::hiding(ReasonKind::MayBeReplacement.because(format!(
                "{address} is updated, and its provider is not run here, so that may be a replacement; give the real plan with --plan"
            )))),
            _ => {}
        }
    }
    doubts.extend(objects.plan.actions().iter().map(|action| {
        VerdictBlocker::hiding(
            ReasonKind::CommandNotRun
                .because(format!("the apply invokes {action}, and actions are not scheduled; apply it by itself")),
        )
    }));
    doubts
}

fn about_files(run: &DryRun<'_>) -> Vec<InconclusiveReason> {
    let ([before, after], mut doubts) = (&run.analysed.copies, Vec::new());
    let settings: Vec<&str> = before.facts.backend.differences(&after.facts.backend).into_iter().collect();
    if !settings.is_empty() && !before.facts.is_empty && !after.facts.is_empty {
        doubts.push(ReasonKind::StateMoves.because(format!(
            "the backend's {} has changed, so the apply starts from another state unless that is migrated; run `init -migrate-state`, and check that the plan is empty",
            settings.join(" and ")
        )));
    }
    if run.analysed.has_before() {
        let edited = after
            .facts
            .guesses
            .candidates
            .iter()
            .filter(|(file, content)| before.facts.guesses.candidates.get(*file) != Some(content));
        doubts.extend(edited.map(|(file, _)| ReasonKind::Placeholder.because(format!("{} has changed, and the unit picks its files by get_env() or a command; set that variable and pass --allow-exec", file.display()))));
        let is_encrypted =
            |file: &&std::path::PathBuf| run.analysed.copies.iter().any(|copy| holds_secrets(&copy.dir().join(file)));
        doubts.extend(run.analysed.changed_files.iter().filter(is_encrypted).map(|file| {
            ReasonKind::FilesUnavailable.because(format!(
                "{} has changed, and is encrypted; decrypt it, or race a real plan with `change --plan --graph`",
                file.display()
            ))
        }));
    }
    doubts
}

/// Reports each edit that bears on an expression which a workaround has replaced, since the plan cannot show it.
fn about_workarounds(run: &DryRun<'_>, plan: &Plan, newer: &BTreeSet<LackingArgument>) -> BTreeSet<InconclusiveReason> {
    let mut doubts = BTreeSet::new();
    for workaround in &run.assumptions.workarounds {
        if left_out_by(workaround, run, plan).is_some_and(|argument| newer.contains(&argument)) {
            continue;
        }
        for (argument, taint) in run.flows.iter().flat_map(|flow| flow.arguments(&workaround.address)) {
            let is_hidden = match workaround.target {
                WorkaroundTarget::Block => {
                    argument.path.starts_with(&workaround.path)
                        && argument.check_block().is_none()
                        && !workaround.path.is_empty()
                }
                WorkaroundTarget::Argument { .. } | WorkaroundTarget::IgnoredAttribute(_) => {
                    argument.path == workaround.path
                }
            };
            if is_hidden && taint.contains_key(&ValueSource::Edit) && !workaround.address.starts_with("output.") {
                let place = edits::argument_name(&workaround.address, argument);
                let own = ValueSource::Expression(place.clone());
                let cause = taint.keys().find(|source| source.is_a_placeholder() && **source != own).unwrap_or(&own);
                let beside = if *cause == own { String::new() } else { format!(" with the placeholder for {cause}") };
                doubts.insert(
                    ReasonKind::EditNotExercised
                        .because(format!(
                            "the change bears on {place}, which cannot be evaluated here{beside}; {}",
                            placeholders::way_out(cause)
                        ))
                        .settled_by(placeholders::setting_for(cause)),
                );
            }
        }
    }
    doubts
}

/// One emulated account stands for providers that may lead to several, so a clash between them may be ours.
pub(super) fn about_accounts(
    objects: &PlannedObjects<'_>,
    accounts: &HashMap<String, ProviderTarget>,
) -> Vec<VerdictBlocker> {
    let mut doubts = Vec::new();
    for object in objects.acted_on() {
        let Some(own) = accounts.get(&object.change.address) else { continue };
        let foreign = |other: &objects::PlannedObject<'_>| accounts.get(&other.change.address).filter(|it| *it != own);
        if let Some((other, theirs)) = objects.namesakes(object).find_map(|other| Some((other, foreign(other)?))) {
            let (one, other) = (&object.change.address, &other.change.address);
            let reason = ReasonKind::SeveralClusters.because(format!(
                "{one} and {other} have one name, and {own} and {theirs} may lead to two accounts; if it is one, give both the same settings"
            ));
            doubts.push(VerdictBlocker {
                reason,
                may_hide_a_failure: false,
                may_fail: [one.clone(), other.clone()].into(),
            });
        }
    }
    doubts
}
