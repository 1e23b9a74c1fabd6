//! Files that the releases of commits 63e4296 and c9e8a72 saved. Never write them again: they stand for those that users keep.

use std::path::Path;

use serde_json::Value;

use crate::common::{Folder, files_under, project_file};

/// Where the files were when they were saved.
const SAVED_IN: &str = "/srv/infra";
const REPORTS: [&str; 3] = ["run", "change", "plan"];

/// A folder with the fixtures, as if they had been saved there.
fn saved(release: &str) -> Folder {
    let (folder, source) = (Folder::new(), project_file(&format!("tests/fixtures/format-1/{release}")));
    let here = folder.path("").canonicalize().unwrap();
    for file in files_under(Path::new(&source)) {
        let text = std::fs::read_to_string(&file).unwrap().replace(SAVED_IN, here.to_str().unwrap());
        folder.write(file.strip_prefix(&source).unwrap().to_str().unwrap(), text);
    }
    folder
}

#[test]
fn its_schedules_of_run_change_and_change_plan_replay() {
    let folder = saved("63e4296");
    let schedules = REPORTS.iter().flat_map(|report| files_under(&folder.path(&format!("{report}/schedules"))));
    for (index, file) in schedules.enumerate() {
        folder.write(&format!("all/{index}.json"), std::fs::read(file).unwrap());
    }
    folder.run(&["replay", "all"]).exits(0).says("7 of 7 schedules ended as saved");
}

#[test]
fn its_scenario_and_its_reports_open_whole() {
    let folder = saved("63e4296");
    folder.run(&["validate", "scenario.yaml"]).exits(0);
    for report in REPORTS {
        folder.run(&["report", report, "--baseline", report, "--out", "merged"]).exits(0);
        let read = |name: &str| serde_json::from_str::<Value>(&folder.read(&format!("{name}/report.json"))).unwrap();
        assert_eq!(read("merged")["results"], read(report)["results"], "{report}");
    }
}

/// `switch` has a command whose `count` is 0.
const CHANGES: [&str; 6] = ["folders", "plan", "aws", "fault", "webhook", "switch"];

#[test]
fn the_schedules_of_c9e8a72_replay_and_its_reports_open_whole() {
    let folder = saved("c9e8a72");
    for name in CHANGES {
        let report = format!("{name}/report");
        folder.write(&format!("all/{name}.json"), folder.read(&format!("{report}/schedules/change.apply.tofu.json")));
        folder.run(&["report", &report, "--baseline", &report, "--out", "merged"]).exits(0);
        let read = |name: &str| serde_json::from_str::<Value>(&folder.read(&format!("{name}/report.json"))).unwrap();
        assert_eq!(read("merged")["results"], read(&report)["results"], "{name}");
    }
    folder.run(&["replay", "all"]).exits(0).says("6 of 6 schedules ended as saved");
}
