//! Keeps a change from being blamed for an operation on a resource whose last apply has failed as well. That resource is
//! not as the base describes it: it may have its earlier settings, or not exist. A revert of the failed commit is safe,
//! and so is a second try at a create, but each looks like an update that the cloud refuses.

use std::collections::BTreeSet;

use applyrace_engine::explore::{Options, Search};
use applyrace_model::{ReasonKind, Verdict};
use applyrace_terraform::Action;

use super::scoping::{Race, RaceControls, Sequel, dry_pass};
use super::{Harness, gaps};
use crate::actors::terraform::Scoping;
use crate::setup::TerraformChange;

/// Makes a failure inconclusive if the commit before fails at every resource that is blamed. It never gives `survives`,
/// because someone may have finished that apply by hand.
pub(super) async fn take_back_blame(harness: &mut Harness, race: &mut Race, watch: &mut RaceControls<'_, '_>) {
    let Some(blamed) = blamed_resources(race) else { return };
    let Some(commit) = Box::pin(fails_in_the_last_change(harness, race, &blamed, watch)).await else { return };
    let Some(failed) = race.evidence.errors.first() else { return };
    let said = failed.failure.to_string();
    let reason = ReasonKind::BaseNotApplied.because(format!(
        "{} fails if it is as the base describes it ({}), but the last change to its module, on top of commit {commit:.12}, fails at it \
         too, so it may be otherwise or not exist; give the real plan with --plan",
        failed.operation,
        said.lines().next().unwrap_or_default()
    ));
    let declarations = std::mem::take(&mut race.judgement.row.declarations);
    gaps::void(race, harness.setup.redactor.clean_reason(&reason));
    race.judgement.row.declarations = declarations;
}

/// The earlier addresses of the resources that fail in every order or lose data. `None` if the base's state does not decide
/// that for all of them, or if a real plan has confirmed it.
fn blamed_resources(Race { test_case, judgement, evidence }: &Race) -> Option<BTreeSet<String>> {
    let has_a_real_plan = test_case.change.as_ref()?.inputs.real_plan.is_some();
    if judgement.row.verdict != Verdict::Fails || evidence.errors.is_empty() || has_a_real_plan {
        return None;
    }
    let changes = test_case.scoping.as_ref()?.dry.findings.plan.changes();
    let lost = judgement.row.losses.iter().filter(|loss| loss.blocks()).map(|loss| &loss.address);
    let mut blamed = BTreeSet::new();
    for address in evidence.errors.iter().map(|failed| &failed.operation).chain(lost) {
        let change = changes.iter().find(|it| it.address == *address && it.action != Action::Create)?;
        blamed.insert(change.earlier_address().to_owned());
    }
    Some(blamed)
}

/// Applies the last change of their module to these resources alone. If all fail, returns the commit that it started from.
async fn fails_in_the_last_change(
    harness: &mut Harness,
    Race { test_case, .. }: &Race,
    blamed: &BTreeSet<String>,
    watch: &mut RaceControls<'_, '_>,
) -> Option<String> {
    let (base, findings) = (&test_case.change.as_ref()?.before, &test_case.scoping.as_ref()?.dry.findings);
    let module = blamed.iter().find_map(|address| findings.declarations.get(address))?.file.parent()?;
    let (before, commit) = base.before_the_last_change_of(module).await?;
    let last = test_case.with_change(|change| TerraformChange { before, after: base.clone(), doubt: None, ..change });
    let pass = tokio::select! {
        pass = Box::pin(dry_pass(harness, &last, last.breadth(), Sequel::Unknown)) => pass.ok()?,
        () = watch.interrupt.as_mut() => return None,
    };
    let dry = pass.results.iter().find(|it| it.findings.assumptions.environment == findings.assumptions.environment)?;
    let operations = dry.findings.plan.changes().iter().filter(|change| change.is_an_operation());
    if !blamed.is_subset(&operations.map(|change| change.address.clone()).collect()) {
        return None;
    }
    let scoping = Scoping { alone: Vec::from_iter(blamed.clone()), ..last.scoped(dry).scoping? };
    let options = Options { search: Search::Random, trials: Some(1), seed: watch.options.seed, ..Options::default() };
    let watch =
        &mut RaceControls { options: &options, on_progress: watch.on_progress, interrupt: watch.interrupt.as_mut() };
    let raced = Box::pin(gaps::race_past_gaps(harness, last.with_scoping(scoping), watch)).await;
    let failed: BTreeSet<String> = raced.evidence.errors.iter().map(|failed| failed.operation.clone()).collect();
    (raced.judgement.row.verdict == Verdict::Fails && blamed.is_subset(&failed)).then_some(commit)
}
