//! Races the candidate fixes of a change, each from the start that the change itself had. A patch that passes is then
//! proven as the files that it leaves: in every environment, and in every other root that shares a module which it edits.

use std::collections::BTreeSet;
use std::path::Path;
use std::rc::Rc;

use applyrace_engine::explore::{Activity, EarlyStop, Options, Progress, Search};
use applyrace_model::Verdict;
use applyrace_reports::Row;
use applyrace_terraform::dry::{ChangeLosses, DryPassFindings};
use applyrace_terraform::fix::{Edited, Remedy};
use applyrace_terraform::repository::roots_sharing;
use applyrace_terraform::source::Folder;
use applyrace_terraform::succession::goes;
use applyrace_terraform::{Change, Plan};

use super::scoping::{self, RaceControls, Sequel};
use super::{Harness, Judgement, losses};
use crate::actors::terraform::{SavedPlan, Scoping};
use crate::dry::DryPass;
use crate::error::{Error, Result};
use crate::fix::{Candidate, Evidence, FixSearch, flaw_of};
use crate::setup::{TerraformChange, TestCase};

/// Where a change has several groups, or took more trials than this, a candidate is dropped at its first wrong end.
const FEW_TRIALS: u64 = 30;
/// With fewer operations than this outside the failing group, a race of that group alone saves less than its plan costs.
const MANY_OPERATIONS: usize = 20;
/// A patch of a module that more roots than this share is not offered.
const MOST_OTHER_ROOTS: usize = 20;

/// The row that a patch is offered with, or why it is not offered.
type Proof = std::result::Result<Row, String>;

/// An order that passes may still have lost something, which shows only beside a fuller end. So a search that has stopped
/// early does not say what the change means, and a patch that ends as its one passing order could make a loss certain.
pub(super) struct NeedsEveryOrder;

pub(super) async fn fix(
    harness: &mut Harness,
    test_case: &TestCase,
    judgement: &mut Judgement,
    evidence: Evidence,
    watch: &mut RaceControls<'_, '_>,
) -> std::result::Result<(), NeedsEveryOrder> {
    let Some(mut search) = FixSearch::new(test_case, &judgement.row, evidence, harness.setup.redactor.clone()) else {
        return Ok(());
    };
    let original = harness.dry_pass.as_ref().map(|(.., pass)| pass.clone());
    let is_large = judgement.row.trials > FEW_TRIALS || judgement.row.groups.is_some();
    let early_stop = if is_large { EarlyStop::AtFirstFailure } else { watch.options.early_stop };
    let options =
        &Options { search: Search::Exhaustive, trials: watch.options.trials, early_stop, ..Options::default() };
    let mut stop = None;
    while let Some(candidate) = search.next() {
        if judgement.row.has_untried_orders() && !candidate.only_readdresses() {
            return Err(NeedsEveryOrder);
        }
        let activity = Activity::Fixing(search.raced);
        let on_progress = &mut |progress| (watch.on_progress)(Progress { activity, ..progress });
        let own = &mut RaceControls { options, on_progress, interrupt: watch.interrupt.as_mut() };
        let tried = try_candidate(harness, test_case, original.as_deref(), &mut search, &candidate, own).await;
        match tried {
            _ if watch.interrupt.is_terminated() => stop = Some("the run was interrupted".to_owned()),
            Ok(Ok(row)) => search.offer(candidate, &row),
            Ok(Err(flaw)) => search.reject(&candidate.own, &flaw),
            Err(error) if error.is_of_the_change() => search.reject(&candidate.own, &in_one_line(&error)),
            Err(error) => (stop, judgement.error) = (Some(error.reason().to_string()), Some(error)),
        }
        if stop.is_some() {
            break;
        }
    }
    judgement.row.fix = Some(search.finish(stop));
    Ok(())
}

fn in_one_line(error: &Error) -> String {
    error.parts().0.lines().take(2).map(str::trim).collect::<Vec<_>>().join(" ")
}

