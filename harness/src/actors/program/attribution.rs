//! What a program is working on, and which of those operations each request is for.
//!
//! Terraform's requests do not name their resource. Behind the relay, one operation is at work at a time, and a request
//! is that one's. Without the relay it is a guess: `apply -json` says which resources are running, and the plan says
//! which object each one stands for.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use applyrace_model::json::entries;
use applyrace_model::providers::{self, Requests};
use applyrace_model::{System, Verb};
use applyrace_terraform::{Claim, Extent, Node};
use tokio::sync::oneshot;

use super::cloud::CloudCalls;
use super::event::{ApplyEvent, EventKind};
use super::exchanges::Exchanges;
use super::expected::{Expected, Key, Resource};
use super::habits::Habits;
use super::peer::CommandProcess;
use super::requests::Arrival;
use crate::api::Call;
use crate::api::aws::Lock;
use crate::api::kubernetes::{conflicts, request};
use crate::history::{Action, Label};
use crate::search::Footprint;

/// The types whose arguments name the kind.
const ANY_KIND: [&str; 6] = [
    "kubectl_manifest",
    "kubernetes_annotations",
    "kubernetes_labels",
    "kubernetes_manifest",
    "kubernetes_resource",
    "kubernetes_resources",
];

/// Where the provider's part of an operation is.
#[derive(Default)]
pub(super) enum Stage {
    /// There is no relay, or it has no call of this operation to hold.
    #[default]
    Unheld,
    /// The relay holds its call. Sending the address lets it go.
    Held(oneshot::Sender<String>),
    /// Its start is a step that waits for the scheduler.
    Queued(oneshot::Sender<String>),
    Running,
    Returned,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum RequestPattern {
    /// One request at a time, as the kubernetes provider's resources send them.
    OneByOne,
    /// Any requests, several at once.
    #[default]
    Any,
    /// A provisioner's command, whose requests are known by the process that sent them.
    Command,
    /// No calls, as in a sleep.
    Elsewhere,
}

#[derive(Default)]
pub(super) struct Operation {
    /// `None` for the program as a whole.
    pub(super) label: Option<Label>,
    pub(super) pattern: RequestPattern,
    /// While a provisioner runs: its command line as the tool prints it, and its process once that is known.
    command: String,
    process: Cell<Option<u32>>,
    /// The pattern to go back to after a provisioner.
    own_pattern: RequestPattern,
    claims: Vec<Claim>,
    pub(super) node: Option<Node>,
    pub(super) stage: Stage,
    /// Whether it counts against the limit on parallelism.
    pub(super) has_slot: bool,
    /// The provider's mutex that it needs, and once it has started, has.
    pub(super) lock: Option<Lock>,
    pub(super) held_lock: Option<u64>,
    pub(super) cloud: CloudCalls,
    pub(super) is_in_aws: bool,
    /// The requests of its provisioner, while it waits for a slot.
    pub(super) deferred: Vec<Arrival>,
    /// The step that it last heard of.
    pub(super) last: Option<usize>,
    /// Each of its open watches holds a clone.
    pub(super) watches: Arc<()>,
    /// Whether it may be of any kind, as the plan does not say.
    has_unknown_kind: bool,
    /// The steps that ended what it waited for. Only the last of them is seen to start it, and without
    /// the others the search would spend applies on trying to put it before them.
    pub(super) causes: Vec<usize>,
    /// Its requests at the gate.
    pub(super) waiting: usize,
    /// Whether it has been seen asleep since its last request.
    pub(super) has_slept: bool,
    /// Whether it is no longer waited for.
    pub(super) is_overdue: bool,
    pub(super) exchanges: Exchanges,
    habits: Habits,
    /// Whether it asks which kinds there are before its first request.
    pub(super) begins_with_discovery: bool,
}

pub(super) struct Attribution<'a> {
    /// `None` for a program that tells nothing of itself.
    expected: Option<&'a Expected>,
    pub(super) running: BTreeMap<Key, Operation>,
    /// Each operation that has ended, with the steps after which it did.
    ended: Vec<(Node, Vec<usize>)>,
    /// For an operation that ended with a request waiting, whose that request is.
    mistaken: HashMap<Key, Key>,
    /// Whether the relay holds the operations.
    pub(super) is_exact: bool,
    /// The slots of the operations that have ended, which the trial has yet to hear of.
    pub(super) freed_slots: usize,
    pub(super) freed_locks: Vec<u64>,
    /// The addresses of the operations that failed though AWS had refused them nothing.
    pub(super) unexplained: Vec<String>,
}

