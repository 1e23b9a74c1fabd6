//! Cuts a failure down to the orderings, durations and faults that it needs. Something is needed
//! if a replay with only that changed ends better.

use std::collections::HashMap;

use super::tally::Example;
use crate::check::Outcome;
use crate::error::Result;
use crate::runner::{Played, Runner};
use crate::search::{Choice, ChoiceKind, Guided, Hold, Mode, Step, StepId, Trace};
use crate::trial::{Detail, Record};

const MAX_REPLAYS: u64 = 120;

pub(crate) enum Need {
    /// The first lands before the second.
    Order(StepId, StepId),
    /// A duration, with the last value that fails and the first that does not.
    Threshold { choice: Choice, fails: u64, passes: u64 },
    /// A fault or a lapse, and whether it happens.
    Mishap(Choice, bool),
}

pub(super) struct Shrunk {
    pub(super) trace: Trace,
    pub(super) outcome: Outcome,
    /// Empty if the last replay did not fail again.
    pub(super) history: Vec<Record>,
    pub(super) needs: Vec<Need>,
    pub(super) replays: u64,
}

struct Shrinker<'r, 'a> {
    runner: &'r mut Runner<'a>,
    example: Example,
    replays: u64,
}

/// `better` is an order known to end better. If the search was exhaustive and found none, there is nothing to look for.
pub(super) async fn shrink(
    runner: &mut Runner<'_>,
    example: Example,
    better: Option<&Trace>,
    is_exhaustive: bool,
) -> Result<Shrunk> {
    let mut shrinker = Shrinker { runner, example, replays: 0 };
    let mut needs = Vec::new();
    if better.is_some() || !is_exhaustive {
        shrinker.simplify_choices().await?;
        needs = shrinker.needed_choices().await?;
        needs.extend(shrinker.needed_orderings(better.filter(|_| needs.is_empty())).await?);
    }
    if let Some(better) = better.filter(|_| needs.is_empty()) {
        // Several causes are each enough. With the choices of the better order, fewer are left.
        for (choice, value) in better.choices.iter().take(MAX_REPLAYS as usize / 6) {
            shrinker.adopt(shrinker.guide().choosing(choice, *value)).await?;
        }
        needs = shrinker.needed_choices().await?;
        needs.extend(shrinker.needed_orderings(Some(better).filter(|_| needs.is_empty())).await?);
    }
    let Shrinker { runner, example, replays } = shrinker;
    let shown = runner.play(&mut Guided::along(&example.trace), Detail::History, |_, _| false).await?;
    let (trace, outcome, history) = match shown.ending {
        Ok(outcome) if outcome.class() == example.outcome.class() => (shown.trace, outcome, shown.history),
        _ => (example.trace, example.outcome, Vec::new()),
    };
    Ok(Shrunk { trace, outcome, history, needs, replays: replays + 1 })
}

impl Shrinker<'_, '_> {
    fn guide(&self) -> Guided {
        Guided::along(&self.example.trace)
    }

    async fn replay(&mut self, mut guided: Guided, with_recovery: bool) -> Result<Played> {
        self.replays += 1;
        let class = self.example.outcome.class();
        self.runner.play(&mut guided, Detail::Outcome, |outcome, _| with_recovery && outcome.class() == class).await
    }

    fn is_better(&self, played: &Played) -> bool {
        played.ending.as_ref().is_ok_and(|outcome| outcome.class().is_better_than(self.example.outcome.class()))
    }

    /// Makes this replay the example, if it fails just as badly.
    async fn adopt(&mut self, guided: Guided) -> Result<bool> {
        let Played { trace, ending, recovery, .. } = self.replay(guided, true).await?;
        let same = ending
            .ok()
            .filter(|outcome| outcome.class() == self.example.outcome.class() && recovery == self.example.recovery);
        Ok(same.map(|outcome| self.example = Example { trace, outcome, recovery }).is_some())
    }

    /// Drops each fault that the failure can do without, and moves each duration to an end of its range.
    async fn simplify_choices(&mut self) -> Result<()> {
        let mut position = 0;
        while let Some((choice, value)) = self.example.trace.choices.get(position).cloned() {
            for end in choice.ends() {
                if end == value
                    || self.replays >= MAX_REPLAYS / 3
                    || self.adopt(self.guide().choosing(&choice, end)).await?
                {
                    break;
                }
            }
            position += 1;
        }
        Ok(())
    }

    async fn needed_choices(&mut self) -> Result<Vec<Need>> {
        let mut needs = Vec::new();
        for (choice, value) in self.example.trace.choices.clone() {
            // That a fault did not strike explains nothing.
            if self.replays >= MAX_REPLAYS * 2 / 3 || (choice.kind == ChoiceKind::Fault && value == 0) {
                continue;
            }
            for end in choice.ends().into_iter().filter(|&end| end != value) {
                let played = self.replay(self.guide().choosing(&choice, end), false).await?;
                match choice.kind {
                    _ if !self.is_better(&played) => {}
                    ChoiceKind::Duration(_) => needs.push(self.threshold(&choice, value, end).await?),
                    ChoiceKind::Fault | ChoiceKind::Lapse => needs.push(Need::Mishap(choice.clone(), value == 1)),
                }
            }
        }
        Ok(needs)
    }

