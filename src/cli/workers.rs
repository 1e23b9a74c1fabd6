//! Shares test cases out among workers, each with a control plane of its own, and saves results as they come.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use applyrace_harness::{Activity, Harness, Judgement, Options, PlannedRoot, Progress, TestCase, judge_across_roots};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Verdict;
use applyrace_reports::{ClusterInfo, FORMAT, Form, Report, Row, Shard, Skipped, Subject, formats, terminal};

use super::arguments::ClusterArguments;
use super::exit::CliFailure;
use super::interrupt::{Interrupt, runtime};
use super::out::save;
use super::output::{self, note};
use super::review::ReviewFindings;

const PATCH: &str = "fix.patch";

pub(super) struct RunJob<'a> {
    pub(super) test_cases: &'a [TestCase],
    pub(super) skipped: &'a [Skipped],
    pub(super) shard: Option<Shard>,
    pub(super) jobs: usize,
    /// Sampling goes on until then.
    pub(super) deadline: Option<Instant>,
    pub(super) tolerance: Tolerance,
    pub(super) subject: Subject,
    /// Then the test cases are roots, and one that cannot be judged does not stop the rest.
    pub(super) review: Option<&'a ReviewFindings<'a>>,
    pub(super) options: &'a Options,
    pub(super) cluster: &'a ClusterArguments,
    pub(super) out: &'a Path,
}

/// Which `degraded` verdicts are as good as expected.
#[derive(Clone, Copy)]
pub(super) enum Tolerance {
    /// Only those that a scenario's file expects.
    AsWritten,
    AcceptedLosses,
    AcceptedLossesAndOutages,
}

impl Tolerance {
    /// For a user's own change, with `--strict` or without.
    pub(super) fn of(is_strict: bool) -> Self {
        if is_strict { Self::AcceptedLosses } else { Self::AcceptedLossesAndOutages }
    }

    fn allows(self, row: &Row) -> bool {
        match self {
            Self::AsWritten => false,
            Self::AcceptedLosses => !row.loses_data() && !row.has_an_outage(),
            Self::AcceptedLossesAndOutages => !row.loses_data(),
        }
    }
}

struct WorkerState<'a> {
    work: &'a RunJob<'a>,
    interrupt: Interrupt,
    /// The positions of the test cases, in the order in which they are taken up.
    queue: Vec<usize>,
    next: AtomicUsize,
    report: Mutex<Report>,
    /// In a review: the plans of each root, by the position of its test case.
    planned: Mutex<BTreeMap<usize, PlannedRoot>>,
}

/// A change may turn out to need no control plane, so that waits if `first` is one.
pub(super) async fn start(
    cluster: &ClusterArguments,
    first: Option<&TestCase>,
    interrupt: &Interrupt,
) -> Result<Harness, CliFailure> {
    if cluster.ignores_image() {
        return Err(CliFailure::input(
            "--image is for k3s, and the cluster is local",
            "add --cluster k3s, or leave --image out",
        ));
    }
    let programs = output::showing_downloads(cluster.programs());
    // Only a running server can say which release it is.
    if first.is_some_and(TestCase::is_a_change) && cluster.kubernetes.is_none() {
        return Ok(Harness::new(&cluster.choice(), &programs));
    }
    let harness = interrupt.or(async { Ok(Harness::start(&cluster.choice(), &programs).await?) }).await?;
    let version = harness.cluster().map(|cluster| cluster.version).unwrap_or_default();
    if let Some(release) = cluster.kubernetes.filter(|release| !release.has(&version)) {
        let cause = format!("--kubernetes asks for {release}, and the API server is {version}");
        return Err(CliFailure::input(cause, "leave out the flag, or the --image or --bin-dir that has that server"));
    }
    Ok(harness)
}

fn progress_words(Progress { activity, trials, failures, orders_left, .. }: Progress) -> String {
    let so_far = format!("{trials} trial{}, {failures} wrong", if trials == 1 { "" } else { "s" });
    match activity {
        Activity::SettingUp => "setting up".to_owned(),
        Activity::DryPass => "finding what the change does".to_owned(),
        Activity::ApplyingBefore => "applying the configuration before the change".to_owned(),
        Activity::Planning => "planning".to_owned(),
        Activity::Searching => {
            format!("searching: {so_far}, at least {orders_left} order{} left", if orders_left == 1 { "" } else { "s" })
        }
        Activity::Sampling => format!("sampling: {so_far}"),
        Activity::Comparing => format!("comparing the ends: {so_far}"),
        Activity::Explaining => format!("finding the cause: {so_far}"),
        Activity::Fixing(number) => format!("racing candidate fix {number}: {so_far}"),
    }
}

