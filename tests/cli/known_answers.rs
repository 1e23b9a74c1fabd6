//! Runs each line of `tests/cases/expected.txt` through the binary, and replays the schedule of each race that it finds.

use serde_json::Value;

use crate::common::{Folder, Ran, files_under, project_file};
use crate::hcl::case;

struct Line {
    group: String,
    case: String,
    arguments: String,
    answer: String,
    words: String,
}

fn lines() -> Vec<Line> {
    let text = std::fs::read_to_string(project_file("tests/cases/expected.txt")).unwrap();
    let read = |line: &str| {
        let cells: Vec<String> = line.split('|').map(|cell| cell.trim().to_owned()).collect();
        let Ok([group, case, arguments, answer, words, _]) = <[String; 6]>::try_from(cells) else { panic!("{line}") };
        Line { group, case, arguments, answer, words }
    };
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(read).collect()
}

/// A repository in which a case's `before` is committed, and its `after` is the working tree.
fn as_repository(source: &Folder) -> Folder {
    let repository = Folder::new();
    let copy = |side: &str| {
        for file in files_under(&source.path(side)) {
            let name = file.strip_prefix(source.path(side)).unwrap().to_str().unwrap();
            repository.write(name, std::fs::read(&file).unwrap());
        }
    };
    copy("before");
    repository.commit();
    repository.git(&["rm", "-qr", "."]);
    copy("after");
    repository.git(&["add", "."]);
    repository
}

impl Line {
    fn run(&self) -> (Folder, Ran) {
        let (mut folder, (first, rest)) =
            (case(&self.case), self.arguments.split_once(' ').unwrap_or((&self.arguments, "")));
        let command = match first {
            "F" => "change --before before --after after",
            "A" => "change --after after",
            "P" => "change --plan plan.json --graph plan.dot",
            "C" if folder.path("plan.dot").exists() => "check plan.json --graph plan.dot",
            "C" => "check plan.json",
            "R" => "review --against main",
            other => other,
        };
        if first == "R" {
            folder = as_repository(&folder);
        }
        let seed = if first == "C" { "" } else { "--seed 1" };
        let ran = folder.run(&[command, rest, seed].join(" ").split_whitespace().collect::<Vec<_>>());
        (folder, ran)
    }

    /// Returns what is wrong with the line's run, if anything is.
    fn fault(&self) -> Option<String> {
        let (folder, ran) = self.run();
        let report = std::fs::read_to_string(folder.path("applyrace-report/report.json")).unwrap_or_default();
        let row = serde_json::from_str::<Value>(&report).unwrap_or_default()["results"][0].clone();
        let (text, exit) = (ran.to_string(), ran.code.map(|code| code.to_string()));
        let holds = |wanted: &&str| match wanted.split_once('=') {
            Some(("trials<", most)) => row["trials"].as_u64().is_some_and(|trials| trials <= most.parse().unwrap()),
            Some(("exit", codes)) => codes.split('/').any(|code| Some(code) == exit.as_deref()),
            Some(("says", words)) => text.contains(words),
            Some(("never", words)) => !text.contains(words),
            _ => wanted.split('/').any(|verdict| row["verdict"] == verdict),
        };
        let is_said = |words: &&str| text.contains(words) || report.contains(words);
        let wrong = self.answer.split(' ').find(|wanted| !holds(wanted));
        if let Some(wanted) = wrong.or_else(|| self.words.split("; ").find(|words| !is_said(words))) {
            return Some(format!(
                "{} [{}]: wanted {wanted:?}, and got exit {exit:?}:\n{text}",
                self.case, self.arguments
            ));
        }
        if row["verdict"] != "flaky" {
            return None;
        }
        let replayed = folder.run(&["replay", "applyrace-report"]);
        (replayed.code != Some(0)).then(|| format!("{} [{}] does not replay:\n{replayed}", self.case, self.arguments))
    }
}

fn run_group(group: &str) {
    let own: Vec<Line> = lines().into_iter().filter(|line| line.group == group).collect();
    let faults: Vec<String> = own.iter().filter_map(Line::fault).collect();
    assert!(!own.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

macro_rules! groups {
    ($($group:literal: $test:ident,)*) => {
        $(
            #[test]
            #[ignore = "slow: a group of cases"]
            fn $test() {
                run_group($group);
            }
        )*

        #[test]
        fn ci_runs_every_line() {
            let slow_tests = std::fs::read_to_string(project_file(".ci/slow-tests")).unwrap();
            for line in lines() {
                let test = [$(($group, stringify!($test))),*].into_iter().find(|(group, _)| *group == line.group);
                let is_run = test.is_some_and(|(_, test)| slow_tests.contains(&format!("::{test}\n")));
                assert!(is_run, "no test that CI runs has the group {}", line.group);
            }
        }
    };
}

groups! {
    "aws": slow_the_answers_on_aws_are_right,
    "clouds": slow_the_answers_on_clouds_are_right,
    "cluster": slow_the_answers_on_clusters_are_right,
    "fixes": slow_the_answers_on_fixes_are_right,
    "losses": slow_the_answers_on_losses_are_right,
    "real": slow_the_answers_on_real_roots_are_right,
    "refusals": slow_the_answers_on_refusals_are_right,
    "review": slow_the_answers_on_reviews_are_right,
    "scale": slow_the_answers_on_large_changes_are_right,
    "verdicts": slow_the_answers_on_verdicts_are_right,
}
