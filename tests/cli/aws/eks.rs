//! EKS, and the cluster behind it.

use std::path::Path;

use super::aws;
use crate::common::Folder;
use crate::hcl::{FOLDERS, case, change, resource};
use crate::in_process::Judge;

pub(super) const PROVIDER: &str = "provider \"kubernetes\" {\nhost = aws_eks_cluster.main.endpoint\nexec {\n\
    api_version = \"client.authentication.k8s.io/v1beta1\"\ncommand = \"aws\"\nargs = [\"eks\", \"get-token\"]\n}\n}\n";

pub(super) fn cluster(access: &str) -> String {
    let network = "vpc_config { subnet_ids = [\"subnet-0a\", \"subnet-0b\"] }";
    aws(
        "eks_cluster.main",
        &format!("name = \"main\"; role_arn = \"arn:aws:iam::123456789012:role/cluster\"; {network}; {access}"),
    )
}

pub(super) fn nodes(more: &str) -> String {
    let size = "scaling_config {; min_size = 1; max_size = 1; desired_size = 1; }";
    let role = "node_role_arn = \"arn:aws:iam::123456789012:role/nodes\"; subnet_ids = [\"subnet-0a\"]";
    aws(
        "eks_node_group.a",
        &format!("cluster_name = aws_eks_cluster.main.name; node_group_name = \"a\"; {role}; {size}; {more}"),
    )
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_a_node_group_makes_aws_auth_before_the_configuration_can() {
    let map = resource(
        "config_map_v1.auth",
        "name = \"aws-auth\"\nnamespace = \"kube-system\"",
        "lifecycle { ignore_changes = [data] }",
    );
    let after = cluster("") + PROVIDER + &nodes("") + &map;
    Judge::start().expect(&change("", "", &after), "flaky", &["already exists", "aws_eks_node_group.a"]);
}

#[test]
#[ignore = "slow: two changes with the aws provider"]
fn slow_an_add_on_waits_for_nodes() {
    let (mut judge, dns) =
        (Judge::start(), aws("eks_addon.dns", "cluster_name = aws_eks_cluster.main.name; addon_name = \"coredns\""));
    judge.expect(&change("", "", &(cluster("") + &dns + &nodes(""))), "survives", &[]);
    let after = cluster("") + &dns + &nodes("depends_on = [aws_eks_addon.dns]");
    judge.expect(&change("", "", &after), "fails", &["has no node to run on"]);
}

#[test]
#[ignore = "slow: a change with the aws provider"]
fn slow_the_applier_is_let_in_only_once_its_access_entry_has_a_policy() {
    let entry = "cluster_name = aws_eks_cluster.main.name; principal_arn = \"arn:aws:iam::123456789012:user/applier\"";
    let policy = "policy_arn = \"arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy\"; access_scope { type = \"cluster\" }";
    let after = cluster(
        "access_config {; authentication_mode = \"API\"; bootstrap_cluster_creator_admin_permissions = false; }",
    ) + PROVIDER
        + &aws("eks_access_entry.own", entry)
        + &aws(
            "eks_access_policy_association.own",
            &format!("{entry}; {policy}; depends_on = [aws_eks_access_entry.own]"),
        );
    let (mut judge, map) = (Judge::start(), |body| resource("config_map_v1.a", "name = \"a\"", body));
    judge.expect(&change("", "", &(after.clone() + &map(""))), "flaky", &["aws_eks_access_"]);
    judge.expect(
        &change("", "", &(after + &map("depends_on = [aws_eks_access_policy_association.own]"))),
        "survives",
        &[],
    );
}

#[test]
#[ignore = "slow: the provider sleeps for up to a minute before it deletes a cluster"]
fn slow_an_operation_that_sleeps_before_its_first_call_is_waited_for() {
    let mut judge = Judge::start();
    judge.edit = |change| (change.destroy, change.before) = (true, change.after.clone());
    judge.expect(&change("", "", &(cluster("") + &aws("sns_topic.a", "name = \"a\""))), "survives", &[]);
}

/// With the modules from `APPLYRACE_TEST_MODULES`, which has a folder `NAME-VERSION` for each, or else from their registry.
pub(super) fn with_modules(folder: &Folder, modules: &[(&str, &str)], arguments: &[&str]) -> crate::common::Ran {
    let mut command = folder.command(arguments);
    for (name, version) in modules {
        let Some(dir) = std::env::var_os("APPLYRACE_TEST_MODULES") else { break };
        let copy = Path::new(&dir).join(format!("{name}-{version}"));
        command.arg(format!("--module=terraform-aws-modules/{name}/aws@{version}={}", copy.display()));
    }
    command.output().unwrap().into()
}

fn upgrade(folder: &Folder, after: &str, flags: &[&str]) -> crate::common::Ran {
    let modules = [("eks", "19.21.0"), ("eks", "20.37.2"), ("kms", "2.1.0"), ("vpc", "5.21.0")];
    with_modules(folder, &modules, &[&["change", "--before", "before", "--after", after], flags].concat())
}

#[test]
#[ignore = "needs the public EKS, KMS and VPC modules, and a quarter of an hour"]
fn public_the_eks_module_s_upgrade_wipes_aws_auth_unless_it_is_moved_or_forgotten() {
    let (folder, address) = (case("eks-v19-to-v20"), "kubernetes_config_map_v1_data.aws_auth");
    let ran = upgrade(&folder, "after", &["--fix"]).exits(1).says("FLAKY").says("while the apply reports success");
    ran.says(&format!("destroy module.eks.{address}")).says(&format!("create module.auth.{address}"));
    folder.run(&["replay", "applyrace-report"]).exits(0);
    let patch = folder.read("applyrace-report/fix.patch");
    assert_eq!(Vec::from_iter(patch.lines().filter(|line| line.starts_with("+++"))), ["+++ b/moved.tf"]);
    upgrade(&folder, "after-chained", &[]).exits(0).says("DEGRADED");
    folder.run(&["replay", "applyrace-report"]).exits(0);
    folder.write("applyrace-report/fix.patch", patch);
    folder.apply_fix();
    upgrade(&folder, "after", &[]).exits(0).says("SURVIVES");
    let removed = format!("removed {{\nfrom = module.eks.{address}\nlifecycle {{ destroy = false }}\n}}\n");
    folder.write("after/moved.tf", removed);
    upgrade(&folder, "after", &[]).exits(0).says("SURVIVES");
}

#[test]
fn writing_down_what_eks_has_chosen_replaces_no_cluster() {
    let cluster = |more: &str| {
        let body = "name = \"a\"; role_arn = \"arn:aws:iam::123456789012:role/a\"; vpc_config {; subnet_ids = [\"subnet-1\"]; }";
        aws("eks_cluster.a", &format!("{body}; {more}"))
    };
    let written = cluster("kubernetes_network_config {; ip_family = \"ipv4\"; }");
    change("", &cluster(""), &written).run(&FOLDERS).exits(0).says("SURVIVES  The plan has no operations");
}
