//! Follows a saved schedule exactly, or says where it cannot.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_model::HIDDEN;
use serde::{Deserialize, Serialize};

use super::dpor::listed;
use super::{Choice, Scheduler, Step, StepName, Stop, Trace};

/// A step, as a schedule file holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedStep {
    #[serde(flatten)]
    pub(super) name: StepName,
    /// Which of the waiting steps that fit the name it is, counted from 0. Only a hidden name fits several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) rank: Option<usize>,
}

impl SavedStep {
    /// The steps of a trace, with their names as `hide` leaves them.
    pub fn all(trace: &Trace, hide: impl Fn(&str) -> String) -> Vec<Self> {
        let save = |(position, event): (usize, &super::TraceEvent)| {
            let real = &event.step.name;
            let name = StepName { operation: hide(&real.operation), object: hide(&real.object), ..real.clone() };
            let was_waiting = |later: &&super::TraceEvent| {
                later.at == event.at && later.step.after.iter().all(|&cause| cause < position)
            };
            let ahead = |later: &&super::TraceEvent| later.step.name < *real && fits(&name, &later.step.name);
            let rank =
                (name != *real).then(|| trace.events[position..].iter().filter(was_waiting).filter(ahead).count());
            Self { name, rank }
        };
        trace.events.iter().enumerate().map(save).collect()
    }
}

pub(super) fn fits(saved: &StepName, real: &StepName) -> bool {
    (&saved.actor, saved.verb, &saved.fields, saved.occurrence)
        == (&real.actor, real.verb, &real.fields, real.occurrence)
        && fits_text(&saved.operation, &real.operation)
        && fits_text(&saved.object, &real.object)
}

/// Whether `real` is `saved`, with anything in the place of each hidden secret.
pub(super) fn fits_text(saved: &str, real: &str) -> bool {
    let Some((start, rest)) = saved.split_once(HIDDEN) else { return saved == real };
    let Some(real) = real.strip_prefix(start) else { return false };
    let (middle, end) = rest.rsplit_once(HIDDEN).unwrap_or(("", rest));
    middle
        .split(HIDDEN)
        .try_fold(real, |real, part| Some(real.split_once(part)?.1))
        .is_some_and(|real| real.ends_with(end))
}

/// The scheduler that follows a saved schedule.
pub struct Replay<'a> {
    steps: &'a [SavedStep],
    taken: usize,
    choices: HashMap<&'a str, u64>,
}

impl<'a> Replay<'a> {
    /// Follows `steps`, and answers each choice by its name.
    pub fn new(steps: &'a [SavedStep], choices: HashMap<&'a str, u64>) -> Self {
        Self { steps, taken: 0, choices }
    }

    /// Checks that the trial, now over, used the whole schedule.
    pub fn finish(&self) -> Result<(), Stop> {
        match (self.steps.get(self.taken), self.choices.keys().min()) {
            (Some(step), _) => Err(self.diverged(&format!("the schedule has {}, but the trial has ended", step.name))),
            (None, Some(choice)) => {
                Err(self.diverged(&format!("the schedule decides \"{choice}\", which never came up")))
            }
            (None, None) => Ok(()),
        }
    }

    fn diverged(&self, how: &str) -> Stop {
        Stop::Diverged(format!("at step {}, {how}", self.taken + 1))
    }
}

impl Scheduler for Replay<'_> {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let wanted = self.steps.get(self.taken);
        let find = |wanted: &SavedStep| {
            (0..ready.len()).filter(|&position| fits(&wanted.name, &ready[position].name)).nth(wanted.rank.unwrap_or(0))
        };
        let Some(position) = wanted.and_then(find) else {
            let wanted = wanted.map_or("ended".to_owned(), |step| step.name.to_string());
            return Err(self.diverged(&format!("the schedule has {wanted}, but what waits is {}", listed(ready))));
        };
        self.taken += 1;
        Ok(position)
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let [min, max] = choice.ends();
        let saved = self.choices.keys().copied().filter(|saved| fits_text(saved, &choice.name)).min();
        match saved.and_then(|saved| self.choices.remove(saved)) {
            Some(value) if (min..=max).contains(&value) => Ok(value),
            Some(_) => {
                Err(self.diverged(&format!("the schedule's value for \"{}\" is outside its range", choice.name)))
            }
            None => Err(self.diverged(&format!("the schedule does not decide \"{}\"", choice.name))),
        }
    }
}