impl RunJob<'_> {
    /// The report, as it was saved, and what cut it short.
    pub(super) fn judge(&self) -> Result<(Report, Option<CliFailure>), CliFailure> {
        let kind = if matches!(self.cluster.choice(), ClusterChoice::Local) { "local" } else { "k3s" };
        let mut report = Report {
            format: FORMAT,
            seed: self.options.seed,
            cluster: ClusterInfo { kind: kind.to_owned(), version: String::new() },
            error: Some("the run has not finished".to_owned()),
            shard: self.shard.clone(),
            merged: None,
            subject: self.subject,
            review: self.review.map(|findings| findings.review.clone()),
            skipped: self.skipped.to_vec(),
            results: self.test_cases.iter().map(TestCase::row).collect(),
        };
        report.results.extend(self.review.iter().flat_map(|findings| findings.refused.clone()));
        // A folder that cannot be written is found before any work, and no older report is taken for this run's.
        self.save_all(&report)?;
        let shared = WorkerState {
            work: self,
            interrupt: Interrupt::on_signals()?,
            queue: self.queue(),
            next: AtomicUsize::new(0),
            report: Mutex::new(report),
            planned: Mutex::default(),
        };
        std::thread::scope(|scope| {
            // A shard with no work still says what it would have run on.
            for _ in 0..self.workers().max(usize::from(self.review.is_none())) {
                scope.spawn(|| shared.worker());
            }
        });
        let (failure, mut report) = (shared.interrupt.reason(), shared.report().clone());
        report.error = failure.as_ref().map(|failure| failure.cause.clone());
        if let Some(findings) = &self.review {
            if failure.is_none() {
                report.results.extend(shared.across_roots()?);
            }
            findings.complete(&mut report);
        }
        self.save_all(&report)?;
        Ok((report, failure))
    }

    /// The process has one table of resource types, so changes with different rows of their own take turns.
    fn workers(&self) -> usize {
        let rows: Vec<_> = self.test_cases.iter().filter_map(TestCase::own_rows).collect();
        if rows.iter().all(|own| *own == rows[0]) { self.jobs.min(self.test_cases.len()) } else { 1 }
    }

    /// A strategy that runs programs takes many times as long as the others. Taken up last, it would keep one worker busy
    /// while the rest have nothing to do.
    fn queue(&self) -> Vec<usize> {
        let mut queue: Vec<usize> = (0..self.test_cases.len()).collect();
        if self.jobs > 1 {
            queue.sort_by_key(|&index| !self.test_cases[index].runs_programs());
        }
        queue
    }

    fn save_all(&self, report: &Report) -> Result<(), CliFailure> {
        formats(report, self.out).iter().try_for_each(|(name, content)| save(self.out, name, content))
    }

    fn save(&self, report: &Report) -> Result<(), CliFailure> {
        save(self.out, "report.json", &report.to_json())
    }
}

