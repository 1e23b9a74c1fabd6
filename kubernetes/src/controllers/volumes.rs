//! Keeps a claim from going while pods use it, and gives the default storage class to claims that were made before it.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_engine::api::Call;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::history::Write;
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::json::is_terminating;
use applyrace_model::known::{STORAGE_CLASS, VOLUME_CLAIM};
use applyrace_model::{ObjectId, Verb};
use serde_json::{Value, json};

use super::owners::{is_held_by, release};
use super::{Controller, Objects, Reactions};
use crate::api::{CONTROLLERS, conflicts, workload};

const CLAIM_PROTECTION: &str = "kubernetes.io/pvc-protection";
const VOLUME_PROTECTION: &str = "kubernetes.io/pv-protection";

/// A claim that is being deleted. A pod that comes later is never scheduled, so users only leave.
#[derive(Default)]
struct Users {
    remaining: BTreeSet<ObjectId>,
    /// The steps of its deletion and of the users that have left.
    steps: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Volumes {
    held: BTreeMap<ObjectId, Users>,
}

/// The claims that its pods use. Those of a Job that has ended count too.
fn claims_of(id: &ObjectId, object: &Value) -> Vec<ObjectId> {
    let has_pods = (workload::is_workload(id) || id.kind.name == "Job") && object["spec"]["replicas"] != 0;
    let names = if has_pods { workload::claims(object) } else { Vec::new() };
    names.into_iter().map(|name| ObjectId::one(&VOLUME_CLAIM, id.namespace.as_deref(), name)).collect()
}

fn without_a_class(objects: &Objects) -> impl Iterator<Item = &ObjectId> {
    let has_none = |claim: &Value| {
        let older = &claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
        [&claim["spec"]["storageClassName"], &claim["spec"]["volumeName"], older].iter().all(|it| it.is_null())
    };
    objects.of_kind(&VOLUME_CLAIM).filter(move |(_, claim)| has_none(claim)).map(|(id, _)| id)
}

impl Controller for Volumes {
    fn footprint(&self, call: &Call, objects: &Objects) -> Footprint {
        let mut footprint = Footprint::default();
        for (id, object) in objects.reached_by(call).into_iter().chain([(&call.object, &call.body)]) {
            if id.is(&VOLUME_CLAIM) && call.verb == Verb::Delete {
                footprint.add(&("users", id), AccessMode::Read, AccessReason::Owner);
            }
            if call.part.is_none() {
                for claim in claims_of(id, object) {
                    footprint.add(&("users", &claim), AccessMode::Part, AccessReason::Owner);
                    if self.held.contains_key(&claim) {
                        footprint.merge(&conflicts::writing(&claim));
                    }
                }
            }
        }
        if call.object.is(&STORAGE_CLASS) && call.verb != Verb::Delete {
            for claim in without_a_class(objects) {
                footprint.merge(&conflicts::writing(claim));
            }
        }
        footprint
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        let Write { object: target, before, after: now } = write;
        let begins = |finalizer| is_held_by(now, finalizer) && !is_held_by(before, finalizer);
        // No volume is ever bound here.
        if begins(VOLUME_PROTECTION) {
            release(target, VOLUME_PROTECTION, vec![reactions.position], reactions);
        }
        if begins(CLAIM_PROTECTION) {
            let users = objects.iter().filter(|(id, object)| claims_of(id, object).contains(target));
            let remaining = users.map(|(id, _)| id.clone()).collect();
            self.held.insert(target.clone(), Users { remaining, steps: vec![reactions.position] });
        }
        for (claim, users) in &mut self.held {
            if !claims_of(target, now).contains(claim) && users.remaining.remove(target) {
                users.steps.push(reactions.position);
            }
        }
        for (claim, users) in self.held.extract_if(.., |_, users| users.remaining.is_empty()) {
            release(&claim, CLAIM_PROTECTION, users.steps, reactions);
        }

        let is_default = now["metadata"]["annotations"]["storageclass.kubernetes.io/is-default-class"] == "true";
        if target.is(&STORAGE_CLASS) && is_default && !is_terminating(now) {
            for claim in without_a_class(objects) {
                let mut task = reactions.task_as(Scheduling::Immediate, format!("give {claim} the default class"));
                let (claim, patch) = (claim.clone(), json!({"spec": {"storageClassName": target.name}}));
                reactions.start(async move { task.patch(&claim, &patch, CONTROLLERS).await.map(drop) });
            }
        }
    }
}
