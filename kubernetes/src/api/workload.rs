//! What the objects that stand for pods have in common.

use std::sync::Arc;

use applyrace_model::json::{entries, is_terminating, items, text};
use applyrace_model::{Kind, ObjectId, known};
use serde_json::Value;

/// The kinds of workload whose pods keep running.
pub fn kinds() -> [&'static Arc<Kind>; 4] {
    [&known::DEPLOYMENT, &known::STATEFUL_SET, &known::DAEMON_SET, &known::POD]
}

pub(crate) fn is_workload(object: &ObjectId) -> bool {
    kinds().contains(&&object.kind)
}

/// Whether it becomes ready in a step of its own.
pub(crate) fn is_ready_late(object: &ObjectId) -> bool {
    (is_workload(object) && !object.is(&known::POD))
        || [&*known::SERVICE, &known::INGRESS, &known::DEFINITION].contains(&&object.kind)
}

/// Its template, or the Pod itself.
pub fn pod(workload: &Value) -> &Value {
    workload["spec"].get("template").unwrap_or(workload)
}

/// The service account that its pods run as.
pub fn account(id: &ObjectId, workload: &Value) -> ObjectId {
    let spec = &pod(workload)["spec"];
    let named = [&spec["serviceAccountName"], &spec["serviceAccount"]].into_iter().map(text).find(|it| !it.is_empty());
    ObjectId::one(&known::SERVICE_ACCOUNT, id.namespace.as_deref(), named.unwrap_or(super::DEFAULT_ACCOUNT))
}

/// Whether one of its pods would answer. In a rolling update the old ones do.
pub(crate) fn is_up(workload: &Value) -> bool {
    let (spec, status) = (&workload["spec"], &workload["status"]);
    let stops_first = spec["strategy"]["type"] == "Recreate"
        || (workload["kind"] == "StatefulSet" && spec["replicas"] == 1 && spec["updateStrategy"]["type"] != "OnDelete");
    let is_restarting = stops_first && status["observedGeneration"] != workload["metadata"]["generation"];
    let has_pods = [&status["readyReplicas"], &status["numberReady"]].iter().any(|count| count.as_u64() > Some(0));
    (has_pods || status["phase"] == "Running") && spec["replicas"] != 0 && !is_restarting && !is_terminating(workload)
}

/// The claims that are named anywhere in a workload, or in a patch of one.
pub fn claims(value: &Value) -> Vec<&str> {
    let patched = text(&value["path"]).ends_with("/claimName").then(|| &value["value"]);
    let own = patched.or(value.get("claimName")).and_then(Value::as_str);
    let inner = entries(value).map(|(_, inner)| inner).chain(items(value)).flat_map(claims);
    own.into_iter().chain(inner).collect()
}

/// With no tag and no digest.
pub(crate) fn image_name(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

/// Whether `labels` has every one of these.
pub(crate) fn has_labels(labels: &Value, wanted: &Value) -> bool {
    entries(wanted).all(|(key, value)| labels[key] == *value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_image_s_name_ends_before_its_tag_and_its_digest() {
        for image in ["host:5000/a/b", "host:5000/a/b:1", "host:5000/a/b@sha256:00", "host:5000/a/b:1@sha256:00"] {
            assert_eq!(image_name(image), "host:5000/a/b");
        }
    }

    #[test]
    fn an_update_takes_a_workload_down_only_if_its_pods_stop_first() {
        for (kind, spec, expected) in [
            ("Deployment", json!({"replicas": 1}), true),
            ("Deployment", json!({"replicas": 0}), false),
            ("Deployment", json!({"replicas": 3, "strategy": {"type": "Recreate"}}), false),
            ("StatefulSet", json!({"replicas": 1}), false),
            ("StatefulSet", json!({"replicas": 2}), true),
        ] {
            let status = json!({"observedGeneration": 1, "readyReplicas": 1});
            let updated = json!({"kind": kind, "metadata": {"generation": 2}, "spec": spec, "status": status});
            assert_eq!(is_up(&updated), expected, "{updated}");
        }
    }
}
