//! The formats, the merge and the comparison, on reports that are made up here.
#![allow(clippy::unwrap_used, clippy::panic)]

mod baseline;
mod browser;
mod changes;
mod costs;
mod formats;
mod merging;
mod output;

use applyrace_model::Verdict;
use applyrace_reports::{Report, Row, terminal};
use serde_json::{Value, json};

/// An exhaustive row of the scenario `s`, whose verdict is the expected one.
fn row(strategy: &str, verdict: Verdict) -> Row {
    let (scenario, strategy) = ("s".to_owned(), strategy.to_owned());
    Row { scenario, strategy, verdict, expected: verdict, exhaustive: true, orders: 2, trials: 2, ..Row::default() }
}

fn report(results: Vec<Row>) -> Report {
    from(json!({ "format": 1, "seed": 7, "cluster": { "kind": "local", "version": "v1.34.3" }, "results": results }))
}

fn from<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn file(report: &Report, name: &str) -> String {
    applyrace_reports::formats(report, "out".as_ref()).into_iter().find(|(file, _)| *file == name).unwrap().1
}

/// In the terminal, Markdown, JUnit and HTML.
#[track_caller]
fn assert_shown(report: &Report, text: &str) {
    let markdown = file(report, "report.md").replace('\\', "");
    for shown in
        [terminal::report(report, "out".as_ref()), markdown, file(report, "junit.xml"), file(report, "index.html")]
    {
        assert!(shown.contains(text), "no {text:?} in:\n{shown}");
    }
}

/// Each JUnit case that is no pass, as `failure: NAME`.
fn unpassed(report: &Report) -> Vec<String> {
    let xml = file(report, "junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    (document.descendants().filter(|node| ["failure", "error", "skipped"].contains(&node.tag_name().name())))
        .map(|node| format!("{}: {}", node.tag_name().name(), node.parent().unwrap().attribute("name").unwrap()))
        .collect()
}
