//! Follows a schedule that an earlier release saved.
//!
//! Each release may make steps of other requests, and name them otherwise. So a saved step is matched by its actor,
//! verb, object and written fields, and by its operation only if it names one. A step that the schedule does not list
//! goes as it comes, and a saved read that never comes is passed over. Every saved write must happen, in its turn.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use applyrace_model::Verb;

use super::dpor::listed;
use super::replay::{fits, fits_text};
use super::{Choice, ChoiceKind, SavedStep, Scheduler, Step, StepName, Stop};

/// The scheduler for such a schedule.
pub struct Migration<'a> {
    steps: &'a [SavedStep],
    choices: HashMap<&'a str, u64>,
    /// The saved steps that this trial has yet to take.
    remaining: VecDeque<&'a SavedStep>,
    /// The names of the saved choices that this trial has made.
    chosen: Vec<&'a str>,
    /// The name of the last step now, and the one that it was saved under. The names of its choices hold it.
    renamed: Option<(String, String)>,
    guesses: Vec<Guess>,
    /// How many of the guesses this trial has come to.
    guessed: usize,
}

/// A pick among steps that the schedule does not tell apart, such as two operations' reads of one object.
struct Guess {
    picked: usize,
    candidates: usize,
}

fn is_like(saved: &StepName, real: &StepName) -> bool {
    (&saved.actor, saved.verb, &saved.fields) == (&real.actor, real.verb, &real.fields)
        && fits_text(&saved.object, &real.object)
        && (saved.operation.is_empty() || fits_text(&saved.operation, &real.operation))
}

fn is_read(name: &StepName) -> bool {
    name.verb == Some(Verb::Get)
}

fn positions(ready: &[Arc<Step>], is_wanted: impl Fn(&Step) -> bool) -> Vec<usize> {
    (0..ready.len()).filter(|&position| is_wanted(&ready[position])).collect()
}

impl<'a> Migration<'a> {
    /// `choices` has the value of each saved choice, by its name.
    pub fn new(steps: &'a [SavedStep], choices: HashMap<&'a str, u64>) -> Self {
        let remaining = steps.iter().collect();
        Self { steps, choices, remaining, chosen: Vec::new(), renamed: None, guesses: Vec::new(), guessed: 0 }
    }

    /// Checks that the trial, now over, has had every saved write, fault and delay.
    pub fn finish(&self) -> Result<(), Stop> {
        if let Some(step) = self.remaining.iter().find(|step| !is_read(&step.name)) {
            return Err(self.diverged(&format!("the schedule has {}, but the trial has ended", step.name)));
        }
        match self.choices.iter().filter(|(name, value)| **value != 0 && !self.chosen.contains(name)).min() {
            Some((name, _)) => Err(self.diverged(&format!("the schedule decides \"{name}\", which never came up"))),
            None => Ok(()),
        }
    }

    /// Makes ready for another trial, with the last guess changed. False if every guess has been tried.
    pub fn guess_again(&mut self) -> bool {
        self.guesses.truncate(self.guessed);
        while self.guesses.pop_if(|guess| guess.picked + 1 == guess.candidates).is_some() {}
        let Some(last) = self.guesses.last_mut() else { return false };
        last.picked += 1;
        *self = Self { guesses: std::mem::take(&mut self.guesses), ..Self::new(self.steps, self.choices.clone()) };
        true
    }

    fn guess(&mut self, candidates: &[usize]) -> Option<usize> {
        if candidates.len() < 2 {
            return candidates.first().copied();
        }
        if self.guessed == self.guesses.len() {
            self.guesses.push(Guess { picked: 0, candidates: candidates.len() });
        }
        self.guessed += 1;
        candidates.get(self.guesses[self.guessed - 1].picked).copied()
    }

    fn is_listed(&self, step: &Step) -> bool {
        self.remaining.iter().any(|saved| is_like(&saved.name, &step.name))
    }

    /// A start that takes a slot could keep the right operation out. And where the schedule has starts, one that it
    /// lacks never happened, as when its apply was killed first.
    fn can_go_at_once(&self, step: &Step) -> bool {
        let is_a_start = |name: &StepName| name.verb.is_none() && name.actor == step.name.actor;
        let must_wait =
            is_a_start(&step.name) && (step.needs_slot() || self.steps.iter().any(|it| is_a_start(&it.name)));
        !must_wait && !self.is_listed(step)
    }

    /// The position of the ready step that is the saved one.
    fn find(&mut self, saved: &SavedStep, ready: &[Arc<Step>]) -> Option<usize> {
        let exact = positions(ready, |step| fits(&saved.name, &step.name));
        match exact.get(saved.rank.unwrap_or(0)) {
            Some(&position) => Some(position),
            None => self.guess(&positions(ready, |step| is_like(&saved.name, &step.name))),
        }
    }

    fn diverged(&self, how: &str) -> Stop {
        Stop::Diverged(format!("at step {}, {how}", self.steps.len() - self.remaining.len() + 1))
    }
}

impl Scheduler for Migration<'_> {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        self.renamed = None;
        loop {
            if let Some(position) = ready.iter().position(|step| self.can_go_at_once(step)) {
                return Ok(position);
            }
            let Some(&next) = self.remaining.front() else { return Ok(0) };
            if let Some(position) = self.find(next, ready) {
                self.remaining.pop_front();
                self.renamed = Some((ready[position].name.to_string(), next.name.to_string()));
                return Ok(position);
            }
            // The saved step has not come. Its operation may have yet to start.
            let starts = positions(ready, |step| step.name.verb.is_none() && !self.is_listed(step));
            if let Some(position) = self.guess(&starts) {
                return Ok(position);
            }
            if is_read(&next.name) {
                self.remaining.pop_front();
                continue;
            }
            // Its operation may be waiting for a read that is a step now, and looks like a later one of the schedule.
            let how = format!("the schedule has {}, but what waits is {}", next.name, listed(ready));
            return self.guess(&positions(ready, |step| is_read(&step.name))).ok_or_else(|| self.diverged(&how));
        }
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let name = match &self.renamed {
            Some((now, then)) if !matches!(choice.kind, ChoiceKind::Duration(_)) => choice.name.replace(now, then),
            _ => choice.name.clone(),
        };
        let [min, max] = choice.ends();
        let unused = self.choices.iter().filter(|(saved, _)| !self.chosen.contains(saved));
        let Some((&saved, &value)) = unused.filter(|(saved, _)| fits_text(saved, &name)).min() else { return Ok(min) };
        self.chosen.push(saved);
        if (min..=max).contains(&value) {
            Ok(value)
        } else {
            Err(self.diverged(&format!("the schedule's value for \"{}\" is outside its range", choice.name)))
        }
    }
}
