//! Puts questions to the scheduler under names that stay the same from trial to trial.

use std::collections::HashMap;
use std::sync::Arc;

use applyrace_model::{Span, Time};

use super::{Choice, ChoiceKind, Scheduler, Step, Stop};

/// Asks the scheduler, and records its choices.
pub struct Decider<'s> {
    scheduler: &'s mut dyn Scheduler,
    choices: Vec<(Choice, u64)>,
    asked: HashMap<String, u32>,
}

impl<'s> Decider<'s> {
    pub(crate) fn new(scheduler: &'s mut dyn Scheduler) -> Self {
        Self { scheduler, choices: Vec::new(), asked: HashMap::new() }
    }

    pub(crate) fn into_choices(self) -> Vec<(Choice, u64)> {
        self.choices
    }

    pub(crate) fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        self.scheduler.step(ready)
    }

    /// Asks the scheduler for a duration within a range.
    pub fn duration(&mut self, subject: &str, span: Span) -> Result<Time, Stop> {
        if span.min == span.max {
            return Ok(span.min);
        }
        self.choose(subject.to_owned(), ChoiceKind::Duration(span)).map(Time::millis)
    }

    /// Asks the scheduler a question of yes or no.
    pub fn flag(&mut self, subject: String, kind: ChoiceKind) -> Result<bool, Stop> {
        Ok(self.choose(subject, kind)? == 1)
    }

    fn choose(&mut self, subject: String, kind: ChoiceKind) -> Result<u64, Stop> {
        let count = self.asked.entry(subject.clone()).and_modify(|count| *count += 1).or_insert(1);
        let choice = Choice::new(kind, subject, *count);
        let value = self.scheduler.choose(&choice)?;
        self.choices.push((choice, value));
        Ok(value)
    }
}
