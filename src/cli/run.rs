//! `applyrace run`.

use std::time::Instant;

use applyrace_harness::{Options, TestCase};
use applyrace_reports::{Report, Shard, Skipped, Subject, terminal};
use applyrace_scenarios::built_in_names;
use sha2::{Digest, Sha256};

use super::arguments::RunArguments;
use super::exit::{CliFailure, Exit};
use super::output::show;
use super::selection;
use super::workers::{RunJob, Tolerance};

/// Another control plane takes seconds to start and 300 MB, which a short run does not earn back.
const STRATEGIES_PER_JOB: usize = 30;

pub(super) fn run(arguments: &RunArguments) -> Result<Exit, CliFailure> {
    let deadline = arguments.time_budget.map(|budget| Instant::now() + budget);
    let (engine, options) = (arguments.engine, arguments.search.options());
    let (mut test_cases, mut skipped) = (Vec::new(), Vec::new());
    let library = if arguments.library { built_in_names() } else { Vec::new() };
    let names: Vec<String> =
        library.into_iter().map(str::to_owned).chain(arguments.scenarios.iter().cloned()).collect();
    for strategy in selection::strategies(&names, &arguments.strategies, &arguments.settings)? {
        let (scenario, name) = (strategy.spec.name.clone(), strategy.name.clone());
        match TestCase::on(strategy, engine) {
            Ok(test_case) => test_cases.push(test_case.allowing_exec(arguments.allow_exec)),
            Err(reason) => skipped.push(Skipped { scenario, strategy: name, engine, reason }),
        }
    }
    skipped.dedup();
    if let (Some(first), true) = (skipped.first(), test_cases.is_empty()) {
        let cause = format!(
            "{engine} can run none of these strategies: {} {} is skipped, as {}",
            first.scenario, first.strategy, first.reason
        );
        return Err(CliFailure::input(cause, "leave --engine out, or give the scenario a `twin`"));
    }
    let shard = arguments.shard.map(|(index, count)| Shard { index, count, run: digest(&test_cases, &options) });
    if let Some(Shard { index, count, .. }) = shard {
        test_cases = test_cases.into_iter().skip(index - 1).step_by(count).collect();
        skipped.retain(|_| index == 1);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let report = judge(&RunJob {
        test_cases: &test_cases,
        skipped: &skipped,
        shard,
        jobs: arguments.jobs.map_or(test_cases.len().div_ceil(STRATEGIES_PER_JOB).clamp(1, cores), usize::from),
        deadline,
        tolerance: Tolerance::AsWritten,
        subject: Subject::Strategies,
        review: None,
        options: &options,
        cluster: &arguments.cluster,
        out: &arguments.out,
    })?;
    Ok(Exit::of(&report))
}

/// Tells the shards of one run from those of another.
fn digest(test_cases: &[TestCase], options: &Options) -> String {
    let rows: Vec<_> = test_cases
        .iter()
        .map(|test_case| (test_case.row().strategy, test_case.row().engine, test_case.content()))
        .collect();
    hex::encode(
        &Sha256::digest(serde_json::json!([rows, format!("{:?}", options.search), options.trials]).to_string())[..8],
    )
}

pub(super) fn judge(work: &RunJob<'_>) -> Result<Report, CliFailure> {
    if work.review.is_none() || !work.test_cases.is_empty() {
        show(&format!("seed {}\n", work.options.seed));
    }
    let (report, failure) = work.judge()?;
    if report.results.iter().any(|row| row.trials > 0 || row.raced.is_some() && failure.is_none())
        || report.review.is_some() && failure.is_none()
    {
        show(&format!("\n{}", terminal::report(&report, work.out)));
        show(&format!(
            "Seed {}. The report is in {}.\n",
            report.seed,
            applyrace_reports::escape::plain(&work.out.to_string_lossy())
        ));
    }
    failure.map_or(Ok(report), Err)
}
