//! What every format must show, and must not let through.

use applyrace_model::Verdict::{Degraded, Fails, Flaky, Inconclusive, Survives};
use applyrace_reports::{Engine, Explanation, Report, Row, compare, merge, terminal};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::{assert_shown, file, from, report, row, unpassed};

pub const HOSTILE: &str =
    "1. <script>x</script>\"'&amp; | *a* _b_ [c](d) ![e](f) ~~g~~ ]]>\n```\n# h \u{1b}[2J\0\u{ffff}\u{202e}\\";

fn step(number: usize, actor: &str, part: &str, failure: Option<&str>) -> Value {
    json!({ "number": number, "at": format!("{number}s"), "actor": actor, "operation": format!("work of {actor}"),
        "verb": "PATCH", "object": "configmap a/b", "effect": "", "failure": failure, "repeats": 0, "part": part,
        "changes": [] })
}

fn explained(verdict: applyrace_model::Verdict, steps: Value, outages: Value) -> Row {
    let explanation = from(json!({ "broken": [], "errors": [], "outages": outages, "causes": [], "steps": steps }));
    Row { explanation: Some(explanation), counterexample: Some("schedules/a.json".into()), ..row("a", verdict) }
}

/// With `text` wherever a user's text can be.
fn saying(text: &str) -> Report {
    let step = json!({ "number": 1, "at": "0s", "actor": text, "operation": text, "verb": "PUT", "object": text,
        "effect": text, "failure": text, "repeats": 0, "part": "racing",
        "changes": [{ "path": text, "before": null, "after": text.replace('\n', " ") }] });
    let explanation = json!({ "broken": [text], "errors": [text], "leftover": [text], "causes": [text], "steps": [step],
        "outages": [{ "invariant": text, "from_step": 1, "to_step": 2, "length": "1s" }] });
    let named = |verdict, value: &str| Row {
        scenario: text.into(),
        title: text.into(),
        summary: text.into(),
        settings: [(text.to_owned(), format!("{text}{value}"))].into(),
        caveats: vec![text.into()],
        reason: Some(text.into()),
        counterexample: Some(text.into()),
        image: Some(text.into()),
        explanation: Some(from(explanation.clone())),
        expected: Survives,
        ..row(text, verdict)
    };
    let mut run = report(vec![named(Flaky, "1"), named(Inconclusive, "2"), named(Degraded, "3")]);
    (run.error, run.cluster.version) = (Some(text.into()), text.into());
    run.skipped = from(json!([{ "scenario": text, "strategy": text, "engine": "tofu", "reason": text }]));
    let mut merged = merge(&[run]).report;
    let comparison = compare(&merged, &report(vec![named(Survives, "1"), named(Survives, "4")]));
    merged.merged.as_mut().unwrap().baseline = Some(comparison);
    merged
}

#[test]
fn users_text_makes_no_html() {
    let markup = |text| file(&saying(text), "index.html").matches(['<', '>', '"']).count();
    assert_eq!(markup(HOSTILE), markup("tame"));
    assert!(file(&saying(HOSTILE), "index.html").contains("&lt;script&gt;x&lt;/script&gt;&quot;'&amp;amp;"));
}

#[test]
fn users_text_makes_no_markdown() {
    let shape = |text| {
        let page = file(&saying(text), "report.md");
        let events = Parser::new_ext(&page, Options::all()).filter(|event| !matches!(event, Event::Text(_)));
        events.map(|event| format!("{event:?}")).collect::<Vec<_>>()
    };
    assert_eq!(shape(HOSTILE), shape("tame"));
    let page = file(&saying(HOSTILE), "report.md");
    let heading: String = Parser::new(&page)
        .skip_while(|event| !matches!(event, Event::Start(Tag::Heading { level, .. }) if *level as u8 == 2))
        .skip(1)
        .map_while(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None })
        .collect();
    assert_eq!(heading, applyrace_reports::escape::plain(HOSTILE));
}

