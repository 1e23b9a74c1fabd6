//! A schedule or a report may come from anyone, and grants nothing. A verdict is never an earlier run's.

use std::os::unix::fs::{PermissionsExt, symlink};

use applyrace_programs::{Program, Programs};
use serde_json::Value;

use crate::common::Folder;
use crate::hcl::{change, named};

fn saved_report() -> Folder {
    Folder::copy_of("tests/fixtures/format-1/63e4296")
}

#[test]
fn only_whoever_allowed_a_folder_s_commands_replays_them_without_the_flag() {
    let folder = Folder::new();
    let mark = folder.path("mark");
    let command = format!("provisioner \"local-exec\" {{\ncommand = \"touch {}; exit 1\"\n}}", mark.display());
    folder.write("after/main.tf", format!("resource \"terraform_data\" \"a\" {{\n{command}\n}}\n"));
    folder.run(&["change", "--after", "after", "--allow-exec", "--name", "live/prod"]).exits(1);
    assert_eq!(folder.report().rows()[0]["scenario"], "live/prod");
    let schedule = format!("applyrace-report/{}", folder.report().rows()[0]["counterexample"].as_str().unwrap());
    std::fs::remove_file(&mark).unwrap();

    let stranger = Folder::new();
    stranger.write("attached.json", folder.read(&schedule));
    stranger.run(&["replay", "attached.json"]).exits(2).says("--allow-exec");
    // The same user's consent does not reach another folder.
    folder.write("other/main.tf", folder.read("after/main.tf"));
    folder.write("forged.json", folder.read(&schedule).replace("/after\"", "/other\""));
    folder.run(&["replay", "forged.json"]).exits(2).says("--allow-exec");
    assert!(!mark.exists());

    folder.run(&["replay", &schedule]).exits(0).says("As saved");
    assert!(mark.exists());
}

#[test]
#[ignore = "slow: replays with the real tool"]
fn slow_a_released_schedule_that_ran_commands_replays_with_the_flag_and_a_moved_one_stops_no_other() {
    let folder = saved_report();
    let text = folder.read("change/schedules/change.apply.tofu.json");
    let here = text.replace("/srv/infra", folder.path("").canonicalize().unwrap().to_str().unwrap());
    assert!(here.contains("\"allow_exec\": false"));
    folder.write("all/1-moved.json", text);
    folder.write("all/2-exec.json", here.replace("\"allow_exec\": false", "\"allow_exec\": true"));
    folder.run(&["replay", "all/2-exec.json"]).exits(2).says("--allow-exec");
    let ran = folder.run(&["replay", "all", "--allow-exec"]).exits(2);
    ran.says("1-moved.json cannot be replayed").says("1 of 2 schedules ended as saved");
}

#[test]
fn a_report_s_schedules_lie_within_its_folder() {
    let folder = saved_report();
    let inside = "schedules/change.apply.tofu.json";
    let (report, outside) = (folder.read("change/report.json"), folder.path("plan").join(inside));
    symlink(&outside, folder.path("change/schedules/link.json")).unwrap();
    assert!(report.contains(inside));
    for path in [&format!("../plan/{inside}"), outside.to_str().unwrap(), "schedules/link.json"] {
        folder.write("change/report.json", report.replace(inside, path));
        folder.run(&["replay", "change"]).exits(2).says("leads out of the folder");
    }
}

#[test]
fn a_run_that_is_refused_leaves_no_earlier_verdict() {
    let refused: [&[&str]; 4] = [
        &["change", "--after", "absent"],
        &["change", "--plan", "absent.json", "--graph", "absent.dot"],
        &["change", "--after", "after", "--trials", "many"],
        &["run", "absent.yaml"],
    ];
    for arguments in refused {
        let folder = saved_report();
        folder.run(&["report", "change", "--out", "out"]);
        folder.write("out/notes.txt", "mine");
        assert!(folder.path("out/report.json").exists());
        folder.run(&[arguments, &["--out", "out"]].concat()).exits(2);
        let files = std::fs::read_dir(folder.path("out")).unwrap().map(|entry| entry.unwrap().file_name());
        assert_eq!(files.filter(|name| name != "schedules").collect::<Vec<_>>(), ["notes.txt"], "{arguments:?}");
    }
}

#[test]
#[ignore = "slow: two runs and a replay with the real tool"]
fn slow_the_reports_of_two_roots_merge_and_a_sensitive_name_is_in_neither() {
    let name = "${sensitive(\"acquisition-target\")}";
    let folder = change("", &named("config_map.old", name, ""), &named("config_map.new", name, ""));
    let mut outputs = Vec::new();
    for root in ["east", "west"] {
        let ran = folder.run(&["change", "--before", "before", "--after", "after", "--name", root, "--out", root]);
        outputs.push(ran.exits(1).to_string());
    }
    folder.run(&["report", "east", "west", "--out", "merged"]).exits(0);
    let merged: Value = serde_json::from_str(&folder.read("merged/report.json")).unwrap();
    let names: Vec<_> = merged["results"].as_array().unwrap().iter().map(|row| &row["scenario"]).collect();
    assert_eq!(names, ["east", "west"]);
    outputs.push(folder.run(&["replay", "merged"]).exits(0).to_string());
    let files = ["east", "merged"].into_iter().flat_map(|out| crate::common::files_under(&folder.path(out)));
    for text in outputs.into_iter().chain(files.map(|file| std::fs::read_to_string(file).unwrap())) {
        assert!(!text.contains("acquisition-target"), "{text}");
    }
}

#[test]
#[ignore = "slow: a chart of 300 objects"]
fn slow_running_out_of_connections_is_no_verdict() {
    // Helm sends the objects of one kind side by side, each on a connection of its own.
    let folder = change("", "", "resource \"helm_release\" \"many\" {\nname = \"many\"\nchart = \"./chart\"\n}\n");
    folder.write("after/chart/Chart.yaml", "{apiVersion: v2, name: many, version: 1.0.0}");
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: many-{{ . }}";
    folder.write("after/chart/templates/maps.yaml", format!("{{{{ range until 300 }}}}\n---\n{map}\n{{{{ end }}}}"));
    let arguments = ["-c", "ulimit -n 220 && exec \"$0\" change --after after", env!("CARGO_BIN_EXE_applyrace")];
    let output = std::process::Command::new("sh").args(arguments).current_dir(folder.path("")).output().unwrap();
    crate::common::Ran::from(output).exits(3).says("Too many open files");
}

#[tokio::test]
#[ignore = "slow: runs the real tool"]
async fn slow_exit_code_2_is_success_only_for_a_plan_with_changes() {
    let tofu = Programs::new().path(Program::Tofu).await.unwrap();
    for crashing in ["apply", "plan"] {
        let folder = change("", "", &named("config_map.a", "a", ""));
        folder
            .write("tofu", format!("#!/bin/sh\n[ \"$1\" = {crashing} ] && exit 2\nexec '{}' \"$@\"\n", tofu.display()));
        std::fs::set_permissions(folder.path("tofu"), std::fs::Permissions::from_mode(0o755)).unwrap();
        folder.run(&["change", "--after", "after", "--binary", "./tofu"]).exits(3).says("exit status: 2");
    }
}
