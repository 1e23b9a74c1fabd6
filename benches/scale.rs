//! Whole runs of `change` on changes of real size, start-up included, beside a plain plan and apply.
#![allow(missing_docs, clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use applyrace_harness::{Harness, Probe, TerraformChange, TestCase};
use applyrace_k3s::ClusterChoice;
use applyrace_model::Tool;
use applyrace_programs::Programs;
use applyrace_terraform::source::Folder;
use serde_json::Value;
use tempfile::TempDir;

const PLAIN_RUNS: u64 = 5;

struct Run {
    seconds: f64,
    row: Value,
    /// Of the applyrace process alone.
    peak_megabytes: u64,
}

fn folders(before: &str, after: &str) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, text) in [("before", before), ("after", after)] {
        fs::create_dir(dir.path().join(name)).unwrap();
        fs::write(dir.path().join(name).join("main.tf"), text).unwrap();
    }
    dir
}

fn teams(count: usize) -> TempDir {
    let case = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/ten-teams");
    let read = |side: &str| fs::read_to_string(case.join(side).join("main.tf")).unwrap();
    let [before, after] =
        ["before", "after"].map(|side| read(side).replace("default = 10", &format!("default = {count}")));
    folders(&before, &after)
}

/// One map's resource is renamed, and the rest are new.
fn one_race_among(count: usize) -> TempDir {
    let maps = |name: &str, object: &str, count: usize| {
        format!(
            "resource \"kubernetes_config_map_v1\" \"{name}\" {{\ncount = {count}\nmetadata {{\nname = \"{object}-${{count.index}}\"\n}}\n}}\n"
        )
    };
    folders(&maps("old", "app", 1), &(maps("new", "app", 1) + &maps("more", "more", count - 2)))
}

fn peak_megabytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024 / 1_000_000)
}

fn change(dir: &Path) -> Run {
    let (start, mut peak) = (Instant::now(), 0);
    let mut command = Command::new(env!("CARGO_BIN_EXE_applyrace"));
    command.args(["change", "--before", "before", "--after", "after", "--cluster", "local"]).current_dir(dir);
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = peak_megabytes(child.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(20));
    }
    let report: Value = serde_json::from_slice(&fs::read(dir.join("applyrace-report/report.json")).unwrap()).unwrap();
    Run { seconds: start.elapsed().as_secs_f64(), row: report["results"][0].clone(), peak_megabytes: peak }
}

/// Straight to a server that is running already.
async fn plain_seconds(dir: &Path) -> f64 {
    let mut harness = Harness::start(&ClusterChoice::Local, &Programs::new()).await.unwrap();
    let change = TerraformChange {
        before: Folder::Dir(dir.join("before")),
        ..TerraformChange::new(Tool::Tofu, Folder::Dir(dir.join("after")))
    };
    let timing = harness.time(&TestCase::change(change).unwrap(), Probe::PlanAndApply, 0..PLAIN_RUNS).await.unwrap();
    harness.stop().await;
    timing.total.as_secs_f64() / f64::from(timing.runs)
}

fn line(name: &str, run: &Run) -> String {
    let (verdict, trials) = (run.row["verdict"].as_str().unwrap(), &run.row["trials"]);
    format!("{name}: {verdict} in {trials} trials and {:.1} s, with {} MB", run.seconds, run.peak_megabytes)
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    if "teams".contains(&filter) {
        let (ten, hundred) = (teams(10), teams(100));
        let plain = plain_seconds(ten.path()).await;
        let (ten, hundred) = (change(ten.path()), change(hundred.path()));
        println!("{}; {:.1} times a plain plan and apply of {plain:.2} s", line("10 teams", &ten), ten.seconds / plain);
        println!("{}; {:.1} times the 10", line("100 teams", &hundred), hundred.seconds / ten.seconds);
    }
    if "thousand".contains(&filter) {
        println!("{}", line("1,000 resources with one race", &change(one_race_among(1000).path())));
    }
}
