//! Keeps the usage of each ResourceQuota. Every write that a quota counts already conflicts with every other.

use applyrace_engine::history::Write;
use applyrace_model::ObjectId;
use applyrace_model::json::entries;
use applyrace_model::known::RESOURCE_QUOTA;
use serde_json::{Value, json};

use super::{Controller, Objects, Reactions};
use crate::api::quota;

#[derive(Default)]
pub(super) struct Quotas;

impl Controller for Quotas {
    fn adopt(&mut self, id: &ObjectId, object: &Value, objects: &Objects, reactions: &mut Reactions<'_>) {
        if id.is(&RESOURCE_QUOTA) {
            count(id, object, objects, reactions);
        }
    }

    fn react(&mut self, write: &Write, objects: &Objects, reactions: &mut Reactions<'_>) {
        for (id, object) in objects.of_kind(&RESOURCE_QUOTA) {
            let is_own = *id == write.object;
            if (is_own && !reactions.is_from_a_controller) || (!is_own && quota::counts(object, &write.object)) {
                count(id, object, objects, reactions);
            }
        }
    }
}

fn count(id: &ObjectId, object: &Value, objects: &Objects, reactions: &mut Reactions<'_>) {
    let hard = &object["spec"]["hard"];
    let used_of = |limit: &str| {
        let counted = objects.iter().filter(|(it, _)| it.namespace == id.namespace && quota::is_about(limit, &it.kind));
        quota::usage(limit, counted.map(|(_, object)| object))
    };
    let used: Value = entries(hard).map(|(limit, _)| (limit, used_of(limit))).collect();
    let status = json!({"hard": hard, "used": used});
    if !hard.is_null() && object["status"] != status {
        let (id, mut task) = (id.clone(), reactions.task(format!("count the usage of {id}")));
        let patch = json!([{"op": "add", "path": "/status", "value": status}]);
        reactions.start(async move { task.patch_status(&id, &patch).await.map(drop) });
    }
}
