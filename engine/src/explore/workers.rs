//! Runs trials side by side, each on a worker with servers of its own.
//!
//! The workers are futures on one thread, as nearly all of a trial is spent in other processes.

use futures::future::try_join_all;
use tracing::info;

use super::Explorer;
use crate::error::Result;
use crate::history::Outcome;
use crate::search::{Guided, Scheduler, Trace};
use crate::trial::{Runner, TrialResult};

/// The workers beside the first.
#[derive(Default)]
pub struct Helpers<'a> {
    /// They have yet to show that they do what the first does.
    candidates: Vec<Runner<'a>>,
    admitted: Vec<Runner<'a>>,
}

impl<'a> Helpers<'a> {
    /// None of the candidates runs a trial of the search before it has repeated one of the first worker's.
    pub fn new(candidates: Vec<Runner<'a>>) -> Self {
        Self { candidates, admitted: Vec::new() }
    }
}

/// How many trials can run at once.
pub(super) fn width(explorer: &Explorer<'_, '_>) -> u64 {
    1 + explorer.helpers.admitted.len() as u64
}

/// There must be no more schedulers than [`Self::width`].
pub(super) async fn run_side_by_side(
    explorer: &mut Explorer<'_, '_>,
    schedulers: Vec<&mut dyn Scheduler>,
) -> Result<Vec<TrialResult>> {
    let needs_recovery = |outcome: &Outcome, trace: &Trace| explorer.tally.could_be_worst(outcome, trace);
    let runners = [&mut *explorer.runner].into_iter().chain(&mut explorer.helpers.admitted);
    try_join_all(runners.zip(schedulers).map(|(runner, scheduler)| runner.run(scheduler, &needs_recovery))).await
}

/// A worker whose set-up came out otherwise, as with a name that its server made up, would look like a race.
/// So each first repeats a trial of the first worker, and is left out unless it ends the same.
pub(super) async fn admit_helpers(explorer: &mut Explorer<'_, '_>, first: &TrialResult) -> Result<()> {
    let (mut candidates, Ok(outcome)) = (std::mem::take(&mut explorer.helpers.candidates), &first.ending) else {
        return Ok(());
    };
    if candidates.is_empty() {
        return Ok(());
    }
    let runners = [&mut *explorer.runner].into_iter().chain(&mut candidates);
    let again = runners.map(async |runner| runner.run(&mut Guided::along(&first.trace), &|_, _| false).await);
    let again = try_join_all(again).await?;
    explorer.tally.replays += again.len() as u64;
    let end = |result: &TrialResult| result.ending.as_ref().ok()?.end.clone();
    if let Some((once, twice)) = end(first).zip(again.first().and_then(end)) {
        explorer.tally.chance.learn(&once, &twice);
    }
    let steps = |result: &TrialResult| result.trace.events.iter().map(|event| event.step.id).collect::<Vec<_>>();
    // The search compares what the steps of different trials touch, so an id that an emulator made up has to agree too.
    let keys = |result: &TrialResult| -> Vec<u64> {
        result.trace.events.iter().flat_map(|event| event.step.footprint.accesses()).map(|access| access.key).collect()
    };
    let has_steady_keys = again.first().is_some_and(|repeat| keys(repeat) == keys(first));
    for (candidate, result) in candidates.into_iter().zip(again.iter().skip(1)) {
        let is_same = steps(result) == steps(first)
            && (keys(result) == keys(first) || !has_steady_keys)
            && result.ending.as_ref().is_ok_and(|theirs| theirs.class() == outcome.class())
            && end(first)
                .zip(end(result))
                .is_none_or(|(ours, theirs)| explorer.tally.chance.explains_all(&ours, &theirs));
        info!(is_admitted = is_same, "worker");
        explorer.helpers.admitted.extend(is_same.then_some(candidate));
    }
    Ok(())
}
