//! What the report of `review` has besides that of a change.

pub(crate) mod sarif;

use applyrace_model::Verdict;
use serde::{Deserialize, Serialize};

use crate::words::count;
use crate::{Report, Row};

/// What a working tree was compared with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    /// As the user gave it.
    pub against: String,
    /// The commit at which the working tree has branched off from that.
    pub base: String,
    /// How many roots the repository has.
    pub roots: u64,
    /// The files of its settings that differ from the base's, from the top.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed_settings: Vec<String>,
}

/// A line of a file in the repository.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceLine {
    /// From the top.
    pub file: String,
    /// From 1.
    pub line: u64,
}

impl Review {
    /// What a reader has to know if the settings have changed.
    pub fn about_settings(&self) -> Option<String> {
        const MAX_NAMED: usize = 5;
        self.changed_settings.first()?;
        let mut files: Vec<String> = self.changed_settings.iter().take(MAX_NAMED).cloned().collect();
        if self.changed_settings.len() > MAX_NAMED {
            files.push(format!("{} more", self.changed_settings.len() - MAX_NAMED));
        }
        Some(format!(
            "This change edits applyrace's own settings ({}). Each changed root was judged under the base's settings and \
             under its own, and the worse verdict counts.",
            files.join(", ")
        ))
    }

    /// `1 of 2 changed roots can go wrong.`
    pub(crate) fn headline(&self, report: &Report) -> String {
        let own = || report.results.iter().filter(|row| row.roots.is_empty());
        let (rows, transfers) = (own().count() as u64, report.results.len() - own().count());
        let between = match transfers {
            0 => String::new(),
            _ => format!(
                " Objects pass between {} of them, whose applies are in no fixed order.",
                count(transfers as u64, "pair")
            ),
        };
        let of = |verdicts: &[Verdict]| own().filter(|row| verdicts.contains(&row.verdict)).count();
        let lossy = report.results.iter().filter(|row| row.verdict == Verdict::Degraded && row.loses_data()).count();
        let parts = [
            (of(&[Verdict::Fails, Verdict::Flaky]), ["can go wrong"; 2]),
            (lossy, ["loses data", "lose data"]),
            (of(&[Verdict::Inconclusive]), ["could not be judged"; 2]),
            (of(&[Verdict::Degraded]) - lossy, ["is degraded on the way", "are degraded on the way"]),
            (of(&[Verdict::Survives]), ["survives", "survive"]),
        ];
        let parts = parts.iter().filter(|(number, _)| *number > 0);
        let parts: Vec<String> =
            parts.map(|(number, words)| format!("{number} {}", words[usize::from(*number > 1)])).collect();
        match rows {
            0 => format!("No root has changed since {}, of {}.", self.against, count(self.roots, "root")),
            _ => {
                // A changed module that no root calls has a row too.
                format!(
                    "{rows} of {} changed since {}: {}.{between}",
                    count(self.roots.max(rows), "root"),
                    self.against,
                    parts.join(", ")
                )
            }
        }
    }
}

/// The worst first. Of two races, the silent one is the worse.
pub(crate) fn by_gravity(report: &Report) -> Vec<&Row> {
    let mut rows: Vec<&Row> = report.results.iter().collect();
    rows.sort_by_key(|row| std::cmp::Reverse((row.gravity(), row.silent)));
    rows
}
