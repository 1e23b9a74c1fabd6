//! The charts of a plan's releases: under `--root`, given with `--chart`, and from a repository on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use applyrace_programs::{Program, Programs};
use serde_json::{Value, json};

use crate::common::{Folder, Ran};
use crate::hcl::case;

const RACE: [&str; 5] = ["change", "--plan", "plan.json", "--graph", "plan.dot"];
const CHECK: [&str; 4] = ["check", "plan.json", "--graph", "plan.dot"];

fn run(folder: &Folder, command: &[&str], more: &[&str]) -> Ran {
    folder.run(&[command, more].concat())
}

/// Sets attributes of the plan's release, and marks of them, by their paths under `change`.
fn edit_release(folder: &Folder, edits: &[(&str, &str, Value)]) {
    let mut plan: Value = serde_json::from_str(&folder.read("plan.json")).unwrap();
    for entry in plan["resource_changes"].as_array_mut().unwrap().iter_mut().filter(|it| it["type"] == "helm_release") {
        for (part, key, value) in edits.iter() {
            entry["change"][part][key] = value.clone();
        }
    }
    folder.write("plan.json", plan.to_string());
}

fn helm() -> std::path::PathBuf {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(Programs::new().path(Program::Helm)).unwrap()
}

/// Makes a repository of the folder's `chart`, in its `served`.
pub fn package_chart(folder: &Folder) {
    for arguments in [&["package", "chart", "--destination", "served"][..], &["repo", "index", "served"]] {
        assert!(
            std::process::Command::new(helm())
                .args(arguments)
                .current_dir(folder.path(""))
                .output()
                .unwrap()
                .status
                .success()
        );
    }
}

/// Serves the folder's chart as a repository. Gives its URL, and a count of the requests.
pub fn serve_chart(folder: &Folder) -> (String, Arc<AtomicUsize>) {
    package_chart(folder);
    let (listener, served, requests) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), folder.path("served"), Arc::<AtomicUsize>::default());
    let (url, count) = (format!("http://{}", listener.local_addr().unwrap()), requests.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            count.fetch_add(1, SeqCst);
            let file = std::fs::read(served.join(&head[0].split(' ').nth(1).unwrap()[1..]));
            let (status, body) = file.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            write!(stream, "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len()).unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    (url, requests)
}

#[test]
#[ignore = "slow: several plans with Helm"]
fn slow_a_plan_is_raced_with_its_real_charts() {
    let upgrade = case("plan-helm-upgrade");
    run(&upgrade, &RACE, &[]).exits(3).says("--root, or give it with --chart app=PATH");
    let handed_over = case("plan-raw-to-helm");
    run(&handed_over, &RACE, &["--chart", "app=chart"]).exits(1).says("flaky");
    let schedule = handed_over.report().rows()[0]["counterexample"].as_str().unwrap().to_owned();
    handed_over.run(&["replay", &format!("applyrace-report/{schedule}")]).exits(0);
}

#[test]
fn check_knows_a_release_s_objects_only_when_it_is_told_where_they_are() {
    let folder = case("plan-raw-to-helm");
    run(&folder, &CHECK, &[]).exits(0).says("--root or --chart");
    run(&folder, &CHECK, &["--root", "after"]).exits(1).says("take_ownership");
    run(&folder, &CHECK, &["--chart", "helm_release.app=chart"]).exits(1);
    run(&folder, &CHECK, &["--root", "chart/templates"]).exits(0).says("is not under --root").says("--chart app=PATH");
    run(&folder, &CHECK, &["--chart", "ap=chart"]).exits(2).says("helm_release.app");
    run(&folder, &CHECK, &["--chart", "app=nowhere"]).exits(2).says("nowhere");
    run(&folder, &CHECK, &["--root", "nowhere"]).exits(2).says("nowhere");
    // With other objects in the chart, nothing changes hands.
    folder.write("chart/templates/cm.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}");
    run(&folder, &CHECK, &["--root", "after", "--strict"]).exits(0);
}

#[test]
fn a_chart_is_fetched_once_and_only_when_that_is_allowed() {
    let folder = case("plan-raw-to-helm");
    let (url, requests) = serve_chart(&folder);
    let check = |more: &[&str]| -> Ran {
        let mut command = folder.command(&[&CHECK, more].concat());
        command.env("APPLYRACE_CACHE_DIR", folder.path("cache")).env("APPLYRACE_BIN_DIR", helm().parent().unwrap());
        command.env("HOME", folder.path("home")).env("NO_PROXY", "127.0.0.1").output().unwrap().into()
    };
    edit_release(&folder, &[("after", "repository", json!(url)), ("after", "chart", json!("app"))]);
    check(&[]).exits(0);
    check(&["--root", "after", "--offline"])
        .exits(0)
        .says("its chart app 0.1.0 was not fetched")
        .says("--chart app=PATH");
    assert_eq!(requests.load(SeqCst), 0);
    check(&["--root", "after"]).exits(1);
    let fetching = requests.load(SeqCst);
    check(&["--root", "after", "--offline"]).exits(1);
    check(&["--root", "after"]).exits(1);
    assert_eq!((fetching, requests.load(SeqCst)), (2, 2), "the index and the archive");

    let with_password = url.replace("//", "//user:hunter2@");
    edit_release(&folder, &[("after", "version", json!("9.9.9")), ("after", "repository", json!(with_password))]);
    let missing =
        check(&["--root", "after"]).exits(0).says("its chart app 9.9.9 cannot be fetched").says("--chart app=PATH");
    assert!(!missing.to_string().contains("hunter2"), "{missing}");
}

#[test]
#[ignore = "slow: several plans with Helm"]
fn slow_a_value_that_is_secret_or_unknown_is_made_up_unless_it_decides_the_objects() {
    let folder = case("plan-helm-upgrade");
    let secret = json!([{"name": "v", "value": "hunter2", "type": ""}]);
    edit_release(&folder, &[("after", "set_sensitive", secret), ("after_sensitive", "set_sensitive", json!(true))]);
    // Its names are then sensitive too, but they are the chart's own.
    let ran = run(&folder, &RACE, &["--root", "after"]).exits(0).says("do not decide which objects");
    assert!(!(ran.to_string() + &folder.read("applyrace-report/report.json")).contains("hunter2"));

    let extra = "{{ if .Values.extra }}{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}{{ end }}";
    folder.write("chart/templates/extra.yaml", extra);
    edit_release(
        &folder,
        &[("after", "set", json!([{"name": "extra"}])), ("after_unknown", "set", json!([{"value": true}]))],
    );
    run(&folder, &CHECK, &["--root", "after"]).says("which objects it has depends on a value");
    edit_release(&folder, &[("after_unknown", "values", json!([true]))]);
    run(&folder, &RACE, &["--root", "after"]).exits(3).says("known only after the apply");
}

#[test]
fn the_installed_version_of_a_local_chart_can_be_given() {
    let folder = case("plan-helm-upgrade");
    folder.write("old/Chart.yaml", folder.read("chart/Chart.yaml"));
    folder.write("chart/Chart.yaml", folder.read("chart/Chart.yaml").replace("0.1.0", "0.2.0"));
    run(&folder, &CHECK, &["--root", "after"]).says("--chart app@0.1.0=PATH");
    let ran = run(&folder, &CHECK, &["--root", "after", "--chart", "app@0.1.0=old"]).exits(0);
    assert!(ran.stderr.is_empty(), "{ran}");
}
