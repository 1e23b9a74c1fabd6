//! The causes of a next plan that is not empty, from real plans.

use std::{collections::BTreeSet, time::Duration};

use applyrace_model::Tool;
use applyrace_terraform::Plan;
use applyrace_terraform::drift;
use applyrace_terraform::drift::Drift;
use applyrace_terraform::drift::DriftItem;
use applyrace_terraform::sandbox::{Auth, Inputs, Sandbox, WorkingCopy};
use serde_json::{Value, json};

use crate::{gate::Gate, support::*};

const MASKED: &str = r#"data = merge({ key = "hunter2" }, { at = timestamp() })"#;
const PLAIN: &str = r#"data = { key = "hunter2" }"#;

#[tokio::test]
async fn tofu_plans_are_told_apart() {
    plans_are_told_apart(Tool::Tofu).await;
}

#[tokio::test]
#[ignore = "slow: the same with the other tool"]
async fn slow_terraform_plans_are_told_apart() {
    plans_are_told_apart(Tool::Terraform).await;
}

async fn plans_are_told_apart(tool: Tool) {
    let gate = Gate::start().await;
    let tree = Tree::new(&CHART);
    let shared = config_map("shared", "lifecycle { ignore_changes = [data] }");
    let source = config_map("source", &format!("{PLAIN}\nlifecycle {{ ignore_changes = [data] }}"));
    tree.write("before/main.tf", &format!("{shared}{source}{}", data_in_shared("old", PLAIN)));
    tree.write("after/main.tf", &format!("{shared}{source}{}{}", data_in_shared("new", MASKED), restless()));
    let connection = gate.connection(Auth::Token("ours".into()));
    let folders = [tree.folder("before"), tree.folder("after")];
    let (sandbox, copies) =
        Sandbox::prepare(tool, &programs().await, connection.auth.token_source(), &folders, &Inputs::default())
            .await
            .unwrap();
    sandbox.connect(&connection).unwrap();
    // The old owner's removal lands first, as in a good order, and the plan still shows it.
    apply(&copies[0]).await;
    let with_removal = plan(&copies[1]).await;
    run(&copies[0], &["destroy", "-auto-approve", "-target=kubernetes_config_map_v1_data.old"]).await;
    let mut applied = plan(&copies[1]).await;
    run(&copies[1], &["apply", "-parallelism=30", "plan"]).await;
    let changes = with_removal["resource_changes"].as_array().unwrap();
    let removal = changes.iter().find(|change| change["name"] == "old").unwrap();
    applied["resource_changes"].as_array_mut().unwrap().push(removal.clone());
    // plantimestamp() counts whole seconds.
    tokio::time::sleep(Duration::from_secs(1)).await;

    let calm = drift_between(&applied, &plan(&copies[1]).await);
    assert_eq!(calm.from_cluster, []);
    assert_eq!(
        names(&calm.from_configuration),
        "always annotated daily fed manifest masked new planned release renamed restarted triggered yaml",
        "{calm:?}"
    );

    let renamed = gate.config_map_names().await.into_iter().find(|name| name.starts_with("renamed-")).unwrap();
    for name in ["annotated", "masked", "shared", "planned", "manifest", "source", "yaml", &renamed] {
        gate.patch_config_map(name, json!({ "data": { "key": null } })).await;
    }
    gate.delete_config_map("steady").await;
    // `daily` is sound, but might be computed from the data source that changed.
    let spoiled = "annotated copy daily manifest masked new planned renamed steady yaml";
    let wiped = drift_between(&applied, &plan(&copies[1]).await);
    assert_eq!(names(&wiped.from_cluster), spoiled, "{wiped:?}");
    assert_has(&wiped, "kubernetes_config_map_v1.annotated: data.key");
    assert_has(&wiped, "kubernetes_config_map_v1.steady: would be created");
    assert!(!format!("{wiped:?}").contains("hunter2"));

    // Now the state itself holds the damage, and the next plan finds no drift. No plan says
    // what `masked` should hold, and no other resource could have spoiled it.
    run(&copies[1], &["apply", "-refresh-only", "-auto-approve"]).await;
    let read_back = drift_between(&applied, &plan(&copies[1]).await);
    assert_eq!(names(&read_back.from_cluster), spoiled.replace("masked ", ""), "{read_back:?}");
}

