//! The page on untrusted pull requests promises nothing that no test holds.

use std::fs;
use std::path::Path;

use crate::common::{files_under, project_file};

#[test]
fn each_sentence_on_untrusted_pull_requests_names_a_test_that_ci_runs() {
    let folders = ["tests/cli", "programs/src"].map(project_file);
    let files = folders.iter().flat_map(|folder| files_under(Path::new(folder)));
    let code: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    let page = fs::read_to_string(project_file("docs/untrusted-pull-requests.md")).unwrap();
    for line in page.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '<'])) {
        let (sentence, tests) = line.strip_suffix(" -->").and_then(|it| it.split_once(". <!-- ")).unwrap_or((line, ""));
        assert!(!sentence.contains(". ") && !tests.is_empty(), "not one sentence with its tests: {line}");
        for test in tests.split(", ") {
            assert!(code.contains(&format!("fn {test}()")) && !test.starts_with("slow_"), "there is no test {test}");
        }
    }
}
