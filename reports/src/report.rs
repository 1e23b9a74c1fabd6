//! The results of a whole run.

use std::path::{Path, PathBuf};

use applyrace_model::{Error, Place, Verdict};
use serde::{Deserialize, Serialize};

use crate::merged::Comparison;
use crate::model::{ClusterInfo, Shard, Skipped};
use crate::saved::read_saved;
use crate::schedules::find_within;
use crate::words::count;
use crate::{ChangeKind, FORMAT, Merged, Review, Row};

/// All that a run found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// See [`FORMAT`].
    pub format: u64,
    /// Gives the same results again.
    pub seed: u64,
    /// What it ran on.
    pub cluster: ClusterInfo,
    /// What cut the run short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// Which part of the work this is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// One for each strategy.
    pub results: Vec<Row>,
    /// The strategies that the engine cannot run.
    #[serde(default)]
    pub skipped: Vec<Skipped>,
    /// What `applyrace report` made it from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged: Option<Merged>,
    /// What `applyrace review` compared the working tree with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<Review>,
    /// Decides how it reads, and is not saved.
    #[serde(skip)]
    pub subject: Subject,
}

/// What a report that is no review is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Subject {
    /// Ways of applying, which are compared in a table.
    #[default]
    Strategies,
    /// One change of the user's.
    Change,
}

impl Report {
    /// The content of `report.json`.
    pub fn to_json(&self) -> String {
        crate::json::document(self)
    }

    /// Whether each row is a change, which is explained to its author.
    pub(crate) fn is_of_changes(&self) -> bool {
        self.review.is_some() || self.subject == Subject::Change
    }

    /// The rows of each scenario.
    pub(crate) fn scenarios(&self) -> impl Iterator<Item = &[Row]> {
        self.results.chunk_by(|a, b| a.scenario == b.scenario)
    }

    /// The verdicts that occur, each with its number of rows.
    pub(crate) fn tallies(&self) -> Vec<(Verdict, usize)> {
        [Verdict::Survives, Verdict::Degraded, Verdict::Flaky, Verdict::Fails, Verdict::Inconclusive]
            .map(|verdict| (verdict, self.results.iter().filter(|row| row.verdict == verdict).count()))
            .into_iter()
            .filter(|(_, rows)| *rows > 0)
            .collect()
    }

    /// `4 verdicts: 1 survives, 3 flaky. All are as expected.`
    pub(crate) fn headline(&self) -> String {
        if let Some(review) = &self.review {
            return review.headline(self);
        } else if self.results.is_empty() {
            return "No strategy was run.".to_owned();
        }
        let tallies: Vec<String> = self.tallies().iter().map(|(verdict, rows)| format!("{rows} {verdict}")).collect();
        let has = |kind| self.comparison().is_some_and(|comparison| comparison.has(kind));
        let has_slipped = has(ChangeKind::Worse) || has(ChangeKind::Missing);
        let is_fine = self.error.is_none() && !has_slipped && self.results.iter().all(Row::is_as_expected);
        let ending = if is_fine { " All are as expected." } else { "" };
        format!("{}: {}.{ending}", count(self.results.len() as u64, "verdict"), tallies.join(", "))
    }

    /// What a reader must know before any table.
    pub(crate) fn alarms(&self) -> Vec<String> {
        let surprises = self.results.iter().filter(|row| row.is_surprise() && !self.is_of_changes()).map(|row| {
            format!("Not as expected: {} {} is {}, not {}.", row.scenario, row.name(), row.verdict, row.expected)
        });
        self.error.iter().map(|error| format!("Incomplete: {error}")).chain(surprises).collect()
    }

    /// The seed and the cluster of each run.
    pub(crate) fn provenance(&self) -> String {
        let mut runs: Vec<String> = Vec::new();
        for source in self.merged.iter().flat_map(|merged| &merged.sources) {
            let run = format!("seed {} on {}", source.seed, source.cluster);
            if !runs.contains(&run) {
                runs.push(run);
            }
        }
        match &self.shard {
            _ if !runs.is_empty() => runs.join("; "),
            Some(shard) => format!("seed {} on {}, shard {} of {}", self.seed, self.cluster, shard.index, shard.count),
            None => format!("seed {} on {}", self.seed, self.cluster),
        }
    }

    /// Reads the `report.json` in a folder, as this release or an earlier one saved it.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let (path, help) = (folder.join("report.json"), "give a folder that applyrace wrote with --out");
        let report: Self = read_saved(&path, "report", FORMAT, help)?;
        match report.shard {
            Some(Shard { index, count, .. }) if !(1..=count).contains(&index) => {
                Err(Place::file(&path.to_string_lossy()).error(format!("there is no shard {index} of {count}"), help))
            }
            _ => Ok(report),
        }
    }

    /// The files of its rows' schedules, if it was read from `folder`. Each must lie within that.
    pub fn schedule_files(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let paths = self.results.iter().filter_map(|row| row.counterexample.as_deref());
        paths.map(|path| find_within(folder, path).map(|_| folder.join(path))).collect()
    }

    /// How it differs from its baseline, if it was given one.
    pub fn comparison(&self) -> Option<&Comparison> {
        self.merged.as_ref()?.baseline.as_ref()
    }

    pub(crate) fn has_several_clusters(&self) -> bool {
        self.results.iter().any(|row| row.cluster.is_some())
    }

    pub(crate) fn cluster_of<'a>(&'a self, row: &'a Row) -> &'a ClusterInfo {
        row.cluster.as_ref().unwrap_or(&self.cluster)
    }

    /// The patches that it names, of those that lie within its `folder`.
    pub fn patch_files(&self, folder: &Path) -> Vec<PathBuf> {
        let offers = self.results.iter().flat_map(|row| &row.fix).flat_map(|fix| &fix.offer);
        let names = offers.flat_map(|offer| &offer.file).filter(|name| name.ends_with(".patch"));
        names.filter_map(|name| find_within(folder, name).ok()?).collect()
    }
}
