//! The kinds that the harness itself has to reason about.

use std::sync::{Arc, LazyLock};

use super::kinds::{Kind, Target, kind};

macro_rules! kinds {
    ($($constant:ident = $api_version:literal $name:literal $plural:literal $namespaced:literal;)*) => {$(
        pub(crate) static $constant: LazyLock<Arc<Kind>> = LazyLock::new(|| kind($api_version, $name, $plural, $namespaced));
    )*};
}

kinds! {
    NAMESPACE = "v1" "Namespace" "namespaces" false;
    CONFIG_MAP = "v1" "ConfigMap" "configmaps" true;
    SECRET = "v1" "Secret" "secrets" true;
    SERVICE = "v1" "Service" "services" true;
    POD_TEMPLATE = "v1" "PodTemplate" "podtemplates" true;
    LIMIT_RANGE = "v1" "LimitRange" "limitranges" true;
    RESOURCE_QUOTA = "v1" "ResourceQuota" "resourcequotas" true;
    REPLICA_SET = "apps/v1" "ReplicaSet" "replicasets" true;
    JOB = "batch/v1" "Job" "jobs" true;
    INGRESS = "networking.k8s.io/v1" "Ingress" "ingresses" true;
    INGRESS_CLASS = "networking.k8s.io/v1" "IngressClass" "ingressclasses" false;
    STORAGE_CLASS = "storage.k8s.io/v1" "StorageClass" "storageclasses" false;
    PRIORITY_CLASS = "scheduling.k8s.io/v1" "PriorityClass" "priorityclasses" false;
    RUNTIME_CLASS = "node.k8s.io/v1" "RuntimeClass" "runtimeclasses" false;
    ROLE = "rbac.authorization.k8s.io/v1" "Role" "roles" true;
    ROLE_BINDING = "rbac.authorization.k8s.io/v1" "RoleBinding" "rolebindings" true;
    CLUSTER_ROLE = "rbac.authorization.k8s.io/v1" "ClusterRole" "clusterroles" false;
    CLUSTER_ROLE_BINDING = "rbac.authorization.k8s.io/v1" "ClusterRoleBinding" "clusterrolebindings" false;
    DEFINITION = "apiextensions.k8s.io/v1" "CustomResourceDefinition" "customresourcedefinitions" false;
    POLICY = "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "validatingadmissionpolicies" false;
    POLICY_BINDING = "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicyBinding" "validatingadmissionpolicybindings" false;
    ACCESS_ENTRY = "cloud.applyrace.dev/v1" "AccessEntry" "accessentries" false;
}

pub(crate) static AWS_AUTH: LazyLock<Target> =
    LazyLock::new(|| Target::one(&CONFIG_MAP, Some("kube-system"), "aws-auth"));

pub(crate) fn rbac() -> [&'static Arc<Kind>; 4] {
    [&ROLE, &ROLE_BINDING, &CLUSTER_ROLE, &CLUSTER_ROLE_BINDING]
}

pub(crate) fn namespace(name: &str) -> Target {
    Target::one(&NAMESPACE, None, name)
}

pub(crate) fn definition_of(kind: &Kind) -> Target {
    Target::one(&DEFINITION, None, &format!("{}.{}", kind.plural, kind.group))
}
