//! What the sandbox leaves to the tool to decide while it plans.

use crate::common::{Folder, Ran};

const CHANGE: [&str; 4] = ["change", "--after", "after", "--offline"];

fn chart(folder: &Folder, version: &str) {
    folder.write(&format!("{version}/Chart.yaml"), format!("apiVersion: v2\nname: web\nversion: {version}\n"));
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {a: '{{ .Chart.Version }}'}}";
    folder.write(&format!("{version}/templates/map.yaml"), map);
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder
        .run(&["fetch", "etcd", "kube-apiserver", "tofu", "terraform-provider-helm", "terraform-provider-local"])
        .exits(0);
    folder
}

#[test]
fn what_would_act_on_this_machine_leaves_the_verdict_open_only_if_it_is_switched_on() {
    let (folder, outside) = (folder(), Folder::new());
    let mark = outside.path("mark");
    chart(&folder, "1.0.0");
    folder.write(
        "after/main.tf",
        format!(
            r#"
        variable "on" {{ default = "" }}
        locals {{ chart = "../1.0.0" }}
        resource "terraform_data" "a" {{
          count = var.on == "command" ? 1 : 0
          provisioner "local-exec" {{ command = "touch {}" }}
        }}
        resource "local_file" "a" {{
          for_each = {{ for name in ["file"] : name => name
            if name == var.on }}
          filename = {mark:?}
          content  = ""
        }}
        resource "helm_release" "a" {{
          name              = "a"
          chart             = local.chart
          dependency_update = var.on == "update" ? true : null
          postrender        = var.on == "renderer" ? {{ binary_path = "touch", args = [{mark:?}] }} : null
        }}
    "#,
            mark.display()
        ),
    );
    folder.run(&CHANGE).exits(0);
    let files = serde_json::json!({"main.tf": folder.read("after/main.tf").replace("../1.0.0", "./chart"),
        "chart/Chart.yaml": folder.read("1.0.0/Chart.yaml")});
    let actors = "{terraform: {operations: {a: {create: {type: kubernetes_manifest, object: configmap default/a}}}}}";
    folder.write("twin.yaml", format!("format: 1\nname: twin\nactors: {actors}\ntwin: {{after: {files}}}\n"));
    for (on, words) in [
        ("command", "has a provisioner"),
        ("file", "writes a file"),
        ("update", "dependencies"),
        ("renderer", "post-renderer"),
    ] {
        let run = |arguments: &[&str]| Ran::from(folder.command(arguments).env("TF_VAR_on", on).output().unwrap());
        // This chart is in the copy, so its dependencies may be written there.
        run(&CHANGE).exits(if on == "update" { 0 } else { 3 });
        // A twin has no dry pass, so the tool refuses it while it plans.
        let ran = run(&["run", "twin.yaml", "--engine", "tofu", "--offline"]).exits(2).says(words).says("--allow-exec");
        assert!(!mark.exists() && !ran.to_string().contains("to bool"), "{ran}");
    }
}

#[test]
fn offline_a_remote_chart_is_inconclusive_until_it_is_given() {
    let folder = folder();
    for (side, version) in [("before", "1.0.0"), ("after", "2.0.0")] {
        chart(&folder, version);
        let release = format!(
            "name = lower(\"WEB\")\nrepository = \"https://charts.invalid\"\nchart = \"web\"\nversion = \"{version}\""
        );
        folder.write(&format!("{side}/main.tf"), format!("resource \"helm_release\" \"a\" {{\n{release}\n}}\n"));
    }
    let change = [&CHANGE[..], &["--before", "before", "--chart", "web@1.0.0=1.0.0"]].concat();
    folder.run(&change).exits(3).says("the chart of helm_release.a cannot be had here").says("--chart");
    folder.run(&[&change[..], &["--chart", "web@2.0.0=2.0.0"]].concat()).exits(0).says("SURVIVES");
    assert_eq!(folder.report().rows()[0]["caveat_codes"], serde_json::json!([]));
}
