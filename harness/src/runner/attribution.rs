//! What a program is working on, and which of those operations each request is for.
//!
//! A request does not name its resource. But the relay lets one operation at a time go to work, so a request is that
//! one's. Only a write that several operations watch for sets more than one going. The plan then says which object each
//! of them stands for.

use std::collections::{BTreeMap, HashMap};

use applyrace_engine::api::{Call, ReadBehaviour};
use applyrace_engine::history::{Label, LabelAction};

use super::event::{ApplyEvent, EventKind};
use super::operation::{ProviderCall, RunningOperation, RunningProvisioner};
use super::peer::CommandProcess;
use super::requests::{Arrival, Requests};
use super::{NodeId, OperationId, Ownership, PlannedOperation, PlannedOperations, RequestPattern};

pub(super) struct Attribution<'a> {
    /// `None` for a program that tells nothing of itself. All its requests are then those of the program as a whole.
    planned: Option<&'a PlannedOperations>,
    pub(super) running: BTreeMap<OperationId, RunningOperation>,
    /// Each operation that has ended, with the steps after which it did.
    ended: Vec<(NodeId, Vec<usize>)>,
    /// For an operation that ended while its start was waiting: whose start that really is.
    mistaken: HashMap<OperationId, OperationId>,
    /// How many slots the operations that have ended had, which the trial has yet to hear of.
    pub(super) freed_slots: usize,
    pub(super) freed_locks: Vec<u64>,
    /// The addresses of the operations that failed though the emulator had refused them nothing.
    pub(super) unexplained: Vec<String>,
    /// The addresses of the operations that failed as they broke a rule of the real system's.
    pub(super) against_rules: Vec<String>,
}

impl<'a> Attribution<'a> {
    /// `behaviour` is that of the program as a whole.
    pub(super) fn new(planned: Option<&'a PlannedOperations>, behaviour: ReadBehaviour) -> Self {
        let program = RunningOperation {
            planned: PlannedOperation { behaviour, ..PlannedOperation::default() },
            ..RunningOperation::default()
        };
        Self {
            planned,
            running: [(OperationId::default(), program)].into(),
            ended: Vec::new(),
            mistaken: HashMap::new(),
            freed_slots: 0,
            freed_locks: Vec::new(),
            unexplained: Vec::new(),
            against_rules: Vec::new(),
        }
    }

    /// Whether the program is carrying out a plan, whose operations are set going one at a time.
    pub(super) fn is_applying(&self) -> bool {
        self.planned.is_some()
    }

    fn explain_failure(&mut self, id: &OperationId) {
        let Some(RunningOperation { label: Some(label), conversations, .. }) = self.running.get(id) else { return };
        if conversations.values().any(|conversation| conversation.was_refused_nothing()) {
            self.unexplained.push(label.address.clone());
        } else if conversations.values().any(|conversation| conversation.has_broken_a_rule()) {
            self.against_rules.push(label.address.clone());
        }
    }

    /// For a program that has exited. The tool reports no end for the failed destroy of a deposed object.
    pub(super) fn explain_unended(&mut self) {
        for id in Vec::from_iter(self.running.keys().cloned()) {
            self.explain_failure(&id);
        }
    }

    /// Takes in an event that followed the steps `causes`.
    pub(super) fn read(&mut self, ApplyEvent { id, kind }: ApplyEvent, causes: &[usize]) {
        match kind {
            EventKind::Started { resource_type, action } => self.start(id, &resource_type, action),
            EventKind::Completed => self.end(id, causes),
            EventKind::Failed => {
                self.explain_failure(&id);
                self.end(id, causes);
            }
            EventKind::ProvisionerRuns(line) => {
                if let Some(provisioner) = self.at_address(&id).and_then(|operation| operation.provisioner.as_mut()) {
                    provisioner.command = line;
                }
            }
            EventKind::ProvisionerStarted => self.set_provisioner(&id, Some(RunningProvisioner::default())),
            EventKind::ProvisionerEnded => self.set_provisioner(&id, None),
        }
    }

    fn start(&mut self, id: OperationId, resource_type: &str, action: String) {
        let Some(all) = self.planned else { return };
        if self.running.contains_key(&id) {
            return;
        }
        let planned = all.by_id.get(&id).cloned().unwrap_or_else(|| (all.of_type)(resource_type));
        let mut causes = Vec::new();
        if let (Some(graph), Some(node)) = (&all.graph, planned.node) {
            let awaited = self.ended.iter().filter(|(earlier, _)| graph.must_precede(*earlier, node));
            causes.extend(awaited.flat_map(|(_, steps)| steps));
        }
        let label = Some(Label {
            action: if id.is_destroy() { LabelAction::Destroy } else { LabelAction::Other(action) },
            address: planned.name.clone().unwrap_or(id.address.clone()),
        });
        self.running.insert(id, RunningOperation { label, planned, causes, ..RunningOperation::default() });
    }

    /// Takes note that the provider has answered an operation's call.
    pub(super) fn returned(&mut self, id: &OperationId) {
        if let Some(operation) = self.running.get_mut(id)
            && matches!(operation.provider_call, ProviderCall::Running)
        {
            operation.provider_call = ProviderCall::Returned;
        }
    }

