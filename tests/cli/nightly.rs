//! What a nightly run adds: workers, a time budget, and a folder of schedules as a corpus.

use std::time::{Duration, Instant};

use crate::common::Folder;

const RUN: [&str; 5] = ["run", "aws-auth-swap", "lost-reply", "--seed", "5"];

#[test]
#[ignore = "slow: two runs of many rows, and their replay"]
fn slow_two_workers_give_the_results_of_one_and_their_schedules_replay_as_a_corpus() {
    let [one, two] = ["1", "2"].map(|jobs| {
        let folder = Folder::new();
        folder.run(&[&RUN[..], &["--jobs", jobs]].concat()).exits(0);
        let mut report = folder.report().0;
        for row in report["results"].as_array_mut().unwrap().iter_mut() {
            row["seconds"] = 0.into();
        }
        (report, folder)
    });
    assert_eq!(one.0, two.0);

    let folder = two.1;
    let saved = "applyrace-report/schedules/lost-reply.retry-create.json";
    folder.write("applyrace-report/schedules/old.json", folder.read(saved).replace("retry-create", "removed"));
    folder.run(&["replay", "applyrace-report"]).exits(0).says("6 of 6 schedules ended as saved");
    folder.write(saved, folder.read(saved).replace("\"error\": true", "\"error\": false"));
    let ran = folder.run(&["replay", "applyrace-report/schedules"]).exits(2).says("old.json cannot be replayed");
    ran.says("Not as saved").says("5 of 7 schedules");
}

#[test]
#[ignore = "slow: uses up a time budget"]
fn slow_a_time_budget_samples_on_and_leaves_the_cost_to_the_usual_trials() {
    let folder = Folder::new();
    // A slow start can use up the budget, so the row's verdict must hold for any number of trials.
    let run = ["run", "lost-reply", "--strategy=server-side-apply", "--search=random", "--trials=3", "--seed=1"];
    let start = Instant::now();
    folder.run(&[&run[..], &["--time-budget", "6s"]].concat()).exits(0);
    // How many trials fit is up to the machine. That the run goes on is not.
    assert!(start.elapsed() >= Duration::from_secs(6));
    assert_eq!(folder.report().rows()[0]["cost"]["trials"], 3);
}

#[test]
fn completions_know_the_commands() {
    Folder::new().run(&["completions", "bash"]).exits(0).says("--time-budget").says("--against");
}
