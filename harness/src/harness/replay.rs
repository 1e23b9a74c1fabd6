//! Follows a saved schedule.

use applyrace_engine::explore::{Example, follow_exactly, follow_migrated};
use applyrace_engine::history::{Halt, Outcome, Reference};
use applyrace_engine::trial::Runner;

use crate::error::Result;
use crate::schedule::{Order, SavedEnding, SavedReference, Schedule};

/// Follows a schedule, after the order that it is to be compared with.
pub(super) async fn follow(runner: &mut Runner<'_>, schedule: &Schedule) -> Result<Result<Example, Halt>> {
    runner.experiment.reference = None;
    if let Some(SavedReference { order, chance }) = &schedule.reference {
        match follow_order(runner, schedule, order, &|outcome| outcome.end.is_some()).await? {
            Ok(Example { trace, outcome, .. }) => {
                runner.experiment.reference = outcome.end.map(|end| Reference { trace, end, chance: chance.clone() });
            }
            Err(halt) => return Ok(Err(halt)),
        }
    }
    let ends_as_saved = |outcome: &Outcome| SavedEnding::of(outcome).repeats(schedule);
    follow_order(runner, schedule, &schedule.order(), &ends_as_saved).await
}

async fn follow_order(
    runner: &mut Runner<'_>,
    schedule: &Schedule,
    order: &Order,
    ends_as_saved: &dyn Fn(&Outcome) -> bool,
) -> Result<Result<Example, Halt>> {
    if schedule.is_of_an_earlier_release() {
        Ok(follow_migrated(runner, order.migration(), ends_as_saved).await?)
    } else {
        Ok(follow_exactly(runner, order.replay()).await?)
    }
}
