//! The manual promises nothing about safety that no test holds. Each sentence is a line, with its tests in a comment.

use std::fs;
use std::path::Path;

use crate::common::{files_under, project_file};

fn read(file: &str) -> String {
    fs::read_to_string(project_file(file)).unwrap()
}

#[track_caller]
fn each_sentence_names_a_test_that_ci_runs(text: &str) {
    let folders = ["tests/cli", "programs/src", "terraform/tests/check"].map(project_file);
    let files = folders.iter().flat_map(|folder| files_under(Path::new(folder)));
    let (code, slow_tests): (String, _) =
        (files.map(|file| fs::read_to_string(file).unwrap()).collect(), read(".ci/slow-tests"));
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '<'])).collect();
    assert!(!lines.is_empty());
    for line in lines {
        let (sentence, tests) = line.strip_suffix(" -->").and_then(|it| it.split_once(". <!-- ")).unwrap_or((line, ""));
        assert!(!sentence.contains(". ") && !tests.is_empty(), "not one sentence with its tests: {line}");
        for test in tests.split(", ") {
            let is_defined = code.contains(&format!("fn {test}()")) || code.contains(&format!("\": {test},"));
            let is_run = !test.starts_with("slow_") || slow_tests.contains(&format!("::{test}\n"));
            assert!(is_defined && is_run, "CI runs no test {test}");
        }
    }
}

#[test]
fn each_sentence_on_untrusted_pull_requests_has_a_test() {
    each_sentence_names_a_test_that_ci_runs(&read("docs/untrusted-pull-requests.md"));
}

#[test]
fn each_sentence_on_what_makes_an_order_right_has_a_test() {
    let page = read("docs/testing-a-change.md");
    let section = page.split_once("## When an order is right\n").unwrap().1.split("\n## ").next().unwrap();
    each_sentence_names_a_test_that_ci_runs(section);
}
