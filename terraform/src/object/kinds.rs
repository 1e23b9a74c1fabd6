//! Built-in Kubernetes kinds, and what the kubernetes provider calls them.

use self::Scope::{Cluster, Namespaced};
use super::{Object, System};

pub(super) struct Kind {
    /// A typed resource's name, less `kubernetes_` and its version.
    stem: &'static str,
    pub(super) group: &'static str,
    pub(super) name: &'static str,
    scope: Scope,
}

#[derive(Clone, Copy)]
enum Scope {
    Cluster,
    Namespaced,
}

const fn kind(stem: &'static str, group: &'static str, name: &'static str, scope: Scope) -> Kind {
    Kind { stem, group, name, scope }
}

const KINDS: &[Kind] = &[
    kind("api_service", "apiregistration.k8s.io", "APIService", Cluster),
    kind("certificate_signing_request", "certificates.k8s.io", "CertificateSigningRequest", Cluster),
    kind("cluster_role", "rbac.authorization.k8s.io", "ClusterRole", Cluster),
    kind("cluster_role_binding", "rbac.authorization.k8s.io", "ClusterRoleBinding", Cluster),
    kind("config_map", "", "ConfigMap", Namespaced),
    kind("cron_job", "batch", "CronJob", Namespaced),
    kind("csi_driver", "storage.k8s.io", "CSIDriver", Cluster),
    kind("daemon_set", "apps", "DaemonSet", Namespaced),
    kind("daemonset", "apps", "DaemonSet", Namespaced),
    kind("deployment", "apps", "Deployment", Namespaced),
    kind("endpoint_slice", "discovery.k8s.io", "EndpointSlice", Namespaced),
    kind("endpoints", "", "Endpoints", Namespaced),
    kind("horizontal_pod_autoscaler", "autoscaling", "HorizontalPodAutoscaler", Namespaced),
    kind("ingress", "networking.k8s.io", "Ingress", Namespaced),
    kind("ingress_class", "networking.k8s.io", "IngressClass", Cluster),
    kind("job", "batch", "Job", Namespaced),
    kind("limit_range", "", "LimitRange", Namespaced),
    kind("mutating_webhook_configuration", "admissionregistration.k8s.io", "MutatingWebhookConfiguration", Cluster),
    kind("namespace", "", "Namespace", Cluster),
    kind("network_policy", "networking.k8s.io", "NetworkPolicy", Namespaced),
    kind("persistent_volume", "", "PersistentVolume", Cluster),
    kind("persistent_volume_claim", "", "PersistentVolumeClaim", Namespaced),
    kind("pod", "", "Pod", Namespaced),
    kind("pod_disruption_budget", "policy", "PodDisruptionBudget", Namespaced),
    kind("pod_security_policy", "policy", "PodSecurityPolicy", Cluster),
    kind("priority_class", "scheduling.k8s.io", "PriorityClass", Cluster),
    kind("replication_controller", "", "ReplicationController", Namespaced),
    kind("resource_quota", "", "ResourceQuota", Namespaced),
    kind("role", "rbac.authorization.k8s.io", "Role", Namespaced),
    kind("role_binding", "rbac.authorization.k8s.io", "RoleBinding", Namespaced),
    kind("runtime_class", "node.k8s.io", "RuntimeClass", Cluster),
    kind("secret", "", "Secret", Namespaced),
    kind("service", "", "Service", Namespaced),
    kind("service_account", "", "ServiceAccount", Namespaced),
    kind("stateful_set", "apps", "StatefulSet", Namespaced),
    kind("storage_class", "storage.k8s.io", "StorageClass", Cluster),
    kind("validating_admission_policy", "admissionregistration.k8s.io", "ValidatingAdmissionPolicy", Cluster),
    kind("validating_webhook_configuration", "admissionregistration.k8s.io", "ValidatingWebhookConfiguration", Cluster),
    kind("custom_resource_definition", "apiextensions.k8s.io", "CustomResourceDefinition", Cluster),
    kind("node", "", "Node", Cluster),
];

/// The kind of a typed resource: `kubernetes_role`, `kubernetes_role_v1` and so on are one.
pub(super) fn of_type(resource_type: &str) -> Option<&'static Kind> {
    let name = resource_type.strip_prefix("kubernetes_")?;
    let stem = ["_v1", "_v2", "_v1beta1", "_v2beta2"].iter().find_map(|version| name.strip_suffix(version));
    KINDS.iter().find(|kind| kind.stem == stem.unwrap_or(name))
}

/// One spelling for each object, however its namespace is given.
pub(super) fn object(group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Object {
    // The kinds that `extensions` served were the same objects as in their later groups.
    let known = KINDS.iter().find(|known| known.name == kind && (known.group == group || group == "extensions"));
    let namespace = match known.map(|known| known.scope) {
        Some(Cluster) => None,
        Some(Namespaced) => namespace.or(Some("default")),
        None => namespace.filter(|namespace| *namespace != "default"),
    };
    Object {
        system: System::Kubernetes,
        group: known.map_or(group, |known| known.group).to_owned(),
        kind: kind.to_owned(),
        namespace: namespace.map(str::to_owned),
        name: name.to_owned(),
    }
}
