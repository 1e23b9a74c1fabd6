//! Cuts a failure down to the orderings, durations and faults that it needs. Something is needed
//! if a replay with only that changed ends better.

use std::collections::HashMap;

use super::combine::Suspect;
use super::tally::Example;
use crate::error::Result;
use crate::history::Class;
use crate::search::{AccessMode, Choice, ChoiceKind, Guided, HeldSteps, Step, StepId, Trace};
use crate::trial::{Runner, TrialResult};

const MAX_REPLAYS: u64 = 120;

pub enum Need {
    /// The first lands before the second.
    Order(StepId, StepId),
    /// A duration, with the last value that fails and the first that does not.
    Threshold { choice: Choice, fails: u64, passes: u64 },
    /// A fault or a lapse, and whether it happens.
    InjectedFault(Choice, bool),
}

pub(super) struct Shrinker<'r, 'a> {
    runner: &'r mut Runner<'a>,
    pub(super) example: Example,
    pub(super) needs: Vec<Need>,
    pub(super) replays: u64,
    /// A replay that ended better.
    pub(super) improved: Option<(Trace, Class)>,
    /// The group that the failure is put down to. Only pairs in that group are swapped.
    suspect: Option<Suspect>,
}

/// `better` is an order known to end better.
pub(super) async fn shrink<'r, 'a>(
    runner: &'r mut Runner<'a>,
    example: Example,
    better: Option<&Trace>,
    mut suspect: Option<Suspect>,
) -> Result<Shrinker<'r, 'a>> {
    let mut shrinker = Shrinker { runner, example, needs: Vec::new(), replays: 0, improved: None, suspect: None };
    let is_alone = match suspect.as_mut().and_then(|suspect| suspect.alone.take()) {
        Some(alone) => shrinker.adopt(alone).await?,
        None => true,
    };
    shrinker.suspect = if is_alone { suspect } else { None };
    shrinker.simplify_choices().await?;
    let mut is_moving = true;
    while is_moving && shrinker.needs.is_empty() {
        shrinker.needs = shrinker.needed_choices().await?;
        let (orderings, harmless) = shrinker.needed_orderings().await?;
        shrinker.needs.extend(orderings);
        is_moving = shrinker.needs.is_empty() && shrinker.move_towards(better, harmless).await?;
    }
    Ok(shrinker)
}

impl Shrinker<'_, '_> {
    fn guide(&self) -> Guided {
        Guided::along(&self.example.trace)
    }

    async fn replay(&mut self, mut guided: Guided, with_recovery: bool) -> Result<TrialResult> {
        self.replays += 1;
        let class = self.example.outcome.class();
        let result = self.runner.run(&mut guided, &|outcome, _| with_recovery && outcome.class() == class).await?;
        if let Ok(outcome) = &result.ending
            && self.is_better(&result)
        {
            self.improved.get_or_insert_with(|| (result.trace.clone(), outcome.class()));
        }
        Ok(result)
    }

    fn is_better(&self, result: &TrialResult) -> bool {
        result.ending.as_ref().is_ok_and(|outcome| outcome.class().is_better_than(self.example.outcome.class()))
    }

    /// Makes this replay the example, if it fails just as badly.
    async fn adopt(&mut self, guided: Guided) -> Result<bool> {
        let TrialResult { trace, history, ending, recovery } = self.replay(guided, true).await?;
        let same = ending
            .ok()
            .filter(|outcome| outcome.class() == self.example.outcome.class() && recovery == self.example.recovery);
        Ok(same.map(|outcome| self.example = Example { trace, outcome, recovery, history }).is_some())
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
                let result = self.replay(self.guide().choosing(&choice, end), false).await?;
                match choice.kind {
                    _ if !self.is_better(&result) => {}
                    ChoiceKind::Duration(_) => needs.push(self.threshold(&choice, value, end).await?),
                    ChoiceKind::Fault | ChoiceKind::Lapse => {
                        needs.push(Need::InjectedFault(choice.clone(), value == 1))
                    }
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
            let result = self.replay(self.guide().choosing(choice, middle), false).await?;
            *(if self.is_better(&result) { &mut passes } else { &mut fails }) = middle;
        }
        Ok(Need::Threshold { choice: choice.clone(), fails, passes })
    }

