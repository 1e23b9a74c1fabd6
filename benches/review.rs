//! A whole `review` of a large root with a small change, beside its dry pass and the tool's `plan` within that.
#![allow(missing_docs, clippy::unwrap_used)]

#[allow(dead_code, reason = "the other inputs are for another benchmark")]
#[path = "verdict/inputs.rs"]
mod inputs;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use self::inputs::{commit, services, write};

#[derive(Default)]
struct Run {
    whole: f64,
    dry_pass: f64,
    plan: f64,
    /// The peak of the applyrace process.
    megabytes: f64,
    /// The peak of the tool while it plans in the dry pass.
    plan_megabytes: f64,
}

fn peak_megabytes(process: &str) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<f64>().ok()? / 1000.0)
}

/// Of the process that plans in a dry pass whose sandbox is in `temporary`.
fn planner_megabytes(temporary: &Path) -> Option<f64> {
    let processes = fs::read_dir("/proc").ok()?.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_planner = |process: &String| {
        let words = fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
        words.contains("\0plan\0") && words.contains("dry.tfplan") && words.contains(&*temporary.to_string_lossy())
    };
    processes.filter(is_planner).filter_map(|process| peak_megabytes(&process)).reduce(f64::max)
}

fn review(resources: usize) -> Run {
    let (dir, temporary) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    write(dir.path(), "main.tf", &services("", resources / 4, 7));
    commit(dir.path());
    write(dir.path(), "main.tf", &services("", resources / 4, 30));

    let (log, start, mut run) = (temporary.path().join("log"), Instant::now(), Run::default());
    let mut command = Command::new(env!("CARGO_BIN_EXE_applyrace"));
    command
        .args(["review", "--against", "main", "--verbose", "--state-cache", "/dev/null"])
        .current_dir(&dir)
        .env("TMPDIR", temporary.path());
    let mut child = command.stdout(Stdio::null()).stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        run.megabytes = peak_megabytes(&child.id().to_string()).unwrap_or(run.megabytes);
        run.plan_megabytes = planner_megabytes(temporary.path()).unwrap_or(run.plan_megabytes);
        std::thread::sleep(Duration::from_millis(100));
    }
    run.whole = start.elapsed().as_secs_f64();
    let log = fs::read_to_string(log).unwrap();
    assert!(child.wait().unwrap().success(), "{log}");
    let seconds = |field: &str| {
        log.split_once(field).unwrap().1.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1000.0
    };
    (run.dry_pass, run.plan) = (seconds("total_ms="), seconds("plan_ms="));
    println!(
        "{resources} resources: the review takes {:.1} s, {:.2} times its dry pass of {:.1} s, which is {:.2} times its plan of {:.1} s; {:.0} MB, and {:.0} MB for the plan",
        run.whole,
        run.whole / run.dry_pass,
        run.dry_pass,
        run.dry_pass / run.plan,
        run.plan,
        run.megabytes,
        run.plan_megabytes,
    );
    run
}

fn main() {
    // The first run fills the caches of programs and schemas.
    review(20);
    let small = review(400);
    if !std::env::args().any(|argument| argument == "400") {
        let large = review(4000);
        println!(
            "Time grows {:.1} times, and the plan's {:.1} times",
            large.whole / small.whole,
            large.plan / small.plan
        );
        println!(
            "Memory grows {:.1} times, and the plan's {:.1} times",
            large.megabytes / small.megabytes,
            large.plan_megabytes / small.plan_megabytes
        );
    }
}
