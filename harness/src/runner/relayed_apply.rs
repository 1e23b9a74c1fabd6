//! Follows an apply through the calls that the relay holds, to know when the tool has started all that it can.

use std::collections::HashSet;

use applyrace_engine::actor::ActorContext;
use applyrace_model::Time;

use super::addresses::Addresses;
use super::attribution::Attribution;
use super::event::{ApplyEvent, EventKind};
use super::graph_progress::GraphProgress;
use super::operation::ProviderCall;
use super::{NodeId, OperationId, PlannedOperations};
use crate::relay::{HeldOperation, Reach, RelayEvent, ResourceAction, Returned};

pub(super) struct RelayedApply<'p> {
    /// With a plan, the operations on a server are held. Without one, all of them go as they come.
    planned: Option<&'p PlannedOperations>,
    context: ActorContext,
    addresses: Addresses,
    progress: Option<GraphProgress<'p>>,
    /// How many operations have been held, or have ended without that.
    seen: usize,
    /// The virtual time that sleeps had taken when the last step was answered.
    delay: Time,
}

impl<'p> RelayedApply<'p> {
    pub(super) fn new(planned: Option<&'p PlannedOperations>, context: &ActorContext) -> Self {
        Self {
            planned,
            context: context.clone(),
            addresses: Addresses::default(),
            progress: planned.and_then(GraphProgress::of),
            seen: 0,
            delay: context.delay(),
        }
    }

    fn node(&self, id: &OperationId) -> Option<NodeId> {
        self.planned?.by_id.get(id)?.node
    }

    fn on_node(&mut self, id: &OperationId, act: impl FnOnce(&mut GraphProgress<'p>, NodeId)) {
        if let (Some(node), Some(progress)) = (self.node(id), &mut self.progress) {
            act(progress, node);
        }
    }

    /// Takes in a line of the tool's output. Call it before `attribution` has read the same.
    pub(super) fn read(&mut self, event: &ApplyEvent, attribution: &Attribution<'_>) {
        self.addresses.read(event, self.planned);
        let operation = attribution.running.get(&event.id);
        let was_never_held = operation.is_some_and(|operation| matches!(operation.provider_call, ProviderCall::Unheld));
        match event.kind {
            EventKind::Started { .. } => return self.on_node(&event.id, GraphProgress::announce),
            EventKind::Completed => self.on_node(&event.id, GraphProgress::complete),
            EventKind::Failed => self.on_node(&event.id, GraphProgress::stop),
            _ => return,
        }
        self.seen += usize::from(was_never_held);
    }

    /// Takes in what the relay has told since the last time.
    pub(super) fn take_in(&mut self, events: Vec<RelayEvent>, attribution: &mut Attribution<'_>) {
        for event in events {
            match event {
                // Where nothing is held, only an operation that makes values up needs its address.
                RelayEvent::Prelude { effect, .. } if self.planned.is_none() && effect != Reach::MadeUp => {}
                RelayEvent::Prelude { pass, .. } => self.addresses.add_prelude(pass),
                RelayEvent::Operation(call)
                    if self.planned.is_none() && Reach::of(&call.resource_type) != Reach::MadeUp =>
                {
                    call.start.send(String::new()).ok();
                }
                RelayEvent::Operation(call) => self.addresses.add_call(call),
                RelayEvent::Returned(Returned { address, work }) => {
                    attribution.returned(&OperationId::new(&address, matches!(work, ResourceAction::Destroy(_))));
                }
            }
        }
        let paired = self.addresses.advance();
        self.dispatch(paired, attribution);
    }

    fn dispatch(&mut self, paired: Vec<(OperationId, HeldOperation)>, attribution: &mut Attribution<'_>) {
        for (id, call) in paired {
            let is_scheduled = Reach::of(&call.resource_type) == Reach::Remote && !id.is_whole_program();
            match attribution.running.get_mut(&id) {
                // A deposed object's destroy finds another call held already, and goes with that.
                Some(operation) if is_scheduled && matches!(operation.provider_call, ProviderCall::Unheld) => {
                    (operation.provider_call, operation.lock) = (ProviderCall::Held(call.start), call.lock);
                    self.seen += 1;
                    self.on_node(&id, GraphProgress::stop);
                }
                _ => {
                    let (now, mut until) = (self.delay, self.delay + call.sleep);
                    self.on_node(&id, |progress, node| until = progress.sleep(node, now, call.sleep));
                    self.context.delay_until(until);
                    call.start.send(id.address).ok();
                }
            }
        }
    }

    /// Takes note that the tool's threads are asleep. False if this sets the tool going again.
    pub(super) fn settle(&mut self, attribution: &mut Attribution<'_>, is_provider_busy: bool) -> bool {
        if !self.addresses.is_idle() {
            let paired = self.addresses.settle();
            self.dispatch(paired, attribution);
            return false;
        }
        if !is_provider_busy && let Some(progress) = &mut self.progress {
            let held = attribution.running.values().filter(|it| !matches!(it.provider_call, ProviderCall::Unheld));
            let held: HashSet<NodeId> = held.filter_map(|operation| operation.planned.node).collect();
            progress.skip_unannounced(|node| held.contains(&node));
        }
        true
    }

    /// Whether the tool is known to have started all that it can.
    pub(super) fn has_started_all(&self) -> bool {
        let has_seen_all = self.planned.is_some_and(|planned| self.seen >= planned.count);
        (has_seen_all || self.progress.as_ref().is_some_and(GraphProgress::is_quiet)) && self.addresses.is_idle()
    }

    /// How long the sleeps that an operation has waited for took.
    pub(super) fn slept_before(&self, id: &OperationId) -> Time {
        self.progress.as_ref().zip(self.node(id)).map_or(self.delay, |(progress, node)| progress.delay(node))
    }

    pub(super) fn begin_turn(&mut self) {
        self.delay = self.context.delay();
    }
}
