//! The log of trials and steps.

use crate::common::{Folder, Ran};

const SCENARIO: &str = "format: 1
name: logged
actors:
  client: {operations: {write: {steps: [{create: configmap default/a, body: {data: {key: plain-value}}}]}}}
";

#[test]
fn rust_log_shows_trials_and_v_their_steps_and_neither_a_body_nor_another_crate() {
    let folder = Folder::new();
    folder.write("logged.yaml", SCENARIO);
    let log = |filter: &str, more: &[&str]| {
        let mut command = folder.command(&[&["run", "logged.yaml", "--search", "exhaustive"], more].concat());
        let ran = Ran::from(command.env("RUST_LOG", filter).output().unwrap()).exits(0);
        assert!(!ran.stdout.contains("trial{") && !ran.stderr.contains("plain-value"), "{ran}");
        assert!(ran.stderr.lines().filter(|line| line.contains("Z ")).all(|line| line.contains("row{")), "{ran}");
        ran
    };
    let trials = log("info", &[]).says("trial{number=1}: ended steps=1 class=Right");
    assert!(!trials.stderr.contains("step{"), "{trials}");
    let step = r#"step{number=1 at=0s name="POST configmap default/a of client's \"write\""}: released reply=201"#;
    log("trace", &[]).says(step);
    log("", &["-v"]).says(step);
}