    fn end(&mut self, id: OperationId, causes: &[usize]) {
        let Some(ended) = self.running.remove(&id) else { return };
        if let Some(node) = ended.planned.node {
            self.ended.push((node, causes.iter().copied().chain(ended.last).collect()));
        }
        self.freed_slots += usize::from(ended.has_slot);
        self.freed_locks.extend(ended.held_lock);
        // Two destroys of like resources make the same call, so the one that ran may have been the other's. That shows
        // when one ends while its start still waits.
        let mut destroys = self.running.iter_mut().filter(|(other, _)| other.is_destroy());
        let ran = destroys.find(|(_, operation)| matches!(operation.provider_call, ProviderCall::Returned));
        if let (ProviderCall::Queued(start), Some((other, operation))) = (ended.provider_call, ran) {
            self.freed_slots += usize::from(std::mem::take(&mut operation.has_slot));
            self.freed_locks.extend(operation.held_lock.take());
            (operation.provider_call, operation.lock) = (ProviderCall::Queued(start), ended.lock);
            self.mistaken.insert(id, other.clone());
        }
    }

    /// The operation that is now thought to have sent what was put down to `sender`.
    pub(super) fn corrected(&mut self, mut sender: OperationId) -> OperationId {
        while let Some(other) = self.mistaken.remove(&sender) {
            sender = other;
        }
        sender
    }

    /// A provisioner's events do not say whether its resource is being created or destroyed.
    fn at_address(&mut self, id: &OperationId) -> Option<&mut RunningOperation> {
        self.running.iter_mut().find(|(running, _)| running.address == id.address).map(|(_, operation)| operation)
    }

    fn set_provisioner(&mut self, id: &OperationId, provisioner: Option<RunningProvisioner>) {
        let Some(operation) = self.at_address(id) else { return };
        operation.provisioner = provisioner;
        for conversation in operation.conversations.values_mut() {
            conversation.note_new_client();
        }
    }

    /// A command may send its first request before its provisioner's start has been read.
    pub(super) fn may_run_commands(&self) -> bool {
        self.planned.is_some_and(|planned| planned.may_run_commands)
    }

    /// Whether a request waits that no resource is known to have sent.
    pub(super) fn has_strays(&self) -> bool {
        self.running.get(&OperationId::default()).is_some_and(|program| program.waiting > 0)
    }

    /// The resource whose provisioner has this process, or else the one whose command line is most like its own.
    fn runner_of(&self, command: &CommandProcess) -> Option<OperationId> {
        let provisioners =
            || self.running.iter().filter_map(|(id, operation)| Some((id, operation.provisioner.as_ref()?)));
        if let Some((id, _)) = provisioners().find(|(_, provisioner)| provisioner.process.get() == Some(command.id)) {
            return Some(id.clone());
        }
        let unknown = || provisioners().filter(|(_, provisioner)| provisioner.process.get().is_none());
        let words = || command.words.iter().flat_map(|word| word.split_whitespace());
        let shared =
            |provisioner: &RunningProvisioner| words().filter(|word| provisioner.command.contains(word)).count();
        let (id, provisioner) = unknown().rev().max_by_key(|(_, provisioner)| shared(provisioner))?;
        // Until every command line has been read, a better match may come.
        if unknown().all(|(_, other)| !other.command.is_empty()) {
            provisioner.process.set(Some(command.id));
        }
        Some(id.clone())
    }

    /// The likeliest sender of each fresh request.
    pub(super) fn senders(&self, Requests { fresh, answered, .. }: &Requests) -> Vec<OperationId> {
        let is_at_work = |id: &&OperationId| {
            self.running.get(*id).is_some_and(|operation| matches!(operation.provider_call, ProviderCall::Running))
        };
        let at_work: Vec<&OperationId> = answered.iter().filter(is_at_work).collect();
        let sender = |arrival: &Arrival| match (&arrival.command, &at_work[..]) {
            (Some(command), _) => self.runner_of(command).unwrap_or_default(),
            (None, &[only]) => only.clone(),
            (None, _) => OperationId::default(),
        };
        let mut senders: Vec<OperationId> = fresh.iter().map(sender).collect();
        if at_work.len() < 2 {
            return senders;
        }
        // Requests for a resource's own object are placed first, and the others go to whoever is left.
        for needs_own_object in [true, false] {
            for (position, Arrival { call, command, .. }) in fresh.iter().enumerate() {
                if command.is_none() && senders[position].is_whole_program() {
                    senders[position] = self.likeliest(call, answered, &senders, needs_own_object).unwrap_or_default();
                }
            }
        }
        senders
    }

    /// Picks among the operations that have just been woken. `placed` are the senders of the other fresh requests.
    fn likeliest(
        &self,
        call: &Call,
        woken: &[OperationId],
        placed: &[OperationId],
        needs_own_object: bool,
    ) -> Option<OperationId> {
        let mut candidates = Vec::new();
        for (id, operation) in self.running.iter().rev().filter(|(id, _)| !id.is_whole_program() && woken.contains(id))
        {
            let ownership = operation.planned.ownership_of(call);
            let is_free = operation.waiting == 0 && !placed.contains(id);
            let can_send = match operation.pattern() {
                RequestPattern::Any => true,
                RequestPattern::OneByOne => is_free,
                RequestPattern::Command | RequestPattern::Silent => false,
            };
            if can_send && (ownership != Ownership::Foreign || !needs_own_object) {
                candidates
                    .push(((ownership == Ownership::Likely, is_free, operation.pattern() == RequestPattern::Any), id));
            }
        }
        candidates.into_iter().max_by_key(|(likelihood, _)| *likelihood).map(|(_, id)| id.clone())
    }

    /// The operations that are not held, and have no request among `senders`.
    pub(super) fn silent<'s>(
        &'s mut self,
        senders: &'s [OperationId],
    ) -> impl Iterator<Item = &'s mut RunningOperation> {
        let is_only = self.running.len() == 1;
        (self.running.iter_mut())
            .filter(move |(id, operation)| {
                (is_only || !id.is_whole_program()) && !operation.is_held() && !senders.contains(id)
            })
            .map(|(_, operation)| operation)
    }
}
