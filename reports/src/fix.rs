//! What the search for a fix has found, and the sentences that tell of it.

use std::path::Path;

use applyrace_model::Verdict;
use serde::{Deserialize, Serialize};

use crate::escape::plain;

/// What came of racing the candidate fixes of a change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Fix {
    /// The best that was proven.
    pub offer: Option<Offer>,
    /// Why there is none.
    pub reason: Option<String>,
    /// The other candidates.
    pub rejected: Vec<Rejected>,
}

/// A fix whose every order was tried, and which ends with the objects that the change meant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// What it does.
    pub summary: String,
    /// Of the change with it: `survives` or `degraded`.
    pub verdict: Verdict,
    /// How that was reached.
    pub evidence: String,
    /// What `text` is.
    pub form: Form,
    /// The fix itself.
    pub text: String,
    /// Where a patch is saved, relative to the report.
    pub file: Option<String>,
    /// What the user has to know before they take it, such as the versions that it needs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// How a fix is handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// For `git apply` at the top of the repository, or `patch -p1` in the change's folder.
    Patch,
    /// To paste, as a plan has no files.
    Blocks,
    /// To run in turn, with the configuration as it is.
    Commands,
}

/// A candidate that is not offered.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rejected {
    /// What it does.
    pub summary: String,
    /// Why not.
    pub reason: String,
}

pub(crate) const REJECTED: &str = "Also tried:";

impl Fix {
    /// `Fix, which survives (1 order): move a to b.`
    pub(crate) fn headline(&self) -> String {
        match &self.offer {
            Some(Offer { summary, verdict, evidence, .. }) => {
                let outcome = if *verdict == Verdict::Survives { "survives" } else { "is degraded" };
                format!("Fix, which {outcome} ({evidence}): {summary}.")
            }
            None => format!("No fix: {}.", self.reason.as_deref().unwrap_or_default()),
        }
    }

    pub(crate) fn rejections(&self) -> impl Iterator<Item = String> {
        let mut seen = std::collections::HashSet::new();
        let lines = self.rejected.iter().map(|Rejected { summary, reason }| format!("{summary}: {reason}"));
        // The instances of one block have the same candidates.
        lines.filter(move |line| seen.insert(line.clone()))
    }

    /// For a terminal. `folder` is where the report is saved.
    pub(crate) fn text(&self, folder: &Path) -> String {
        let mut text = plain(&self.headline()) + "\n";
        if let Some(offer) = &self.offer {
            text += &format!("  {}\n", plain(&offer.instruction(folder)));
            text.extend(offer.lines().map(|line| format!("    {line}").trim_end().to_owned() + "\n"));
        }
        if !self.rejected.is_empty() {
            text += &format!("  {REJECTED}\n");
            text.extend(self.rejections().map(|line| format!("    {}\n", plain(&line))));
        }
        text
    }
}

impl Offer {
    pub(crate) fn instruction(&self, folder: &Path) -> String {
        const WHERE: &str = "at the top of the repository, or with `patch -p1` in the change's folder:";
        let instruction = match (self.form, &self.file) {
            (Form::Patch, Some(file)) => {
                format!("Make this edit with `git apply {}` {WHERE}", folder.join(file).display())
            }
            (Form::Patch, None) => format!("Make this edit with `git apply` {WHERE}"),
            (Form::Blocks, _) => "It was proven on the plan's slice. Paste this:".to_owned(),
            (Form::Commands, _) => "There is no patch, as the files stay as they are. Run:".to_owned(),
        };
        self.notes.iter().rev().fold(instruction, |rest, note| format!("{note} {rest}"))
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = String> {
        // A header has a tab before its time, and the spelling of that would be noise.
        self.text
            .lines()
            .map(|line| plain(if line.starts_with("--- ") { line.split('\t').next().unwrap_or(line) } else { line }))
    }
}