impl WorkerState<'_> {
    fn report(&self) -> MutexGuard<'_, Report> {
        self.report.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn worker(&self) {
        let work = std::panic::AssertUnwindSafe(|| runtime()?.block_on(self.work()));
        let crashed = || {
            Err(CliFailure::harness(
                "a worker crashed",
                "this is a bug in applyrace; please report it with the lines above",
            ))
        };
        if let Err(failure) = std::panic::catch_unwind(work).unwrap_or_else(|_| crashed()) {
            self.interrupt.raise(failure);
        }
    }

    async fn work(&self) -> Result<(), CliFailure> {
        let RunJob { test_cases, options, cluster, deadline, jobs, .. } = *self.work;
        let spinner = output::spinner("starting the control plane");
        let mut harness = start(cluster, test_cases.first(), &self.interrupt).await?;
        self.note_cluster(&harness);
        if self.work.review.is_none() {
            test_cases.iter().try_for_each(|test_case| harness.validate(test_case))?;
        }
        while self.interrupt.reason().is_none() {
            let turn = self.next.fetch_add(1, Ordering::SeqCst);
            let Some(&index) = self.queue.get(turn) else { break };
            let test_case = &test_cases[index];
            let (row, mut options) = (test_case.row(), options.clone());
            let rounds_left = (test_cases.len() - turn).div_ceil(jobs) as u32;
            options.keep_sampling =
                deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()) / rounds_left);
            let title = format!("[{}/{}] {} {}", turn + 1, test_cases.len(), row.scenario, row.strategy);
            spinner.set_message(title.clone());
            let mut show = |progress| spinner.set_message(format!("{title}: {}", progress_words(progress)));
            let judgement = harness.judge(test_case, &options, &mut show, Box::pin(self.interrupt.raised())).await;
            self.note_cluster(&harness);
            self.record(index, judgement)?;
        }
        harness.stop().await;
        Ok(())
    }

    fn note_cluster(&self, harness: &Harness) {
        if let Some(info) = harness.cluster()
            && std::mem::replace(&mut self.report().cluster, info.clone()) != info
        {
            note(&format!("control plane: {} {}", info.kind, info.version));
        }
    }

    /// A review names a file from the top of the repository, and any other command from the working folder.
    fn shorten_paths(&self, row: &mut Row) {
        let start = self.work.review.map_or_else(|| std::env::current_dir().unwrap_or_default(), |it| it.top.into());
        for declaration in row.declarations.values_mut() {
            if let Some(file) = pathdiff::diff_paths(&declaration.file, &start) {
                declaration.file = file;
            }
        }
    }

    fn save_patch(&self, row: &mut Row) -> Result<(), CliFailure> {
        let patch = if self.work.review.is_some() { row.patch_path() } else { PATCH.to_owned() };
        for offer in row.fix.iter_mut().flat_map(|fix| &mut fix.offer).filter(|offer| offer.form == Form::Patch) {
            save(self.work.out, offer.file.insert(patch.clone()), &offer.text)?;
        }
        Ok(())
    }

    /// The rows of the roots that hand objects to each other.
    fn across_roots(&self) -> Result<Vec<Row>, CliFailure> {
        let planned = std::mem::take(&mut *self.planned.lock().unwrap_or_else(PoisonError::into_inner));
        let (planned, programs) = (Vec::from_iter(planned.into_values()), self.work.cluster.programs());
        let judging = async { Ok(judge_across_roots(&planned, self.work.options.fix, &programs).await) };
        let mut rows = runtime()?.block_on(self.interrupt.or(judging))?;
        for row in &mut rows {
            self.shorten_paths(row);
            self.save_patch(row)?;
        }
        Ok(rows)
    }

    fn record(
        &self,
        index: usize,
        Judgement { mut row, schedule, mut error, planned }: Judgement,
    ) -> Result<(), CliFailure> {
        let RunJob { review, cluster, .. } = self.work;
        if let Some((findings, error)) = review.zip(error.take_if(|error| review.is_some() && error.is_of_the_change()))
        {
            findings.explain(&mut row, &error.into());
        }
        if let Some(schedule) = schedule {
            let path = row.schedule_path();
            save(self.work.out, &path, &schedule.to_json())?;
            row.counterexample = Some(path);
        }
        self.save_patch(&mut row)?;
        if let Some(planned) = planned.filter(|_| review.is_some()) {
            self.planned.lock().unwrap_or_else(PoisonError::into_inner).insert(index, planned);
        }
        if let ClusterChoice::K3s { image } = cluster.choice() {
            row.image = Some(image);
        }
        row.kubernetes = cluster.kubernetes.map(|release| release.to_string());
        row.uses = cluster.uses.iter().map(ToString::to_string).collect();
        self.shorten_paths(&mut row);
        // A pull request's files could expect any verdict.
        if review.is_some() {
            row.expected = Verdict::Survives;
        }
        if row.verdict == Verdict::Degraded && self.work.tolerance.allows(&row) {
            row.expected = Verdict::Degraded;
        }
        note(&terminal::progress_line(&row));
        let mut report = self.report();
        report.results[index] = row;
        self.work.save(&report)?;
        error.map_or(Ok(()), |error| Err(error.into()))
    }
}
