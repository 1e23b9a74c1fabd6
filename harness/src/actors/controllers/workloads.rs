//! No pod runs here. This gives each workload the status that it would have once all went well,
//! so that tools which wait for one can go on.

use serde_json::{Value, json};

use super::{Chores, Controller, NAME, Objects};
use crate::actors::task::tolerating;
use crate::history::Write;
use applyrace_model::ObjectId;
use applyrace_model::json::{is_terminating, uid};
use applyrace_model::known::{REPLICA_SET, SECRET};

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

#[derive(Default)]
pub(super) struct Workloads;

impl Controller for Workloads {
    fn react(&mut self, write: &Write, objects: &Objects, chores: &mut Chores<'_>) {
        let (target, before, now) = (&write.object, &*write.before, &*write.after);
        if before.is_null() && now["type"] == "kubernetes.io/service-account-token" && target.is(&SECRET) {
            let (target, mut task) = (target.clone(), chores.task(format!("fill in {target}")));
            // The gate accepts no such token, but the provider waits for one.
            return chores.start(async move {
                task.patch(&target, &json!({"stringData": {"token": "not-a-token"}}), NAME).await.map(drop)
            });
        }
        // The collector can take a ReplicaSet that a new Deployment has just adopted.
        if target.is(&REPLICA_SET) && now.is_null() {
            for (owner, reference) in
                objects.owners_of(target, before).filter(|(owner, _)| owner.kind.name == "Deployment")
            {
                let living = objects.get(&owner).filter(|it| reference["uid"] == uid(it) && !is_terminating(it));
                if let Some(deployment) = living.filter(|it| replica_set_of(&owner, it).0 == *target) {
                    mark_ready(&owner, deployment, chores);
                }
            }
        }
        let is_new_spec =
            before["spec"] != now["spec"] || before["metadata"]["generation"] != now["metadata"]["generation"];
        if chores.is_from_a_controller
            || now.is_null()
            || is_terminating(now)
            || !is_new_spec
            || !target.kind.is_built_in()
        {
            return;
        }
        mark_ready(target, now, chores);
    }
}

fn mark_ready(target: &ObjectId, now: &Value, chores: &mut Chores<'_>) {
    let Some(status) = settled_status(&target.kind.name, now) else { return };
    let replica_set = (target.kind.name == "Deployment").then(|| replica_set_of(target, now));
    let (target, patch) = (target.clone(), json!({"metadata": {"uid": uid(now)}, "status": status}));
    let mut task = chores.task(format!("mark {target} ready"));
    chores.start(async move {
        if let Some((set, manifest)) = replica_set {
            // 403: the namespace is being deleted.
            let made = tolerating(403, task.apply(&set, &manifest, NAME, true).await)?;
            tolerating(404, task.patch_status(&set, &json!({"status": settled_status("ReplicaSet", &made)})).await)?;
        }
        // 422: the object has been replaced, and has another UID.
        tolerating(422, task.patch_status(&target, &patch).await).map(drop)
    });
}

fn settled_status(kind: &str, object: &Value) -> Option<Value> {
    let spec = &object["spec"];
    let (generation, replicas) = (&object["metadata"]["generation"], &spec["replicas"]);
    let condition = |kind: &str, reason: &str| json!({"type": kind, "status": "True", "reason": reason, "lastTransitionTime": LONG_AGO});
    let mut running = json!({"observedGeneration": generation, "replicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas});
    let address = json!({"loadBalancer": {"ingress": [{"hostname": "load-balancer.invalid"}]}});
    let more = match kind {
        "ReplicaSet" | "ReplicationController" => json!({"fullyLabeledReplicas": replicas}),
        "Deployment" => {
            let conditions = [
                condition("Available", "MinimumReplicasAvailable"),
                condition("Progressing", "NewReplicaSetAvailable"),
            ];
            json!({"updatedReplicas": replicas, "conditions": conditions})
        }
        "StatefulSet" => {
            json!({"updatedReplicas": replicas, "currentReplicas": replicas, "currentRevision": "current", "updateRevision": "current"})
        }
        "DaemonSet" => {
            let counts = [
                "desiredNumberScheduled",
                "currentNumberScheduled",
                "updatedNumberScheduled",
                "numberReady",
                "numberAvailable",
            ];
            return Some(
                counts
                    .map(|count| (count, json!(1)))
                    .into_iter()
                    .chain([("observedGeneration", generation.clone())])
                    .collect(),
            );
        }
        "Job" if spec["suspend"] != true => {
            let conditions =
                [condition("SuccessCriteriaMet", "CompletionsReached"), condition("Complete", "CompletionsReached")];
            let succeeded = spec["completions"].as_u64().unwrap_or(1);
            return Some(
                json!({"startTime": LONG_AGO, "completionTime": LONG_AGO, "succeeded": succeeded, "conditions": conditions}),
            );
        }
        "Pod" if spec["restartPolicy"] == "Always" => {
            return Some(json!({"phase": "Running", "conditions": [condition("Ready", "Ready")]}));
        }
        "Pod" => return Some(json!({"phase": "Succeeded"})),
        "Service" if spec["type"] == "LoadBalancer" => return Some(address),
        "Ingress" => return Some(address),
        "PersistentVolumeClaim" => {
            return Some(
                json!({"phase": "Bound", "accessModes": spec["accessModes"], "capacity": spec["resources"]["requests"]}),
            );
        }
        "PersistentVolume" => return Some(json!({"phase": "Available"})),
        _ => return None,
    };
    applyrace_model::json::overlay(&mut running, more);
    Some(running)
}

/// Helm judges a Deployment by the oldest ReplicaSet that has its template, so there is one for each template.
fn replica_set_of(target: &ObjectId, deployment: &Value) -> (ObjectId, Value) {
    let spec = &deployment["spec"];
    let set = ObjectId::one(
        &REPLICA_SET,
        target.namespace.as_deref(),
        &format!("{}-{:08x}", target.name(), crate::search::digest(&spec["template"].to_string()) as u32),
    );
    let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": target.name, "uid": uid(deployment), "controller": true, "blockOwnerDeletion": true});
    let manifest = set.manifest(json!({
        "metadata": {"labels": spec["template"]["metadata"]["labels"], "ownerReferences": [owner]},
        "spec": {"replicas": spec["replicas"], "selector": spec["selector"], "template": spec["template"]},
    }));
    (set, manifest)
}
