//! Follows a saved schedule.

use applyrace_engine::explore::Example;
use applyrace_engine::history::{Halt, Reference};
use applyrace_engine::search::{Scheduler, Stop};
use applyrace_engine::trial::{Runner, TrialResult};

use crate::error::Result;
use crate::schedule::{Order, SavedReference, Schedule};

/// How many trials a migration may spend on finding out which operation sent which of the saved requests.
const MAX_MIGRATION_TRIALS: usize = 64;

/// Follows a schedule, after the order that it is to be compared with.
pub(super) async fn follow(runner: &mut Runner<'_>, schedule: &Schedule) -> Result<Result<Example, Halt>> {
    runner.experiment.reference = None;
    if let Some(SavedReference { order, chance }) = &schedule.reference {
        match follow_order(runner, schedule, order).await? {
            Ok(Example { trace, outcome, .. }) => {
                runner.experiment.reference = outcome.end.map(|end| Reference { trace, end, chance: chance.clone() });
            }
            Err(halt) => return Ok(Err(halt)),
        }
    }
    follow_order(runner, schedule, &schedule.order()).await
}

async fn follow_order(runner: &mut Runner<'_>, schedule: &Schedule, order: &Order) -> Result<Result<Example, Halt>> {
    if !schedule.is_of_an_earlier_release() {
        let mut replay = order.replay();
        let ended = trial(runner, &mut replay).await?;
        return Ok(ended.and_then(|example| Ok(replay.finish().map(|()| example)?)));
    }
    // Only a trial that cannot keep to the saved order is tried again. How it ends has no say in that.
    let (mut migration, mut trials) = (order.migration(), 0);
    loop {
        let ended =
            trial(runner, &mut migration).await?.and_then(|example| Ok(migration.finish().map(|()| example)?));
        trials += 1;
        let has_diverged = matches!(ended, Err(Halt::Stopped(Stop::Diverged(_))));
        if !has_diverged || trials == MAX_MIGRATION_TRIALS || !migration.guess_again() {
            return Ok(ended);
        }
    }
}

async fn trial(runner: &mut Runner<'_>, scheduler: &mut dyn Scheduler) -> Result<Result<Example, Halt>> {
    let TrialResult { trace, history, ending, recovery } = runner.run(scheduler, &|_, _| false).await?;
    Ok(ending.map(|outcome| Example { trace, outcome, history, recovery }))
}
