//! `change` with `--with`, `--strategy`, `--replace`, `--target` and `--save-scenario`.

use crate::common::Folder;
use crate::hcl::{FOLDERS, SHARED_MAP, change, config_map, entries};
use crate::in_process::Judge;

const STAYS: &str = "invariants:\n  it stays:\n    always: present('configmap default/a')\n";

fn with<'a>(flags: &[&'a str]) -> Vec<&'a str> {
    [&FOLDERS[..], flags].concat()
}

#[test]
fn a_mistake_in_a_file_of_keys_is_shown_with_its_line_and_starts_no_cluster() {
    let folder = change("", &config_map("a", "a", "1"), &config_map("a", "a", "2"));
    for (text, line, cause) in [
        ("\ninvariant: {}\n", 2, "did you mean `invariants`?"),
        ("invariants:\n  x:\n    always: present(\n", 3, "bad CEL"),
        ("invariants:\n  x:\n    always: present('configmop default/a')\n", 3, "configmop"),
        ("faults:\n  x:\n    kill: true\n    match: {actor: terafform}\n", 4, "did you mean `terraform`?"),
        ("actors:\n  terraform:\n    approval: 5\n", 3, "unit"),
        ("actors:\n  terraform:\n    operations:\n      x: {steps: []}\n", 3, "an actor of another name"),
        ("format: 2\n", 1, "format 2"),
    ] {
        folder.write("keys.yaml", text);
        let ran = folder.run(&with(&["--with", "keys.yaml"])).exits(2).says(&format!("keys.yaml:{line}:")).says(cause);
        assert!(!ran.stdout.contains("seed"), "{ran}");
    }
    folder.run(&with(&["--strategy", "cereal"])).exits(2).says("did you mean `serial`?");
    folder.run(&with(&["--strategy", "all", "--fix"])).exits(2).says("one patch");
}

#[test]
fn a_saved_scenario_keeps_its_flags_and_runs_after_a_move() {
    let folder = change("", &config_map("a", "a", "1"), &config_map("a", "a", "1"));
    folder.write("keys.yaml", STAYS.replace('\n', "\r\n"));
    let flags = ["--with", "keys.yaml", "--replace", "kubernetes_config_map_v1.a", "--save-scenario", "races/gap.yaml"];
    folder.run(&with(&flags)).exits(0).says("\"it stays\" is false");
    folder.run(&with(&flags)).exits(2).says("it exists already");

    let moved = Folder::new();
    for name in ["before", "after", "races", "keys.yaml"] {
        std::fs::rename(folder.path(name), moved.path(name)).unwrap();
    }
    moved.run(&["validate", "races/gap.yaml"]).exits(0);
    moved.run(&["run", "races/gap.yaml", "lost-reply"]).exits(0);
    assert_eq!(moved.report().row("gap", "apply")["verdict"], "degraded");
    moved.run(&["replay", "applyrace-report/schedules/gap.apply.tofu.json"]).exits(0);
}

#[test]
#[ignore = "slow: five strategies, most of which plan again in each trial"]
fn slow_strategies_are_ranked_by_survival_and_cost() {
    let folder = change("", &config_map("old", "a", "1"), &config_map("new", "a", "1"));
    folder
        .run(&with(&["--strategy", "all", "--seed", "1"]))
        .exits(1)
        .says("Cheapest survivor (tofu): retry (fewest applies)");
    let report = folder.report();
    let verdicts: Vec<String> =
        report.rows().iter().map(|row| format!("{} {}", row["strategy"], row["verdict"])).collect();
    assert_eq!(
        verdicts.join(", ").replace('"', ""),
        "parallel flaky, serial flaky, destroy-first survives, create-first fails, retry survives"
    );
    folder.run(&["replay", "applyrace-report"]).exits(0);
}

#[test]
#[ignore = "slow: four changes"]
fn slow_a_target_is_checked_and_what_it_leaves_out_is_watched() {
    let mut judge = Judge::start();
    let (kept, waiting) = (entries("kept", "k = 1", ""), |value| config_map("waiting", "a", value));
    let folder =
        change(SHARED_MAP, &(entries("old", "k = 1", "") + &kept + &waiting("1")), &(kept.clone() + &waiting("2")));
    judge.edit = |change| change.targets = vec!["kubernetes_config_map_v1_data.old".to_owned()];
    let row = judge.expect(&folder, "fails", &[]);
    assert_eq!(row.explanation.unwrap().drift, ["kubernetes_config_map_v1_data.kept: would be updated"]);
    judge.edit = |change| change.targets = vec!["kubernetes_config_map_v1.waiting".to_owned()];
    judge.expect(&folder, "survives", &[]);
    let edits: [fn(&mut applyrace_harness::TerraformChange); 2] = [
        |change| change.targets = vec!["kubernetes_config_map_v1.wating".to_owned()],
        |change| change.replace = vec!["kubernetes_config_map_v1.wating".to_owned()],
    ];
    for edit in edits {
        judge.edit = edit;
        let refusal = judge.judge(&folder).1.error.unwrap().to_string();
        assert!(refusal.contains("did you mean `kubernetes_config_map_v1.waiting`?"), "{refusal}");
    }
}

#[test]
#[ignore = "slow: two runs"]
fn slow_further_actors_and_durations_come_from_the_file() {
    let folder = change("", &config_map("a", "a", "1"), &config_map("a", "a", "2"));
    folder.write(
        "janitor.yaml",
        "actors:\n  janitor:\n    operations:\n      sweep: {steps: [{delete: configmap default/a}]}\n",
    );
    folder.run(&with(&["--with", "janitor.yaml"])).exits(1).says("configmap default/a: deletes it");
    folder.run(&["replay", "applyrace-report"]).exits(0);
    folder.write("approval.yaml", "actors: {terraform: {approval: 0s..20m}}");
    folder
        .run(&with(&["--with", "approval.yaml"]))
        .exits(1)
        .says("the wait for approval (terraform) takes 15m or more");
}
