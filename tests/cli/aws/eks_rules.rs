//! What EKS refuses, and what it waits for.

use super::aws;
use super::eks::{PROVIDER, cluster, nodes, with_modules};
use crate::common::Folder;
use crate::hcl::{change, named};
use crate::in_process::Judge;

const IN_CLUSTER: &str = "cluster_name = aws_eks_cluster.main.name";

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_a_node_group_waits_for_a_network_plugin() {
    let (mut judge, bare) = (Judge::start(), cluster("bootstrap_self_managed_addons = false") + &nodes(""));
    let plugin = |more: &str| aws("eks_addon.cni", &format!("{IN_CLUSTER}; addon_name = \"vpc-cni\"; {more}"));
    let late = bare.clone() + &plugin("depends_on = [aws_eks_node_group.a]");
    judge.expect(&change("", "", &late), "fails", &["NodeCreationFailure", "aws_eks_addon.cni comes only after"]);
    judge.expect(&change("", "", &(bare + &plugin(""))), "survives", &[]);
    let pods = "selector { match_labels = { app = \"cni\" } }\ntemplate {\nmetadata { labels = { app = \"cni\" } }\n\
        spec {\ncontainer {\nname = \"cni\"\nimage = \"images.example/cni\"\n}\n}\n}";
    let other = named("daemon_set_v1.cilium", "cilium", &format!("spec {{\n{pods}\n}}"));
    let words = ["kubernetes_daemon_set_v1.cilium installs a network plugin"];
    judge.expect(&change("", "", &(late + PROVIDER + &other)), "inconclusive", &words);
}

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_a_cluster_moves_one_step_at_a_time_and_its_nodes_stay_behind_it() {
    let mut judge = Judge::start();
    let mode = |mode: &str| cluster(&format!("access_config {{ authentication_mode = \"{mode}\" }}"));
    judge.expect(&change("", &mode("CONFIG_MAP"), &mode("API")), "fails", &["Unsupported authentication mode update"]);
    let version = |version: &str| cluster(&format!("version = \"{version}\""));
    judge.expect(&change("", &version("1.31"), &version("1.33")), "fails", &["one minor version at a time"]);
    let group = nodes("version = \"1.32\"").replace("aws_eks_cluster.main.name", "\"main\"");
    judge.expect(&change("", &version("1.31"), &(version("1.32") + &group)), "flaky", &["newer than its cluster"]);
}

#[test]
#[ignore = "slow: three changes with the aws provider"]
fn slow_eks_needs_the_roles_that_it_is_given_and_their_policies() {
    let trust = "jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"ec2.amazonaws.com\" } }] })";
    let role = |more: &str| aws("iam_role.nodes", &format!("name = \"nodes\"; assume_role_policy = {trust}; {more}"));
    let policy = aws(
        "iam_role_policy_attachment.worker",
        "role = aws_iam_role.nodes.name; policy_arn = \"arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy\"",
    );
    let (mut judge, before) = (Judge::start(), cluster("access_config { authentication_mode = \"API\" }"));
    let with_group = |waits: &str| before.clone() + &role("") + &policy + &nodes(&format!("depends_on = [{waits}]"));
    let words = ["aws_eks_node_group.a does not wait for aws_iam_role_policy_attachment.worker"];
    judge.expect(&change("", &before, &with_group("aws_iam_role.nodes")), "inconclusive", &words);
    judge.expect(&change("", &before, &with_group("aws_iam_role_policy_attachment.worker")), "survives", &[]);

    let entry =
        aws("eks_access_entry.a", &format!("{IN_CLUSTER}; principal_arn = \"arn:aws:iam::123456789012:role/nodes\""));
    let after = before.clone() + &entry + &role("depends_on = [aws_eks_access_entry.a]");
    judge.expect(&change("", &before, &after), "fails", &["The specified principalArn is invalid"]);
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_two_fargate_profiles_an_add_on_s_own_association_and_an_entry_s_default_user_are_served() {
    let role = "arn:aws:iam::123456789012:role/pods";
    let profile = format!(
        "count = 2; {IN_CLUSTER}; fargate_profile_name = \"p${{count.index}}\"; pod_execution_role_arn = \"{role}\"; \
        subnet_ids = [\"subnet-0a\"]; selector {{ namespace = \"jobs\" }}"
    );
    let addon = format!(
        "{IN_CLUSTER}; addon_name = \"vpc-cni\"; pod_identity_association {{; role_arn = \"{role}\"; service_account = \"aws-node\"; }}"
    );
    let user = "arn:aws:sts::123456789012:assumed-role/admin/{{SessionName}}";
    let entry = format!(
        "{IN_CLUSTER}; principal_arn = \"arn:aws:iam::123456789012:role/team/admin\"; \
        lifecycle {{; postcondition {{; condition = self.user_name == \"{user}\"; error_message = \"Another user.\"; }}; }}"
    );
    let before = cluster("access_config { authentication_mode = \"API\" }");
    let after = before.clone()
        + &aws("eks_fargate_profile.a", &profile)
        + &aws("eks_addon.a", &addon)
        + &aws("eks_access_entry.a", &entry);
    let row = Judge::start().expect(&change("", &before, &after), "survives", &[]);
    assert!(!format!("{row:?}").contains("Modelled"), "{row:?}");
}

#[test]
#[ignore = "needs the public EKS and KMS modules"]
fn public_the_eks_module_s_nodes_need_the_cni_add_on_before_compute() {
    let (folder, modules) =
        (Folder::copy_of("tests/cases/eks-v21-before-compute"), [("eks", "21.19.0"), ("kms", "4.0.0")]);
    with_modules(&folder, &modules, &["change", "--after", "after"]).exits(0).says("SURVIVES");
    folder.write("after/main.tf", folder.read("after/main.tf").replace("before_compute = true", ""));
    with_modules(&folder, &modules, &["change", "--after", "after"]).exits(1).says("no node is ready until");
}
