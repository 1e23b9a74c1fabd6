//! Judges a change in two passes: the dry pass, and then a race of the scope in each environment that differs.

use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use applyrace_engine::explore::{Activity, Options, Progress};
use applyrace_engine::history::Redactor;
use applyrace_model::{Caveat, InconclusiveReason, Verdict};
use applyrace_reports::{Raced, Row};
use applyrace_terraform::dry::Breadth;
use futures::future::FusedFuture;

use super::{Harness, Judgement, interrupted};
use crate::actors::terraform::{Scoping, Survey, sensitive};
use crate::dry::{self, DryPass, Request};
use crate::error::{Error, Result};
use crate::fix::Evidence;
use crate::setup::Subject;

/// One race, with what was raced.
pub(super) struct Race {
    pub(super) subject: Subject,
    pub(super) judgement: Judgement,
    pub(super) evidence: Evidence,
}

/// What a race needs besides its subject.
pub(super) struct Watch<'w, 'i> {
    pub(super) options: &'w Options,
    pub(super) on_progress: &'w mut dyn FnMut(Progress),
    pub(super) interrupt: Pin<&'w mut (dyn FusedFuture<Output = ()> + 'i)>,
}

impl Harness {
    /// The strategies of one change share it, and so do the replays of one schedule.
    pub(super) async fn dry_pass(&mut self, subject: &Subject, breadth: Breadth) -> Result<Rc<DryPass>> {
        if let Some((last, last_breadth, pass)) = &self.dry_pass
            && last.plans_like(subject)
            && *last_breadth == breadth
        {
            return Ok(pass.clone());
        }
        let change =
            subject.change.as_deref().ok_or_else(|| Error::Program("only a change has a dry pass".to_owned()))?;
        let request = Request {
            configuration: &subject.configuration(change, &subject.answers()),
            breadth,
            existing: change.manifests()?.into_iter().map(|manifest| manifest.object).collect(),
            principal: change.principal.as_deref(),
            environment: subject.saved_scope.as_ref().map(|saved| &saved.environment),
        };
        let pass = Rc::new(Box::pin(dry::run(request, &self.programs)).await?);
        self.dry_pass = Some((subject.clone(), breadth, pass.clone()));
        Ok(pass)
    }

    /// The subject as its schedule was raced, or with none, as its first environment is.
    pub(super) async fn scoped(&mut self, subject: &Subject) -> Result<Subject> {
        if !subject.has_a_dry_pass() {
            return Ok(subject.clone());
        }
        let pass = self.dry_pass(subject, subject.breadth()).await?;
        Ok(pass.surveys.first().map_or(subject.clone(), |survey| subject.scoped(survey)))
    }

    /// The worst of its environments' races.
    pub(super) async fn race_in_scope(&mut self, subject: &Subject, watch: &mut Watch<'_, '_>) -> Race {
        let race = self.race_environments(subject, subject.breadth(), watch).await;
        if matches!(race.judgement.error, Some(Error::OutOfScope(_))) {
            return self.race_environments(subject, Breadth::WholeRoot, watch).await;
        }
        race
    }

    async fn race_environments(&mut self, subject: &Subject, breadth: Breadth, watch: &mut Watch<'_, '_>) -> Race {
        (watch.on_progress)(Progress { activity: Activity::DryPass, ..Progress::default() });
        let unraced = |judgement| Race { subject: subject.clone(), judgement, evidence: Evidence::default() };
        let pass = tokio::select! {
            pass = self.dry_pass(subject, breadth) => pass,
            () = watch.interrupt.as_mut() => {
                let row = subject.row().with_reason(interrupted());
                return unraced(Judgement { row, schedule: None, error: None });
            }
        };
        let pass = match pass {
            Ok(pass) => pass,
            Err(error) => return unraced(Judgement::of_error(subject, error)),
        };
        let mut worst: Option<Race> = None;
        for survey in &pass.surveys {
            let race = if survey.findings.scope.is_empty() {
                unraced(Judgement { row: without_operations(subject, survey), schedule: None, error: None })
            } else {
                self.race_past_gaps(subject.scoped(survey), watch).await
            };
            let is_wrong = matches!(race.judgement.row.verdict, Verdict::Flaky | Verdict::Fails);
            let ends_the_run = race
                .judgement
                .error
                .as_ref()
                .is_some_and(|it| !it.is_of_the_change() || matches!(it, Error::OutOfScope(_)));
            let is_last = ends_the_run || watch.interrupt.is_terminated() || is_wrong && watch.options.fail_fast;
            if ends_the_run
                || worst
                    .as_ref()
                    .is_none_or(|worst| race.judgement.row.verdict.gravity() > worst.judgement.row.verdict.gravity())
            {
                worst = Some(race);
            }
            if is_last {
                break;
            }
        }
        worst.unwrap_or_else(|| {
            unraced(Judgement::of_error(subject, Error::Program("the root has no environment".to_owned())))
        })
    }
}

/// The row of a change whose plan does nothing, so that no server is started.
fn without_operations(subject: &Subject, survey: &Survey) -> Row {
    let (change, redactor) = (subject.change.as_deref(), Redactor::default());
    sensitive::hide_in_plan(&redactor, &survey.findings.plan);
    let doubts = change.iter().flat_map(|change| &change.doubt).chain(&survey.doubts);
    let reason = InconclusiveReason::all_of(doubts).map(|reason| redactor.clean_reason(&reason));
    let mut row = Row {
        verdict: if reason.is_some() { Verdict::Inconclusive } else { Verdict::Survives },
        exhaustive: reason.is_none(),
        raced: Some(Raced { resources: survey.findings.plan.changes().len() as u64, ..Raced::default() }),
        ..subject.row()
    };
    row.set_reason(reason);
    let own = change.iter().flat_map(|change| &change.caveats);
    for caveat in own.chain(&survey.caveats).chain(&survey.findings.caveats).chain([&Caveat::NothingToApply]) {
        row.add_caveat(caveat, |words| redactor.clean(words));
    }
    row
}

impl Subject {
    fn scoped(&self, survey: &Arc<Survey>) -> Self {
        let fallbacks = self.saved_scope.as_ref().map(|saved| saved.fallbacks.clone()).unwrap_or_default();
        self.with_scoping(Scoping { survey: survey.clone(), fallbacks, alone: None })
    }
}
