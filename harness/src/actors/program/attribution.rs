//! What a program is working on, and which of those operations each request is for.
//!
//! Terraform's requests do not name their resource. `apply -json` says which resources are running,
//! and the plan says which object each one stands for.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

use applyrace_model::{System, Verb};
use applyrace_terraform::sandbox::Inputs;
use applyrace_terraform::{Claim, Extent, Graph, Node, Phase, Plan, Side};
use serde_json::Value;

use super::peer::CommandProcess;
use crate::api::kubernetes::request;
use crate::api::{Call, Reply};
use crate::history::{Action, Label};
use applyrace_model::json::{entries, is_terminating, text};

/// An address, and whether it is being destroyed. The program as a whole has the empty address.
pub(super) type Key = (String, bool);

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
    node: Option<Node>,
    /// The steps that ended what it waited for. Only the last of them is seen to start it, and without
    /// the others the search would spend applies on trying to put it before them.
    pub(super) causes: Vec<usize>,
    /// Its requests at the gate.
    pub(super) waiting: usize,
    /// Whether it has been seen asleep since its last request.
    pub(super) has_slept: bool,
    /// Whether it is no longer waited for.
    pub(super) is_overdue: bool,
    /// Its reads since it last wrote or slept, each with its place in the trace. A poll repeats one.
    pub(super) reads: Vec<(usize, http::Uri, Reply)>,
    /// The paths that it has deleted.
    pub(super) deleted: Vec<String>,
}

/// What a plan says of each address.
pub(crate) struct Expected {
    resources: HashMap<Key, Resource>,
    graph: Option<Graph>,
    may_run_commands: bool,
}

#[derive(Clone, Default)]
struct Resource {
    name: Option<String>,
    claims: Vec<Claim>,
    node: Option<Node>,
}

impl Expected {
    /// `names` gives the user's own address for a generated one.
    pub(crate) fn of(plan: &Plan, graph: Option<Graph>, names: &BTreeMap<String, String>, inputs: &Inputs) -> Self {
        let mut resources = HashMap::new();
        for change in plan.changes() {
            for (side, phase) in [(Side::Before, Phase::Destroy), (Side::After, Phase::Apply)] {
                let node = graph.as_ref().and_then(|graph| graph.node(change, phase));
                let resource =
                    Resource { name: names.get(&change.address).cloned(), claims: change.claims(side), node };
                // The events do not tell a deposed object from the one at its address, so neither gets a place in the graph.
                resources
                    .entry((change.address.clone(), side == Side::Before))
                    .and_modify(|twin: &mut Resource| twin.node = None)
                    .or_insert(resource);
            }
        }
        Self { resources, graph, may_run_commands: inputs.allow_exec }
    }
}

pub(super) struct Attribution<'a> {
    /// `None` for a program that tells nothing of itself.
    expected: Option<&'a Expected>,
    pub(super) running: BTreeMap<Key, Operation>,
    /// Each operation that has ended, with the steps after which it did.
    ended: Vec<(Node, Vec<usize>)>,
    /// For an operation that ended with a request waiting, whose that request is.
    mistaken: HashMap<Key, Key>,
}

impl<'a> Attribution<'a> {
    pub(super) fn new(expected: Option<&'a Expected>) -> Self {
        Self {
            expected,
            ended: Vec::new(),
            mistaken: HashMap::new(),
            running: [(Key::default(), Operation::default())].into(),
        }
    }

    /// Takes in a line of output that followed the steps `causes`. True if an operation started or ended.
    pub(super) fn read(&mut self, line: &[u8], causes: &[usize]) -> bool {
        let Some((expected, event)) = self.expected.zip(serde_json::from_slice::<Value>(line).ok()) else {
            return false;
        };
        let (resource, action) = (&event["hook"]["resource"], text(&event["hook"]["action"]));
        let key = (text(&resource["addr"]).to_owned(), action == "delete");
        match text(&event["type"]) {
            "apply_start" => {
                let resource_type = text(&resource["resource_type"]);
                let pattern = match resource_type.split('_').next() {
                    Some("kubernetes") => RequestPattern::OneByOne,
                    Some("helm" | "kubectl") => RequestPattern::Any,
                    _ => RequestPattern::Elsewhere,
                };
                let Resource { name, claims, node } = expected.resources.get(&key).cloned().unwrap_or_default();
                let is_awaited = |earlier: Node| {
                    expected.graph.as_ref().zip(node).is_some_and(|(graph, node)| graph.must_precede(earlier, node))
                };
                let causes = self
                    .ended
                    .iter()
                    .filter(|(earlier, _)| is_awaited(*earlier))
                    .flat_map(|(_, steps)| steps)
                    .copied()
                    .collect();
                let label = Some(Label {
                    action: if key.1 { Action::Destroy } else { Action::Other(action.to_owned()) },
                    address: name.unwrap_or(key.0.clone()),
                });
                self.running.insert(
                    key,
                    Operation { label, pattern, own_pattern: pattern, claims, node, causes, ..Operation::default() },
                );
            }
            "apply_complete" | "apply_errored" => self.end(key, causes),
            "provision_progress" => {
                let Some(line) = text(&event["hook"]["output"]).strip_prefix("Executing: ") else { return false };
                self.provisioning(&key.0).into_iter().for_each(|operation| operation.command = line.to_owned());
            }
            kind @ ("provision_start" | "provision_complete" | "provision_errored") => {
                if let Some(operation) = self.provisioning(&key.0) {
                    operation.pattern =
                        if kind == "provision_start" { RequestPattern::Command } else { operation.own_pattern };
                    (operation.command, operation.process) = Default::default();
                }
            }
            _ => return false,
        }
        true
    }

    /// Two resources for one object send the same requests, so they may have been mixed up. That shows when one ends
    /// while a request waits in its name.
    fn end(&mut self, key: Key, causes: &[usize]) {
        let Some(ended) = self.running.remove(&key) else { return };
        self.ended.extend(ended.node.map(|node| (node, causes.to_vec())));
        let is_twin = |other: &Operation| {
            other.claims.iter().any(|claim| ended.claims.iter().any(|own| own.object == claim.object))
        };
        let mut idle = self.running.iter_mut().filter(|(_, other)| ended.waiting > 0 && other.waiting == 0);
        if let Some((twin, operation)) = idle.find(|(_, other)| is_twin(other)) {
            (operation.waiting, operation.reads) = (ended.waiting, ended.reads);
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

    /// The operations that have no request waiting, and none among `senders`.
    pub(super) fn silent<'s>(&'s mut self, senders: &'s [Key]) -> impl Iterator<Item = &'s mut Operation> {
        let is_only = self.running.len() == 1;
        (self.running.iter_mut())
            .filter(move |(key, operation)| {
                (is_only || !key.0.is_empty()) && operation.waiting == 0 && !senders.contains(key)
            })
            .map(|(_, operation)| operation)
    }
}

impl Operation {
    /// Whether the call polls for the end of an object that it has deleted, and last found a new one in its place.
    pub(super) fn awaits_the_end_of_a_successor(&self, call: &Call) -> bool {
        let is_alive =
            |reply: &Reply| matches!(reply, Reply::Answer(it) if it.is_success() && !is_terminating(&it.body));
        self.deleted.iter().any(|path| path == call.request.uri().path())
            && self.reads.iter().any(|(_, uri, reply)| uri == call.request.uri() && is_alive(reply))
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
