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
    let owner = workload["spec"].get("jobTemplate").unwrap_or(workload);
    owner["spec"].get("template").unwrap_or(workload)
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

/// The Secrets, ConfigMaps, claims and the account without which its pods cannot start. It has none if it has no pods.
pub(crate) fn needs(id: &ObjectId, workload: &Value) -> Vec<ObjectId> {
    let (spec, mut needs) = (&pod(workload)["spec"], Vec::new());
    if workload["spec"]["replicas"] == 0 || workload["spec"]["suspend"] == true {
        return needs;
    }
    let mut add = |kind: &Arc<Kind>, source: &Value, name: &str| {
        if let Some(name) = source[name].as_str().filter(|_| source["optional"] != true) {
            needs.push(ObjectId::one(kind, id.namespace.as_deref(), name));
        }
    };
    let containers = || items(&spec["initContainers"]).iter().chain(items(&spec["containers"]));
    for container in containers() {
        for source in items(&container["envFrom"]) {
            add(&known::SECRET, &source["secretRef"], "name");
            add(&known::CONFIG_MAP, &source["configMapRef"], "name");
        }
        for variable in items(&container["env"]) {
            add(&known::SECRET, &variable["valueFrom"]["secretKeyRef"], "name");
            add(&known::CONFIG_MAP, &variable["valueFrom"]["configMapKeyRef"], "name");
        }
    }
    for volume in items(&spec["volumes"]) {
        // The scheduler asks for every claim, and the kubelet only for the volumes that a container mounts.
        add(&known::VOLUME_CLAIM, &volume["persistentVolumeClaim"], "claimName");
        if containers().flat_map(|it| items(&it["volumeMounts"])).any(|mount| mount["name"] == volume["name"]) {
            add(&known::SECRET, &volume["secret"], "secretName");
            add(&known::CONFIG_MAP, &volume["configMap"], "name");
            for source in items(&volume["projected"]["sources"]) {
                add(&known::SECRET, &source["secret"], "name");
                add(&known::CONFIG_MAP, &source["configMap"], "name");
            }
        }
    }
    // A controller makes the default account again.
    needs.extend(Some(account(id, workload)).filter(|account| account.name() != super::DEFAULT_ACCOUNT));
    needs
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
    fn a_pod_needs_what_it_names_unless_that_is_optional_or_not_mounted() {
        let container = json!({
            "envFrom": [{"secretRef": {"name": "a"}}, {"configMapRef": {"name": "optional", "optional": true}}],
            "env": [{"valueFrom": {"configMapKeyRef": {"name": "b"}}}],
            "volumeMounts": [{"name": "mounted"}],
        });
        let volumes = json!([
            {"name": "mounted", "projected": {"sources": [{"secret": {"name": "c"}}]}},
            {"name": "spare", "secret": {"secretName": "spare"}},
            {"name": "data", "persistentVolumeClaim": {"claimName": "d"}},
        ]);
        let pod = json!({"initContainers": [container], "volumes": volumes, "serviceAccountName": "e"});
        let names = |replicas: u8| {
            let workload = json!({"spec": {"replicas": replicas, "template": {"spec": pod}}});
            let needs = needs(&ObjectId::one(&known::DEPLOYMENT, None, "web"), &workload);
            needs.iter().map(ObjectId::name).collect::<Vec<_>>().join(" ")
        };
        assert_eq!([names(1), names(0)], ["a b c d e", ""]);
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
