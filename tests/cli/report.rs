//! `applyrace report`, through the binary.

use std::fs;

use crate::common::{Folder, files_under, project_file};
use serde_json::{Value, json};

/// Saved by the first release. Never write it again: it stands for the reports that users keep.
const FORMAT_1: &str = "tests/fixtures/format-1/report";
const SCHEDULE: &str = "schedules/aws-auth-migration.parallel.json";

fn saved(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(&format!("{name}/report.json"))).unwrap()
}

/// Copies the fixture to `name`, with a change.
fn copy(folder: &Folder, name: &str, edit: impl FnOnce(&mut Value)) {
    let fixture = project_file(FORMAT_1);
    for file in files_under(fixture.as_ref()) {
        folder.write(&format!("{name}/{}", file.strip_prefix(&fixture).unwrap().display()), fs::read(&file).unwrap());
    }
    let mut report = saved(folder, name);
    edit(&mut report);
    folder.write(&format!("{name}/report.json"), report.to_string());
}

fn shard(folder: &Folder, index: usize) {
    copy(folder, &format!("shard-{index}"), |report| {
        report["shard"] = json!({ "index": index, "count": 3, "run": "digest" });
        report["results"] = report["results"].as_array().unwrap().iter().skip(index - 1).step_by(3).cloned().collect();
    });
}

#[test]
#[ignore = "slow: several runs"]
fn slow_a_survivor_that_breaks_turns_the_report_red_even_if_its_file_expects_it() {
    let folder = Folder::new();
    let scenario = fs::read_to_string(project_file("examples/shared-labels.yaml")).unwrap();
    folder.write("labels.yaml", &scenario);
    folder.run(&["run", "labels.yaml", "--seed", "1", "--out", "before"]).exits(0);
    folder.run(&["report", "before", "--baseline", "before", "--out", "same"]).exits(0).says("3 unchanged");
    assert!(!folder.read("same/junit.xml").contains("<failure"));

    let broken = scenario.replace("fieldManager: mesh", "fieldManager: Terraform");
    folder.write("labels.yaml", broken.replace("expect: survives", "expect: flaky"));
    folder.run(&["run", "labels.yaml", "--seed", "2", "--out", "after"]).exits(0);
    let named = "worse: shared-labels own-field-manager was SURVIVES";
    folder.run(&["report", "after", "--baseline", "before", "--out", "merged"]).exits(1).says(named);
    assert!(folder.read("merged/junit.xml").contains(&format!("<failure message=\"{named}")));
    folder.run(&["replay", "merged/schedules/shared-labels.own-field-manager.json"]).exits(0);
    folder.run(&["report", "before", "--baseline", "after", "--out", "mended"]).exits(0).says("1 better");
}

#[test]
fn a_report_in_format_1_opens_with_nothing_lost() {
    let folder = Folder::new();
    copy(&folder, "old", |_| {});
    folder.run(&["report", "old", "--out", "new"]).exits(0).says("4 of 6 orders");
    for (old, new) in saved(&folder, "old")["results"].as_array().unwrap().iter().zip(0..) {
        for (field, value) in old.as_object().unwrap() {
            assert_eq!(&saved(&folder, "new")["results"][new][field], value, "{field}");
        }
    }
    assert_eq!(folder.read(&format!("new/{SCHEDULE}")), folder.read(&format!("old/{SCHEDULE}")));
    assert!(folder.read("new/index.html").contains("admins keep access"));
}

#[test]
fn shards_merge_into_one_of_them_and_do_so_again() {
    let folder = Folder::new();
    for index in 1..=3 {
        shard(&folder, index);
    }
    folder.run(&["report", &project_file(FORMAT_1), "--out", "plain"]).exits(0);
    folder.run(&["report", "shard-1", "shard-3", "--out", "part"]).exits(3).says("shard 2/3");
    for _ in 0..2 {
        folder.run(&["report", "shard-3", "shard-1", "shard-2", "--out", "shard-2"]).exits(0);
        assert_eq!(saved(&folder, "shard-2")["results"], saved(&folder, "plain")["results"]);
    }
}

