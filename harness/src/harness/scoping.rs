//! Judges a change in two passes: the dry pass, and then a race of the scope in each environment that differs.

use std::pin::Pin;
use std::rc::Rc;

use applyrace_engine::explore::{Activity, EarlyStop, Options, Progress};
use applyrace_engine::history::Redactor;
use applyrace_model::{Caveat, InconclusiveReason, MissingSetting, Verdict};
use applyrace_reports::{Raced, Row};
use applyrace_terraform::dry::{Breadth, ChangeLosses};
use futures::future::FusedFuture;

use super::{Harness, Judgement, PlannedRoot, ahead, gaps, interrupted, losses};
use crate::actors::terraform::{DryPassResult, sensitive};
use crate::dry::{DryPass, DryPassRequest, OpenDryPass};
use crate::error::{Error, Result};
use crate::fix::Evidence;
use crate::setup::TestCase;

/// One race, with what was raced.
pub(super) struct Race {
    pub(super) test_case: TestCase,
    pub(super) judgement: Judgement,
    pub(super) evidence: Evidence,
}

/// What a race needs besides its test case.
pub(super) struct RaceControls<'w, 'i> {
    pub(super) options: &'w Options,
    pub(super) on_progress: &'w mut dyn FnMut(Progress),
    pub(super) interrupt: Pin<&'w mut (dyn FusedFuture<Output = ()> + 'i)>,
}

/// What is to come after a dry pass.
#[derive(Clone, Copy)]
pub(super) enum Sequel {
    Race,
    /// Its plans may be all that is wanted.
    Unknown,
}

/// The strategies of one change share it, and so do the replays of one schedule.
pub(super) async fn dry_pass(
    harness: &mut Harness,
    test_case: &TestCase,
    breadth: Breadth,
    sequel: Sequel,
) -> Result<Rc<DryPass>> {
    if let Some((last, last_breadth, pass)) = &harness.dry_pass
        && last.plans_like(test_case)
        && *last_breadth == breadth
    {
        return Ok(pass.clone());
    }
    let change =
        test_case.change.as_deref().ok_or_else(|| Error::Program("only a change has a dry pass".to_owned()))?;
    change.types.add_to_the_table();
    let (configuration, programs) =
        (&test_case.configuration(change, &test_case.recorded_values()), harness.programs.clone());
    let request = DryPassRequest {
        configuration,
        breadth,
        existing: change.manifests()?.into_iter().map(|manifest| manifest.object).collect(),
        principal: change.principal.as_deref(),
        environment: test_case.saved_scope.as_ref().map(|saved| &saved.environment),
    };
    let open = Box::pin(OpenDryPass::open(request, &programs)).await?;
    let pass = Rc::new(match sequel {
        Sequel::Race => Box::pin(ahead::run_beside(harness, test_case, configuration, open)).await?,
        Sequel::Unknown => Box::pin(open.run()).await?,
    });
    harness.dry_pass = Some((test_case.clone(), breadth, pass.clone()));
    Ok(pass)
}

/// The test case as its schedule was raced, or with none, as its first environment is.
pub(super) async fn scoped(harness: &mut Harness, test_case: &TestCase) -> Result<TestCase> {
    if !test_case.has_a_dry_pass() {
        return Ok(test_case.clone());
    }
    let pass = dry_pass(harness, test_case, test_case.breadth(), Sequel::Race).await?;
    Ok(pass.results.first().map_or(test_case.clone(), |dry| test_case.scoped(dry)))
}

/// The worst of its environments' races.
pub(super) async fn race_in_scope(
    harness: &mut Harness,
    test_case: &TestCase,
    watch: &mut RaceControls<'_, '_>,
) -> Race {
    let race = race_environments(harness, test_case, test_case.breadth(), watch).await;
    if matches!(race.judgement.error, Some(Error::OutOfScope(_))) {
        return race_environments(harness, test_case, Breadth::WholeRoot, watch).await;
    }
    race
}

