//! What a program is working on, and which of those operations each request is for.
//!
//! Terraform's requests do not name their resource. `apply -json` says which resources are running,
//! and the plan says which object each one stands for.

use std::collections::{BTreeMap, HashMap};

use applyrace_scenarios::format::Verb;
use applyrace_terraform::{Claim, Extent, Plan, Side};
use serde_json::Value;

use crate::gate::{Reply, Request};
use crate::json::{entries, text};

/// An address, and whether it is being destroyed. The program as a whole has the empty address.
pub(super) type Key = (String, bool);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Habit {
    /// One request at a time, as the kubernetes provider's resources send them.
    OneByOne,
    /// Any requests, several at once.
    #[default]
    Any,
    /// No requests: a sleep, or a command.
    Elsewhere,
}

#[derive(Default)]
pub(super) struct Operation {
    pub(super) label: String,
    pub(super) habit: Habit,
    claims: Vec<Claim>,
    /// Its requests at the gate.
    pub(super) waiting: usize,
    /// Whether it has been seen asleep since its last request.
    pub(super) has_slept: bool,
    /// Whether it is no longer waited for.
    pub(super) is_overdue: bool,
    /// Its reads since it last wrote or slept, each with its place in the trace. A poll repeats one.
    pub(super) reads: Vec<(usize, http::Uri, Reply)>,
}

/// What a plan says of each address.
#[derive(Default)]
pub(crate) struct Expected(HashMap<Key, (Option<String>, Vec<Claim>)>);

impl Expected {
    /// `names` gives the user's own address for a generated one.
    pub(crate) fn of(plan: &Plan, names: &BTreeMap<String, String>) -> Self {
        let sides = plan.changes().iter().flat_map(|change| [(change, Side::Before), (change, Side::After)]);
        Self(
            sides
                .map(|(change, side)| {
                    (
                        (change.address.clone(), side == Side::Before),
                        (names.get(&change.address).cloned(), change.claims(side)),
                    )
                })
                .collect(),
        )
    }
}

pub(super) struct Roster<'a> {
    /// `None` for a program that tells nothing of itself.
    expected: Option<&'a Expected>,
    pub(super) running: BTreeMap<Key, Operation>,
}

impl<'a> Roster<'a> {
    pub(super) fn new(expected: Option<&'a Expected>) -> Self {
        Self { expected, running: [(Key::default(), Operation::default())].into() }
    }

    /// Takes in a line of output. True if an operation started or ended.
    pub(super) fn read(&mut self, line: &[u8]) -> bool {
        let Some((expected, event)) = self.expected.zip(serde_json::from_slice::<Value>(line).ok()) else {
            return false;
        };
        let (resource, action) = (&event["hook"]["resource"], text(&event["hook"]["action"]));
        let key = (text(&resource["addr"]).to_owned(), action == "delete");
        match text(&event["type"]) {
            "apply_start" => {
                let habit = match text(&resource["resource_type"]).split('_').next() {
                    Some("kubernetes") => Habit::OneByOne,
                    Some("helm" | "kubectl") => Habit::Any,
                    _ => Habit::Elsewhere,
                };
                let (name, claims) = expected.0.get(&key).cloned().unwrap_or_default();
                let label = format!("{} {}", if key.1 { "destroy" } else { action }, name.as_ref().unwrap_or(&key.0));
                self.running.insert(key, Operation { label, habit, claims, ..Operation::default() });
            }
            "apply_complete" | "apply_errored" => drop(self.running.remove(&key)),
            _ => return false,
        }
        true
    }

    /// The likeliest sender of each request. `answered` are the operations that have just had a reply.
    pub(super) fn senders<'r>(&self, requests: impl Iterator<Item = &'r Request>, answered: &[Key]) -> Vec<Key> {
        let mut senders: Vec<Key> = Vec::new();
        for request in requests {
            let is_free = |key: &Key, operation: &Operation| operation.waiting == 0 && !senders.contains(key);
            let candidates = self.running.iter().filter(|&(key, operation)| match operation.habit {
                Habit::OneByOne => is_free(key, operation),
                Habit::Any => true,
                Habit::Elsewhere => false,
            });
            let likeliest = candidates.rev().max_by_key(|(key, operation)| {
                let claim = operation.claims.iter().find(|claim| is_for(claim, request));
                let fits = claim.is_some_and(|claim| fits(claim, key.1, request));
                (
                    !key.0.is_empty(),
                    claim.is_some(),
                    fits,
                    answered.contains(key),
                    is_free(key, operation),
                    operation.habit == Habit::Any,
                )
            });
            senders.push(likeliest.map(|(key, _)| key.clone()).unwrap_or_default());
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

fn is_for(claim: &Claim, request: &Request) -> bool {
    let (object, target) = (&claim.object, &request.target);
    object.name == target.name()
        && (object.kind == target.kind.name || (!target.kind.is_built_in() && object.group == target.kind.group))
        && (object.namespace.is_none() || object.namespace == target.namespace)
}

/// Tells apart two resources that stand for one object.
fn fits(claim: &Claim, is_destroy: bool, request: &Request) -> bool {
    let fields = request.fields();
    match (request.verb, &claim.extent) {
        (Verb::Get, _) => true,
        (Verb::Delete, _) => is_destroy,
        (Verb::Patch, Extent::Fields(_)) if request.parameter("fieldManager") != claim.manager => false,
        (Verb::Patch, Extent::Fields(owned)) if !is_destroy => owned.iter().any(|field| {
            fields
                .iter()
                .any(|written| written == field.section || *written == format!("{}.{}", field.section, field.key))
        }),
        // A destroy applies nothing, or an empty map of labels or annotations.
        (Verb::Patch, Extent::Fields(_)) => fields.iter().all(|field| {
            field.strip_prefix("metadata.").is_some_and(|map| entries(&request.body["metadata"][map]).next().is_none())
        }),
        _ => !is_destroy,
    }
}
