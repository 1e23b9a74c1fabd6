//! A whole `review` of a large root with a small change, beside its dry pass and the tool's `plan` within that.
#![allow(missing_docs, clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

const CHANGED: usize = 5;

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

/// Services of four resources each. With `is_changed`, the first five keep their logs for longer.
fn root(resources: usize, is_changed: bool) -> String {
    let mut text = "provider \"aws\" {\n  region = \"eu-west-1\"\n}\n".to_owned();
    for number in 0..resources / 4 {
        let days = if is_changed && number < CHANGED { 30 } else { 7 };
        text += &format!(
            r#"
resource "aws_cloudwatch_log_group" "s{number}" {{
  name              = "service-{number}"
  retention_in_days = {days}
}}
resource "aws_sns_topic" "s{number}" {{
  name = "events-{number}"
}}
resource "aws_iam_role" "s{number}" {{
  name               = "runner-{number}"
  assume_role_policy = jsonencode({{ Statement = [{{ Effect = "Allow", Action = "sts:AssumeRole", Principal = {{ Service = "ec2.amazonaws.com" }} }}] }})
}}
resource "aws_iam_role_policy" "s{number}" {{
  name   = "rights-{number}"
  role   = aws_iam_role.s{number}.name
  policy = jsonencode({{ Version = "2012-10-17", Statement = [{{ Effect = "Allow", Action = "*", Resource = [aws_sns_topic.s{number}.arn, aws_cloudwatch_log_group.s{number}.arn] }}] }})
}}
"#
        );
    }
    text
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
    fs::write(dir.path().join("main.tf"), root(resources, false)).unwrap();
    for arguments in [&["init", "-qb", "main"][..], &["add", "."], &["commit", "-qm", "before"]] {
        let identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
        assert!(Command::new("git").args(identity).args(arguments).current_dir(&dir).status().unwrap().success());
    }
    fs::write(dir.path().join("main.tf"), root(resources, true)).unwrap();

    let (log, start, mut run) = (temporary.path().join("log"), Instant::now(), Run::default());
    let mut command = Command::new(env!("CARGO_BIN_EXE_applyrace"));
    command.args(["review", "--against", "main", "--verbose"]).current_dir(&dir).env("TMPDIR", temporary.path());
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
    review(4 * CHANGED);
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
