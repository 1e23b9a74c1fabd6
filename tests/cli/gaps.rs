//! A change is never blamed for what our own stand-ins lack or get wrong.

use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::Ordering::SeqCst;

use applyrace_harness::{Activity, Harness, Options, Progress, TerraformChange, TestCase};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Tool;
use applyrace_programs::{Program, Programs};
use applyrace_terraform::source::Folder;

use crate::charts::serve_chart;
use crate::common::Ran;
use crate::hcl::{FOLDERS, case, change, named};
use crate::two_passes::race;

#[test]
fn a_resource_that_the_emulator_does_not_give_back_is_modelled() {
    let group = "resource \"aws_vpc\" \"a\" { cidr_block = \"10.0.0.0/16\" }\nresource \"aws_security_group\" \"a\" { vpc_id = aws_vpc.a.id }\n";
    // The emulator loses the description of a rule that names a prefix list.
    let rule = r#"
resource "aws_vpc_security_group_ingress_rule" "office" {
  description       = "The office"
  security_group_id = aws_security_group.a.id
  prefix_list_id    = "pl-0123456789abcdef0"
  ip_protocol       = "-1"
}
resource "aws_sns_topic" "beside" { name = "beside" }
"#;
    race(group, &format!("{group}{rule}"))
        .1
        .exits(0)
        .says("ingress_rule.office (modelled)")
        .says("aws_sns_topic.beside (emulated)");
}

#[test]
fn the_ids_that_the_emulator_picks_do_not_make_two_orders_differ() {
    let keys = "resource \"aws_kms_key\" \"key\" { count = 2 }\n".to_owned();
    let users =
        named("secret_v1.user", "user-${count.index}", "count = 2\ndata = { key = aws_kms_key.key[count.index].arn }");
    race("", &(keys + &users)).1.exits(0);
}

#[test]
fn a_refused_destroy_is_the_change_s_fault_also_beside_a_placeholder() {
    let rest = "variable \"unset\" {}\n";
    let table = "resource \"aws_dynamodb_table\" \"locks\" {\nname = \"locks\"\nbilling_mode = \"PAY_PER_REQUEST\"\nhash_key = \"id\"\n\
   deletion_protection_enabled = true\nattribute {\nname = \"id\"\ntype = \"S\"\n}\n}\n";
    race(&format!("{rest}{table}"), rest).1.exits(1).says("aws_dynamodb_table.locks: deleting");
}

#[test]
fn a_root_in_another_partition_is_judged() {
    let side = |label: &str| {
        format!(
            r#"
provider "aws" {{ region = "us-gov-west-1" }}
data "aws_partition" "here" {{}}
resource "aws_cloudwatch_log_group" "{label}" {{ name = data.aws_partition.here.partition }}
"#
        )
    };
    race(&side("old"), &side("new")).1.exits(1).says("FLAKY").says("aws-us-gov");
}