impl<'a> Attribution<'a> {
    pub(super) fn new(expected: Option<&'a Expected>, is_relayed: bool, habits: Habits) -> Self {
        Self {
            is_exact: is_relayed && expected.is_some(),
            freed_slots: 0,
            freed_locks: Vec::new(),
            unexplained: Vec::new(),
            expected,
            ended: Vec::new(),
            mistaken: HashMap::new(),
            running: [(Key::default(), Operation { habits, ..Operation::default() })].into(),
        }
    }

    pub(super) fn reads_events(&self) -> bool {
        self.expected.is_some()
    }

    /// Takes in an event that followed the steps `causes`.
    pub(super) fn read(&mut self, ApplyEvent { key, kind }: ApplyEvent, causes: &[usize]) {
        match kind {
            EventKind::Started { resource_type, action } => self.start(key, &resource_type, action),
            EventKind::Completed => self.end(key, causes),
            EventKind::Failed => {
                let failed = self.running.get(&key).filter(|it| it.cloud.was_refused_nothing());
                self.unexplained.extend(failed.and_then(|it| it.label.as_ref()).map(|label| label.address.clone()));
                self.end(key, causes);
            }
            EventKind::ProvisionerRuns(line) => {
                self.provisioning(&key.0).into_iter().for_each(|operation| operation.command = line.clone());
            }
            EventKind::ProvisionerStarted | EventKind::ProvisionerEnded => {
                if let Some(operation) = self.provisioning(&key.0) {
                    let has_started = matches!(kind, EventKind::ProvisionerStarted);
                    operation.pattern = if has_started { RequestPattern::Command } else { operation.own_pattern };
                    (operation.command, operation.process, operation.cloud) = Default::default();
                }
            }
        }
    }

    fn start(&mut self, key: Key, resource_type: &str, action: String) {
        let Some(expected) = self.expected.filter(|_| !self.is_exact || !self.running.contains_key(&key)) else {
            return;
        };
        let pattern = match providers::of_type(resource_type).map(|provider| provider.requests) {
            Some(Requests::OneByOne) => RequestPattern::OneByOne,
            Some(Requests::SideBySide) => RequestPattern::Any,
            Some(Requests::None) | None => RequestPattern::Elsewhere,
        };
        let Resource { name, claims, node, habits, .. } = expected.resources.get(&key).cloned().unwrap_or_default();
        let is_awaited = |earlier: Node| {
            expected.graph.as_ref().zip(node).is_some_and(|(graph, node)| graph.must_precede(earlier, node))
        };
        let awaited = self.ended.iter().filter(|(earlier, _)| is_awaited(*earlier));
        let causes = awaited.flat_map(|(_, steps)| steps).copied().collect();
        let label = Some(Label {
            action: if key.1 { Action::Destroy } else { Action::Other(action) },
            address: name.unwrap_or(key.0.clone()),
        });
        let has_unknown_kind = claims.is_empty() && ANY_KIND.contains(&resource_type);
        let operation = Operation {
            label,
            pattern,
            own_pattern: pattern,
            claims,
            node,
            causes,
            has_unknown_kind,
            is_in_aws: providers::is_in_aws(resource_type),
            // Without the relay, whose a request is, is a guess.
            habits: if self.is_exact { habits } else { Habits::default() },
            begins_with_discovery: ANY_KIND.contains(&resource_type)
                || ["helm_release", "kubernetes_env"].contains(&resource_type),
            ..Operation::default()
        };
        self.running.insert(key, operation);
    }

    pub(super) fn returned(&mut self, key: &Key) {
        if let Some(operation) = self.running.get_mut(key).filter(|it| matches!(it.stage, Stage::Running)) {
            operation.stage = Stage::Returned;
        }
    }

