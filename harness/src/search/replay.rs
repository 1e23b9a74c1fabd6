//! Follows a saved schedule exactly, or says where it cannot.

use std::collections::HashMap;
use std::sync::Arc;

use super::dpor::listed;
use super::{Choice, Scheduler, Step, StepName, Stop};

pub(crate) struct Replay<'a> {
    steps: &'a [StepName],
    taken: usize,
    choices: HashMap<&'a str, u64>,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(steps: &'a [StepName], choices: HashMap<&'a str, u64>) -> Self {
        Self { steps, taken: 0, choices }
    }

    /// Checks that the trial, now over, used the whole schedule.
    pub(crate) fn finish(&self) -> Result<(), Stop> {
        match (self.steps.get(self.taken), self.choices.keys().min()) {
            (Some(step), _) => Err(self.diverged(&format!("the schedule has {step}, but the trial has ended"))),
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
        let Some(position) = ready.iter().position(|step| Some(&step.name) == wanted) else {
            let wanted = wanted.map_or("ended".to_owned(), StepName::to_string);
            return Err(self.diverged(&format!("the schedule has {wanted}, but what waits is {}", listed(ready))));
        };
        self.taken += 1;
        Ok(position)
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let [min, max] = choice.ends();
        match self.choices.remove(choice.name.as_str()) {
            Some(value) if (min..=max).contains(&value) => Ok(value),
            Some(_) => {
                Err(self.diverged(&format!("the schedule's value for \"{}\" is outside its range", choice.name)))
            }
            None => Err(self.diverged(&format!("the schedule does not decide \"{}\"", choice.name))),
        }
    }
}
