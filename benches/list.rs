//! `review --list` on repositories of two sizes, in which every root has changed.
#![allow(missing_docs, clippy::unwrap_used)]

use std::fs;
use std::process::Command;
use std::time::Instant;

use tempfile::TempDir;

/// Each root has a link to a shared file, and a variables file that the settings name.
fn seconds(roots: usize) -> f64 {
    let (dir, mut settings) = (TempDir::new().unwrap(), "roots:\n".to_owned());
    let write = |name: &str, text: &str| {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    };
    let write_roots = |value: u8| {
        for number in 0..roots {
            write(&format!("r{number}/main.tf"), &format!("variable \"name\" {{}}\nlocals {{ a = {value} }}\n"));
            write(&format!("values/r{number}.tfvars"), &format!("name = {value}\n"));
        }
    };
    write_roots(1);
    write("common/versions.tf", "");
    for number in 0..roots {
        std::os::unix::fs::symlink("../common/versions.tf", dir.path().join(format!("r{number}/versions.tf"))).unwrap();
        settings += &format!("  r{number}: {{varFiles: [values/r{number}.tfvars]}}\n");
    }
    write(".applyrace.yaml", &settings);
    for arguments in [&["init", "-qb", "main"][..], &["add", "."], &["commit", "-qm", "before"]] {
        let settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"];
        assert!(Command::new("git").args(settings).args(arguments).current_dir(&dir).status().unwrap().success());
    }
    write_roots(2);

    let (mut command, start) = (Command::new(env!("CARGO_BIN_EXE_applyrace")), Instant::now());
    let output = command.args(["review", "--against", "main", "--list"]).current_dir(&dir).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), roots);
    start.elapsed().as_secs_f64()
}

fn main() {
    let (small, large) = (seconds(500), seconds(5000));
    println!("500 roots take {small:.2} s, and 5,000 take {large:.2} s, or {:.1} times as long", large / small);
}
