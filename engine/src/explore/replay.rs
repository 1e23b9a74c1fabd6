//! Follows one saved order.

use super::Example;
use crate::error::Result;
use crate::history::{Halt, Outcome};
use crate::search::{Migration, Replay, Scheduler, Stop};
use crate::trial::{Runner, TrialResult};

/// How many trials a migration may spend on finding out which operation sent which of the saved requests.
const MAX_MIGRATION_TRIALS: usize = 64;

/// Follows an order that this release saved, exactly and once.
pub async fn follow_exactly(runner: &mut Runner<'_>, mut replay: Replay<'_>) -> Result<Result<Example, Halt>> {
    let ended = trial(runner, &mut replay).await?;
    Ok(ended.and_then(|example| Ok(replay.finish().map(|()| example)?)))
}

/// Follows an order that an earlier release saved.
///
/// Such a schedule may not say which of two operations sent a request, and then several orders fit it. The one that
/// ends as saved is the one that was meant. Only if none does is the end another: that of the first order that fits.
pub async fn follow_migrated(
    runner: &mut Runner<'_>,
    mut migration: Migration<'_>,
    ends_as_saved: &dyn Fn(&Outcome) -> bool,
) -> Result<Result<Example, Halt>> {
    let (mut first_that_fits, mut trials) = (None, 0);
    loop {
        let ended = trial(runner, &mut migration).await?;
        trials += 1;
        let other = match ended.and_then(|example| Ok(migration.finish().map(|()| example)?)) {
            Ok(example) if ends_as_saved(&example.outcome) => return Ok(Ok(example)),
            Ok(example) => Ok(first_that_fits.take().unwrap_or(example)),
            Err(halt @ Halt::Stopped(Stop::Diverged(_))) => first_that_fits.take().ok_or(halt),
            Err(halt) => return Ok(Err(halt)),
        };
        if trials == MAX_MIGRATION_TRIALS || !migration.guess_again() {
            return Ok(other);
        }
        first_that_fits = other.ok();
    }
}

async fn trial(runner: &mut Runner<'_>, scheduler: &mut dyn Scheduler) -> Result<Result<Example, Halt>> {
    let TrialResult { trace, history, ending, recovery } = runner.run(scheduler, &|_, _| false).await?;
    Ok(ending.map(|outcome| Example { trace, outcome, history, recovery }))
}
