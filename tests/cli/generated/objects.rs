//! The objects that generated changes are about.

pub struct Object {
    /// Less `kubernetes_`.
    pub resource_type: &'static str,
    /// Another type for the same object.
    pub twin: Option<&'static str>,
    pub place: Place,
    /// `VALUE` stands for a small number, on which some field depends.
    pub body: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Namespace,
    Cluster,
    /// It sets entries of the map that the set-up makes.
    SharedMap,
}

pub const SETUP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}";

const fn object(resource_type: &'static str, twin: &'static str, place: Place, body: &'static str) -> Object {
    Object { resource_type, twin: if twin.is_empty() { None } else { Some(twin) }, place, body }
}

const RULE: &str =
    "rule {\napi_groups = [\"\"]\nresources = [\"pods\"]\nverbs = [\"get\"]\nresource_names = [\"pVALUE\"]\n}";
const BINDING: &str = "role_ref {\napi_group = \"rbac.authorization.k8s.io\"\nkind = \"ClusterRole\"\nname = \"role-VALUE\"\n}\n\
                       subject {\nkind = \"ServiceAccount\"\nname = \"app\"\n}";
const CLAIM: &str = "wait_until_bound = false\nspec {\naccess_modes = [\"ReadWriteOnce\"]\nstorage_class_name = \"class-VALUE\"\n\
                     resources {\nrequests = { storage = \"1Gi\" }\n}\n}";
const WORKLOAD: &str = "wait_for_rollout = false\nspec {\nselector {\nmatch_labels = { app = \"vVALUE\" }\n}\ntemplate {\n\
                        metadata {\nlabels = { app = \"vVALUE\" }\n}\nspec {\ncontainer {\nname = \"app\"\nimage = \"app:1\"\n}\n}\n}\n}";

pub const OBJECTS: [Object; 18] = {
    use Place::{Cluster, Namespace, SharedMap};
    [
        object("config_map", "config_map_v1", Namespace, "data = { key = VALUE }"),
        object("secret", "secret_v1", Namespace, "type = \"example.com/vVALUE\"\ndata = { key = \"secret\" }"),
        object("service", "service_v1", Namespace, "spec {\nport {\nport = 8VALUE\n}\n}"),
        object(
            "service",
            "service_v1",
            Namespace,
            "spec {\ntype = \"NodePort\"\nport {\nport = 8VALUE\nnode_port = 30080\n}\n}",
        ),
        object(
            "service",
            "service_v1",
            Namespace,
            "spec {\nexternal_ips = [\"192.0.2.VALUE\"]\nport {\nport = 80\n}\n}",
        ),
        object("role", "role_v1", Namespace, RULE),
        object("role_binding", "role_binding_v1", Namespace, BINDING),
        object("cluster_role", "cluster_role_v1", Cluster, RULE),
        object("cluster_role_binding", "cluster_role_binding_v1", Cluster, BINDING),
        object("persistent_volume_claim", "persistent_volume_claim_v1", Namespace, CLAIM),
        object("deployment", "deployment_v1", Namespace, WORKLOAD),
        object("namespace", "namespace_v1", Cluster, "wait_for_default_service_account = VALUE < 0"),
        object("priority_class", "priority_class_v1", Cluster, "value = VALUE"),
        object("priority_class", "priority_class_v1", Cluster, "value = VALUE\nglobal_default = true"),
        object("storage_class", "storage_class_v1", Cluster, "storage_provisioner = \"example.com/vVALUE\""),
        object("config_map_v1_data", "", SharedMap, "data = { key = VALUE }"),
        object("labels", "", SharedMap, "api_version = \"v1\"\nkind = \"ConfigMap\"\nlabels = { key = VALUE }"),
        object(
            "annotations",
            "",
            SharedMap,
            "api_version = \"v1\"\nkind = \"ConfigMap\"\nannotations = { key = VALUE }",
        ),
    ]
};
