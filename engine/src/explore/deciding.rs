//! Shortens a search of which only the verdict is wanted. The suspected orders go first, and a group is left once no
//! further order of it could change the verdict.

use super::combine::Standings;
use super::tally::TrialSource;
use super::{EarlyStop, Explorer, shrink};
use crate::error::Result;
use crate::search::{Exhaustive, Guided, HeldSteps, Trace};

#[derive(Default)]
pub(super) struct Shortcuts {
    has_tried_suspects: bool,
}

impl Shortcuts {
    /// Runs between two rounds of the search. `first` is its first trial.
    pub(super) async fn take(
        &mut self,
        explorer: &mut Explorer<'_, '_>,
        search: &mut Exhaustive,
        first: &Trace,
    ) -> Result<()> {
        if explorer.options.early_stop == EarlyStop::Never || search.pending() == 0 {
            return Ok(());
        }
        // Many races have only two orders, and the search's own second trial is then the suspected one.
        let may_end_soon = search.pending() == 1 && explorer.tally.progress().trials == 1;
        // Where the failure that is known is a loud one, a suspected order may still end wrong in silence.
        let is_worst_known = explorer.tally.is_flaky() && explorer.tally.has_silent_failure();
        if !self.has_tried_suspects && !may_end_soon && !is_worst_known {
            self.has_tried_suspects = true;
            if let Some(mut reversed) = suspects_reversed(explorer, first) {
                explorer.trials(vec![&mut reversed], TrialSource::Search).await?;
            }
        }
        leave_decided(explorer, search).await
    }
}

/// The first trial, with each suspected pair of resources that raced in it the other way round.
fn suspects_reversed(explorer: &Explorer<'_, '_>, first: &Trace) -> Option<Guided> {
    let (suspects, origins) = (&explorer.runner.experiment.suspects, &explorer.tally.first_origins);
    let mut steps = Vec::new();
    for (earlier, later) in shrink::racing_pairs(first) {
        let Some((one, other)) = origins.get(&earlier).zip(origins.get(&later)) else { continue };
        if one != other && suspects.iter().any(|parties| parties.contains(one) && parties.contains(other)) {
            steps.push(earlier);
        }
    }
    (!steps.is_empty()).then(|| Guided::along(first).holding(HeldSteps { steps, until: None }))
}

async fn leave_decided(explorer: &mut Explorer<'_, '_>, search: &mut Exhaustive) -> Result<()> {
    let Some(grouping) = search.grouping().cloned() else {
        if is_decided(explorer).await? {
            explorer.tally.end_as_decided();
        }
        return Ok(());
    };
    if !explorer.tally.is_flaky() {
        return Ok(());
    }
    let mut standings = Standings::default();
    for judged in &explorer.tally.judged {
        standings.add(judged, &grouping);
    }
    for (group, best) in standings.decided() {
        if search.has_orders_left(group) && is_decided(explorer).await? {
            search.leave(group, best);
            explorer.tally.leave_orders();
        }
    }
    Ok(())
}

/// Whether the verdict is `flaky` whatever further orders would show, and that is all that is asked.
pub(super) async fn is_decided(explorer: &mut Explorer<'_, '_>) -> Result<bool> {
    let may_stop = explorer.options.early_stop == EarlyStop::OnceDecided && !explorer.runner.experiment.may_lose_data;
    Ok(may_stop && explorer.tally.is_flaky() && failure_replays(explorer).await?)
}

/// Whether a wrong order has been seen to end the same way twice.
pub(super) async fn failure_replays(explorer: &mut Explorer<'_, '_>) -> Result<bool> {
    if let (None, Some(worst)) = (explorer.tally.failure_repeats, &explorer.tally.worst) {
        let again = explorer.runner.run(&mut Guided::along(&worst.trace), &|_, _| false).await?;
        explorer.tally.failure_repeats = Some(again.ending.is_ok_and(|it| it.class() == worst.outcome.class()));
        explorer.tally.replays += 1;
    }
    Ok(explorer.tally.failure_repeats == Some(true))
}