async fn try_candidate(
    harness: &mut Harness,
    test_case: &TestCase,
    original: Option<&DryPass>,
    search: &mut FixSearch<'_>,
    candidate: &Candidate,
    watch: &mut RaceControls<'_, '_>,
) -> Result<Proof> {
    if let Some(flaw) = original.and_then(|pass| lacks_a_target(pass, candidate)) {
        return Ok(Err(flaw));
    }
    let (mut raced, mut raced_plan) = (None, None);
    if let Some(amendment) = candidate.amendment.clone() {
        let amended = test_case.amended(amendment);
        if let Some(flaw) = flaw_in_the_failing_group(harness, &amended, candidate, watch).await? {
            return Ok(Err(flaw));
        }
        let (judgement, evidence) =
            harness.race(&amended, watch.options, watch.on_progress, watch.interrupt.as_mut()).await;
        judgement.error.map_or(Ok(()), Err)?;
        if let Some(flaw) = search.learn(candidate, &judgement.row, &evidence) {
            return Ok(Err(flaw));
        }
        if !candidate.needs_its_own_race(&judgement.row) {
            (raced, raced_plan) = (Some(judgement.row), evidence.plan);
        }
    }
    let (Some(edited), Some(original)) = (&candidate.handover.edited, original) else {
        return Ok(raced.ok_or_else(|| "it cannot be raced".to_owned()));
    };
    let proof = prove_files(
        harness,
        &patched(test_case, edited, None),
        (original, search.raced_plan()),
        raced.zip(raced_plan),
        watch,
    )
    .await?;
    match proof {
        Ok(row) => Ok(prove_other_roots(harness, test_case, edited, watch).await?.map_or(Ok(row), Err)),
        Err(flaw) => Ok(Err(flaw)),
    }
}

/// In a large scope, a candidate is first raced with only the resources that it is meant to mend. Only the same failure
/// counts against it there, as any other may come from what was left out.
async fn flaw_in_the_failing_group(
    harness: &mut Harness,
    amended: &TestCase,
    candidate: &Candidate,
    watch: &mut RaceControls<'_, '_>,
) -> Result<Option<String>> {
    let (Some(scoping), Some(alone)) = (&amended.scoping, candidate.concerns()) else { return Ok(None) };
    if scoping.members().filter(|change| change.is_an_operation()).count() < alone.len() + MANY_OPERATIONS {
        return Ok(None);
    }
    let narrowed = amended.with_scoping(Scoping { alone, ..scoping.clone() });
    let (judgement, evidence) =
        harness.race(&narrowed, watch.options, watch.on_progress, watch.interrupt.as_mut()).await;
    match judgement.error {
        Some(error) if !error.is_of_the_change() => Err(error),
        None if judgement.row.verdict == Verdict::Flaky && candidate.leaves_its_race(&evidence.culprits) => {
            Ok(flaw_of(&judgement.row))
        }
        _ => Ok(None),
    }
}

/// Commands are raced in one environment, so each of the others must at least have what they apply first.
fn lacks_a_target(pass: &DryPass, candidate: &Candidate) -> Option<String> {
    for remedy in &candidate.own {
        let Remedy::ApplyFirst(target) = remedy else { continue };
        for DryPassFindings { plan, assumptions, .. } in pass.results.iter().map(|it| &it.findings) {
            if pass.results.len() > 1 && plan.all().all(|change| change.address != *target) {
                return Some(format!("with {}, there is no {target}", assumptions.environment));
            }
        }
    }
    None
}

/// The change with a patch laid over its files. With `other`, it is the same change of that root, with no settings.
fn patched(test_case: &TestCase, edited: &Rc<Edited>, other: Option<&Path>) -> TestCase {
    test_case.with_change(|change| {
        let Some(dir) = other else { return TerraformChange { after: edited.folder(edited.root()), ..change } };
        let before = match change.before {
            Folder::Git { reference, .. } => Folder::Git { dir: dir.to_owned(), reference },
            _ => Folder::Dir(dir.to_owned()),
        };
        let mut own = TerraformChange { before, ..TerraformChange::new(change.tool, edited.folder(dir)) };
        own.inputs.modules = change.inputs.modules;
        own
    })
}

