//! The whole output of two saved reports, held to snapshots. One is a run of a scenario of the library. The other is a
//! review of four roots, which are flaky, degraded, inconclusive and safe.

use applyrace_model::MissingSetting;
use applyrace_reports::{Declaration, RacingPair, Report, terminal};
use insta::assert_snapshot;

use crate::file;

fn library() -> Report {
    serde_json::from_str(include_str!("saved/library.json")).unwrap()
}

/// With the parts that a run has and does not save.
pub fn review() -> Report {
    let mut report: Report = serde_json::from_str(include_str!("saved/review.json")).unwrap();
    let [unknown, race, ..] = &mut report.results[..] else { panic!("the review has four roots") };
    unknown.missing_settings = [MissingSetting::Variable("cluster".into()), MissingSetting::Setup].into();
    let (explanation, conflict) =
        (race.explanation.as_mut().unwrap(), "both write configmap kube-system/aws-auth".into());
    explanation.pairs = vec![RacingPair { steps: [3, 7], conflict, cause: 0 }];
    for (address, file) in explanation.resources.iter().zip(["modules/auth/main.tf", "live/auth/main.tf"]) {
        let declaration = Declaration { file: file.into(), line: 12, is_removed: file.starts_with("live") };
        race.declarations.insert(address.clone(), declaration);
    }
    report
}

#[test]
fn a_run_in_the_terminal() {
    assert_snapshot!(terminal::report(&library(), "out".as_ref()));
}

#[test]
fn a_run_in_markdown() {
    assert_snapshot!(file(&library(), "report.md"));
}

#[test]
fn a_review_in_the_terminal() {
    assert_snapshot!(terminal::report(&review(), "out".as_ref()));
}

#[test]
fn a_review_in_markdown() {
    assert_snapshot!(file(&review(), "report.md"));
}

#[test]
fn a_review_in_sarif() {
    assert_snapshot!(file(&review(), "report.sarif").replace(env!("CARGO_PKG_VERSION"), "VERSION"));
}
