//! `applyrace report`.

use std::path::{Path, PathBuf};

use applyrace_model::Verdict;
use applyrace_reports::{ChangeKind, Merge, Report, Schedules, compare, formats, merge, terminal};
use clap::Args;

use super::exit::{CliFailure, Exit};
use super::out::save;
use super::output::show;

#[derive(Args)]
pub(super) struct ReportArguments {
    /// Folders that hold a report.json: runs, shards or earlier merges
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// List what got worse, got better or went missing since the report in this folder
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// The folder for the merged report and its schedules; may be one of the others
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub(super) fn report(ReportArguments { folders, baseline, out }: &ReportArguments) -> Result<Exit, CliFailure> {
    // Everything is read before anything is written, since `out` may be an input.
    let inputs: Vec<Report> = folders.iter().map(|folder| Report::read(folder)).collect::<Result<_, _>>()?;
    let earlier = baseline.as_deref().map(Report::read).transpose()?;
    let Merge { mut report, origins } = merge(&inputs);
    let is_input = folders.iter().chain(baseline).any(|folder| is_same_folder(folder, out));
    let mut schedules = Schedules::new(is_input.then_some(out));
    for (row, origin) in report.results.iter_mut().zip(origins) {
        schedules.take(row, &folders[origin])?;
    }
    let comparison = earlier.map(|earlier| compare(&report, &earlier));
    if let Some(merged) = &mut report.merged {
        merged.baseline = comparison;
    }

    schedules.into_files().try_for_each(|(name, content)| save(out, name, &content))?;
    formats(&report, out).iter().try_for_each(|(name, content)| save(out, name, content))?;
    show(&terminal::overview(&report));
    show(&format!("The report is in {}.\n", applyrace_reports::escape::plain(&out.to_string_lossy())));
    Ok(exit(&report))
}

fn is_same_folder(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}

/// What could not be compared is never taken for fine, and never hides what got worse.
fn exit(report: &Report) -> Exit {
    let has = |kind| report.comparison().is_some_and(|comparison| comparison.has(kind));
    let is_inconclusive = report.results.iter().any(|row| row.verdict == Verdict::Inconclusive);
    if has(ChangeKind::Worse) {
        Exit::Unexpected
    } else if report.error.is_some() || is_inconclusive || has(ChangeKind::Missing) {
        Exit::Inconclusive
    } else {
        Exit::Success
    }
}
