//! A seed, a schedule and a row each give the same result again.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::common::{Folder, files_under, project_file};
use serde_json::Value;

fn without_time(row: &Value) -> Value {
    let mut row = row.clone();
    row.as_object_mut().unwrap().remove("seconds").unwrap();
    row
}

fn rows(folder: &Folder) -> Vec<Value> {
    folder.report().rows().iter().map(without_time).collect()
}

fn schedules(folder: &Folder) -> BTreeMap<PathBuf, String> {
    let files = files_under(&folder.path("applyrace-report/schedules"));
    files.iter().map(|path| (path.file_name().unwrap().into(), std::fs::read_to_string(path).unwrap())).collect()
}

#[test]
#[ignore = "slow: several runs under load"]
fn slow_one_seed_gives_one_report_also_under_load() {
    let names = ["aws-auth-lockout", "binding-before-role", "namespace-terminating"];
    let arguments = [&["run", "--search", "random", "--trials", "10"], &names[..]].concat();
    let run = |more: &[&str]| {
        let folder = Folder::new();
        let ran = folder.run(&[&arguments, more].concat());
        assert!(matches!(ran.code, Some(0 | 1)), "{ran}");
        (ran.stdout, rows(&folder), schedules(&folder))
    };
    // With no --seed, the one that is printed must do as well.
    let calm = run(&[]);
    let seed = calm.0.lines().next().unwrap().strip_prefix("seed ").unwrap();
    std::thread::scope(|scope| {
        let loaded = scope.spawn(|| run(&["--seed", seed, "--jobs", "2"]));
        while !loaded.is_finished() {
            std::hint::spin_loop();
        }
        assert_eq!(loaded.join().unwrap(), calm);
    });
}

#[test]
fn a_saved_failure_replays_100_times_of_100() {
    let folder = Folder::new();
    let ran = folder.run(&["run", "aws-auth-migration", "--strategy", "parallel"]).exits(0);
    let printed = ran.stdout.lines().find_map(|line| line.trim().strip_prefix("applyrace replay ")).unwrap();
    folder.run(&["replay", printed, "--times", "100"]).exits(0).says("100 of 100 ended as saved");
}

#[test]
fn files_saved_in_format_1_keep_opening_and_replay_tells_what_has_changed() {
    let folder = Folder::new();
    let saved = |name: &str| std::fs::read_to_string(project_file(&format!("tests/fixtures/format-1/{name}"))).unwrap();
    let (scenario, schedule) = (saved("scenario.yaml"), saved("schedule.json"));
    let replay = |scenario: &str, schedule: &str| {
        folder.write("scenario.yaml", scenario);
        folder.write("schedule.json", schedule);
        folder.run(&["replay", "schedule.json"])
    };
    replay(&scenario, &schedule).exits(0).says("As saved: an apply fails");

    let mended = scenario.replace("            body:", "            tolerate: [409]\n            body:");
    replay(&mended, &schedule).exits(1).says("and now nothing breaks");

    let other = scenario.replace("- create:", "- apply:");
    replay(&other, &schedule).exits(3).says("Diverged").says("POST configmap default/settings");

    replay(&scenario, &schedule[..schedule.len() / 2]).exits(2).says("schedule.json");
    replay(&scenario, &schedule.replace("\"format\": 1", "\"format\": 2")).exits(2).says("upgrade");
    replay(&scenario, &schedule.replace("parallel", "gone")).exits(2).says("no strategy `gone`");
    folder.run(&["replay", "none.json"]).exits(2).says("none.json");
}

#[test]
fn a_trial_leaves_nothing_for_the_next() {
    let (after, alone, resets) = (Folder::new(), Folder::new(), project_file("tests/fixtures/resets.yaml"));
    let last = ["aws-auth-swap", "binding-before-role"];
    let options = ["--search", "exhaustive", "--seed", "1"];
    after.run(&[&["run", &resets][..], &last, &options].concat()).exits(0);
    alone.run(&[&["run"][..], &last, &options].concat()).exits(0);
    let (after, alone) = (rows(&after), rows(&alone));
    assert_eq!(after[after.len() - alone.len()..], alone);
}
