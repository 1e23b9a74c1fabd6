//! Grants, and what needs them.

use applyrace_terraform::check::to_text;
use serde_json::{Value, json};

use crate::support::{Case, change, map, named, outcome, written};

const EARLY: &str = "warning grant-destroyed-early";

fn attachment(policy: &str) -> Value {
    let values = json!({ "role": "nodes", "policy_arn": format!("arn:aws:iam::aws:policy/{policy}") });
    change("aws_iam_role_policy_attachment.a", "delete", values)
}

fn node_group(action: &str, role: &str) -> Value {
    let values = json!({ "cluster_name": "c", "node_group_name": "g", "node_role_arn": format!("arn:aws:iam::1:role/eks/{role}") });
    change("aws_eks_node_group.a", action, values)
}

fn entry(kind: &str) -> Value {
    change("aws_eks_access_entry.a", "delete", json!({ "cluster_name": "c", "principal_arn": "p", "type": kind }))
}

fn authorization() -> Value {
    let target = json!([{ "name": "serviceName", "value": "kms" }, { "name": "serviceInstance", "value": "guid" }]);
    let values = json!({ "source_service_name": "containers-kubernetes", "resource_attributes": target });
    change("ibm_iam_authorization_policy.a", "delete", values)
}

fn key(instance: &str) -> Value {
    change(
        "ibm_kms_key.a",
        "delete",
        json!({ "instance_id": format!("crn:v1:bluemix:public:kms:us-south:a/1:{instance}::") }),
    )
}

#[test]
fn a_grant_must_outlast_what_needs_it() {
    for (grant, needer) in [
        (entry("STANDARD"), map("kubernetes_secret.a", "delete")),
        (
            change("kubernetes_config_map.auth", "delete", named("kube-system", "aws-auth")),
            map("kubernetes_secret.a", "delete"),
        ),
        (attachment("AmazonEKS_CNI_Policy"), node_group("delete", "nodes")),
        (
            authorization(),
            change("ibm_container_vpc_cluster.a", "delete", json!({ "kms_config": [{ "instance_id": "guid" }] })),
        ),
        (authorization(), key("guid")),
    ] {
        let case = || Case::new([grant.clone(), needer.clone()]);
        let [grant, needer] = [&grant, &needer].map(|entry| entry["address"].as_str().unwrap());
        assert_eq!([case().outcome(), outcome(&case().report_without_graph())], [EARLY, EARLY], "{grant}");

        let ordered = case()
            .waits(&format!("{grant} (destroy)"), &format!("{needer} (destroy)"))
            .with("prior_state.values.root_module.resources", json!([{ "address": needer, "depends_on": [grant] }]));
        assert!(ordered.report().findings.is_empty() && ordered.report_without_graph().findings.is_empty(), "{grant}");
    }
}

#[test]
fn a_grant_that_nothing_in_the_plan_needs_may_go() {
    for pair in [
        [entry("STANDARD"), map("kubernetes_secret.a", "no-op")],
        [entry("EC2_LINUX"), map("kubernetes_secret.a", "delete")],
        [attachment("AmazonS3ReadOnlyAccess"), node_group("delete", "nodes")],
        [attachment("AmazonEKS_CNI_Policy"), node_group("delete", "others")],
        [attachment("AmazonEKS_CNI_Policy"), node_group("no-op", "nodes")],
        [authorization(), key("another")],
    ] {
        let report = Case::new(pair).report();
        assert!(report.findings.is_empty(), "{}", to_text(&report));
    }
}

fn binding(address: &str, actions: &str, subject: &str) -> Value {
    let name = address.rsplit('.').next();
    let values = json!({
        "metadata": [{ "name": name, "namespace": "shop" }],
        "role_ref": [{ "kind": "ClusterRole", "name": "deploy" }],
        "subject": [{ "kind": subject, "name": "deployers" }],
    });
    change(address, actions, values)
}

#[test]
fn a_binding_of_people_may_be_the_appliers_own() {
    const OLD: &str = "kubernetes_cluster_role_binding.old";
    let work = || map("kubernetes_secret.a", "create");
    assert_eq!(Case::new([binding(OLD, "delete,create", "User")]).outcome(), EARLY);
    assert_eq!(Case::new([binding(OLD, "delete", "User")]).outcome(), "Safe");
    assert_eq!(Case::new([binding(OLD, "delete", "ServiceAccount"), work()]).outcome(), "Safe");
    let case = Case::new([binding(OLD, "delete", "Group"), work()]);
    assert_eq!(case.outcome(), EARLY);
    assert_eq!(case.waits(&format!("{OLD} (destroy)"), "kubernetes_secret.a").outcome(), "Safe");

    let new = "kubernetes_cluster_role_binding.new";
    let renamed = Case::new([binding(OLD, "delete", "Group"), binding(new, "create", "Group"), work()]);
    assert_eq!(renamed.outcome(), EARLY);
    assert_eq!(renamed.waits(&format!("{OLD} (destroy)"), new).outcome(), "Safe");
}

#[test]
fn a_role_binding_serves_only_its_namespace() {
    let case = |namespace| {
        let work = change("kubernetes_secret.a", "create", named(namespace, "a"));
        Case::new([binding("kubernetes_role_binding.a", "delete", "Group"), work]).outcome()
    };
    assert_eq!([case("shop"), case("other")], [EARLY, "Safe"]);
}

#[test]
fn a_role_is_a_grant_if_people_are_bound_to_it() {
    let case = |subject| {
        let body = json!({
            "apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": { "name": "a" },
            "roleRef": { "kind": "ClusterRole", "name": "deploy" }, "subjects": [{ "kind": subject, "name": "a" }],
        });
        let role = || change("kubernetes_cluster_role.a", "delete,create", named("", "deploy"));
        written("a", "no-op", &body).map(|binding| Case::new([role(), binding]).outcome())
    };
    assert_eq!([case("Group"), case("ServiceAccount")], [[EARLY; 2], ["warning handover-gap"; 2]]);
}
