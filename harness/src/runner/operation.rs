//! What the program runner knows of one operation that has started.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use applyrace_engine::api::{Classifiers, Conversation, ReadBehaviour};
use applyrace_engine::gate::inbox::Lock;
use applyrace_engine::history::Label;
use applyrace_model::System;
use tokio::sync::oneshot;

use super::requests::Arrival;
use super::{PlannedOperation, RequestPattern};

/// Where the provider's part of an operation is.
#[derive(Default)]
pub(super) enum ProviderCall {
    /// The relay has no call of this operation to hold.
    #[default]
    Unheld,
    /// The relay holds its call. Sending the address lets it go.
    Held(oneshot::Sender<String>),
    /// Its start is a step that waits for the scheduler.
    Queued(oneshot::Sender<String>),
    Running,
    Returned,
}

/// A provisioner that is running.
#[derive(Default)]
pub(super) struct RunningProvisioner {
    /// Its command line, as the tool prints it. It is empty until then.
    pub(super) command: String,
    /// Its process, once that is known.
    pub(super) process: Cell<Option<u32>>,
}

#[derive(Default)]
pub(super) struct RunningOperation {
    /// `None` for the program as a whole.
    pub(super) label: Option<Label>,
    pub(super) planned: PlannedOperation,
    pub(super) provisioner: Option<RunningProvisioner>,
    pub(super) provider_call: ProviderCall,
    /// Whether it counts against the limit on parallelism.
    pub(super) has_slot: bool,
    /// The provider's mutex that it needs in order to start.
    pub(super) lock: Option<Lock>,
    /// The key of that mutex, once it has started.
    pub(super) held_lock: Option<u64>,
    /// What it has sent to each API.
    pub(super) conversations: BTreeMap<System, Box<dyn Conversation>>,
    /// The requests of its provisioner, while it waits for a slot.
    pub(super) deferred: Vec<Arrival>,
    /// The step that it last heard of.
    pub(super) last: Option<usize>,
    /// Each of its open watches holds a clone.
    pub(super) watches: Arc<()>,
    /// The steps that ended what it waited for. Only the last of them is seen to start it, and without
    /// the others the search would spend applies on trying to put it before them.
    pub(super) causes: Vec<usize>,
    /// How many of its requests are at the gate.
    pub(super) waiting: usize,
    /// Whether it has been silent for so long that it is no longer waited for.
    pub(super) is_overdue: bool,
}

impl RunningOperation {
    pub(super) fn pattern(&self) -> RequestPattern {
        if self.provisioner.is_some() { RequestPattern::Command } else { self.planned.pattern }
    }

    pub(super) fn behaviour(&self) -> ReadBehaviour {
        if self.provisioner.is_some() { ReadBehaviour::of_any_command() } else { self.planned.behaviour.clone() }
    }

    /// The operation as its steps name it. The program as a whole has the empty name.
    pub(super) fn name(&self) -> String {
        self.label.as_ref().map(ToString::to_string).unwrap_or_default()
    }

    pub(super) fn conversation(&mut self, system: System, classifiers: &Classifiers) -> &mut dyn Conversation {
        self.conversations.entry(system).or_insert_with(|| classifiers.conversation(system)).as_mut()
    }

    /// Whether it waits for the scheduler.
    pub(super) fn is_held(&self) -> bool {
        self.waiting > 0
            || !self.deferred.is_empty()
            || matches!(self.provider_call, ProviderCall::Held(_) | ProviderCall::Queued(_))
    }

    pub(super) fn is_watching(&self) -> bool {
        Arc::strong_count(&self.watches) > 1
    }
}
