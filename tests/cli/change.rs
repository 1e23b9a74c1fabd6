//! `applyrace change` on changes with known outcomes, with the real tools.

use crate::common::{Folder, Ran};
use crate::in_process::Judge;
use serde_json::Value;

/// Each case's verdict, and whether its failure is silent.
const CASES: [(&str, &str, bool); 10] = [
    ("data-into-module", "flaky", true),
    ("data-into-module-moved", "survives", false),
    ("data-into-module-removed", "survives", false),
    ("data-into-module-own-manager", "degraded", false),
    ("race-behind-a-chain", "flaky", true),
    ("config-map-swap", "flaky", false),
    ("swap-ordered", "degraded", false),
    ("swap-ordered-backwards", "fails", false),
    ("shared-field-manager", "fails", true),
    ("old-owner-removed-later", "fails", true),
];
const SCHEDULE: &str = "applyrace-report/schedules/change.apply.tofu.json";

/// A folder with a copy of the case.
fn case(name: &str) -> Folder {
    Folder::copy_of(&format!("tests/changes/{name}"))
}

fn change(folder: &Folder, more: &[&str]) -> Ran {
    let setup: &[&str] = if folder.path("setup.yaml").exists() { &["--setup", "setup.yaml"] } else { &[] };
    folder.run(&[&["change", "--before", "before", "--after", "after"], setup, more].concat())
}

fn only_row(folder: &Folder) -> Value {
    let [row] = folder.report().rows().to_vec().try_into().unwrap();
    row
}

/// The rows of the table with these names. A name that it lacks fails the test, which would otherwise run nothing.
fn named(names: &[&str]) -> Vec<(&'static str, &'static str, bool)> {
    let row = |name: &&str| CASES.into_iter().find(|row| row.0 == *name).unwrap_or_else(|| panic!("no case {name}"));
    names.iter().map(row).collect()
}

fn expect_verdicts(names: &[&str], run: impl Fn(&Folder) -> Ran) {
    for (name, verdict, silent) in if names.is_empty() { CASES.to_vec() } else { named(names) } {
        let folder = case(name);
        let ran = run(&folder);
        let row = only_row(&folder);
        assert_eq!(
            (&row["verdict"], &row["silent"], &row["exhaustive"]),
            (&verdict.into(), &silent.into(), &true.into()),
            "{name}: {ran}"
        );
        ran.exits(i32::from(["flaky", "fails"].contains(&verdict)));
        assert_eq!(folder.leftovers(), Vec::<std::path::PathBuf>::new());
    }
}

fn of_plan(folder: &Folder, engine: &str) -> Ran {
    folder.run(&["change", "--plan", "plan.json", "--graph", "plan.dot", "--engine", engine])
}

#[test]
fn a_case_of_each_verdict_gets_it_with_opentofu() {
    let mut judge = Judge::start();
    let chosen = ["data-into-module", "data-into-module-moved", "swap-ordered", "shared-field-manager"];
    for (name, verdict, silent) in named(&chosen) {
        let row = judge.change(&case(name));
        assert_eq!((row.verdict.to_string().as_str(), row.silent, row.exhaustive), (verdict, silent, true), "{name}");
    }
}

#[test]
fn a_slice_of_the_plan_gets_the_same_verdict() {
    expect_verdicts(&["swap-ordered-backwards"], |folder| of_plan(folder, "tofu"));
}

#[test]
#[ignore = "slow: every case and every plan, with both tools"]
fn slow_every_case_gets_its_verdict_in_every_way() {
    expect_verdicts(&[], |folder| change(folder, &[]));
    expect_verdicts(&[], |folder| change(folder, &["--engine", "terraform"]));
    expect_verdicts(&[], |folder| of_plan(folder, "tofu"));
    expect_verdicts(&[], |folder| of_plan(folder, "terraform"));
}