#[test]
fn what_cannot_be_compared_is_exit_3_unless_something_got_worse() {
    let gaps: [fn(&mut Value); 4] = [
        |report| report["error"] = json!("interrupted"),
        |report| report["results"][1]["verdict"] = json!("inconclusive"),
        |report| drop(report["results"].as_array_mut().unwrap().pop()),
        |report| report["shard"] = json!({ "index": 1, "count": 2, "run": "digest" }),
    ];
    for gap in gaps {
        let folder = Folder::new();
        let compare = || folder.run(&["report", "now", "--baseline", &project_file(FORMAT_1), "--out", "out"]);
        copy(&folder, "now", gap);
        compare().exits(3);
        assert!(folder.read("out/junit.xml").contains("<error"));
        copy(&folder, "now", |report| {
            gap(report);
            report["results"][0]["verdict"] = json!("fails");
        });
        compare().exits(1);
    }
}

#[test]
fn schedules_of_one_name_are_both_kept() {
    let edits: [fn(&mut Value); 2] =
        [|report| report["cluster"]["kind"] = json!("k3s"), |report| report["results"][0]["verdict"] = json!("fails")];
    for edit in edits {
        let folder = Folder::new();
        copy(&folder, "own", |_| {});
        copy(&folder, "other", edit);
        folder.write(&format!("other/{SCHEDULE}"), "the other");
        let own = folder.read(&format!("own/{SCHEDULE}"));
        folder.run(&["report", "other", "own", "--out", "own"]).exits(0);
        let path = saved(&folder, "own")["results"][0]["counterexample"].as_str().unwrap().to_owned();
        assert_eq!(folder.read(&format!("own/{path}")), "the other");
        assert_eq!(folder.read(&format!("own/{SCHEDULE}")), own);
    }
}

#[test]
fn a_counterexample_cannot_leave_its_folder() {
    let folder = Folder::new();
    folder.write("private.json", "{}");
    fs::create_dir(folder.path("run")).unwrap();
    std::os::unix::fs::symlink(folder.path("private.json"), folder.path("run/link.json")).unwrap();
    for path in ["../private.json", folder.path("private.json").to_str().unwrap(), "link.json"] {
        copy(&folder, "run", |report| report["results"][0]["counterexample"] = json!(path));
        folder.run(&["report", "run", "--out", "out"]).exits(2).says("leads out of the folder");
        assert!(!folder.path("out").exists());
    }
}

#[test]
fn a_lost_schedule_costs_only_the_replay_command() {
    let folder = Folder::new();
    copy(&folder, "run", |_| {});
    fs::remove_file(folder.path(&format!("run/{SCHEDULE}"))).unwrap();
    folder.run(&["report", "run", "--out", "out"]).exits(0).says("its schedule was not beside its report");
    assert_eq!(saved(&folder, "out")["results"][0]["counterexample"], Value::Null);
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::new();
    copy(&folder, "newer", |report| report["format"] = json!(2));
    copy(&folder, "stray", |report| report["shard"] = json!({ "index": 0, "count": 2, "run": "digest" }));
    for (name, cause) in [("absent", "absent/report.json"), ("newer", "upgrade applyrace"), ("stray", "no shard 0")] {
        folder.run(&["report", name, "--out", "out"]).exits(2).says(cause);
        folder.run(&["report", &project_file(FORMAT_1), "--baseline", name, "--out", "out"]).exits(2).says(cause);
    }
}

#[test]
#[ignore = "slow: four runs"]
fn slow_three_real_shards_give_the_rows_and_schedules_of_one_plain_run() {
    let folder = Folder::new();
    let run = ["run", "lost-reply", "binding-before-role", "--seed", "5", "--out"];
    folder.run(&[&run[..], &["plain"]].concat()).exits(0);
    for (out, shard) in [("a", "1/3"), ("b", "2/3"), ("c", "3/3")] {
        folder.run(&[&run[..], &[out, "--shard", shard]].concat()).exits(0);
    }
    folder.run(&["report", "c", "a", "b", "--out", "merged"]).exits(0);
    let findings = |name: &str| {
        let mut rows = saved(&folder, name)["results"].take();
        for row in rows.as_array_mut().unwrap() {
            row["seconds"].take();
            row["schedule"] = json!(row["counterexample"].as_str().map(|path| folder.read(&format!("{name}/{path}"))));
        }
        rows
    };
    assert_eq!(findings("merged"), findings("plain"));
}
