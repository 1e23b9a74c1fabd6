//! What a plan does not say about the kubernetes provider's schema, from versions 2.38 and 3.1.

use serde_json::Value;

/// Why a resource type cannot run on a current server with no nodes and no controllers.
pub(super) fn obstacle(resource_type: &str) -> Option<&'static str> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    match (name, name.strip_suffix("_v1").unwrap_or(name)) {
        ("ingress" | "cron_job" | "pod_disruption_budget" | "csi_driver" | "horizontal_pod_autoscaler_v2beta2", _)
        | ("pod_security_policy" | "pod_security_policy_v1beta1", _) => {
            Some("its type uses an API version that Kubernetes no longer serves")
        }
        (_, "pod" | "persistent_volume" | "replication_controller" | "resource_quota")
        | (_, "certificate_signing_request" | "token_request") => {
            Some("its type waits for a node or a controller, and the test cluster has none")
        }
        _ => None,
    }
}

pub(super) fn needs_provider_3(resource_type: &str, body: &Value) -> bool {
    fn has_sidecar(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(has_sidecar),
            Value::Object(block) => block.iter().any(|(key, inner)| match inner.as_array() {
                Some(all) if key.ends_with("container") => all.iter().any(|one| one.get("restart_policy").is_some()),
                _ => has_sidecar(inner),
            }),
            _ => false,
        }
    }
    resource_type == "kubernetes_validating_admission_policy_v1" || has_sidecar(&body["spec"])
}

/// Whether an attribute holds the user's own keys. The last is also a block, which is then a list.
pub(super) fn is_map(key: &str) -> bool {
    const MAPS: &str = "annotations binary_data data labels match_labels node_selector options parameters \
                        string_data template_annotations volume_attributes selector";
    is_among(key, MAPS)
}

/// Whether an attribute cannot be set, or holds what only the user's cluster could give it.
pub(super) fn is_dropped(parent: &str, key: &str) -> bool {
    match parent {
        "" => is_among(key, "id status default_secret_name timeouts data_wo_revision binary_data_wo_revision"),
        "metadata" => is_among(key, "generation resource_version uid self_link"),
        "spec" => is_among(key, "cluster_ips ip_families ip_family_policy"),
        _ => false,
    }
}

/// Whether the provider or the server fills in an attribute or block that is left out.
pub(super) fn is_computed(parent: &str, key: &str) -> bool {
    const IN_SPEC: &str = "active_deadline_seconds behavior cluster_ip completion_mode dns_policy \
        external_traffic_policy health_check_node_port host_ipc host_network host_pid hostname image_pull_secrets \
        ingress_class_name internal_traffic_policy metric node_name node_selector \
        persistent_volume_claim_retention_policy pod_management_policy priority_class_name readiness_gate replicas \
        restart_policy revision_history_limit runtime_class_name scheduler_name selector service_account_name \
        session_affinity_config storage_class_name strategy subdomain target_cpu_utilization_percentage \
        termination_grace_period_seconds update_strategy volume volume_mode volume_name";
    match parent {
        "" => is_among(key, "rule secret"),
        "spec" => is_among(key, IN_SPEC),
        "metadata" => is_among(key, "name labels"),
        "container" | "init_container" => {
            is_among(key, "image_pull_policy resources restart_policy termination_message_policy volume_mount")
        }
        "port" => is_among(key, "node_port target_port"),
        "resources" => is_among(key, "limits requests"),
        _ => is_among(key, "api_group default_request scope timeout_seconds") || parent.ends_with("secret_ref"),
    }
}

/// A state has zeros for what was never set, and many of them fail validation. These are the ones that mean something.
pub(super) fn keeps_zero(parent: &str, key: &str, zero: &Value) -> bool {
    const NUMBERS: &str = "backoff_limit failed_jobs_history_limit lun max min parallelism \
        stabilization_window_seconds successful_jobs_history_limit termination_grace_period_seconds value weight";
    match zero {
        Value::Number(_) => is_among(key, NUMBERS),
        Value::String(_) => key == "value" && is_among(parent, "taint sysctl"),
        _ => false,
    }
}

/// Whether an argument makes the provider wait for a node or a controller.
pub(super) fn is_wait(key: &str) -> bool {
    key.starts_with("wait_for_") || key == "wait_until_bound"
}

pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split_ascii_whitespace().any(|one| one == word)
}
