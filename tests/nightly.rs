//! What a nightly run adds: workers, a time budget, and a folder of schedules as a corpus.
#![allow(clippy::unwrap_used)]

mod common;

use common::Folder;

const RUN: [&str; 5] = ["run", "aws-auth-swap", "lost-reply", "--seed", "5"];

#[test]
fn two_workers_give_the_results_of_one_and_their_schedules_replay_as_a_corpus() {
    let [one, two] = ["1", "2"].map(|jobs| {
        let folder = Folder::new();
        folder.run(&[&RUN[..], &["--jobs", jobs]].concat()).exits(0);
        let mut report = folder.report().0;
        report["results"].as_array_mut().unwrap().iter_mut().for_each(|row| row["seconds"] = 0.into());
        (report, folder)
    });
    assert_eq!(one.0, two.0);

    let folder = two.1;
    folder.run(&["replay", "applyrace-report"]).exits(0).says("6 of 6 schedules ended as saved");
    let saved = "applyrace-report/schedules/lost-reply.retry-create.json";
    folder.write(saved, folder.read(saved).replace("\"error\": true", "\"error\": false"));
    folder.run(&["replay", "applyrace-report/schedules"]).exits(1).says("5 of 6 schedules");
}

#[test]
fn a_time_budget_samples_on_after_the_search() {
    let folder = Folder::new();
    folder
        .run(&["run", "lost-reply", "--strategy", "retry-create", "--search", "exhaustive", "--time-budget", "20s"])
        .exits(0);
    let report = folder.report();
    let row = &report.rows()[0];
    assert_eq!(
        (&row["exhaustive"], &row["orders"], &row["rates"][0]["sampler"]),
        (&true.into(), &2.into(), &"rotation".into())
    );
}

#[test]
fn completions_know_the_commands() {
    Folder::new().run(&["completions", "bash"]).exits(0).says("--time-budget").says("--against");
}