async fn race_environments(
    harness: &mut Harness,
    test_case: &TestCase,
    breadth: Breadth,
    watch: &mut RaceControls<'_, '_>,
) -> Race {
    (watch.on_progress)(Progress { activity: Activity::DryPass, ..Progress::default() });
    let unraced = |judgement| Race { test_case: test_case.clone(), judgement, evidence: Evidence::default() };
    let pass = tokio::select! {
        pass = dry_pass(harness, test_case, breadth, Sequel::Race) => pass,
        () = watch.interrupt.as_mut() => {
            let row = test_case.row().with_reason(interrupted());
            return unraced(Judgement { row, ..Judgement::default() });
        }
    };
    let pass = match pass {
        Ok(pass) => pass,
        Err(error) => return unraced(Judgement::of_error(test_case, error)),
    };
    let (mut worst, mut raced_losses) = (None::<Race>, Vec::new());
    for dry in &pass.results {
        let race = if dry.findings.scope.is_empty() {
            unraced(Judgement { row: without_operations(test_case, dry), ..Judgement::default() })
        } else {
            Box::pin(gaps::race_past_gaps(harness, test_case.scoped(dry), watch)).await
        };
        if let Some(saved) = race.evidence.plan.clone() {
            raced_losses.push((ChangeLosses::of_raced_plan(&saved.plan, &dry.findings.plan), saved));
        }
        let is_wrong = matches!(race.judgement.row.verdict, Verdict::Flaky | Verdict::Fails);
        let ends_the_run = race
            .judgement
            .error
            .as_ref()
            .is_some_and(|it| !it.is_of_the_change() || matches!(it, Error::OutOfScope(_)));
        let is_last = ends_the_run
            || watch.interrupt.is_terminated()
            || is_wrong && watch.options.early_stop == EarlyStop::AtFirstFailure;
        // Of two environments that end alike, a fix has to start from the one that loses data.
        let gravity = |race: &Race| {
            let has_losses = race.test_case.scoping.as_ref().is_some_and(|it| !it.dry.findings.losses.lost.is_empty());
            (race.judgement.row.verdict.gravity(), has_losses)
        };
        if ends_the_run || worst.as_ref().is_none_or(|worst| gravity(&race) > gravity(worst)) {
            worst = Some(race);
        }
        if is_last {
            break;
        }
    }
    let mut worst = worst.unwrap_or_else(|| {
        unraced(Judgement::of_error(test_case, Error::Program("the root has no environment".to_owned())))
    });
    if let Some(change) = &test_case.change
        && !matches!(worst.judgement.error, Some(Error::OutOfScope(_)))
    {
        let planned = pass.results.iter().map(|it| (&it.findings.plan, &it.findings.losses));
        let raced = raced_losses.iter().map(|(losses, saved)| (&saved.plan, losses));
        losses::add(&mut worst.judgement, change, planned.chain(raced));
    }
    if let Some(scoping) = &worst.test_case.scoping {
        worst.judgement.row.declarations = scoping.dry.findings.declarations.clone();
    }
    let missing = &mut worst.judgement.row.missing_settings;
    if missing.iter().any(|it| matches!(it, MissingSetting::Variable(_) | MissingSetting::Variables)) {
        let file = pass.results.iter().find_map(|dry| dry.findings.assumptions.environment.var_file.as_ref());
        missing.extend(file.map(|file| MissingSetting::RacedVarFile(file.display().to_string())));
    }
    worst.judgement.planned = Some(PlannedRoot { test_case: test_case.clone(), environments: pass.results.clone() });
    worst
}

/// The row of a change whose plan does nothing, so that no server is started.
fn without_operations(test_case: &TestCase, dry: &DryPassResult) -> Row {
    let (change, redactor) = (test_case.change.as_deref(), Redactor::default());
    sensitive::hide_in_plan(&redactor, &dry.findings.plan);
    let doubts = change.iter().flat_map(|change| &change.doubt).chain(&dry.doubts);
    let reason = InconclusiveReason::all_of(doubts).map(|reason| redactor.clean_reason(&reason));
    let mut row = Row {
        verdict: if reason.is_some() { Verdict::Inconclusive } else { Verdict::Survives },
        exhaustive: reason.is_none(),
        raced: Some(Raced { resources: dry.findings.plan.changes().len() as u64, ..Raced::default() }),
        ..test_case.row()
    };
    row.set_reason(reason);
    let own = change.iter().flat_map(|change| &change.caveats);
    for caveat in own.chain(&dry.caveats).chain(&dry.findings.caveats).chain([&Caveat::NothingToApply]) {
        row.add_caveat(caveat, |words| redactor.clean(words));
    }
    row
}