/// `raced` is the row and the plan of the candidate in one environment, which needs no second race.
async fn prove_files(
    harness: &mut Harness,
    patched: &TestCase,
    (original, original_race): (&DryPass, Option<&Plan>),
    raced: Option<(Row, Rc<SavedPlan>)>,
    watch: &mut RaceControls<'_, '_>,
) -> Result<Proof> {
    let pass = tokio::select! {
        pass = scoping::dry_pass(harness, patched, patched.breadth(), Sequel::Unknown) => pass?,
        () = watch.interrupt.as_mut() => return Ok(Err(String::new())),
    };
    if let Some(address) = newly_destroyed(original, original_race, &pass) {
        return Ok(Err(format!("it destroys {address}, which the change keeps")));
    }
    let has_one_environment =
        [original, &pass].iter().all(|it| it.results.len() == 1) && pass.results[0].doubts.is_empty();
    let mut judgement =
        Judgement { row: raced.clone().map(|(row, _)| row).unwrap_or_default(), ..Judgement::default() };
    if let Some(change) = &patched.change {
        let late = raced.as_ref().zip(pass.results.first());
        let late = late.map(|((_, it), dry)| (&it.plan, ChangeLosses::of_raced_plan(&it.plan, &dry.findings.plan)));
        let planned = pass.results.iter().map(|it| (&it.findings.plan, &it.findings.losses));
        losses::add(&mut judgement, change, planned.chain(late.iter().map(|(plan, losses)| (*plan, losses))));
    }
    if !judgement.row.loses_data() && (raced.is_none() || !has_one_environment) {
        judgement = Box::pin(scoping::race_in_scope(harness, patched, watch)).await.judgement;
    }
    judgement.error.map_or(Ok(()), Err)?;
    let environment =
        judgement.row.raced.as_ref().and_then(|raced| raced.environment.clone()).filter(|_| !has_one_environment);
    Ok(match (flaw_of(&judgement.row), environment) {
        (Some(flaw), Some(environment)) => Err(format!("with {environment}, {flaw}")),
        (Some(flaw), None) => Err(flaw),
        (None, _) => Ok(judgement.row),
    })
}

/// Returns a resource that goes with the patch, and was not even changed without it. The plan of a race has
/// replacements that the dry pass's lacks.
fn newly_destroyed(original: &DryPass, original_race: Option<&Plan>, patched: &DryPass) -> Option<String> {
    fn changes(pass: &DryPass) -> impl Iterator<Item = &Change> {
        pass.results.iter().flat_map(|it| it.findings.plan.changes())
    }
    // Where a `count` shifts, the element that has left is only updated to become its neighbour.
    let shrinking: BTreeSet<String> =
        changes(original).filter(|change| goes(change)).map(|change| change.block()).collect();
    let may_go = changes(original).filter(|it| goes(it) || it.is_an_operation() && shrinking.contains(&it.block()));
    let may_go = may_go.chain(original_race.into_iter().flat_map(Plan::changes).filter(|it| goes(it)));
    let may_go: BTreeSet<&str> = may_go.map(|change| change.earlier_address()).collect();
    let mut going = changes(patched).filter(|change| goes(change)).map(|change| change.earlier_address());
    going.find(|address| !may_go.contains(address)).map(str::to_owned)
}

/// Returns why the patch is not safe for the other roots that use a file which it edits, if it is not.
async fn prove_other_roots(
    harness: &mut Harness,
    test_case: &TestCase,
    edited: &Rc<Edited>,
    watch: &mut RaceControls<'_, '_>,
) -> Result<Option<String>> {
    let others = roots_sharing(edited.root(), &edited.shared_files(), &harness.programs).await?;
    if others.len() > MOST_OTHER_ROOTS {
        return Ok(Some(format!("it edits a module that over {MOST_OTHER_ROOTS} other roots share")));
    }
    for other in others {
        let flaw = match flaw_in_another_root(harness, &patched(test_case, edited, Some(&other)), &other, watch).await {
            Err(error) if error.is_of_the_change() => Some(in_one_line(&error)),
            flaw => flaw?,
        };
        if let Some(flaw) = flaw {
            return Ok(Some(format!("in {}, which shares a module that it edits: {flaw}", edited.name_of(&other))));
        }
    }
    Ok(None)
}

/// That root has not asked for the patch, so it must cost it nothing that the change itself does not.
async fn flaw_in_another_root(
    harness: &mut Harness,
    patched: &TestCase,
    dir: &Path,
    watch: &mut RaceControls<'_, '_>,
) -> Result<Option<String>> {
    let unpatched = patched.with_change(|change| TerraformChange { after: Folder::Dir(dir.to_owned()), ..change });
    let passes = async {
        let original = scoping::dry_pass(harness, &unpatched, unpatched.breadth(), Sequel::Unknown).await?;
        Ok::<_, Error>((original, scoping::dry_pass(harness, patched, patched.breadth(), Sequel::Unknown).await?))
    };
    let (original, pass) = tokio::select! {
        passes = Box::pin(passes) => passes?,
        () = watch.interrupt.as_mut() => return Ok(Some(String::new())),
    };
    if let Some(address) = newly_destroyed(&original, None, &pass) {
        return Ok(Some(format!("it destroys {address}, which the change keeps")));
    }
    let Judgement { row, error, .. } = Box::pin(scoping::race_in_scope(harness, patched, watch)).await.judgement;
    error.map_or(Ok(()), Err)?;
    Ok(if row.verdict == Verdict::Survives { None } else { flaw_of(&row) })
}
