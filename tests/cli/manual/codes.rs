//! Scripts rely on the codes of reasons, so the manual lists exactly those that a report can have.

use std::fs;

use regex::Regex;

use crate::common::project_file;

fn found(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
}

#[test]
fn the_table_of_reasons_has_every_code() {
    let code = fs::read_to_string(project_file("model/src/inconclusive.rs")).unwrap();
    let page = fs::read_to_string(project_file("docs/reports.md")).unwrap();
    let table = page.split_once("## Reason codes").unwrap().1.split("\n## ").next().unwrap();
    let codes = found(r#"Self::\w+ => "([a-z-]+)""#, &code);
    assert!(!codes.is_empty());
    assert_eq!(found(r"(?m)^\| `([a-z-]+)`", table), codes);
}