    /// The orderings that are needed, and the swaps that did not help.
    async fn needed_orderings(&mut self) -> Result<(Vec<Need>, Vec<(Pair, HeldSteps)>)> {
        // Each swap that helps, with the positions of the steps in its replay.
        let (mut helpful, mut harmless) = (Vec::new(), Vec::new());
        for pair in swappable(&self.example.trace, self.suspect.as_ref()) {
            match self.swap(&pair).await? {
                Some((_, result)) if self.is_better(&result) => helpful.push((pair, positions(&result.trace))),
                Some((hold, _)) => harmless.push((pair, hold)),
                None => {}
            }
        }
        // Swapping one pair can swap another with it, which is then the real cause.
        let is_implied = |index: usize| {
            let (pair, replay) = &helpful[index];
            (helpful.iter().enumerate()).any(|(other, (theirs, their_replay))| {
                other != index && theirs.is_swapped_in(replay) && (other < index || !pair.is_swapped_in(their_replay))
            })
        };
        let mut needed: Vec<&Pair> =
            (0..helpful.len()).filter(|&index| !is_implied(index)).map(|index| &helpful[index].0).collect();
        if needed.is_empty()
            && let Some((pair, _)) = helpful.first()
        {
            needed.push(pair);
        }
        Ok((needed.into_iter().map(|pair| Need::Order(pair.first, pair.second)).collect(), harmless))
    }

    /// With several causes that are each enough, no single change helps. One step towards a better
    /// order takes one of them away.
    async fn move_towards(&mut self, better: Option<&Trace>, swaps: Vec<(Pair, HeldSteps)>) -> Result<bool> {
        let Some(better) = better else { return Ok(false) };
        let goal = positions(better);
        let swaps =
            swaps.into_iter().filter(|(pair, _)| pair.is_swapped_in(&goal)).map(|(_, hold)| self.guide().holding(hold));
        let differs = |(choice, value): &&(Choice, u64)| {
            self.example.trace.choices.iter().any(|(own, own_value)| own == choice && own_value != value)
        };
        let choices =
            better.choices.iter().filter(differs).map(|(choice, value)| self.guide().choosing(choice, *value));
        for guided in choices.chain(swaps).take(MAX_REPLAYS as usize).collect::<Vec<_>>() {
            if self.replays < MAX_REPLAYS && self.adopt(guided).await? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Replays with the pair the other way round, if that can be done.
    async fn swap(&mut self, pair: &Pair) -> Result<Option<(HeldSteps, TrialResult)>> {
        // Under a parallelism limit, the first operation must not even start.
        for steps in [Some(vec![pair.first]), pair.start.map(|start| vec![start, pair.first])].into_iter().flatten() {
            if self.replays >= MAX_REPLAYS {
                break;
            }
            let mut hold = HeldSteps { steps, until: Some(pair.second) };
            let mut result = self.replay(self.guide().holding(hold.clone()), false).await?;
            // Landing in the middle of the other operation can go wrong in a new way, so let that one finish too.
            if result
                .ending
                .as_ref()
                .is_ok_and(|outcome| outcome.class().is_wrong() && outcome.errors != self.example.outcome.errors)
            {
                let longer = HeldSteps { until: None, ..hold.clone() };
                let later = self.replay(self.guide().holding(longer.clone()), false).await?;
                if self.is_better(&later) {
                    (hold, result) = (longer, later);
                }
            }
            if pair.is_swapped_in(&positions(&result.trace)) {
                return Ok(Some((hold, result)));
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

/// The pairs of steps that raced, each with the earlier one first.
pub(super) fn racing_pairs(trace: &Trace) -> impl Iterator<Item = (StepId, StepId)> {
    swappable(trace, None).into_iter().map(|pair| (pair.first, pair.second))
}

/// The conflicting requests of which neither led to the other. Two writes come first, as the likelier cause.
fn swappable(trace: &Trace, suspect: Option<&Suspect>) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for instant in trace.instants() {
        let leads_to = instant.closure(|position| instant.causes(position));
        let step = |position: usize| -> &Step { &instant.events[position].step };
        for later in (0..instant.events.len()).filter(|&later| suspect.is_none_or(|suspect| suspect.has(step(later)))) {
            let is_swappable = |&&earlier: &&usize| {
                !(leads_to.before(earlier, later) || step(earlier).needs_slot() && step(later).needs_slot())
            };
            for &earlier in instant.conflicts[later].iter().filter(is_swappable) {
                let (first, second) = (step(earlier), step(later));
                let both_write = first
                    .footprint
                    .conflicts(&second.footprint)
                    .any(|(a, b)| a.mode == AccessMode::Write && b.mode == AccessMode::Write);
                let start = (0..earlier).map(step).rfind(|start| start.needs_slot() && start.task == first.task);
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
