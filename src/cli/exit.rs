//! Exit codes, and the errors that lead to them.

use std::fmt::Display;

use applyrace_reports::Report;
use applyrace_scenarios::Verdict;

use super::output::note;

const HELP: &str = "\n  help: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    Success = 0,
    Unexpected = 1,
    BadInput = 2,
    Inconclusive = 3,
}

impl Exit {
    /// Something found outranks a strategy that could not be judged, but not a run that was cut short.
    pub(super) fn of(report: &Report) -> Self {
        let judged = || report.results.iter().filter(|row| row.verdict != Verdict::Inconclusive);
        match report {
            Report { error: Some(_), .. } => Self::Inconclusive,
            _ if judged().any(|row| !row.is_as_expected()) => Self::Unexpected,
            _ if judged().count() < report.results.len() => Self::Inconclusive,
            _ => Self::Success,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Failure {
    pub(super) exit: Exit,
    pub(super) message: String,
}

impl Failure {
    pub(super) fn input(cause: impl Display, help: impl Display) -> Self {
        Self { exit: Exit::BadInput, message: format!("{cause}{HELP}{help}") }
    }

    /// Without the way out, which is for whoever ran the command.
    pub(super) fn cause(&self) -> &str {
        self.message.rsplit_once(HELP).map_or(&self.message, |(cause, _)| cause)
    }

    pub(super) fn harness(cause: impl Display, help: impl Display) -> Self {
        Self { exit: Exit::Inconclusive, ..Self::input(cause, help) }
    }

    pub(super) fn print(&self) -> Exit {
        let lines: Vec<String> = self.message.lines().map(applyrace_reports::terminal::plain).collect();
        note(&format!("error: {}", lines.join("\n")));
        self.exit
    }
}

impl From<applyrace_scenarios::Error> for Failure {
    fn from(error: applyrace_scenarios::Error) -> Self {
        Self { exit: Exit::BadInput, message: error.to_string() }
    }
}

impl From<applyrace_terraform::sandbox::Error> for Failure {
    fn from(error: applyrace_terraform::sandbox::Error) -> Self {
        applyrace_harness::Error::from(error).into()
    }
}

impl From<applyrace_harness::Error> for Failure {
    fn from(error: applyrace_harness::Error) -> Self {
        Self { exit: if error.is_input() { Exit::BadInput } else { Exit::Inconclusive }, message: error.to_string() }
    }
}
