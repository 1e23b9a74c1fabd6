//! Exit codes, and the errors that lead to them.

use std::fmt::Display;

use applyrace_model::{ReasonKind, Verdict};
use applyrace_reports::Report;

use super::output::note;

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
            _ if report.results.iter().any(|row| row.loses_data() && row.verdict == Verdict::Inconclusive) => {
                Self::Unexpected
            }
            _ if judged().any(|row| !row.is_as_expected()) => Self::Unexpected,
            _ if judged().count() < report.results.len() => Self::Inconclusive,
            _ => Self::Success,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct CliFailure {
    pub(super) exit: Exit,
    /// What a report calls it, if it leaves a root inconclusive.
    pub(super) kind: ReasonKind,
    pub(super) cause: String,
    /// The way out, unless the cause ends with it. It is for whoever ran the command, and stays out of reports.
    pub(super) help: Option<String>,
}

impl CliFailure {
    pub(super) fn input(cause: impl Display, help: impl Display) -> Self {
        Self {
            exit: Exit::BadInput,
            kind: ReasonKind::InvalidInput,
            cause: cause.to_string(),
            help: Some(help.to_string()),
        }
    }

    pub(super) fn harness(cause: impl Display, help: impl Display) -> Self {
        Self { exit: Exit::Inconclusive, kind: ReasonKind::HarnessError, ..Self::input(cause, help) }
    }

    pub(super) fn print(&self) -> Exit {
        let help = self.help.as_ref().map(|help| format!("\n  help: {help}")).unwrap_or_default();
        let lines: Vec<String> =
            format!("{}{help}", self.cause).lines().map(applyrace_reports::escape::plain).collect();
        note(&format!("error: {}", lines.join("\n")));
        self.exit
    }
}

impl From<applyrace_model::Error> for CliFailure {
    fn from(error: applyrace_model::Error) -> Self {
        Self::input(error.problem(), error.help())
    }
}

impl From<applyrace_terraform::Error> for CliFailure {
    fn from(error: applyrace_terraform::Error) -> Self {
        Self { exit: Exit::BadInput, kind: ReasonKind::InvalidInput, cause: error.to_string(), help: None }
    }
}

impl From<applyrace_terraform::FolderError> for CliFailure {
    fn from(error: applyrace_terraform::FolderError) -> Self {
        applyrace_harness::Error::from(error).into()
    }
}

impl From<applyrace_harness::Error> for CliFailure {
    fn from(error: applyrace_harness::Error) -> Self {
        let (exit, (cause, help)) = (if error.is_input() { Exit::BadInput } else { Exit::Inconclusive }, error.parts());
        Self { exit, kind: error.reason_kind(), cause, help: help.map(str::to_owned) }
    }
}
