//! `applyrace run`.

use applyrace_reports::terminal;

use super::arguments::Run;
use super::exit::{Exit, Failure};
use super::output::print;
use super::selection;
use super::workers::Work;

pub(super) fn run(arguments: &Run) -> Result<Exit, Failure> {
    let strategies = selection::strategies(&arguments.scenarios, &arguments.strategies, &arguments.settings)?;
    let options = arguments.search.options();
    judge(
        &Work { strategies: &strategies, options: &options, cluster: &arguments.cluster, out: &arguments.out },
        arguments.jobs.into(),
    )
}

pub(super) fn judge(work: &Work<'_>, jobs: usize) -> Result<Exit, Failure> {
    print(&format!("seed {}\n", work.options.seed));
    let (report, failure) = work.judge(jobs)?;
    if report.results.iter().any(|row| row.trials > 0) {
        print(&format!("\n{}", terminal::report(&report, work.out)));
        print(&format!("Seed {}. The report is in {}.\n", report.seed, terminal::plain(&work.out.to_string_lossy())));
    }
    failure.map_or(Ok(Exit::of(&report)), Err)
}
