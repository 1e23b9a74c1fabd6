//! What the report on a change must say, and must not let through.

use applyrace_model::MissingSetting;
use applyrace_model::Verdict::{Flaky, Inconclusive, Survives};
use applyrace_reports::escape::MAX_COMMENT_BYTES;
use applyrace_reports::{Declaration, RacingPair, Recovery, Report, Row, Subject, terminal};
use pulldown_cmark::{Event, Options, Parser};
use serde_json::json;

use crate::formats::HOSTILE;
use crate::output::review;
use crate::{file, from, report, row};

/// A review with `text` wherever a user's text can be.
pub fn review_saying(text: &str) -> Report {
    let step = |number: u8| {
        json!({ "number": number, "at": "0s", "actor": text, "operation": format!("create {text}"), "verb": "PUT",
            "object": text, "effect": text, "failure": text, "repeats": 0, "part": "racing", "changes": [] })
    };
    let explanation = json!({ "broken": [text], "errors": [text], "missing": [text], "causes": [text, text],
        "missing_edges": [text], "steps": [step(1), step(2)], "outages": [] });
    let raced = json!({"operations": [{"address": text, "action": "create", "backend": "real"}], "scope": 1,
        "resources": 1, "environment": text});
    let named = |verdict| Row {
        scenario: text.into(),
        title: text.replace('\n', " "),
        caveats: vec![text.replace('\n', " ")],
        raced: Some(from(raced.clone())),
        declarations: [(text.to_owned(), Declaration { file: text.into(), line: 1, is_removed: false })].into(),
        ..row("apply", verdict)
    };
    let mut race = Row { explanation: Some(from(explanation)), counterexample: Some(text.into()), ..named(Flaky) };
    race.explanation.as_mut().unwrap().pairs = vec![RacingPair { steps: [1, 2], conflict: text.into(), cause: 0 }];
    let missing_settings = [MissingSetting::Variable(text.into()), MissingSetting::Chart(text.into())].into();
    let unknown = Row { reason: Some(text.replace('\n', " ")), missing_settings, ..named(Inconclusive) };
    let review = json!({"against": text, "base": "abc", "roots": 3, "changed_settings": [text]});
    let results = vec![race, unknown, named(Survives)];
    Report { review: Some(from(review)), error: Some(text.into()), results, ..report(Vec::new()) }
}

#[test]
fn users_text_makes_no_markdown_and_no_mermaid() {
    let shape = |text| {
        let page = file(&review_saying(text), "report.md");
        let kind = |event| match event {
            Event::Text(_) | Event::Code(_) => None,
            Event::Html(html) | Event::InlineHtml(html) => Some(html.matches('<').count().to_string()),
            other => Some(format!("{other:?}")),
        };
        Parser::new_ext(&page, Options::all()).filter_map(kind).collect::<Vec<_>>()
    };
    assert_eq!(shape(HOSTILE), shape("tame"));

    let page = file(&review_saying(&format!("{HOSTILE}; end\n%%{{init}}%% A->>B: x")), "report.md");
    let diagram = page.split_once("```mermaid\n").unwrap().1.split_once("```\n").unwrap().0.replace("<br/>", " ");
    assert_eq!(diagram.lines().count(), 13);
    for label in diagram.lines().filter_map(|line| line.split_once(" as ").or(line.split_once(": "))).map(|it| it.1) {
        let without_entities: String = label.split('#').map(|it| it.split_once(';').map_or(it, |it| it.1)).collect();
        assert!(!without_entities.contains([';', '<', '>', '%', '"', '`', '{']), "{label}");
    }
}

#[test]
fn users_text_makes_no_html_and_moves_no_cursor() {
    let page = file(&review_saying(HOSTILE), "index.html");
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;"));
    let shown = |text| terminal::report(&review_saying(text), "out".as_ref());
    assert!(!shown(HOSTILE).contains(['\u{1b}', '\0', '\u{202e}']));
    assert_eq!(shown(HOSTILE).lines().count(), shown("tame").lines().count());
}

#[test]
fn nothing_speaks_to_the_author_of_a_scenario() {
    let change =
        Report { review: None, subject: Subject::Change, results: vec![review().results.remove(1)], ..review() };
    for report in [review(), change] {
        let page = file(&report, "index.html");
        let body = page.split_once("<body>").unwrap().1.to_owned();
        for shown in [terminal::report(&report, "out".as_ref()), file(&report, "report.md"), body] {
            assert!(shown.contains("modules/auth/main.tf:12"), "{shown}");
            for word in ["expected", "strateg", "cenario", "sampler"] {
                assert!(!shown.contains(word), "{word} in:\n{shown}");
            }
        }
    }
}

#[test]
fn a_second_apply_is_promised_to_help_only_if_every_order_was_tried() {
    let headline = |exhaustive| {
        let mut race = Row { exhaustive, recovery: Some(Recovery::Reapply), ..review().results.remove(1) };
        race.explanation.as_mut().unwrap().broken = vec!["the next plan is empty".to_owned()];
        terminal::report(&Report { results: vec![race], ..review() }, "out".as_ref()).lines().next().unwrap().to_owned()
    };
    assert!(headline(true).ends_with("It stays so until someone applies again."));
    assert!(headline(false).ends_with("but not every order was tried."));
}

#[test]
fn a_comment_that_would_be_too_long_still_names_every_root_and_explains_the_worst() {
    let (mut report, race) = (review(), review().results.remove(1));
    report.results = (0..200).map(|number| Row { scenario: format!("root{number}x"), ..race.clone() }).collect();
    let page = file(&report, "report.md");
    assert!(page.len() < MAX_COMMENT_BYTES + 500 && page.contains("for want of room"));
    assert!((0..200).all(|number| page.contains(&format!("root{number}x"))));
    assert!(page.contains("### 🟠 root0x: flaky"));
}
