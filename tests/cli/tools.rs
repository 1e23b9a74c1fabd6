//! Real programs in scenarios: the Terraform twins, and commands as actors.

use std::collections::BTreeMap;

use crate::common::{Folder, project_file};
use serde_json::Value;

const TWINNED: [&str; 7] = [
    "aws-auth-migration",
    "aws-auth-lockout",
    "aws-auth-swap",
    "aws-auth-node-group",
    "expired-token",
    "expired-token-saved-plan",
    "expired-token-long-destroy",
];

/// For each object, the verbs that the actor sent to it.
fn verbs(row: &Value) -> BTreeMap<String, String> {
    let mut verbs: BTreeMap<String, String> = BTreeMap::new();
    let steps = row["explanation"]["steps"].as_array().unwrap().iter().filter(|step| step["actor"] == "terraform");
    for step in steps {
        let sent = verbs.entry(step["object"].as_str().unwrap().to_owned()).or_default();
        *sent += &format!("{} ", step["verb"].as_str().unwrap()).repeat(1 + step["repeats"].as_u64().unwrap() as usize);
    }
    // A built-in update refreshes inside the trial, and the tool did so when it made its plan.
    if row["strategy"] == "update" && row["engine"] == "native" {
        for sent in verbs.values_mut() {
            *sent = sent.replacen("GET ", "", if sent.starts_with("GET PATCH") { 1 } else { 2 });
        }
        verbs.entry("configmap default/shared".to_owned()).and_modify(|sent| sent.insert_str(0, "GET "));
    }
    verbs
}

#[test]
#[ignore = "slow: runs each operation with the real provider"]
fn slow_built_in_operations_send_what_the_provider_sends() {
    let [native, real] = ["native", "tofu"].map(|engine| {
        let folder = Folder::new();
        folder
            .run(&[
                "run",
                &project_file("tests/fixtures/conformance.yaml"),
                "--engine",
                engine,
                "--search",
                "exhaustive",
                "--trials",
                "1",
            ])
            .exits(0);
        folder.report().rows().iter().map(|row| (row["strategy"].to_string(), verbs(row))).collect::<Vec<_>>()
    });
    assert!(native.iter().all(|(_, verbs)| verbs.len() == 6), "{native:#?}");
    assert_eq!(native, real);
}

/// Exit 0 means that each verdict is the one that the built-in engine is held to.
fn twins_agree(engine: &str, scenarios: &[&str], strategies: &[&str]) -> Folder {
    let folder = Folder::new();
    let strategies = strategies.iter().flat_map(|strategy| ["--strategy", strategy]).collect::<Vec<_>>();
    folder.run(&[&["run", "--engine", engine], scenarios, &strategies].concat()).exits(0);
    assert!(folder.report().rows().iter().all(|row| row["engine"] == engine));
    folder
}

#[test]
fn a_twin_gets_the_built_in_verdict() {
    twins_agree("tofu", &["aws-auth-migration"], &["parallel"]);
}

#[test]
#[ignore = "slow: many runs with the real tool"]
fn slow_real_tokens_follow_the_virtual_clock() {
    let folder = Folder::new();
    let one_slow_destroy = ["--set", "ingress_takes=18m", "--search", "random", "--trials", "1"];
    folder
        .run(&[&["run", "expired-token-long-destroy", "--engine", "tofu"][..], &one_slow_destroy].concat())
        .says("Unauthorized");
    let report = folder.report();
    assert_eq!(
        report.rows().iter().map(|row| row["verdict"].as_str().unwrap()).collect::<Vec<_>>(),
        ["fails", "fails", "survives"]
    );
    assert_eq!(report.0["skipped"][0]["strategy"], "ephemeral");
}

#[test]
#[ignore = "slow: every twin with both tools"]
fn slow_every_twin_gets_the_built_in_verdict() {
    for engine in ["tofu", "terraform"] {
        twins_agree(engine, &TWINNED, &[]);
    }
}

#[test]
fn an_engine_that_can_run_nothing_is_bad_input() {
    Folder::new().run(&["run", "lost-reply", "--engine", "tofu"]).exits(2).says("no Terraform twin");
}

const COMMANDS: &str = "format: 1
name: commands
identities:
  runner: {principal: 'arn:aws:iam::1:role/runner', accessEntry: true, token: exec}
actors:
  shell: {as: runner, operations: {}}
strategies:
  protobuf:
    expect: flaky
    actors:
      shell:
        operations:
          create: {command: [kubectl, create, configmap, settings, --from-literal, a=b]}
          label: {command: [kubectl, label, configmap, settings, a=b]}
  watch:
    setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: flag}}]
    standIns:
      slow: {operations: {raise: {steps: [{sleep: 1h}, {patch: configmap default/flag, body: {data: {up: 'yes'}}}]}}}
    actors:
      shell:
        operations:
          wait: {command: [kubectl, wait, configmap/flag, '--for=jsonpath={.data.up}=yes']}
          then: {after: [wait], command: [kubectl, delete, configmap, flag, --wait=false]}
    invariants:
      gone: {finally: \"!present('configmap default/flag')\"}
";

#[test]
fn kubectl_is_scheduled_through_protobuf_watches_and_an_exec_plugin() {
    let folder = Folder::new();
    folder.write("commands.yaml", COMMANDS);
    folder.run(&["run", "commands.yaml"]).exits(0).says("POST configmap default/settings");
    assert!(folder.report().rows().iter().all(|row| row["exhaustive"] == true));
    assert!(folder.leftovers().is_empty());
}

#[test]
fn a_command_that_could_leave_the_gate_needs_leave() {
    let folder = Folder::new();
    let scenario = |command: &str| {
        format!("format: 1\nname: own\nactors:\n  shell:\n    operations:\n      run: {{command: [{command}]}}\n")
    };
    for (command, says) in
        [("sh, -c, 'exit 0'", "neither helm nor kubectl"), ("kubectl, get, pods, --kubeconfig=none", "past the gate")]
    {
        folder.write("own.yaml", scenario(command));
        folder.run(&["run", "own.yaml"]).exits(2).says("own.yaml:6").says(says).says("--allow-exec");
    }
    folder.write("own.yaml", scenario("sh, -c, 'test -z \"$DECOY\" && test -s \"$KUBECONFIG\"'"));
    let ran = folder.command(&["run", "own.yaml", "--allow-exec"]).env("DECOY", "set").output().unwrap();
    crate::common::Ran::from(ran).exits(0).says("SURVIVES");
}