fn drift_between(applied: &Value, next: &Value) -> Drift {
    let [applied, next] = [applied, next].map(|json| Plan::parse("the plan", json.to_string().as_bytes()).unwrap());
    drift::between(&applied, &next)
}

fn data_in_shared(name: &str, data: &str) -> String {
    format!(
        "resource \"kubernetes_config_map_v1_data\" \"{name}\" {{\n metadata {{\n name = \"shared\"\n }}\n {data}\n \
         depends_on = [kubernetes_config_map_v1.shared]\n}}\n"
    )
}

/// Resources that change at every plan, and a few that do not.
fn restless() -> String {
    let maps = [
        ("steady", PLAIN),
        ("masked", MASKED),
        ("copy", "data = data.kubernetes_config_map_v1.source.data"),
        ("planned", r#"data = { key = "hunter2", at = plantimestamp() }"#),
        ("daily", r#"data = { at = formatdate("hh:mm:ss", plantimestamp()), of = local.name }"#),
        ("fed", "data = { at = terraform_data.always.output }"),
        ("triggered", "lifecycle { replace_triggered_by = [terraform_data.always] }"),
    ];
    let rest = r#"
        terraform {
          required_providers { kubectl = { source = "alekc/kubectl" } }
        }
        locals { name = "daily" }
        data "kubernetes_config_map_v1" "source" {
          metadata { name = "source" }
        }
        output "now" { value = timestamp() }
        resource "terraform_data" "always" {
          input            = uuid()
          triggers_replace = timestamp()
        }
        resource "kubernetes_config_map_v1" "annotated" {
          metadata {
            name        = "annotated"
            annotations = { at = timestamp() }
          }
          data = { key = "hunter2" }
        }
        resource "kubernetes_config_map_v1" "renamed" {
          metadata { name = "renamed-${uuid()}" }
          data = { key = "hunter2" }
        }
        resource "kubernetes_manifest" "manifest" {
          manifest = {
            apiVersion = "v1"
            kind       = "ConfigMap"
            metadata   = { name = "manifest", namespace = "default" }
            data       = { key = "hunter2", at = timestamp() }
          }
        }
        resource "kubernetes_deployment_v1" "restarted" {
          wait_for_rollout = false
          metadata { name = "restarted" }
          spec {
            selector { match_labels = { app = "a" } }
            template {
              metadata { labels = { app = "a" } }
              spec {
                container {
                  name  = "a"
                  image = "a"
                  env {
                    name  = "AT"
                    value = timestamp()
                  }
                }
              }
            }
          }
        }
        resource "kubectl_manifest" "yaml" {
          yaml_body = yamlencode({
            apiVersion = "v1", kind = "ConfigMap", metadata = { name = "yaml" }, data = { key = "hunter2", at = timestamp() }
          })
        }
        resource "helm_release" "release" {
          name  = "release"
          chart = "../charts/app"
          set   = [{ name = "at", value = timestamp() }, { name = "key", value = "hunter2" }]
        }"#;
    maps.map(|(name, settings)| config_map(name, settings)).concat() + rest
}

async fn plan(copy: &WorkingCopy) -> Value {
    run(copy, &["plan", "-out=plan"]).await;
    serde_json::from_str(&run(copy, &["show", "-json", "plan"]).await).unwrap()
}

fn names(differences: &[DriftItem]) -> String {
    let names = differences.iter().map(|found| found.address.split('.').nth(1).unwrap());
    Vec::from_iter(names.collect::<BTreeSet<_>>()).join(" ")
}

#[track_caller]
fn assert_has(drift: &Drift, line: &str) {
    assert!(drift.from_cluster.iter().any(|found| found.to_string() == line), "no {line:?} in {drift:?}");
}

#[test]
fn an_ephemeral_resource_that_opentofu_lists_among_its_changes_is_no_drift() {
    let opened = json!({
        "address": "ephemeral.aws_eks_cluster_auth.this", "mode": "ephemeral", "type": "aws_eks_cluster_auth",
        "change": {"actions": ["open"], "before": null, "after": null},
    });
    let plan = json!({"format_version": "1.2", "resource_changes": [opened]}).to_string();
    let plan = Plan::parse("plan", plan.as_bytes()).unwrap();
    assert_eq!(drift::between(&plan, &plan), Drift::default());
}
