//! Puts questions to the scheduler under names that stay the same from trial to trial.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_scenarios::{Span, Time};

use crate::search::{Choice, ChoiceKind, Scheduler, Step, Stop};

pub(crate) struct Decider<'s> {
    scheduler: &'s mut dyn Scheduler,
    choices: Vec<(Choice, u64)>,
    asked: HashMap<String, u32>,
}

impl<'s> Decider<'s> {
    pub(super) fn new(scheduler: &'s mut dyn Scheduler) -> Self {
        Self { scheduler, choices: Vec::new(), asked: HashMap::new() }
    }

    pub(super) fn into_choices(self) -> Vec<(Choice, u64)> {
        self.choices
    }

    pub(super) fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        self.scheduler.step(ready)
    }

    pub(crate) fn duration(&mut self, name: &str, span: Span) -> Result<Time, Stop> {
        if span.min == span.max {
            return Ok(span.min);
        }
        self.choose(name.to_owned(), ChoiceKind::Duration(span)).map(Time::millis)
    }

    pub(crate) fn flag(&mut self, name: String, kind: ChoiceKind) -> Result<bool, Stop> {
        Ok(self.choose(name, kind)? == 1)
    }

    fn choose(&mut self, name: String, kind: ChoiceKind) -> Result<u64, Stop> {
        let count = self.asked.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        let choice = Choice { name: if *count == 1 { name } else { format!("{name} #{count}") }, kind };
        let value = self.scheduler.choose(&choice)?;
        self.choices.push((choice, value));
        Ok(value)
    }
}
