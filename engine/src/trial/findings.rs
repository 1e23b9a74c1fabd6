//! Adds up what the checkers find in one trial.

use std::rc::Rc;

use applyrace_model::{InconclusiveReason, Time};

use crate::checker::{Finding, Moment};
use crate::history::{Breach, EndState, Halt, History, Note, Outage, Outcome, Point, Reference};

#[derive(Default)]
pub(super) struct TrialFindings {
    outages: Vec<Outage>,
    broken: Vec<Breach>,
    losses: Vec<Breach>,
    end: Option<Rc<EndState>>,
    /// The first thing that could not be told.
    unknown: Option<InconclusiveReason>,
}

impl TrialFindings {
    pub(super) fn add(&mut self, finding: Finding, at: Moment, here: Point, history: &mut History) -> Result<(), Halt> {
        match finding {
            Finding::Holds(_) if at == Moment::End => {}
            Finding::Holds(name) => {
                if let Some(outage) = self.open_outage(&name) {
                    outage.to = Some(here);
                }
            }
            Finding::Broken(breach) if at == Moment::End => self.broken.push(breach),
            Finding::Broken(breach) if self.open_outage(&breach.name).is_some() => {}
            Finding::Broken(breach) => self.outages.push(Outage { breach, from: here, to: None }),
            Finding::Down { breach, from, to } => {
                let after = |position: usize| Point { steps: position + 1, time: history.records[position].elapsed };
                self.outages.push(Outage { breach, from: after(from), to: Some(after(to)) });
            }
            Finding::Lost(breach) => self.losses.push(breach),
            Finding::Ends(end) => self.end = Some(Rc::new(end)),
            Finding::Unknown(why) => drop(self.unknown.get_or_insert(why)),
            Finding::Void(why) => return Err(Halt::Unjudged(why)),
            Finding::Doubt(why) => drop(history.notes.insert(Note::Doubt(why))),
            Finding::Caveat(caveat) => drop(history.notes.insert(Note::Caveat(caveat))),
        }
        Ok(())
    }

    fn open_outage(&mut self, name: &str) -> Option<&mut Outage> {
        self.outages.iter_mut().find(|outage| outage.breach.name == name && outage.to.is_none())
    }

    pub(super) fn longest_outage(&self, now: Time) -> Time {
        let length = |outage: &Outage| outage.to.map_or(now, |to| to.time) - outage.from.time;
        self.outages.iter().map(length).max().unwrap_or_default()
    }

    /// Once the end has been checked. What is unknown can hide a failure, but cannot undo one.
    pub(super) fn take_outcome(&mut self, history: &History, reference: Option<&Reference>) -> Result<Outcome, Halt> {
        let (errors, broken) = (history.errors().cloned().collect(), std::mem::take(&mut self.broken));
        let (outages, losses) = (self.outages.clone(), std::mem::take(&mut self.losses));
        let of_each = history.actors.iter().zip(&history.failures);
        let erring_actors =
            of_each.flat_map(|(actor, errors)| std::iter::repeat_n(actor.clone(), errors.len())).collect();
        let mut outcome = Outcome { errors, erring_actors, broken, outages, losses, end: None };
        let end = self.end.take();
        if !outcome.class().is_wrong() {
            outcome.end = end;
        }
        outcome.broken.extend(reference.zip(outcome.end.as_ref()).and_then(|(reference, end)| reference.breach(end)));
        match self.unknown.take() {
            Some(why) if !outcome.class().is_wrong() => Err(Halt::Unjudged(why)),
            _ => Ok(outcome),
        }
    }
}
