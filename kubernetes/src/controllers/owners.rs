//! Collects objects whose owners have gone, and carries out foreground and orphaning deletions.

use std::collections::HashMap;

use applyrace_engine::api::Call;
use applyrace_engine::history::{Attempt, Write};
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::ObjectId;
use applyrace_model::json::{finalizers, is_terminating, owner_references, uid};
use kube::api::{DeleteParams, Preconditions};
use serde_json::{Value, json};

use super::{Controller, Objects, Reactions};
use crate::api::{CONTROLLERS, conflicts};
use crate::task::Task;

const FOREGROUND: &str = "foregroundDeletion";
const ORPHAN: &str = "orphan";

pub(super) fn is_held_by(object: &Value, finalizer: &str) -> bool {
    is_terminating(object) && finalizers(object).iter().any(|held| held == finalizer)
}

/// Whether the object keeps the dependent with this reference alive.
fn is_solid_owner(object: &Value, reference: &Value) -> bool {
    reference["uid"] == uid(object) && !is_held_by(object, FOREGROUND)
}

/// Each with whether it blocks its owner's deletion.
fn dependents(objects: &Objects, owner: &Value) -> Vec<(ObjectId, bool)> {
    let reference = |object: &Value| {
        owner_references(object).iter().find(|r| r["uid"] == uid(owner)).map(|r| r["blockOwnerDeletion"] == true)
    };
    objects.iter().filter_map(|(target, object)| Some((target.clone(), reference(object)?))).collect()
}

#[derive(Default)]
pub(super) struct GarbageCollector {
    /// For each owner, the steps that removed its dependents.
    removals: HashMap<ObjectId, Vec<usize>>,
}

impl Controller for GarbageCollector {
    /// A write reads the owners of its object, before it and after.
    fn footprint(&self, call: &Call, objects: &Objects) -> Footprint {
        let mut footprint = Footprint::default();
        let written = objects.of_kind(&call.object.kind).filter(|(id, _)| call.object.covers(id));
        let written = written.chain([(&call.object, &call.body)]);
        for (owner, _) in written.flat_map(|(id, object)| objects.owners_of(id, object)) {
            footprint.include(&conflicts::reading(&owner).without(Some(AccessReason::Readiness)), AccessReason::Owner);
        }
        footprint
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        let (target, before, now) = (&write.object, &*write.before, &*write.after);
        let begins = |finalizer| is_held_by(now, finalizer) && !is_held_by(before, finalizer);
        if (now.is_null() && !before.is_null() && !is_held_by(before, FOREGROUND)) || begins(FOREGROUND) {
            for (dependent, _) in dependents(objects, if now.is_null() { before } else { now }) {
                collect(&dependent, format!("collect {dependent}, after {target}"), objects, reactions);
            }
        }
        if begins(FOREGROUND) {
            self.release_if_unblocked(target, objects, reactions);
        }
        if begins(ORPHAN) {
            let (owner, owner_uid, dependents) = (target.clone(), uid(now).to_owned(), dependents(objects, now));
            let mut task = reactions.task(format!("orphan the dependents of {target}"));
            reactions.start(async move {
                for (dependent, _) in &dependents {
                    drop_from(&mut task, dependent, "ownerReferences", |reference| reference["uid"] == owner_uid)
                        .await?;
                }
                drop_from(&mut task, &owner, "finalizers", |held| held == ORPHAN).await
            });
        }

        // An object can also be given an owner that has already gone.
        let is_dangling =
            |(owner, reference): (ObjectId, &Value)| objects.get(&owner).is_none_or(|o| !is_solid_owner(o, reference));
        if owner_references(now) != owner_references(before) && objects.owners_of(target, now).any(is_dangling) {
            collect(target, format!("collect {target}"), objects, reactions);
        }
        let left = objects.owners_of(target, before).filter(|(_, reference)| {
            reference["blockOwnerDeletion"] == true && !owner_references(now).contains(reference)
        });
        for owner in left.map(|(owner, _)| owner).collect::<Vec<_>>() {
            self.release_if_unblocked(&owner, objects, reactions);
        }
    }
}

impl GarbageCollector {
    fn release_if_unblocked(&mut self, owner: &ObjectId, objects: &Objects, reactions: &mut Reactions<'_>) {
        let Some(object) = objects.get(owner).filter(|object| is_held_by(object, FOREGROUND)) else { return };
        self.removals.entry(owner.clone()).or_default().push(reactions.position);
        if dependents(objects, object).iter().all(|(_, blocks)| !blocks) {
            release(owner, FOREGROUND, self.removals.remove(owner).unwrap_or_default(), reactions);
        }
    }
}

fn collect(dependent: &ObjectId, purpose: String, objects: &Objects, reactions: &mut Reactions<'_>) {
    let (dependent, kinds) = (dependent.clone(), objects.kinds.clone());
    let mut task = reactions.task(purpose);
    reactions.start(async move {
        let object = task.get(&dependent).await?;
        let (mut dangling, mut is_awaited) = (Vec::new(), false);
        for reference in owner_references(&object) {
            // The real collector also leaves alone what it cannot look up.
            let Ok(kind) = kinds.of_manifest(reference) else { return Ok(()) };
            let owner =
                ObjectId::one(kind, dependent.namespace.as_deref(), applyrace_model::json::text(&reference["name"]));
            let owner = task.find(&owner).await?;
            if !is_solid_owner(&owner, reference) {
                is_awaited |= reference["uid"] == uid(&owner);
                dangling.push(reference);
            }
        }
        if dangling.is_empty() {
            return Ok(());
        }
        if dangling.len() < owner_references(&object).len() {
            return drop_from(&mut task, &dependent, "ownerReferences", |reference| dangling.contains(&reference))
                .await;
        }
        let same_object = Preconditions { uid: Some(uid(&object).to_owned()), resource_version: None };
        // An owner that waits for this object waits for its dependents too. With no policy given,
        // the server goes by the object's own finalizers.
        let has_policy = finalizers(&object).iter().any(|held| held == FOREGROUND || held == ORPHAN);
        let params = match (is_awaited, has_policy) {
            (true, _) => DeleteParams::foreground(),
            (false, true) => DeleteParams::default(),
            (false, false) => DeleteParams::background(),
        };
        task.delete(&dependent, &params.preconditions(same_object)).await.map(drop)
    });
}

/// Clears one of Kubernetes's own finalizers, once the steps at these positions have been taken.
pub(super) fn release(target: &ObjectId, finalizer: &'static str, after: Vec<usize>, reactions: &mut Reactions<'_>) {
    let target = target.clone();
    let mut task = reactions.task(format!("clear {finalizer} from {target}"));
    task.context.requester.after = after;
    reactions.start(async move { drop_from(&mut task, &target, "finalizers", |held| held == finalizer).await });
}

/// Removes entries from a list in an object's metadata, reading it again if it changes meanwhile.
async fn drop_from(task: &mut Task, target: &ObjectId, list: &str, is_dropped: impl Fn(&Value) -> bool) -> Attempt {
    loop {
        let metadata = task.find(target).await?["metadata"].clone();
        if metadata.is_null() {
            return Ok(());
        }
        let kept: Vec<&Value> =
            applyrace_model::json::items(&metadata[list]).iter().filter(|entry| !is_dropped(entry)).collect();
        match task
            .patch(
                target,
                &json!({"metadata": {"resourceVersion": metadata["resourceVersion"], list: kept}}),
                CONTROLLERS,
            )
            .await
        {
            Err(failure) if failure.is(409) => {}
            result => return crate::task::tolerating(404, result).map(drop),
        }
    }
}
