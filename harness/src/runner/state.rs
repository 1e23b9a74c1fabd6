//! All that is known of a running program, and whether that shows it to be at rest. It does no I/O.
//!
//! A program is at rest when it has sent all that it can. During an apply, that is mostly known from the events alone:
//! the one operation at work has sent its next request, or it has ended and all that waited for it is held.

use std::time::Duration;

use applyrace_engine::actor::ActorContext;
use applyrace_engine::api::ReadBehaviour;
use applyrace_engine::gate::inbox::Message;
use applyrace_engine::history::{Attempt, Failure, Note};
use applyrace_model::ReasonKind;

use super::attribution::Attribution;
use super::event::ApplyEvent;
use super::operation::{ProviderCall, RunningOperation};
use super::relayed_apply::RelayedApply;
use super::requests::Requests;
use super::{OperationId, PlannedOperations, RequestPattern};
use crate::relay::RelayEvent;

/// A client that watches looks at its cache every 100 ms, so it may act a while after its event.
const WATCH_GRACE: Duration = Duration::from_millis(350);
/// Most providers sleep for at most 10 seconds between two polls.
const POLL_PATIENCE: Duration = Duration::from_secs(15);
/// How long a command may sleep with no request at all.
const COMMAND_PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct ProgramState<'p> {
    pub(super) attribution: Attribution<'p>,
    pub(super) requests: Requests,
    /// `None` for a command that has no providers.
    pub(super) apply: Option<RelayedApply<'p>>,
    /// The steps that gave the last replies.
    pub(super) causes: Vec<usize>,
}

impl<'p> ProgramState<'p> {
    pub(super) fn new(
        planned: Option<&'p PlannedOperations>,
        behaviour: ReadBehaviour,
        has_providers: bool,
        context: &ActorContext,
    ) -> Self {
        Self {
            attribution: Attribution::new(planned, behaviour),
            requests: Requests::default(),
            apply: has_providers.then(|| RelayedApply::new(planned, context)),
            causes: context.requester.after.clone(),
        }
    }

    /// Takes in a line of an apply's output. True if it says that an operation or a provisioner has moved on.
    pub(super) fn read(&mut self, line: &[u8]) -> bool {
        let Some(event) = ApplyEvent::parse(line) else { return false };
        if let Some(apply) = &mut self.apply {
            apply.read(&event, &self.attribution);
        }
        self.attribution.read(event, &self.causes);
        true
    }

    /// Takes in what the relay has told.
    pub(super) fn take_in(&mut self, events: Vec<RelayEvent>) {
        if let Some(apply) = &mut self.apply {
            apply.take_in(events, &mut self.attribution);
        }
    }

    /// Takes note that an operation is at work again, after the step at `position` or else after its last.
    pub(super) fn wake(&mut self, id: OperationId, position: Option<usize>) {
        if self.attribution.is_applying()
            && position.is_some()
            && let Some(operation) = self.attribution.running.get_mut(&id)
        {
            operation.last = position;
        }
        self.requests.answered.push(id);
    }

    /// Whether the operation that was at work has ended, and the relay holds each that is left.
    pub(super) fn has_handed_over(&self) -> bool {
        let mut operations = self.attribution.running.iter().filter(|(id, _)| !id.is_whole_program());
        self.requests.answered.iter().all(|id| !self.attribution.running.contains_key(id))
            && self.apply.as_ref().is_some_and(RelayedApply::has_started_all)
            && operations.clone().next().is_some()
            && operations.all(|(_, operation)| operation.is_held() && operation.provisioner.is_none())
    }

    /// Whether each resource that had a reply has sent its next request. None has then ended, so none can have started.
    pub(super) fn has_carried_on(&self) -> bool {
        let Requests { fresh, answered, .. } = &self.requests;
        let is_one_by_one = |id: &OperationId| {
            self.attribution.running.get(id).is_some_and(|operation| operation.pattern() == RequestPattern::OneByOne)
        };
        !fresh.is_empty()
            && fresh.len() == answered.len()
            && answered.iter().all(is_one_by_one)
            && self.attribution.senders(&self.requests).iter().all(|id| answered.contains(id))
    }

    /// Whether a program whose threads have been asleep for `lull` is at rest. An operation that sleeps is waited for, so
    /// that its next request can be put anywhere in the order: a real delay makes a race rarer, and does not remove it.
    pub(super) fn is_accounted_for(
        &mut self,
        lull: Duration,
        is_provider_busy: bool,
        context: &ActorContext,
    ) -> Attempt<bool> {
        let (senders, is_watching) = (self.attribution.senders(&self.requests), self.requests.is_watching());
        let is_starting = |operation: &RunningOperation| matches!(operation.provider_call, ProviderCall::Held(_));
        let has_requests = self.requests.any_waits() || self.attribution.running.values().any(is_starting);
        let has_strays = senders.contains(&OperationId::default()) || self.attribution.has_strays();
        // A provider that plans is done soon, unless it waits for a request of its own.
        if self.attribution.is_applying() && is_provider_busy && !has_strays {
            if lull <= POLL_PATIENCE || !has_requests {
                return Ok(false);
            }
            let why = "a provider was silent for 15 seconds, so the orders that wait for it were not tried";
            context.tell(Message::Note(Note::Doubt(ReasonKind::ProgramSilent.because(why))));
        }
        let mut is_accounted_for = true;
        for operation in self.attribution.silent(&senders).filter(|operation| !operation.is_overdue) {
            for conversation in operation.conversations.values_mut() {
                conversation.note_sleep();
            }
            let patience = patience(operation);
            match operation.pattern() {
                RequestPattern::Any | RequestPattern::Command if is_watching && lull > WATCH_GRACE => {}
                RequestPattern::Any if operation.label.is_none() && lull > COMMAND_PATIENCE => {
                    return Err(Failure::HarnessError(ReasonKind::NeverEnds.because(
                        "it never ends: it has been asleep for a minute with no request; make it finish by itself",
                    )));
                }
                // A command may sleep for long, and is waited for, unless it may have sent what nobody is known to have.
                RequestPattern::Command if !has_strays => is_accounted_for = false,
                RequestPattern::OneByOne | RequestPattern::Any | RequestPattern::Command
                    if has_requests && lull > patience =>
                {
                    operation.is_overdue = true;
                    context.tell(Message::Note(Note::Doubt(ReasonKind::ProgramSilent.because(format!(
                        "\"{}\" sent nothing for {} seconds, so the orders that wait for it were not tried",
                        operation.name(),
                        patience.as_secs()
                    )))));
                }
                _ => is_accounted_for = false,
            }
        }
        Ok(is_accounted_for && (has_requests || is_watching))
    }
}

/// How long an operation is waited for while others have requests at the gate.
fn patience(operation: &RunningOperation) -> Duration {
    if operation.pattern() != RequestPattern::OneByOne {
        return POLL_PATIENCE;
    }
    let between_calls = operation.conversations.values().find_map(|conversation| conversation.longest_pause());
    between_calls.or(operation.planned.longest_first_pause).unwrap_or(POLL_PATIENCE)
}
