//! `--plan` with the folders: the values come from the plan that the user's pipeline has made.

use std::process::Command;

use serde_json::{Value, json};

use crate::common::{Folder, Ran, files_under};
use crate::hcl::{FOLDERS, change, config_map, named};

const SECRET: &str = "correct-horse-battery";

/// The output of `show -json`, with only what is read of it. Each of `look_ups` is an address, a result and its marks.
pub fn plan_json(variables: Value, operations: &[(&str, &str)], look_ups: &[(&str, Value, Value)]) -> String {
    let variables: Value =
        variables.as_object().unwrap().iter().map(|(name, it)| (name, json!({"value": it}))).collect();
    let change = |(action, address): &(&str, &str)| {
        let (kind, name) = address.split_once('.').unwrap();
        json!({"address": address, "mode": "managed", "type": kind, "name": name, "provider_name": "hashicorp/any",
            "change": {"actions": [action], "before": {}, "after": {}}})
    };
    let look_up = |(address, values, marks): &(&str, Value, Value)| json!({"address": address, "mode": "data", "values": values, "sensitive_values": marks});
    let state = json!({"values": {"root_module": {"resources": look_ups.iter().map(look_up).collect::<Value>()}}});
    let changes: Value = operations.iter().map(change).collect();
    json!({"format_version": "1.2", "variables": variables, "planned_values": {}, "resource_changes": changes, "prior_state": state}).to_string()
}

fn with_plan(folder: &Folder, plan: &str) -> Ran {
    let mut command = folder.command(&[&FOLDERS[..], &["--plan", plan]].concat());
    command.env("APPLYRACE_STATE_CACHE", folder.path("states")).output().unwrap().into()
}

#[track_caller]
fn assert_no_secret_is_kept(folder: &Folder, ran: &Ran) {
    assert!(!ran.to_string().contains(SECRET), "{ran}");
    for file in files_under(&folder.path("applyrace-report")) {
        assert!(!std::fs::read_to_string(&file).unwrap().contains(SECRET), "{}", file.display());
    }
    assert!(!folder.path("states").exists() || files_under(&folder.path("states")).is_empty());
}

const SWAP: [(&str, &str); 2] =
    [("delete", "kubernetes_config_map_v1.old"), ("create", "kubernetes_config_map_v1.new")];

#[test]
fn real_values_show_a_race_that_placeholders_leave_open_and_no_secret_is_kept() {
    let inputs = r#"
        variable "prefix" {}
        variable "phrase" { sensitive = true }
        data "terraform_remote_state" "base" { backend = "s3" }
        data "kubernetes_config_map_v1" "site" {
          metadata { name = "site" }
        }
        data "kubernetes_secret_v1" "login" {
          metadata { name = "login" }
        }
    "#;
    let name =
        "${var.prefix}-${data.terraform_remote_state.base.outputs.app}-${data.kubernetes_config_map_v1.site.data.zone}";
    let secrets = "${var.phrase} ${data.terraform_remote_state.base.outputs.db_password} ${data.kubernetes_secret_v1.login.data.word}";
    let (before, after) = (config_map("old", "prod-shop-eu", "1"), config_map("new", name, secrets));
    let folder = change("", &(inputs.to_owned() + &before), &(inputs.to_owned() + &after));
    let outputs = json!({"app": "shop", "db_password": format!("{SECRET}-1")});
    // An older tool does not mark what the provider's schema calls sensitive.
    let look_ups = [
        ("data.terraform_remote_state.base", json!({"backend": "s3", "outputs": outputs}), json!({})),
        (
            "data.kubernetes_config_map_v1.site",
            json!({"metadata": [{"name": "site"}], "data": {"zone": "eu"}}),
            json!({}),
        ),
        (
            "data.kubernetes_secret_v1.login",
            json!({"metadata": [{"name": "login"}], "data": {"word": format!("{SECRET}-2")}}),
            json!({}),
        ),
    ];
    folder.write("plan.json", plan_json(json!({"prefix": "prod", "phrase": SECRET}), &SWAP, &look_ups));

    folder.run(&FOLDERS).exits(3).says("told apart only by");
    let ran = with_plan(&folder, "plan.json").exits(1).says("configmap default/prod-shop-eu").says("the real plan");
    assert!(!ran.stdout.contains("var.prefix") && !ran.stdout.contains("kubernetes_config_map_v1.site"), "{ran}");
    assert_no_secret_is_kept(&folder, &ran);
    folder.run(&["replay", "applyrace-report"]).exits(0);
}

#[test]
fn a_failure_that_the_real_plan_cannot_have_is_not_blamed_on_the_change() {
    let folder = change("", &named("config_map_v1.old", "a", ""), &named("config_map_v1.new", "a", ""));
    // Someone has moved it in the state.
    folder.write("plan.json", plan_json(json!({}), &[], &[]));
    with_plan(&folder, "plan.json").exits(3).says("is left as it is in the real plan, and created by the change alone");
    assert_eq!(folder.report().rows()[0]["reason_codes"], json!(["plan-differs"]));
    // Someone has deleted the old object, so the create has nothing to clash with.
    folder.write("plan.json", plan_json(json!({}), &SWAP[1..], &[]));
    with_plan(&folder, "plan.json").exits(3).says("kubernetes_config_map_v1.old is left as it is in the real plan");
}

