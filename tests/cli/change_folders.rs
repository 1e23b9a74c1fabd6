//! `applyrace change` on folders as people keep them, and what it must never do with them.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::process::Command;

use crate::common::{Folder, Ran, files_under};

const PASSWORD: &str = "correct-horse-battery";

fn config_map(resource: &str, name: &str, more: &str) -> String {
    format!(
        "resource \"kubernetes_config_map\" \"{resource}\" {{\n  metadata {{\n    name = {name}\n  }}\n  {more}\n}}\n"
    )
}

fn git(folder: &Folder, arguments: &[&str]) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
    assert!(
        Command::new("git")
            .args(identity)
            .args(arguments)
            .current_dir(folder.path("repo"))
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn a_folder_aimed_at_a_real_cluster_reaches_only_the_gate_and_shows_no_secret() {
    let decoy = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", decoy.local_addr().unwrap());
    let folder = Folder::new();
    let kubeconfig = format!(
        "{{apiVersion: v1, kind: Config, current-context: c, contexts: [{{name: c, context: {{cluster: c}}}}], clusters: [{{name: c, cluster: {{server: '{url}'}}}}]}}"
    );
    folder.write("home/.kube/config", kubeconfig);
    let secret = |resource: &str| {
        format!(
            "variable \"password\" {{}}\nresource \"kubernetes_secret\" \"{resource}\" {{\n  metadata {{\n    name = \"db\"\n  }}\n  data = {{ password = var.password }}\n}}\n"
        )
    };
    let main = format!(
        r#"terraform {{
  backend "http" {{
    address = "{url}"
  }}
}}
variable "password" {{}}
provider "kubernetes" {{
  alias     = "eks"
  host      = "{url}"
  proxy_url = "{url}"
  exec {{
    api_version = "client.authentication.k8s.io/v1beta1"
    command     = "aws"
  }}
}}
module "db" {{
  source    = "../modules/db"
  password  = var.password
  providers = {{ kubernetes = kubernetes.eks }}
}}
"#
    );
    folder.write("repo/live/main.tf", main);
    folder.write("repo/modules/db/main.tf", secret("old"));
    folder.write("secret.tfvars", format!("password = \"{PASSWORD}\""));
    for arguments in [&["init"][..], &["add", "."], &["commit", "-m", "before"]] {
        git(&folder, arguments);
    }
    folder.write("repo/modules/db/main.tf", secret("new"));
    let contents = || {
        files_under(&folder.path("repo"))
            .into_iter()
            .map(|file| (std::fs::read(&file).unwrap(), file))
            .collect::<Vec<_>>()
    };
    let before = contents();

    let mut command =
        folder.command(&["change", "--after", "repo/live", "--against", "HEAD", "--var-file", "secret.tfvars"]);
    let cache = std::env::var_os("XDG_CACHE_HOME").unwrap_or(std::env::home_dir().unwrap().join(".cache").into());
    command.env("HOME", folder.path("home")).env("XDG_CACHE_HOME", cache).env("KUBE_HOST", &url);
    command.envs(["KUBECONFIG", "KUBE_CONFIG_PATH"].map(|name| (name, folder.path("home/.kube/config"))));
    let ran = Ran::from(command.output().unwrap())
        .exits(1)
        .says("destroy module.db.kubernetes_secret.old")
        .says("already exists");

    decoy.set_nonblocking(true).unwrap();
    assert_eq!(decoy.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert!(contents() == before, "the user's folder was written to");
    let saved =
        files_under(&folder.path("applyrace-report")).into_iter().map(|file| std::fs::read_to_string(file).unwrap());
    for output in saved.chain([ran.to_string()]) {
        assert!(!output.contains(PASSWORD) && !output.contains("Y29ycmVjdC1ob3JzZS1iYXR0ZXJ5"), "{output}");
    }
}

#[test]
fn a_configuration_that_does_not_plan_shows_the_tool_s_error() {
    let folder = Folder::new();
    folder.write("after/main.tf", config_map("a", "var.nmae", ""));
    folder
        .run(&["change", "--after", "after"])
        .exits(2)
        .says("main.tf:3")
        .says("Reference to undeclared input variable");
    assert!(folder.leftovers().is_empty());
}

