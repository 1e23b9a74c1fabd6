//! A whole `review` of a small change in the sandbox, beside the same with `--unconfined`.
#![allow(missing_docs, clippy::unwrap_used)]

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

const TURNS: usize = 9;
const CHANGES: [&str; 2] = ["tests/changes/config-map-swap", "tests/cases/attachment-rekeyed"];

fn repository(change: &str) -> TempDir {
    let (dir, change) = (TempDir::new().unwrap(), Path::new(env!("CARGO_MANIFEST_DIR")).join(change));
    fs::copy(change.join("before/main.tf"), dir.path().join("main.tf")).unwrap();
    for arguments in [&["init", "-qb", "main"][..], &["add", "."], &["commit", "-qm", "before"]] {
        let identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"];
        assert!(Command::new("git").args(identity).args(arguments).current_dir(&dir).status().unwrap().success());
    }
    fs::copy(change.join("after/main.tf"), dir.path().join("main.tf")).unwrap();
    dir
}

fn seconds(dir: &Path, flags: &[&str]) -> f64 {
    let (mut command, start) = (Command::new(env!("CARGO_BIN_EXE_applyrace")), Instant::now());
    // Only a confined run would keep its earlier state.
    command.env("APPLYRACE_STATE_CACHE", "/dev/null");
    let output = command.args(["review", "--against", "main", "--seed", "1"]).args(flags).current_dir(dir).output();
    assert_eq!(output.unwrap().status.code(), Some(1));
    start.elapsed().as_secs_f64()
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() {
    for change in CHANGES {
        let dir = repository(change);
        // The first run fills the caches of programs and schemas.
        seconds(dir.path(), &[]);
        let turns = (0..TURNS).map(|_| (seconds(dir.path(), &[]), seconds(dir.path(), &["--unconfined"])));
        let (confined, unconfined): (Vec<f64>, Vec<f64>) = turns.unzip();
        let (confined, unconfined) = (median(confined), median(unconfined));
        println!("{change}: {confined:.2} s against {unconfined:.2} s, or {:.3} times", confined / unconfined);
    }
}