#[test]
#[ignore = "slow: a run and two replays with the real tool"]
fn slow_a_race_behind_a_chain_is_found_within_five_applies_and_replays_from_the_saved_file() {
    let folder = case("race-behind-a-chain");
    let cause =
        "\"destroy kubernetes_config_map_v1_data.old\" lands after \"create kubernetes_config_map_v1_data.new\"";
    change(&folder, &["--trials", "5"]).exits(1);
    assert!(only_row(&folder)["explanation"]["causes"][0].as_str().unwrap().starts_with(cause));
    assert!(only_row(&folder)["trials"].as_u64().unwrap() <= 5);
    std::fs::remove_file(folder.path("setup.yaml")).unwrap();
    let elsewhere = Folder::new();
    elsewhere.write("saved.json", folder.read(SCHEDULE));
    elsewhere.run(&["replay", "saved.json", "--times", "2"]).exits(0).says("2 of 2 ended as saved");
}

#[test]
#[ignore = "slow: applies of 50 resources"]
fn slow_fifty_unrelated_resources_add_no_apply() {
    let folder = case("data-into-module");
    folder.write("after/more.tf", "resource \"kubernetes_config_map\" \"more\" {\n  count = 50\n  metadata {\n    name = \"more-${count.index}\"\n  }\n}\n");
    change(&folder, &["--trials", "20"]).exits(1);
    let row = only_row(&folder);
    assert_eq!(
        (&row["verdict"], &row["exhaustive"], &row["orders"], &row["trials"]),
        (&"flaky".into(), &true.into(), &6.into(), &6.into())
    );
}

#[test]
#[ignore = "slow: two runs with the real tool"]
fn slow_a_runner_that_aws_auth_lets_in_locks_itself_out() {
    let folder = case("swap-ordered");
    change(&folder, &["--strict"]).exits(1).says("DEGRADED").says("access entry");
    change(&folder, &["--as", "arn:aws:iam::111122223333:role/platform-admins"]).exits(1).says("Unauthorized");
    assert_eq!((&only_row(&folder)["verdict"], &only_row(&folder)["recovery"]), (&"flaky".into(), &"stuck".into()));
}

#[test]
#[ignore = "slow: a run with the real tool"]
fn slow_a_budget_that_ends_with_nothing_found_is_inconclusive() {
    let folder = case("data-into-module-own-manager");
    change(&folder, &["--trials", "1"]).exits(3).says("raise --trials");
    assert_eq!(only_row(&folder)["reason_codes"], serde_json::json!(["out-of-budget"]));
}

#[test]
#[ignore = "slow: four runs with the real tool"]
fn slow_a_pasted_fix_makes_a_racing_case_safe() {
    for name in ["data-into-module", "config-map-swap", "swap-ordered-backwards", "old-owner-removed-later"] {
        let folder = case(name);
        let checked = folder.run(&["check", "plan.json", "--graph", "plan.dot", "--format", "json"]).exits(1);
        let findings: Value = serde_json::from_str(&checked.stdout).unwrap();
        let fix =
            findings["findings"][0]["fix"]["hcl"].as_str().unwrap_or_else(|| panic!("{name} has no fix to paste"));
        folder.write("after/main.tf", format!("{}\n{fix}", folder.read("after/main.tf")));
        change(&folder, &["--strict"]).exits(0);
    }
}

#[test]
#[ignore = "slow: applies and destroys a whole stack"]
fn slow_an_ordinary_stack_applies_and_destroys_with_its_default_waits() {
    let folder = case("ordinary-stack");
    for more in [&[][..], &["--destroy"]] {
        folder.run(&[&["change", "--after", "after"], more].concat()).exits(0);
        assert_eq!(only_row(&folder)["verdict"], "survives");
        assert!(only_row(&folder)["trials"].as_u64() <= Some(2), "its waits add no order, and its claim one");
    }
}

#[test]
#[ignore = "slow: 100 applies, to be run on a busy machine too"]
fn slow_a_real_failure_replays_100_times_of_100() {
    let folder = case("race-behind-a-chain");
    change(&folder, &[]).exits(1);
    folder.run(&["replay", SCHEDULE, "--times", "100"]).exits(0).says("100 of 100 ended as saved");
}
