//! The whole output of two saved reports, held to snapshots. One is a run of a scenario of the library. The other is a
//! review of four roots, which are flaky, degraded, inconclusive and safe.

use applyrace_reports::{Report, terminal};
use insta::assert_snapshot;

use crate::file;

fn library() -> Report {
    serde_json::from_str(include_str!("saved/library.json")).unwrap()
}

fn review() -> Report {
    serde_json::from_str(include_str!("saved/review.json")).unwrap()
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
