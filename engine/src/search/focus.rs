//! Spends a sampler's choices only on steps that have been seen to race.
//!
//! A uniform choice rarely holds one request back while ten unrelated ones go. Letting those go at
//! once turns that into a single coin toss.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Choice, Scheduler, Step, StepId, Stop, Trace};

/// For each step seen so far, whether it has ever conflicted with one that it could be swapped with.
#[derive(Default)]
pub struct Contention(HashMap<StepId, bool>);

impl Contention {
    /// Records which steps raced in a trial.
    pub fn learn(&mut self, trace: &Trace) {
        for instant in trace.instants() {
            let leads_to = instant.closure(|position| instant.causes(position));
            for (later, event) in instant.events.iter().enumerate() {
                self.0.entry(event.step.id).or_insert(event.step.needs_slot());
                for &earlier in instant.conflicts[later].iter().filter(|&&earlier| !leads_to.before(earlier, later)) {
                    self.0.extend([(event.step.id, true), (instant.events[earlier].step.id, true)]);
                }
            }
        }
    }
}

/// A sampler that is asked only about steps that have been seen to race.
pub struct Focused<'a> {
    /// What earlier trials have shown.
    pub contention: &'a Contention,
    /// Makes the choices that are left.
    pub sampler: &'a mut dyn Scheduler,
}

impl Scheduler for Focused<'_> {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        match ready.iter().position(|step| self.contention.0.get(&step.id) == Some(&false)) {
            Some(uncontended) => Ok(uncontended),
            None => self.sampler.step(ready),
        }
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        self.sampler.choose(choice)
    }
}