#[test]
#[ignore = "slow: a run with the real tool"]
fn slow_a_diff_from_the_configuration_alone_is_a_caveat() {
    let folder = Folder::new();
    folder.write("after/main.tf", config_map("a", "\"a\"", "data = { at = timestamp() }"));
    folder.run(&["change", "--after", "after"]).exits(0).says("SURVIVES").says("the configuration alone");
}

#[test]
fn requests_that_vary_between_runs_are_never_exhausted() {
    let folder = Folder::new();
    folder.write("after/main.tf", config_map("a", "\"a-${uuid()}\"", ""));
    folder.run(&["change", "--after", "after", "--trials", "2"]).exits(3).says("the requests vary between runs");
    assert_eq!(folder.report().rows()[0]["exhaustive"], false);
}

#[test]
#[ignore = "slow: a run with the real tool"]
fn slow_a_race_behind_a_sleep_is_found() {
    let folder = Folder::new();
    folder.write("before/main.tf", config_map("old", "\"settings\"", ""));
    let sleep = "resource \"time_sleep\" \"pause\" {\n  create_duration = \"2h\"\n}\n";
    folder.write("after/main.tf", config_map("new", "\"settings\"", "depends_on = [time_sleep.pause]") + sleep);
    folder.run(&["change", "--before", "before", "--after", "after"]).exits(1).says("1 of 2 orders");
}

#[test]
#[ignore = "slow: many applies of the real tool"]
fn slow_a_read_that_is_sent_together_with_a_later_one_can_still_come_early() {
    let data = |name: &str, after: &str| {
        format!(
            "resource \"kubernetes_config_map_v1_data\" \"{name}\" {{\n  metadata {{\n    name = \"a\"\n  }}\n  field_manager = \"{name}\"\n  data = {{ {name} = \"x\" }}\n  depends_on = [{after}]\n}}\n"
        )
    };
    let folder = Folder::new();
    let maps = config_map("a", "\"a\"", "lifecycle {\n ignore_changes = [data]\n }") + &config_map("z", "\"z\"", "");
    let users =
        data("careful", "kubernetes_config_map.a, kubernetes_config_map.z") + &data("hasty", "kubernetes_config_map.z");
    folder.write("after/main.tf", maps + &users);
    folder.run(&["change", "--after", "after", "--search", "exhaustive"]).exits(1).says("does not exist");
}

#[test]
fn a_generated_name_is_the_same_step_and_a_sensitive_value_is_hidden() {
    let folder = Folder::new();
    let generating = |name: &str, prefix: &str| {
        format!(
            "resource \"kubernetes_config_map\" \"{name}\" {{\n  metadata {{\n    generate_name = \"{prefix}\"\n  }}\n}}\n"
        )
    };
    // The server cuts the second prefix short.
    let generated = generating("any", "any-") + &generating("long", &"x".repeat(62));
    let twice = ["one", "two"]
        .map(|name| config_map(name, "\"same\"", &format!("data = {{ key = sensitive(\"{PASSWORD}\") }}")));
    folder.write(
        "after/main.tf",
        format!("{generated}{}", twice[0])
            + &twice[1].replace("data =", "depends_on = [kubernetes_config_map.one]\n data ="),
    );
    folder.run(&["change", "--after", "after"]).exits(1);
    assert_eq!(folder.report().rows()[0]["exhaustive"], true);
    let report = folder.read("applyrace-report/report.json");
    assert!(report.contains("(hidden)") && !report.contains(PASSWORD), "{report}");
}

#[test]
#[ignore = "slow: starts the helm provider many times"]
fn slow_an_object_that_a_release_adopts_and_its_old_resource_deletes_is_a_failure() {
    let folder = Folder::new();
    folder.write("before/main.tf", config_map("old", "\"settings\"", ""));
    folder.write("after/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    folder.write(
        "after/chart/templates/map.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {a: b}}",
    );
    let release = "resource \"helm_release\" \"app\" {\n  name = \"app\"\n  chart = \"./chart\"\n  take_ownership = true\n  wait = false\n}\n";
    folder.write("after/main.tf", release);
    folder.run(&["change", "--before", "before", "--after", "after"]).exits(1).says("a release keeps its objects");
}