    /// Bisects to the second, or to the millisecond in a short range.
    async fn threshold(&mut self, choice: &Choice, mut fails: u64, mut passes: u64) -> Result<Need> {
        let grain = if fails.abs_diff(passes) >= 10_000 { 1000 } else { 1 };
        while fails.abs_diff(passes) >= 2 * grain {
            let middle = fails.min(passes) + fails.abs_diff(passes) / grain / 2 * grain;
            let played = self.replay(self.guide().choosing(choice, middle), false).await?;
            *(if self.is_better(&played) { &mut passes } else { &mut fails }) = middle;
        }
        Ok(Need::Threshold { choice: choice.clone(), fails, passes })
    }

    /// With several causes at once no single swap helps. Then the example is moved towards `better`,
    /// a swap at a time, until one does.
    async fn needed_orderings(&mut self, better: Option<&Trace>) -> Result<Vec<Need>> {
        let goal = better.map(positions);
        loop {
            let pairs = swappable(&self.example.trace);
            // For each swap that helps, the positions of the steps in its replay.
            let mut helpful = Vec::new();
            let mut still_failing = Vec::new();
            for pair in &pairs {
                let Some((hold, played)) = self.swap(pair).await? else { continue };
                if self.is_better(&played) {
                    helpful.push((pair, positions(&played.trace)));
                } else if goal.as_ref().is_some_and(|goal| pair.is_swapped_in(goal)) {
                    still_failing.push(hold);
                }
            }
            if !helpful.is_empty() {
                // Swapping one pair can swap another with it, which is then the real cause.
                let is_implied = |index: usize| {
                    let (pair, replay) = &helpful[index];
                    (helpful.iter().enumerate()).any(|(other, (theirs, their_replay))| {
                        other != index
                            && theirs.is_swapped_in(replay)
                            && (other < index || !pair.is_swapped_in(their_replay))
                    })
                };
                let needed: Vec<usize> = (0..helpful.len()).filter(|&index| !is_implied(index)).collect();
                let needed = if needed.is_empty() { vec![0] } else { needed };
                return Ok(needed
                    .into_iter()
                    .map(|index| Need::Order(helpful[index].0.first, helpful[index].0.second))
                    .collect());
            }
            let mut has_moved = false;
            for hold in still_failing {
                has_moved = has_moved || self.adopt(self.guide().holding(hold)).await?;
            }
            if !has_moved {
                return Ok(Vec::new());
            }
        }
    }

    /// Replays with the pair the other way round, if that can be done.
    async fn swap(&mut self, pair: &Pair) -> Result<Option<(Hold, Played)>> {
        // Under a parallelism limit, the first operation must not even start.
        for steps in [Some(vec![pair.first]), pair.start.map(|start| vec![start, pair.first])].into_iter().flatten() {
            if self.replays >= MAX_REPLAYS {
                break;
            }
            let hold = Hold { steps, until: pair.second };
            let played = self.replay(self.guide().holding(hold.clone()), false).await?;
            if pair.is_swapped_in(&positions(&played.trace)) {
                return Ok(Some((hold, played)));
            }
        }
        Ok(None)
    }
}

struct Pair {
    first: StepId,
    second: StepId,
    /// The start of the first one's operation.
    start: Option<StepId>,
}

impl Pair {
    /// Once the second has gone ahead, the first may not be sent at all.
    fn is_swapped_in(&self, positions: &HashMap<StepId, usize>) -> bool {
        positions.get(&self.second).is_some_and(|second| positions.get(&self.first).is_none_or(|first| second < first))
    }
}

fn positions(trace: &Trace) -> HashMap<StepId, usize> {
    trace.events.iter().map(|event| event.step.id).zip(0..).collect()
}

/// The conflicting requests of which neither led to the other. Two writes come first, as the likelier cause.
fn swappable(trace: &Trace) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for instant in trace.instants() {
        let leads_to = instant.closure(|position| instant.causes(position));
        let step = |position: usize| -> &Step { &instant.events[position].step };
        for later in (0..instant.events.len()).filter(|&later| !step(later).is_start()) {
            for &earlier in instant.conflicts[later].iter().filter(|&&earlier| !leads_to.before(earlier, later)) {
                let (first, second) = (step(earlier), step(later));
                let both_write = first
                    .footprint
                    .conflicts(&second.footprint)
                    .any(|(a, b)| a.mode == Mode::Write && b.mode == Mode::Write);
                let start = (0..earlier).map(step).rfind(|start| start.is_start() && start.thread == first.thread);
                pairs.push((
                    !both_write,
                    Pair { first: first.id, second: second.id, start: start.map(|start| start.id) },
                ));
            }
        }
    }
    pairs.sort_by_key(|(is_less_likely, _)| *is_less_likely);
    pairs.into_iter().map(|(_, pair)| pair).collect()
}
