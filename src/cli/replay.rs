//! `applyrace replay`.

use applyrace_harness::{Harness, Replayed, Schedule};
use applyrace_reports::terminal::{self, plain};
use applyrace_scenarios::{Origin, Strategy};

use super::arguments::Replay;
use super::exit::{Exit, Failure};
use super::interrupt::{Interrupt, runtime};
use super::output::{print, spinner};
use super::workers;

pub(super) fn replay(arguments: &Replay) -> Result<Exit, Failure> {
    let schedule = Schedule::read(&arguments.file)?;
    let strategy = schedule.strategy(arguments.scenario.as_deref().map(Origin::of))?;
    let interrupt = Interrupt::on_signals()?;
    runtime()?.block_on(async {
        let starting = spinner("starting the control plane");
        let mut harness = workers::start(&arguments.cluster, &interrupt).await?;
        drop(starting);
        let exit = interrupt.or(follow(&mut harness, &strategy, &schedule, arguments.times)).await;
        harness.stop().await;
        exit
    })
}

async fn follow(harness: &mut Harness, strategy: &Strategy, schedule: &Schedule, times: u32) -> Result<Exit, Failure> {
    print(&format!("{}\n", plain(&schedule.title())));
    let progress = spinner("replaying");
    let (mut same, mut other, mut diverged) = (0, 0, 0);
    for time in 1..=times {
        progress.set_message(format!("replay {time} of {times}"));
        // The first of each kind of ending is shown.
        match harness.replay(strategy, schedule).await? {
            Replayed::Followed { is_same, saved, now, explanation } => {
                let count = if is_same { &mut same } else { &mut other };
                if *count == 0 {
                    let ending = if is_same {
                        format!("As saved: {now}.")
                    } else {
                        format!("Not as saved: then {saved}, and now {now}.")
                    };
                    print(&format!("{}{}\n", terminal::steps(&explanation, |_| true), plain(&ending)));
                }
                *count += 1;
            }
            Replayed::Diverged(why) => {
                if diverged == 0 {
                    print(&format!(
                        "Diverged: {}.\nIf the scenario or the tool has changed, `applyrace run` finds a new schedule.\n",
                        plain(&why)
                    ));
                }
                diverged += 1;
            }
        }
    }
    print(&format!("{same} of {times} ended as saved, {other} otherwise, and {diverged} diverged.\n"));
    Ok(match (diverged, other) {
        (0, 0) => Exit::Success,
        (0, _) => Exit::Unexpected,
        _ => Exit::Inconclusive,
    })
}