#[test]
fn users_text_stays_text_in_xml_json_and_the_terminal() {
    let report = saying(HOSTILE);
    let xml = file(&report, "junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.descendants().find(|node| node.has_tag_name("testsuite")).unwrap();
    assert_eq!(suite.attribute("name").unwrap(), applyrace_reports::escape::plain(HOSTILE));
    assert_eq!(serde_json::from_str::<Report>(&file(&report, "report.json")).unwrap().results[0].title, HOSTILE);
    let shown = |report| terminal::report(report, "out".as_ref());
    assert!(!shown(&report).contains("\u{1b}[2J") && !shown(&report).contains(['\0', '\u{202e}']));
    // Only a reason may have several lines, and each of those is an item of a list.
    let lines = |report| shown(report).lines().filter(|line| !line.starts_with("    - ")).count();
    assert_eq!(lines(&report), lines(&saying("tame")));
}

#[test]
fn junit_is_red_for_all_that_is_not_as_expected() {
    let surprise = Row { expected: Survives, ..row("broke", Flaky) };
    let mut report = report(vec![row("known", Fails), surprise, row("hung", Inconclusive)]);
    report.skipped =
        from(json!([{ "scenario": "s", "strategy": "odd", "engine": "tofu", "reason": "it has no twin" }]));
    assert_eq!(unpassed(&report), ["failure: broke", "error: hung", "skipped: odd (tofu)"]);
    assert_shown(&report, "it has no twin");
}

#[test]
fn a_run_that_was_cut_short_or_ran_nothing_is_no_pass() {
    let report = Report { error: Some("interrupted".into()), ..report(vec![row("a", Survives)]) };
    assert_eq!(unpassed(&report), ["error: the run is complete"]);
    assert_shown(&report, "interrupted");
    assert!(!file(&report, "report.md").contains("All are as expected"));
    assert_eq!(unpassed(&crate::report(Vec::new())), ["error: the run is complete"]);
}

#[test]
fn caveats_engines_and_drift_are_in_every_format() {
    let explanation = Explanation { drift: vec!["would create x".into()], ..Explanation::default() };
    let caveats = vec!["assumes a lag".to_owned()];
    let report = report(vec![Row { engine: Engine::Tofu, caveats, explanation: Some(explanation), ..row("a", Flaky) }]);
    for text in ["assumes a lag", "a (tofu)", "would create x"] {
        assert_shown(&report, text);
    }
    // In the matrix, beside the costs and on the timeline.
    assert_eq!(file(&report, "index.html").matches("assumes a lag").count(), 3);
}

#[test]
fn like_failures_fold_into_one_line_unless_they_race() {
    let refused = |number, part| step(number, "a", part, Some("refused"));
    let steps = json!([refused(1, "cause"), refused(2, "cause"), refused(3, "cause"), refused(4, "racing")]);
    let shown = terminal::scenario(&[explained(Flaky, steps, json!([]))], "out".as_ref());
    assert!(shown.contains("refused (3 times, until 3s)"), "{shown}");
    assert_eq!(shown.matches("refused").count(), 2);
}

#[test]
fn a_degraded_row_is_explained_when_it_is_alone() {
    let degraded = explained(Degraded, json!([step(1, "a", "cause", None)]), json!([]));
    let is_explained = |rows: &[Row]| terminal::scenario(rows, "out".as_ref()).contains("applyrace replay");
    assert!(is_explained(std::slice::from_ref(&degraded)));
    assert!(!is_explained(&[degraded, row("b", Survives)]));
}

#[test]
fn a_failing_cell_leads_to_its_timeline() {
    let mut write = step(2, "second", "racing", None);
    write["changes"] = json!([{ "path": "data.roles", "before": "nodes\nadmins\n", "after": "nodes\nguests\n" }]);
    let steps = json!([
        step(1, "first", "racing", None),
        write,
        step(3, "first", "other", None),
        step(5, "first", "other", None)
    ]);
    let outages = json!([{ "invariant": "access", "from_step": 2, "to_step": 4, "length": "2s" }]);
    let page = file(&report(vec![explained(Flaky, steps, outages)]), "index.html");
    let mut rest = page.as_str();
    for part in [
        "default-src 'none'",
        "class=\"cell flaky\" href=\"#timeline-1-1\"",
        "id=\"timeline-1-1\"",
        ">first</th>",
        ">second</th>",
        "step racing",
        "step racing",
        "<span>nodes</span><del>admins</del><ins>guests</ins>",
        "is false for 2s",
        "<tr class=\"outage\"><td class=\"when\"><b>3</b>",
        "holds again",
        "<tr class=\"\"><td class=\"when\"><b>5</b>",
        "applyrace replay out/schedules/a.json",
    ] {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{rest}")).1;
    }
}

#[test]
fn a_failure_on_k3s_replays_on_its_image() {
    let row = Row { image: Some("rancher/k3s:v1.33.7-k3s1".into()), ..explained(Flaky, json!([]), json!([])) };
    assert_shown(&report(vec![row]), "applyrace replay out/schedules/a.json --image rancher/k3s:v1.33.7-k3s1");
}
