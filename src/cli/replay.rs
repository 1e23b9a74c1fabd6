//! `applyrace replay`.

use std::path::{Path, PathBuf};

use applyrace_harness::{Harness, Replayed, Schedule, TestCase};
use applyrace_reports::Report;
use applyrace_reports::escape::plain;
use applyrace_reports::terminal;
use applyrace_scenarios::ScenarioOrigin;

use super::arguments::ReplayArguments;
use super::consent;
use super::exit::{CliFailure, Exit};
use super::interrupt::{Interrupt, runtime};
use super::output::{show, spinner};
use super::workers;

pub(super) fn replay(arguments: &ReplayArguments) -> Result<Exit, CliFailure> {
    let (files, mut corpus, mut exits) = (schedule_files(&arguments.file)?, Vec::new(), Vec::new());
    // One that no longer opens does not keep the others from being replayed.
    for path in &files {
        match open(path, arguments) {
            Ok((test_case, schedule)) => corpus.push((path, test_case, schedule)),
            Err(failure) => exits.push(failure.print()),
        }
    }
    if corpus.is_empty() {
        return Ok(Exit::BadInput);
    }
    let is_alone = files.len() == 1;
    let interrupt = Interrupt::on_signals()?;
    runtime()?.block_on(async {
        let starting = spinner("starting the control plane");
        let mut harness =
            workers::start(&arguments.cluster, corpus.first().map(|(_, test_case, _)| test_case), &interrupt).await?;
        drop(starting);
        for (path, test_case, schedule) in &corpus {
            show(&format!("{}\n", plain(&if is_alone { schedule.title() } else { path.display().to_string() })));
            // Nor does one whose folder has moved, or is refused.
            match interrupt.or(follow(&mut harness, test_case, schedule, arguments.times, is_alone)).await {
                Ok(exit) => exits.push(exit),
                Err(failure) if interrupt.reason().is_some() => return Err(failure),
                Err(failure) => exits.push(cannot_replay(path, failure).print()),
            }
        }
        harness.stop().await;
        if !is_alone {
            let same = exits.iter().filter(|exit| **exit == Exit::Success).count();
            show(&format!("\n{same} of {} schedules ended as saved.\n", files.len()));
        }
        Ok(exits.into_iter().max().unwrap_or(Exit::Success))
    })
}

fn cannot_replay(path: &Path, failure: CliFailure) -> CliFailure {
    CliFailure { cause: format!("{} cannot be replayed: {}", path.display(), failure.cause), ..failure }
}

fn open(path: &Path, arguments: &ReplayArguments) -> Result<(TestCase, Schedule), CliFailure> {
    let mut schedule = Schedule::read(path)?;
    if let Ok(here) = std::env::current_dir() {
        runtime()?.block_on(schedule.move_to(&here));
    }
    let test_case = schedule.test_case(arguments.scenario.as_deref().map(ScenarioOrigin::of));
    let test_case = test_case.map_err(|error| cannot_replay(path, error.into()))?;
    let allow_exec = match schedule.change_that_ran_commands() {
        Some(change) if !arguments.allow_exec && !consent::is_on_record(change) => {
            let cause = "it runs the commands in its folders, and you have not allowed that for them";
            return Err(cannot_replay(
                path,
                CliFailure::input(cause, "if you trust the folders that it names, pass --allow-exec"),
            ));
        }
        Some(_) => true,
        None => arguments.allow_exec,
    };
    Ok((test_case.allowing_exec(allow_exec), schedule))
}

/// The file, the schedules in a folder, or those that a report names: earlier runs may have left others beside it.
fn schedule_files(path: &Path) -> Result<Vec<PathBuf>, CliFailure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let none = |cause: &dyn std::fmt::Display| {
        CliFailure::input(
            format!("{}: {cause}", path.display()),
            "give a folder of the .json files that runs save in `schedules`",
        )
    };
    let mut files: Vec<PathBuf> = if path.join("report.json").is_file() {
        Report::read(path)?.schedule_files(path)?
    } else {
        let entries = std::fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        entries.map_err(|cause| none(&cause))?
    };
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    files.dedup();
    if files.is_empty() { Err(none(&"it holds no schedule")) } else { Ok(files) }
}

async fn follow(
    harness: &mut Harness,
    test_case: &TestCase,
    schedule: &Schedule,
    times: u32,
    is_alone: bool,
) -> Result<Exit, CliFailure> {
    let progress = spinner("replaying");
    let (mut same, mut other, mut diverged) = (0, 0, 0);
    for time in 1..=times {
        progress.set_message(format!("replay {time} of {times}"));
        // The first of each kind of ending is shown.
        match harness.replay(test_case, schedule).await? {
            Replayed::Followed { is_same, saved, now, explanation } => {
                let count = if is_same { &mut same } else { &mut other };
                if *count == 0 && (is_alone || !is_same) {
                    let ending = if is_same {
                        format!("As saved: {now}.")
                    } else {
                        format!("Not as saved: then {saved}, and now {now}.")
                    };
                    show(&format!("{}{}\n", terminal::steps(&explanation, |_| true), plain(&ending)));
                }
                *count += 1;
            }
            Replayed::Diverged(why) => {
                if diverged == 0 {
                    show(&format!(
                        "Diverged: {}.\nIf the scenario or the tool has changed, a new run finds a new schedule.\n",
                        plain(&why)
                    ));
                }
                diverged += 1;
            }
        }
    }
    show(&format!("{same} of {times} ended as saved, {other} otherwise, and {diverged} diverged.\n"));
    Ok(match (diverged, other) {
        (0, 0) => Exit::Success,
        (0, _) => Exit::Unexpected,
        _ => Exit::Inconclusive,
    })
}
