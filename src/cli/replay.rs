//! `applyrace replay`.

use std::path::{Path, PathBuf};

use applyrace_harness::{Harness, Replayed, Schedule, Subject};
use applyrace_reports::terminal::{self, plain};
use applyrace_scenarios::Origin;

use super::arguments::Replay;
use super::exit::{Exit, Failure};
use super::interrupt::{Interrupt, runtime};
use super::output::{show, spinner};
use super::workers;

pub(super) fn replay(arguments: &Replay) -> Result<Exit, Failure> {
    let mut corpus = Vec::new();
    for path in schedule_files(&arguments.file)? {
        let schedule = Schedule::read(&path)?;
        let subject = schedule.subject(arguments.scenario.as_deref().map(Origin::of))?;
        corpus.push((path, subject.allowing_exec(arguments.allow_exec), schedule));
    }
    let interrupt = Interrupt::on_signals()?;
    runtime()?.block_on(async {
        let starting = spinner("starting the control plane");
        let mut harness = workers::start(&arguments.cluster, &interrupt).await?;
        drop(starting);
        let mut exits = Vec::new();
        for (path, subject, schedule) in &corpus {
            show(&format!(
                "{}\n",
                plain(&if corpus.len() == 1 { schedule.title() } else { path.display().to_string() })
            ));
            exits
                .push(interrupt.or(follow(&mut harness, subject, schedule, arguments.times, corpus.len() == 1)).await?);
        }
        harness.stop().await;
        if corpus.len() > 1 {
            let same = exits.iter().filter(|exit| **exit == Exit::Success).count();
            show(&format!("\n{same} of {} schedules ended as saved.\n", corpus.len()));
        }
        Ok(exits.into_iter().max().unwrap_or(Exit::Success))
    })
}

/// The file, or the schedules in a folder or in a report's folder.
fn schedule_files(path: &Path) -> Result<Vec<PathBuf>, Failure> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let folder = if path.join("report.json").is_file() { path.join("schedules") } else { path.to_owned() };
    let none = |cause: &dyn std::fmt::Display| {
        Failure::input(
            format!("{}: {cause}", folder.display()),
            "give a folder of the .json files that runs save in `schedules`",
        )
    };
    let entries = std::fs::read_dir(&folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut files = entries.map_err(|cause| none(&cause))?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "json"));
    files.sort();
    if files.is_empty() { Err(none(&"it holds no schedule")) } else { Ok(files) }
}

async fn follow(
    harness: &mut Harness,
    subject: &Subject,
    schedule: &Schedule,
    times: u32,
    is_alone: bool,
) -> Result<Exit, Failure> {
    let progress = spinner("replaying");
    let (mut same, mut other, mut diverged) = (0, 0, 0);
    for time in 1..=times {
        progress.set_message(format!("replay {time} of {times}"));
        // The first of each kind of ending is shown.
        match harness.replay(subject, schedule).await? {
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
