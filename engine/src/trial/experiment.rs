//! All that the trials of one strategy are made of.

use std::any::Any;

use applyrace_model::ScenarioPart;

use crate::actor::Actor;
use crate::api::Api;
use crate::checker::Checker;
use crate::condition::Condition;
use crate::gate::filters::Filter;
use crate::history::{Note, Redactor, Reference};
use crate::search::Independence;

/// The actors, filters and checkers of one strategy.
#[derive(Default)]
pub struct Experiment {
    /// In the order in which they are asked.
    pub filters: Vec<Box<dyn Filter>>,
    /// Everything that sends requests.
    pub actors: Vec<Box<dyn Actor>>,
    /// What judges each trial.
    pub checkers: Vec<Box<dyn Checker>>,
    /// The operations that wait for a condition.
    pub triggers: Vec<Trigger>,
    /// Set once two orders have been seen to end differently.
    pub reference: Option<Reference>,
    /// How many trials to run, unless the user says otherwise.
    pub budget: Budget,
    /// Absent if the steps do not say all that led to them, so that none can be taken for independent.
    pub independence: Option<Independence>,
    /// Sets of resources whose order is thought to matter, by their addresses. A search for a verdict tries those first.
    pub suspects: Vec<Vec<String>>,
    /// Whether an order could delete data that no plan shows. The search then leaves none untried.
    pub may_lose_data: bool,
    /// What is known before any trial.
    pub notes: Vec<Note>,
    /// Each should come into play. A misspelt object is the usual reason why one does not.
    pub parts: Vec<ScenarioPart>,
    /// Knows the secrets that must stay out of reports.
    pub redactor: Redactor,
    /// Words how to make one resource wait for another, in the terms of the program that applies them.
    pub edge_advice: Option<EdgeAdvice>,
}

/// Takes the addresses of a resource and of the one that it needs. It gives `None` if no edge can join them.
pub(crate) type EdgeAdvice = fn(&str, &str) -> Option<String>;

impl Experiment {
    /// Lets the search run independent groups side by side. Call it once every checker is there.
    pub fn allow_groups(&mut self, slots: Option<usize>) {
        let conditions = self.checkers.iter().filter_map(|checker| checker.combines()).cloned().collect();
        self.independence = Some(Independence { conditions, slots });
    }
}

/// An API that brings its own parts to each experiment that it is in.
pub trait ApiWithParts: Api + Any {
    /// Its filters are asked after all others.
    fn filters(&self) -> Vec<Box<dyn Filter>> {
        Vec::new()
    }

    /// The stand-ins for whatever acts by itself in the real system.
    fn actors(&self) -> Vec<Box<dyn Actor>> {
        Vec::new()
    }

    /// What must hold of its objects.
    fn checkers(&self) -> Vec<Box<dyn Checker>> {
        Vec::new()
    }
}

/// An operation's `when`.
pub struct Trigger {
    /// The name of the actor.
    pub actor: String,
    /// The name of the operation that waits.
    pub operation: String,
    /// What it waits for.
    pub when: Condition,
}

/// How far the gate decides the order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Control {
    /// Every actor runs in process, and sends the same again whenever it gets the same replies.
    #[default]
    Exact,
    /// Programs send the requests. That they repeat themselves has to be checked, and a hang takes minutes.
    Observed,
}

/// How many trials, unless the user says.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub(crate) control: Control,
    /// For the exhaustive search.
    pub(crate) search: u64,
    pub(crate) samples: u64,
    /// Random trials beside an exhaustive search. They give a rate, and would expose an unsound reduction.
    pub cross_checks: u64,
    /// Whether the search ends with the first order backwards. That would expose most conflicts that were missed.
    pub tries_reverse: bool,
    /// Whether samples come out of what the search has left, and not on top of it.
    pub is_total: bool,
}

impl Budget {
    /// A trial of a real program takes fifty times as long.
    pub const FOR_PROGRAMS: Self = Self {
        control: Control::Observed,
        search: 200,
        samples: 30,
        cross_checks: 0,
        tries_reverse: false,
        is_total: false,
    };
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            control: Control::Exact,
            search: 1000,
            samples: 200,
            cross_checks: 20,
            tries_reverse: false,
            is_total: false,
        }
    }
}