    /// Two resources for one object send the same requests, so they may have been mixed up. That shows when one ends
    /// while a request waits in its name.
    fn end(&mut self, key: Key, causes: &[usize]) {
        let Some(ended) = self.running.remove(&key) else { return };
        self.ended.extend(ended.node.map(|node| (node, causes.iter().copied().chain(ended.last).collect())));
        self.freed_slots += usize::from(ended.has_slot);
        self.freed_locks.extend(ended.held_lock);
        if self.is_exact {
            return self.end_exactly(key, ended);
        }
        let is_twin = |other: &Operation| {
            other.claims.iter().any(|claim| ended.claims.iter().any(|own| own.object == claim.object))
        };
        let mut idle = self.running.iter_mut().filter(|(_, other)| ended.waiting > 0 && other.waiting == 0);
        if let Some((twin, operation)) = idle.find(|(_, other)| is_twin(other)) {
            (operation.waiting, operation.exchanges.reads) = (ended.waiting, ended.exchanges.reads);
            self.mistaken.insert(key, twin.clone());
        }
    }

    /// Two destroys of like resources make the same call, so the one that ran may have been the other's.
    fn end_exactly(&mut self, key: Key, ended: Operation) {
        let ran = self.running.iter_mut().find(|(other, it)| other.1 && matches!(it.stage, Stage::Returned));
        if let (Stage::Queued(start), Some((twin, operation))) = (ended.stage, ran) {
            self.freed_slots += usize::from(std::mem::take(&mut operation.has_slot));
            self.freed_locks.extend(operation.held_lock.take());
            (operation.stage, operation.lock) = (Stage::Queued(start), ended.lock);
            self.mistaken.insert(key, twin.clone());
        }
    }

    /// Who is now thought to have sent a request that was put down to `sender`.
    pub(super) fn corrected(&mut self, mut sender: Key) -> Key {
        while let Some(twin) = self.mistaken.remove(&sender) {
            sender = twin;
        }
        sender
    }

    /// A provisioner's events do not say whether its resource is being created or destroyed.
    fn provisioning(&mut self, address: &str) -> Option<&mut Operation> {
        self.running.iter_mut().find(|((running, _), _)| running == address).map(|(_, operation)| operation)
    }

    /// A command may send its first request before its provisioner's start has been read.
    pub(super) fn runs_commands(&self) -> bool {
        self.expected.is_some_and(|expected| expected.may_run_commands)
    }

    /// Whether a request waits that no resource is known to have sent.
    pub(super) fn has_strays(&self) -> bool {
        self.running.get(&Key::default()).is_some_and(|program| program.waiting > 0)
    }

    /// The resource whose provisioner has this process, or else the one whose command line is most like its own.
    fn runner_of(&self, command: &CommandProcess) -> Option<Key> {
        let provisioners = || self.running.iter().filter(|(_, operation)| operation.pattern == RequestPattern::Command);
        if let Some((key, _)) = provisioners().find(|(_, operation)| operation.process.get() == Some(command.id)) {
            return Some(key.clone());
        }
        let unknown = || provisioners().filter(|(_, operation)| operation.process.get().is_none());
        let words = || command.words.iter().flat_map(|word| word.split_whitespace());
        let shared = |operation: &Operation| words().filter(|word| operation.command.contains(word)).count();
        let (key, operation) = unknown().rev().max_by_key(|(_, operation)| shared(operation))?;
        // Until every command line has been read, a better match may come.
        if unknown().all(|(_, other)| !other.command.is_empty()) {
            operation.process.set(Some(command.id));
        }
        Some(key.clone())
    }

    /// The likeliest sender of each request. `answered` are the operations that have just had a reply.
    pub(super) fn senders(&self, calls: &[(&Call, Option<&CommandProcess>)], answered: &[Key]) -> Vec<Key> {
        let mut senders: Vec<Key> =
            calls.iter().map(|(_, command)| command.and_then(|it| self.runner_of(it)).unwrap_or_default()).collect();
        if self.is_exact {
            let is_at_work = |key: &&Key| self.running.get(*key).is_some_and(|it| matches!(it.stage, Stage::Running));
            let mut at_work = answered.iter().filter(is_at_work);
            // Only a write that several watch for sets more than one going.
            if let (sole, None) = (at_work.next(), at_work.next()) {
                let unplaced = senders.iter_mut().zip(calls).filter(|(_, (_, command))| command.is_none());
                unplaced.for_each(|(sender, _)| *sender = sole.cloned().unwrap_or_default());
                return senders;
            }
        }
        // Requests for a resource's own object are placed first, and the others go to whoever is left.
        for needs_claim in [true, false] {
            for (position, (call, command)) in calls.iter().enumerate() {
                if command.is_some() || !senders[position].0.is_empty() {
                    continue;
                }
                let candidates = self.running.iter().rev().filter_map(|(key, operation)| {
                    let claim = operation.claims.iter().find(|claim| is_for(claim, call));
                    let is_free = operation.waiting == 0 && !senders.contains(key);
                    // One that is still waiting for a reply has had no reason to send more.
                    let is_awake = is_free || answered.contains(key);
                    if key.0.is_empty()
                        || (self.is_exact && !answered.contains(key))
                        || matches!(operation.pattern, RequestPattern::Elsewhere | RequestPattern::Command)
                        || (needs_claim && (claim.is_none() || !is_awake))
                    {
                        return None;
                    }
                    let fits = is_awake && claim.is_some_and(|claim| fits(claim, key.1, call));
                    (is_free || operation.pattern == RequestPattern::Any).then_some((
                        (fits, answered.contains(key), is_free, operation.pattern == RequestPattern::Any),
                        key,
                    ))
                });
                senders[position] = candidates
                    .max_by_key(|(likelihood, _)| *likelihood)
                    .map(|(_, key)| key.clone())
                    .unwrap_or_default();
            }
        }
        senders
    }

