//! The kinds and objects that applyrace itself has to reason about.

use std::sync::{Arc, LazyLock};

use crate::{Kind, ObjectId, System};

macro_rules! built_in {
    ($($constant:ident = $name:literal;)*) => {
        $(
            #[doc = concat!("`", $name, "`.")]
            pub static $constant: LazyLock<Arc<Kind>> = LazyLock::new(|| from_table($name));
        )*

        #[test]
        fn each_constant_is_in_the_table() {
            $(assert!($constant.is_built_in(), $name);)*
        }
    };
}

built_in! {
    NAMESPACE = "Namespace";
    CONFIG_MAP = "ConfigMap";
    SECRET = "Secret";
    SERVICE = "Service";
    POD_TEMPLATE = "PodTemplate";
    LIMIT_RANGE = "LimitRange";
    RESOURCE_QUOTA = "ResourceQuota";
    REPLICA_SET = "ReplicaSet";
    DEPLOYMENT = "Deployment";
    STATEFUL_SET = "StatefulSet";
    DAEMON_SET = "DaemonSet";
    SERVICE_ACCOUNT = "ServiceAccount";
    JOB = "Job";
    CRON_JOB = "CronJob";
    POD = "Pod";
    VOLUME = "PersistentVolume";
    VOLUME_CLAIM = "PersistentVolumeClaim";
    API_SERVICE = "APIService";
    INGRESS = "Ingress";
    INGRESS_CLASS = "IngressClass";
    STORAGE_CLASS = "StorageClass";
    PRIORITY_CLASS = "PriorityClass";
    RUNTIME_CLASS = "RuntimeClass";
    ROLE = "Role";
    ROLE_BINDING = "RoleBinding";
    CLUSTER_ROLE = "ClusterRole";
    CLUSTER_ROLE_BINDING = "ClusterRoleBinding";
    DEFINITION = "CustomResourceDefinition";
    POLICY = "ValidatingAdmissionPolicy";
    POLICY_BINDING = "ValidatingAdmissionPolicyBinding";
    VALIDATING_WEBHOOKS = "ValidatingWebhookConfiguration";
    MUTATING_WEBHOOKS = "MutatingWebhookConfiguration";
}

fn from_table(name: &str) -> Arc<Kind> {
    Kind::find_known(|kind| kind.name == name).cloned().unwrap_or_else(|| Kind::named(System::Kubernetes, "", name))
}

/// The group of the custom resources that stand for a cloud's objects.
pub const CLOUD_GROUP: &str = "cloud.applyrace.dev";

/// The custom resource that stands for an EKS access entry.
pub static ACCESS_ENTRY: LazyLock<Arc<Kind>> =
    LazyLock::new(|| Kind::new(&format!("{CLOUD_GROUP}/v1"), "AccessEntry", "accessentries", false));

/// The ConfigMap by which EKS maps IAM principals to users.
pub static AWS_AUTH: LazyLock<ObjectId> = LazyLock::new(|| ObjectId::one(&CONFIG_MAP, Some("kube-system"), "aws-auth"));

/// The kinds that the authorizer reads.
pub fn rbac() -> [&'static Arc<Kind>; 4] {
    [&ROLE, &ROLE_BINDING, &CLUSTER_ROLE, &CLUSTER_ROLE_BINDING]
}

/// The namespace of this name.
pub fn namespace(name: &str) -> ObjectId {
    ObjectId::one(&NAMESPACE, None, name)
}

/// The CRD of a custom kind.
pub fn definition_of(kind: &Kind) -> ObjectId {
    ObjectId::one(&DEFINITION, None, &format!("{}.{}", kind.plural, kind.group))
}
