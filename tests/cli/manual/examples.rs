//! Runs the manual's examples.
//!
//! `<!-- example: FOLDER -->` runs the `console` block after it in a copy of that folder, `<!-- example -->` in an
//! empty one, and `<!-- example continues -->` where the last one ran. Each line of its output must be printed, in
//! that order, and `...` stands for any text.

use std::path::Path;
use std::process::Command;

use super::pages;
use crate::common::{Folder, Ran, project_file};

/// Each command, with the lines that follow it.
fn commands(block: &str) -> Vec<(String, Vec<&str>)> {
    let mut commands: Vec<(String, Vec<&str>)> = Vec::new();
    for line in block.lines() {
        let is_open = |text: &str| text.ends_with('\\') || text.contains("<<'EOF'") && !text.ends_with("\nEOF");
        match (commands.last_mut(), line.strip_prefix("$ ")) {
            (Some((command, _)), _) if is_open(command) => *command += &format!("\n{line}"),
            (_, Some(command)) => commands.push((command.to_owned(), Vec::new())),
            (last, None) => last.unwrap().1.push(line),
        }
    }
    commands
}

fn fits(pattern: &str, line: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else { return pattern.trim_end() == line.trim_end() };
    line.strip_prefix(start)
        .is_some_and(|line| (0..=line.len()).any(|at| line.get(at..).is_some_and(|it| fits(rest, it))))
}

fn run(command: &str, folder: &Folder) -> Ran {
    let built = Path::new(env!("CARGO_BIN_EXE_applyrace")).parent().unwrap().display();
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("exec 2>&1\n{command}")]).current_dir(folder.path(""));
    shell.env("PATH", format!("{built}:{}", std::env::var("PATH").unwrap())).env("GIT_CONFIG_GLOBAL", "/dev/null");
    for role in ["AUTHOR", "COMMITTER"] {
        shell.env(format!("GIT_{role}_NAME"), "test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
    }
    shell.output().unwrap().into()
}

fn run_examples(page: &str) {
    let (text, mut folder) = (std::fs::read_to_string(project_file(page)).unwrap(), Folder::new());
    let examples: Vec<&str> = text.split("<!-- example").skip(1).collect();
    assert!(!examples.is_empty(), "{page} has no example");
    for example in examples {
        let (place, rest) = example.split_once(" -->\n```console\n").unwrap();
        match place.strip_prefix(": ") {
            Some(source) => folder = Folder::copy_of(source),
            None if place.is_empty() => folder = Folder::new(),
            None => {}
        }
        for (command, expected) in commands(rest.split_once("```\n").unwrap().0) {
            let ran = run(&command, &folder);
            assert!(ran.code == Some(0) || !expected.is_empty(), "{page}: {command}: {ran}");
            let mut printed = ran.stdout.lines();
            for pattern in expected.iter().filter(|line| !["", "..."].contains(line)) {
                assert!(printed.any(|line| fits(pattern, line)), "{page}: no line {pattern:?} from {command}:\n{ran}");
            }
        }
    }
}

macro_rules! pages_with_examples {
    ($($test:ident: $page:literal,)*) => {
        const WITH_EXAMPLES: &[&str] = &[$($page),*];
        $(#[test]
        fn $test() {
            run_examples($page);
        })*
    };
}

pages_with_examples! {
    readme: "README.md",
    start: "docs/start.md",
    reviewing_pull_requests: "docs/reviewing-pull-requests.md",
    faults_and_strategies: "docs/faults-and-strategies.md",
    checking_a_plan: "docs/checking-a-plan.md",
    sandbox: "docs/sandbox.md",
}

#[test]
fn every_output_that_is_shown_is_run_and_every_flag_that_is_shown_exists() {
    for (page, text) in pages() {
        let is_run = WITH_EXAMPLES.iter().any(|name| Path::new(&project_file(name)) == page);
        let marked = if is_run { text.matches(" -->\n```console\n").count() } else { 0 };
        assert_eq!(text.matches("```console\n").count(), marked, "{}", page.display());
        for line in text.replace("\\\n", "").lines().filter_map(|line| line.trim_start().strip_prefix("applyrace ")) {
            let words: Vec<&str> = line.split(['#', '|']).next().unwrap().split([' ', '[', ']', '=']).collect();
            let flags: Vec<_> = words.iter().filter(|word| word.starts_with("--")).collect();
            let help = Folder::new().run(&[words[0], "--help"]);
            // A sentence may start so too.
            for flag in flags.iter().filter(|flag| !flag.contains('`')) {
                assert!(help.stdout.split([' ', '\n']).any(|word| word == **flag), "{}: {line}", page.display());
            }
        }
    }
}
