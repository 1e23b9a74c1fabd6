//! Follows a trace as closely as it can, with one thing changed. Shrinking is made of these.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Choice, Scheduler, Step, StepId, Stop, Trace};

/// Keeps some steps back until another has happened, or nothing else is ready.
#[derive(Clone)]
pub struct HeldSteps {
    pub(crate) steps: Vec<StepId>,
    pub(crate) until: Option<StepId>,
}

/// With no trace to follow, it runs each operation to its end, with every choice at its minimum.
#[derive(Default)]
pub struct Guided {
    ranks: HashMap<StepId, usize>,
    /// A step that the trace lacks, such as one more poll, ranks with its operation's last.
    task_ranks: HashMap<u64, usize>,
    choices: HashMap<String, u64>,
    hold: Option<HeldSteps>,
}

impl Guided {
    pub(crate) fn along(trace: &Trace) -> Self {
        let steps = || trace.events.iter().map(|event| &event.step).zip(0..);
        Self {
            ranks: steps().map(|(step, rank)| (step.id, rank)).collect(),
            task_ranks: steps().map(|(step, rank)| (step.task, rank)).collect(),
            choices: trace.choices.iter().map(|(choice, value)| (choice.name.clone(), *value)).collect(),
            hold: None,
        }
    }

    /// Whenever it has the choice, it runs the operation that came later in the trace, to its end.
    pub(crate) fn against(trace: &Trace) -> Self {
        let backwards = trace.events.iter().rev().map(|event| event.step.task);
        Self { task_ranks: backwards.zip(0..).collect(), ..Self::default() }
    }

    pub(crate) fn choosing(mut self, choice: &Choice, value: u64) -> Self {
        self.choices.insert(choice.name.clone(), value);
        self
    }

    pub(crate) fn holding(self, hold: HeldSteps) -> Self {
        Self { hold: Some(hold), ..self }
    }
}

impl Scheduler for Guided {
    fn step(&mut self, ready: &[Arc<Step>]) -> Result<usize, Stop> {
        let rank = |step: &Step| {
            let is_held = self.hold.as_ref().is_some_and(|hold| hold.steps.contains(&step.id));
            (is_held, *self.ranks.get(&step.id).or(self.task_ranks.get(&step.task)).unwrap_or(&usize::MAX))
        };
        let taken = (0..ready.len()).min_by_key(|&position| rank(&ready[position])).unwrap_or(0);
        self.hold.take_if(|hold| hold.until == Some(ready[taken].id));
        Ok(taken)
    }

    fn choose(&mut self, choice: &Choice) -> Result<u64, Stop> {
        let [min, max] = choice.ends();
        Ok(self.choices.get(&choice.name).map_or(min, |&value| value.clamp(min, max)))
    }
}
