//! What a report shows, and what it must not.

use applyrace_terraform::check::{CheckReport, CheckVerdict};
use applyrace_terraform::check::{to_json, to_markdown, to_text};
use serde_json::json;

use crate::support::{Case, change, data, map, named, with};

fn formats(report: &CheckReport) -> [String; 3] {
    [to_text(report), to_markdown(report), to_json(report)]
}

#[test]
fn a_rename_in_the_terminal_and_in_markdown() {
    let secret = |address, action| change(address, action, named("default", "app"));
    let report = Case::new([secret("kubernetes_secret.a", "delete"), secret("kubernetes_secret.b", "create")]).report();
    insta::assert_snapshot!("terminal", to_text(&report));
    insta::assert_snapshot!("markdown", to_markdown(&report));
}

#[test]
fn a_name_that_is_sensitive_in_one_resource_is_shown_for_none() {
    for marks in [json!(true), json!({ "metadata": true }), json!({ "metadata": [{ "name": true }] })] {
        let secret = |address, action| {
            change(address, action, with(named("default", "hunter2"), "data.hunter3", json!("hunter4")))
        };
        let old = with(secret("kubernetes_secret.a", "delete"), "change.before_sensitive", marks);
        let report = Case::new([old, secret("kubernetes_secret_v1.a", "create")]).report();
        assert_eq!(report.verdict(), CheckVerdict::Unsafe);
        for shown in &formats(&report) {
            assert!(!shown.contains("hunter"), "{shown}");
        }
    }
}

#[test]
fn a_name_cannot_become_markup_or_move_the_cursor() {
    let name = "``\n# @all <b>\u{1b}[2J\u{202e}";
    let entry = |address, action| change(address, action, named("default", name));
    let report =
        Case::new([entry(r#"kubernetes_secret.a["````"]"#, "delete"), entry("kubernetes_secret.b", "create")]).report();
    let [text, markdown, _] = formats(&report);
    let spelled = "``\\u000a# @all <b>\\u001b[2J\\u202e";
    assert!(text.contains(spelled), "{text}");
    assert!(markdown.contains(&format!("``` Secret default/{spelled} ```")), "{markdown}");
    assert!(markdown.contains("\n`````hcl\n"), "{markdown}");
}

#[test]
fn markdown_fits_in_a_comment() {
    let entry =
        |n, name, action| change(&format!("kubernetes_secret.{name}[{n}]"), action, named("default", &format!("s{n}")));
    let markdown =
        to_markdown(&Case::new((0..300).flat_map(|n| [entry(n, "a", "delete"), entry(n, "b", "create")])).report());
    let left = 300 - markdown.matches("#### error").count();
    assert!(markdown.len() < 65_536 && markdown.contains(&format!("with {left} more findings")));
}

#[test]
fn an_id_outlives_other_changes_but_not_a_worse_finding() {
    let pair = |manager| {
        [data("old", "delete", "m", json!({ "k": "1" })), data("new", "create", manager, json!({ "k": "1" }))]
    };
    let id = Case::new(pair("n")).report().findings[0].id;

    let mut larger =
        Case::new([map("kubernetes_secret.x", "create")].into_iter().chain(pair("n"))).report_without_graph();
    larger.accept([id]);
    assert_eq!((larger.verdict(), larger.accepted.len()), (CheckVerdict::NothingFound, 1));

    let mut worse = Case::new(pair("m")).report();
    worse.accept([id]);
    assert_eq!((worse.verdict(), worse.unused_accepts), (CheckVerdict::Unsafe, vec![id]));
}
