//! `applyrace check`, on plans and graphs from the real Terraform.

use crate::common::{Folder, Ran, project_file};
use serde_json::{Value, json};

fn file(case: &str, name: &str) -> String {
    project_file(&format!("tests/changes/{case}/{name}"))
}

fn with_graph(folder: &Folder, case: &str, options: &[&str]) -> Ran {
    folder.run(&[&["check", &file(case, "plan.json"), "--graph", &file(case, "plan.dot")], options].concat())
}

#[test]
fn each_change_gets_the_exit_code_of_its_real_outcome() {
    let folder = Folder::new();
    // With the graph, without it, and with --strict.
    for (case, codes, words) in [
        ("config-map-swap", [1, 1, 1], "Loud"),
        ("data-into-module", [1, 1, 1], "Silent"),
        ("data-into-module-moved", [0, 0, 0], "Safe"),
        ("data-into-module-own-manager", [0, 0, 1], "handover-gap"),
        ("data-into-module-removed", [0, 0, 0], "Safe"),
        ("old-owner-removed-later", [1, 1, 1], "destroy-removes-owned"),
        ("race-behind-a-chain", [1, 1, 1], "destroy-races-create"),
        ("shared-field-manager", [1, 1, 1], "shared-field-manager"),
        ("swap-ordered", [0, 3, 1], "handover-gap"),
        ("swap-ordered-backwards", [1, 3, 1], "create-before-destroy"),
    ] {
        with_graph(&folder, case, &[]).exits(codes[0]).says(words);
        folder.run(&["check", &file(case, "plan.json")]).exits(codes[1]);
        with_graph(&folder, case, &["--strict"]).exits(codes[2]);
    }
}

#[test]
fn each_case_gets_its_answer() {
    let folder = Folder::new();
    // Without --strict, and with it.
    for (case, codes, words) in [
        ("admission-policy-swap", [1, 1], "destroy-races-create"),
        ("csr-create-before-destroy", [0, 0], "Safe"),
        ("data-read-at-apply", [0, 1], "read-races-write"),
        ("eks-cluster-replaced", [1, 1], "destroy-removes-owned"),
        ("helm-unchanged-release-robbed", [0, 1], "destroy-removes-owned"),
        ("kubectl-namespace-force-new", [0, 1], "contents-lost"),
        ("nodeport-renamed", [1, 1], "value-taken"),
        ("own-binding-replaced", [0, 1], "grant-destroyed-early"),
        ("priority-default-swap", [1, 1], "value-taken"),
        ("pvc-replaced", [1, 1], "data-lost"),
        ("taints-two-managers", [1, 1], "contested-field"),
        ("two-clusters-path-module", [0, 0], "not judged"),
    ] {
        let [plan, graph] = ["plan.json", "plan.dot"].map(|name| project_file(&format!("tests/cases/{case}/{name}")));
        let mut arguments = vec!["check", &plan];
        if std::path::Path::new(&graph).exists() {
            arguments.extend(["--graph", &graph]);
        }
        folder.run(&arguments).exits(codes[0]).says(words);
        arguments.push("--strict");
        folder.run(&arguments).exits(codes[1]);
    }
}

#[test]
fn json_holds_the_finding_and_its_fix() {
    let ran = with_graph(&Folder::new(), "data-into-module", &["--format", "json"]).exits(1);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let (old, new) = ("kubernetes_config_map_v1_data.aws_auth", "module.auth.kubernetes_config_map_v1_data.aws_auth");
    let finding = &report["findings"][0];
    assert_eq!(
        json!([report["format"], finding["severity"], finding["object"], finding["addresses"], finding["silent"]]),
        json!([1, "error", "ConfigMap kube-system/aws-auth", [old, new], true])
    );
    assert_eq!(finding["fix"]["hcl"], format!("moved {{\n  from = {old}\n  to   = {new}\n}}\n"));
}

#[test]
fn a_finding_is_accepted_by_an_id_that_users_keep() {
    let folder = Folder::new();
    let check = |options: &[&str]| with_graph(&folder, "data-into-module", options);
    check(&["--accept", "14c14ca072de", "--strict"]).exits(0).says("1 finding accepted");
    check(&["--accept", "000000000000"]).exits(1).says("names no finding");
    check(&["--accept", "all"]).exits(2);
    folder.write("known", "# agreed\n\n14c14ca072de  # applied in two steps\n");
    check(&["--accept-file", "known", "--format", "markdown"]).exits(0).says("#### Accepted");
    folder.write("known", "\naws_auth\n");
    check(&["--accept-file", "known"]).exits(2).says("known: line 2");
}

#[test]
fn a_plan_comes_from_standard_input() {
    let folder = Folder::new();
    let plan = std::fs::File::open(file("swap-ordered", "plan.json")).unwrap();
    Ran::from(folder.command(&["check", "-"]).stdin(plan).output().unwrap()).exits(3).says("without --graph");
    folder.run(&["check", "-", "--graph", "-"]).exits(2).says("named twice");
}

#[test]
fn bad_input_gives_no_verdict() {
    let folder = Folder::new();
    folder.write("tfplan", b"PK\x03\x04\xff");
    let (plan, other_graph) = (file("data-into-module", "plan.json"), file("data-into-module-removed", "plan.dot"));
    for (arguments, words) in [
        (&["check", "tfplan"][..], "terraform show -json"),
        (&["check", "absent"], "absent: cannot be read"),
        (&["check", &plan, "--graph", &other_graph], "not the graph of this plan"),
    ] {
        assert_eq!(folder.run(arguments).exits(2).says(words).stdout, "");
    }
}
