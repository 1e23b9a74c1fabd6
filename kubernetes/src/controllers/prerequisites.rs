//! Holds a workload back while an object that its pods need is missing, and lets it go on once that is there.

use std::collections::BTreeMap;

use applyrace_engine::api::Call;
use applyrace_engine::gate::inbox::Scheduling;
use applyrace_engine::search::{AccessReason, Footprint};
use applyrace_model::json::{CANNOT_START, is_terminating, uid};
use applyrace_model::{ObjectId, Verb, known};
use serde_json::{Value, json};

use super::{Objects, Reactions};
use crate::api::{conflicts, workload};

/// The workloads that are held back, each with the steps that its rollout has waited for.
#[derive(Default)]
pub(super) struct Prerequisites {
    held: BTreeMap<ObjectId, Vec<usize>>,
}

fn has_pods(object: &ObjectId) -> bool {
    workload::is_workload(object) || object.is(&known::JOB)
}

/// An object that the change never makes or removes is taken to be there.
fn first_missing(id: &ObjectId, workload: &Value, objects: &Objects) -> Option<ObjectId> {
    let mut needs = workload::needs(id, workload).into_iter();
    needs.find(|need| objects.changing.contains(need) && objects.get(need).is_none_or(is_terminating))
}

impl Prerequisites {
    /// What a workload's write sets off depends on whether its prerequisites are there, and the other way round.
    pub(super) fn footprint(&self, call: &Call, objects: &Objects) -> Footprint {
        let (mut footprint, target) = (Footprint::default(), &call.object);
        if has_pods(target) && call.verb != Verb::Delete && call.part.is_none() {
            let needed = objects.get(target).map(|now| workload::needs(target, now)).unwrap_or_default();
            // A patch may put a name anywhere, and a name is in the body's bytes whatever its encoding.
            let body = call.request.body();
            let is_named =
                |need: &ObjectId| body.windows(need.name().len().max(1)).any(|it| it == need.name().as_bytes());
            for need in objects.changing.iter().filter(|need| need.namespace == target.namespace) {
                if needed.contains(need) || is_named(need) {
                    footprint.include(&conflicts::reading(need), AccessReason::Backend);
                }
            }
        }
        for id in self.held.keys() {
            if objects.get(id).is_some_and(|held| workload::needs(id, held).contains(target)) {
                footprint.include(&conflicts::reading(id), AccessReason::Backend);
                // A Job or a Pod is finished within the step that lets it go on.
                if !workload::is_ready_late(id) {
                    footprint.include(&conflicts::writing(id), AccessReason::Backend);
                }
            }
        }
        footprint
    }

    /// Takes in a workload's new spec. If its pods cannot start, its status says why, for whoever waits for it.
    pub(super) fn hold_back(
        &mut self,
        id: &ObjectId,
        now: &Value,
        objects: &Objects,
        reactions: &mut Reactions<'_>,
    ) -> bool {
        self.held.remove(id);
        let Some(missing) = (if has_pods(id) { first_missing(id, now, objects) } else { None }) else { return false };
        self.held.insert(id.clone(), vec![reactions.position]);
        let message = format!("the pods of {id} need {missing}, which is missing");
        let conditions = [json!({"type": CANNOT_START, "status": "True", "message": message})];
        let patch = json!({"metadata": {"uid": uid(now)}, "status": {"conditions": conditions}});
        let (id, mut task) = (id.clone(), reactions.task_as(Scheduling::Immediate, format!("hold {id} back")));
        reactions.start(async move { task.patch_status(&id, &patch).await.map(drop) });
        true
    }

    /// Returns the workloads that can go on now that `written` is there, each with the steps that it has waited for.
    pub(super) fn release(
        &mut self,
        written: &ObjectId,
        objects: &Objects,
        position: usize,
    ) -> Vec<(ObjectId, Vec<usize>)> {
        self.held.retain(|id, _| objects.get(id).is_some_and(|held| !is_terminating(held)));
        let mut released = Vec::new();
        for (id, steps) in &mut self.held {
            let Some(held) = objects.get(id).filter(|held| workload::needs(id, held).contains(written)) else {
                continue;
            };
            steps.push(position);
            if first_missing(id, held, objects).is_none() {
                released.push((id.clone(), steps.clone()));
            }
        }
        self.held.retain(|id, _| released.iter().all(|(free, _)| free != id));
        released
    }
}