#[test]
fn a_chart_is_fetched_once_also_beside_aws_a_public_registry_s_token_and_a_registry_login() {
    let folder = case("plan-raw-to-helm");
    let (url, requests) = serve_chart(&folder);
    folder.write("after/main.tf", format!(r#"
data "aws_ecrpublic_authorization_token" "token" {{}}
provider "helm" {{
  registries = [{{ url = "oci://registry.invalid", username = "a", password = data.aws_ecrpublic_authorization_token.token.password }}]
}}
resource "helm_release" "app" {{
  name           = "app"
  namespace      = "kube-public"
  repository     = "{url}"
  chart          = "app"
  version        = "0.1.0"
  take_ownership = true
}}
"#));
    let mut command = folder.command(&FOLDERS);
    Ran::from(command.env("NO_PROXY", "127.0.0.1").output().unwrap())
        .exits(1)
        .says("FLAKY")
        .says("helm_release.app (real)");
    assert!(folder.report().rows()[0]["trials"].as_u64() > Some(1));
    assert_eq!(requests.load(SeqCst), 2, "the index and the archive");
}

#[test]
#[ignore = "slow: fetches an older aws provider"]
fn slow_a_provider_that_puts_the_bucket_in_the_host_can_use_s3() {
    let side = |label: &str| {
        format!(
            "terraform {{\nrequired_providers {{\naws = {{ version = \"~> 4.0\" }}\n}}\n}}\nresource \"aws_s3_bucket\" \"{label}\" {{ bucket = \"shop\" }}\n"
        )
    };
    change("", &side("old"), &side("new")).run(&FOLDERS).exits(1).says("aws_s3_bucket.new (emulated)");
}

#[tokio::test]
async fn output_that_ends_after_the_tool_s_exit_is_no_hang() {
    let (folder, tofu) =
        (change("", "", &named("config_map.a", "a", "")), Programs::new().path(Program::Tofu).await.unwrap());
    // A process of another session outlives the tool, and keeps its pipes open for a moment.
    let linger = "[ \"$1\" = apply ] && setsid sleep 2 &";
    folder.write("tofu", format!("#!/bin/sh\n{linger}\nexec '{}' \"$@\"\n", tofu.display()));
    std::fs::set_permissions(folder.path("tofu"), std::fs::Permissions::from_mode(0o755)).unwrap();
    folder.run(&["change", "--after", "after", "--binary", "./tofu"]).exits(0);
}

#[test]
fn a_type_that_only_another_version_of_the_provider_has_is_a_stub() {
    let gone = r#"
data "aws_subnet_ids" "all" { vpc_id = "vpc-0123456789abcdef0" }
resource "aws_opsworks_stack" "a" { name = "shop-${length(data.aws_subnet_ids.all.ids)}" }
"#;
    let side = |label| {
        format!("{gone}resource \"aws_cloudwatch_log_group\" \"{label}\" {{ name = aws_opsworks_stack.a.name }}\n")
    };
    race(&side("old"), &side("new")).1.exits(1).says("FLAKY").says("aws_cloudwatch_log_group.new (emulated)");
    race(gone, &gone.replace("shop", "store")).1.exits(3).says("aws_opsworks_stack.a (stub)");
    race("", "resource \"aws_opsworks_stack\" \"a\" {}\n").1.exits(2).says("does not support");
}

#[test]
fn an_instance_of_an_image_that_is_only_named_is_emulated() {
    let instance = "resource \"aws_instance\" \"a\" {\nami = \"ami-0123456789abcdef0\"\ninstance_type = \"t3.micro\"\nroot_block_device { volume_size = 20 }\n}\n";
    race("", instance)
        .1
        .exits(0)
        .says("aws_instance.a (emulated)")
        .says("the image ami-0123456789abcdef0 is only named");
}

#[test]
fn a_task_definition_can_be_replaced_under_a_service_that_no_server_has() {
    let side = |image: &str| {
        format!(
            r#"
resource "aws_ecs_task_definition" "shop" {{
  family                = "shop"
  container_definitions = jsonencode([{{ name = "shop", image = "{image}", memory = 128 }}])
}}
resource "aws_ecs_service" "shop" {{
  name            = "shop"
  cluster         = "main"
  task_definition = aws_ecs_task_definition.shop.arn
}}
"#
        )
    };
    race(&side("shop:1"), &side("shop:2")).1.exits(0).says("aws_ecs_service.shop (modelled)");
}

#[tokio::test]
async fn a_run_that_is_interrupted_before_a_failure_is_traced_does_not_blame_the_change() {
    // The emulated account is in no organization, so it can make no account.
    let after = "resource \"aws_organizations_account\" \"a\" {\nname = \"a\"\nemail = \"a@example.com\"\n}\nresource \"aws_sns_topic\" \"a\" {}\n";
    let folder = change("", "", after);
    let after = Folder::Dir(folder.path("after")).pinned().await.unwrap();
    let test_case = TestCase::change(TerraformChange::new(Tool::Tofu, after)).unwrap();
    let (interrupt, mut has_searched) = (tokio::sync::Notify::new(), false);
    let mut stop_the_second_race = |progress: Progress| {
        has_searched |= progress.activity == Activity::Searching;
        if has_searched && progress.activity == Activity::SettingUp {
            interrupt.notify_one();
        }
    };
    let mut harness = Harness::new(&ClusterChoice::Local, &Programs::new());
    let row = harness
        .judge(&test_case, &Options::default(), &mut stop_the_second_race, Box::pin(interrupt.notified()))
        .await
        .row;
    assert_eq!(row.verdict.to_string(), "inconclusive", "{row:?}");
    assert!(row.reason.is_some_and(|why| why.contains("aws_organizations_account.a was not judged")));
}

#[test]
fn a_replacement_of_what_the_emulator_could_not_make_is_not_blamed() {
    let side =
        |key: &str| format!("resource \"aws_key_pair\" \"a\" {{\nkey_name = \"a\"\npublic_key = \"{key}\"\n}}\n");
    let valid = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl";
    race(&side("unreadable"), &side(valid)).1.exits(3).says("aws_key_pair.a was not judged, as no server");
}