const OF_A_TOOL: &str = r#"
    variable "copies" { type = number }
    variable "size" { type = string }
    variable "phrase" { sensitive = true }
    data "terraform_remote_state" "base" {
      backend = "local"
      config  = { path = "../base.tfstate" }
    }
    resource "terraform_data" "kept" { input = var.size }
"#;

/// Applies `before` and plans `after` with the real tool, as a pipeline would. Neither needs a provider.
fn plan_for_real(folder: &Folder, tool: &str, drift: &str) {
    let binary = folder.run(&["fetch", tool]).exits(0).stdout;
    let zones = json!({"value": ["east", "west"], "type": ["list", "string"]});
    let outputs = json!({"zones": zones, "dsn": {"value": format!("{SECRET}-1"), "type": "string"}});
    folder.write(
        "base.tfstate",
        json!({"version": 4, "serial": 1, "lineage": "a", "outputs": outputs, "resources": []}).to_string(),
    );
    let run = |file: &str, words: &[&str]| {
        folder.write(
            "pipeline/main.tf",
            folder.read(&format!("{file}/main.tf")) + if file == "before" { drift } else { "" },
        );
        folder.write("pipeline/terraform.tfvars", folder.read(&format!("{file}/terraform.tfvars")));
        let mut command = Command::new(binary.trim());
        command.args(words).current_dir(folder.path("pipeline")).env("CHECKPOINT_DISABLE", "1");
        Ran::from(command.env("TF_VAR_copies", "2").env("TF_VAR_phrase", SECRET).output().unwrap()).exits(0).stdout
    };
    run("before", &["apply", "-auto-approve"]);
    run("after", &["plan", "-out=../saved.tfplan"]);
    folder.write("plan.json", run("after", &["show", "-json", "../saved.tfplan"]));
}

fn change_of_a_tool() -> Folder {
    let added = r#"
        resource "terraform_data" "copy" {
          count = var.copies
          input = [var.phrase, sensitive(data.terraform_remote_state.base.outputs.dsn)]
        }
        resource "terraform_data" "zone" { for_each = toset(data.terraform_remote_state.base.outputs.zones) }
    "#;
    let folder = change("", OF_A_TOOL, &(OF_A_TOOL.to_owned() + added));
    // The plan has only the new value, and the side before the change must keep its own.
    folder.write("before/terraform.tfvars", "size = \"small\"\n");
    folder.write("after/terraform.tfvars", "size = \"large\"\n");
    folder
}

#[test]
fn the_saved_plans_of_both_tools_are_read_like_their_json() {
    for (tool, plans) in [("tofu", &["saved.tfplan", "plan.json"][..]), ("terraform", &["saved.tfplan"])] {
        let folder = change_of_a_tool();
        plan_for_real(&folder, tool, "");
        for plan in plans {
            let mut ran = with_plan(&folder, plan).exits(0).says("Raced 5 operations");
            for operation in ["update terraform_data.kept", "create terraform_data.copy[1]", "zone[\"west\"]"] {
                ran = ran.says(operation);
            }
            assert_no_secret_is_kept(&folder, &ran);
        }
    }
}

#[test]
fn an_operation_of_the_real_plan_alone_is_named_and_is_not_green() {
    let folder = change_of_a_tool();
    plan_for_real(&folder, "tofu", "resource \"terraform_data\" \"stray\" {}\n");
    with_plan(&folder, "saved.tfplan").exits(3).says("terraform_data.stray is destroyed in the real plan");
}

#[test]
fn a_plan_that_cannot_be_used_is_refused_with_the_way_out() {
    let folder = Folder::new();
    for root in ["a", "b"] {
        folder.write(&format!("{root}/main.tf"), "resource \"terraform_data\" \"it\" {}\n");
    }
    folder.commit();
    folder.write("plan.json", plan_json(json!({}), &[("update", "terraform_data.it")], &[]));
    folder.write("cut.tfplan", b"PK\x03\x04 and no more");
    let review = |plan: &str| folder.run(&["review", "--against", "main", "--plan", plan]);
    review("plan.json").exits(2).says("--plan ROOT=FILE");
    review("c=plan.json").exits(2).says("no root `c`");
    review("a=cut.tfplan").exits(2).says("cut.tfplan: is an archive, but no saved plan").says("show -json");
    review("a=none.json").exits(2).says("none.json: cannot be read");
    let elsewhere = Folder::new();
    elsewhere.write("plan.json", folder.read("plan.json"));
    std::os::unix::fs::symlink(elsewhere.path("plan.json"), folder.path("link.json")).unwrap();
    review("a=link.json").exits(2).says("leads out of the repository");
    // No file of the root has changed, but its apply would do something.
    review("./a/=plan.json").exits(3).says("terraform_data.it is updated in the real plan");
}

#[test]
fn the_plan_of_one_environment_does_not_vouch_for_an_edit_of_another() {
    let root = "variable \"size\" {}\nresource \"terraform_data\" \"it\" { input = var.size }\n";
    let folder = change("", root, root);
    for (file, size) in [("before/prod", 1), ("after/prod", 1), ("before/staging", 1), ("after/staging", 2)] {
        folder.write(&format!("{file}.tfvars"), format!("size = {size}\n"));
    }
    folder.write("prod.json", plan_json(json!({"size": 1}), &[], &[]));
    with_plan(&folder, "prod.json").exits(3).says("staging.tfvars has changed, and the real plan is not of that");
    folder.write("staging.json", plan_json(json!({"size": 2}), &[("update", "terraform_data.it")], &[]));
    with_plan(&folder, "staging.json").exits(0);
}
