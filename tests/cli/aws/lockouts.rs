//! Whoever could reach the cluster before a change must be able to afterwards.

use super::aws;
use crate::common::Folder;
use crate::hcl::{FOLDERS, case, change};
use crate::in_process::Judge;

fn entry(label: &str, principal: &str, more: &str) -> String {
    let body = format!("cluster_name = aws_eks_cluster.main.name; principal_arn = {principal}; {more}");
    aws(&format!("eks_access_entry.{label}"), &body)
}

fn edited(name: &str, from: &str, to: &str) -> Folder {
    let folder = case(name);
    let text = folder.read("after/main.tf");
    assert!(text.contains(from), "{text}");
    folder.write("after/main.tf", text.replace(from, to));
    folder
}

#[test]
#[ignore = "slow: changes with the aws provider"]
fn slow_giving_up_aws_auth_locks_out_whoever_has_no_entry() {
    let folder = case("api-mode-without-entries");
    let entries = entry("admins", "\"arn:aws:iam::111122223333:role/admins\"", "kubernetes_groups = [\"admins\"]")
        + &entry("nodes", "\"arn:aws:iam::111122223333:role/karpenter-nodes\"", "type = \"EC2_LINUX\"");
    for side in ["before", "after"] {
        folder.write(&format!("{side}/entries.tf"), &entries);
    }
    folder.run(&FOLDERS).exits(0).says("SURVIVES");
}

#[test]
#[ignore = "slow: changes with the aws provider"]
fn slow_a_map_that_goes_and_an_entry_that_grants_nothing_lock_out_too() {
    let (mut judge, admins) = (Judge::start(), "\"arn:aws:iam::111122223333:role/admins\"");
    let nodes = entry("nodes", "\"arn:aws:iam::111122223333:role/karpenter-nodes\"", "type = \"EC2_LINUX\"");
    let before = case("api-mode-without-entries").read("before/main.tf");
    let rest = before.split("resource \"kubernetes_config_map_v1\"").next().unwrap();
    judge.expect(&change("", &before, rest), "fails", &["still lets in arn:aws:iam::111122223333:role/admins"]);
    let map = before[rest.len()..].replace("depends_on = [aws_eks_cluster.main]", "");
    judge.expect(&change("", &map, "# The cluster is another root's.\n"), "survives", &[]);
    let entries = entry("admins", admins, "kubernetes_groups = [\"admins\"]") + &nodes;
    judge.expect(&change("", &(before.clone() + &entries), &(rest.to_owned() + &entries)), "survives", &[]);
    let only_named = before.clone() + &entry("admins", admins, "user_name = \"admins\"");
    judge.expect(&change("", &before, &only_named), "fails", &["role/admins"]);
}

#[test]
#[ignore = "slow: changes with the aws provider"]
fn slow_an_access_policy_grants_its_own_rights_within_its_scope() {
    let mut judge = Judge::start();
    judge.expect(&case("applier-made-view-only"), "fails", &["forbidden"]);
    let view = "AmazonEKSViewPolicy\"\n  access_scope {\n    type = \"cluster\"";
    for (namespace, is_refused) in [("default", false), ("shop", true)] {
        let edit =
            format!("AmazonEKSEditPolicy\"\naccess_scope {{\ntype = \"namespace\"\nnamespaces = [\"{namespace}\"]");
        let row = judge.change(&edited("applier-made-view-only", view, &edit));
        assert_eq!(row.verdict.to_string() == "fails", is_refused, "{row:#?}");
        assert!(row.reason.is_none(), "{row:#?}");
    }
}

#[test]
#[ignore = "slow: changes with the aws provider"]
fn slow_an_entry_dies_with_its_role_and_may_be_removed_on_purpose() {
    let text = case("api-mode-without-entries").read("before/main.tf");
    let cluster = text.split("provider \"kubernetes\"").next().unwrap().to_owned();
    let role = |run: u8| {
        let trust = "assume_role_policy = jsonencode({ Version = \"2012-10-17\", Statement = [{ Effect = \"Allow\", Action = \"sts:AssumeRole\", Principal = { Service = \"ec2.amazonaws.com\" } }] })";
        let lifecycle = "lifecycle {; replace_triggered_by = [terraform_data.run]; }";
        format!("resource \"terraform_data\" \"run\" {{\ninput = {run}\n}}\n")
            + &aws("iam_role.ops", &format!("name = \"ops\"; {trust}; {lifecycle}"))
    };
    let own = entry(
        "ops",
        "\"arn:aws:iam::111122223333:role/ops\"",
        "kubernetes_groups = [\"ops\"]; depends_on = [aws_iam_role.ops]",
    );
    let (before, mut judge) = (cluster.clone() + &role(1) + &own, Judge::start());
    let made_again = change("", &before, &(cluster.clone() + &role(2) + &own));
    judge.expect(&made_again, "fails", &["the cluster still lets in arn:aws:iam::111122223333:role/ops"]);
    judge.expect(&change("", &before, &(cluster + &role(1))), "survives", &[]);
}