    /// The operations that are not held, and have no request among `senders`.
    pub(super) fn silent<'s>(&'s mut self, senders: &'s [Key]) -> impl Iterator<Item = &'s mut Operation> {
        let is_only = self.running.len() == 1;
        (self.running.iter_mut())
            .filter(move |(key, operation)| {
                (is_only || !key.0.is_empty()) && !operation.is_held() && !senders.contains(key)
            })
            .map(|(_, operation)| operation)
    }
}

impl Operation {
    /// Whether it waits for the scheduler.
    pub(super) fn is_held(&self) -> bool {
        self.waiting > 0 || !self.deferred.is_empty() || matches!(self.stage, Stage::Held(_) | Stage::Queued(_))
    }

    pub(super) fn is_watching(&self) -> bool {
        Arc::strong_count(&self.watches) > 1
    }

    /// What it reads before its first request, to find out how its kind is served.
    pub(super) fn look_ups(&self) -> Footprint {
        let mut footprint = if self.has_unknown_kind { conflicts::look_up(None) } else { Footprint::default() };
        for kind in self.claims.iter().map(|claim| &claim.object.kind) {
            if kind.system == System::Kubernetes && !kind.is_built_in() {
                footprint.merge(&conflicts::look_up(Some(&kind.group)));
            }
        }
        footprint
    }

    /// A provisioner's command can do anything.
    pub(super) fn habits(&self) -> Habits {
        if self.pattern == RequestPattern::Command { Habits::of_command(&[]) } else { self.habits.clone() }
    }

    pub(super) fn stands_for(&self, call: &Call) -> bool {
        self.claims.iter().any(|claim| is_for(claim, call))
    }
}

fn is_for(claim: &Claim, call: &Call) -> bool {
    let (object, target) = (&claim.object, &call.object);
    // A helm release begins by listing its records.
    if object.kind.system == System::Helm {
        return request::required_label(call).is_some_and(|(key, value)| key == "name" && value == object.name())
            || target
                .name()
                .strip_prefix("sh.helm.release.v1.")
                .and_then(|name| name.rsplit_once('.'))
                .is_some_and(|(name, _)| name == object.name());
    }
    object.name() == target.name()
        && (object.kind.name == target.kind.name
            || (!target.kind.is_built_in() && object.kind.group == target.kind.group))
        && (object.namespace.is_none() || object.namespace == target.namespace)
}

/// Tells apart two resources that stand for one object.
fn fits(claim: &Claim, is_destroy: bool, call: &Call) -> bool {
    let fields = &call.fields;
    match (call.verb, &claim.extent) {
        (Verb::Get, _) => true,
        (Verb::Delete, _) => is_destroy,
        (Verb::Patch, Extent::Fields(_)) if request::parameter(&call.request, "fieldManager") != claim.manager => false,
        (Verb::Patch, Extent::Fields(owned)) if !is_destroy => owned.iter().any(|field| {
            fields
                .iter()
                .any(|written| written == field.section || *written == format!("{}.{}", field.section, field.key))
        }),
        // A destroy applies nothing, or an empty map of labels or annotations.
        (Verb::Patch, Extent::Fields(_)) => fields.iter().all(|field| {
            field.strip_prefix("metadata.").is_some_and(|map| entries(&call.body["metadata"][map]).next().is_none())
        }),
        _ => !is_destroy,
    }
}
