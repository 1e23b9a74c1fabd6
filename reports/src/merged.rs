//! What `applyrace report` adds to a report.

use std::fmt;

use applyrace_model::{Settings, Verdict};
use serde::{Deserialize, Serialize};

use crate::{ClusterInfo, Engine, Row, Shard};

/// Where a merged report comes from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Merged {
    /// One for each run or shard.
    pub sources: Vec<MergedRun>,
    /// How it differs from a baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
}

/// A run or a shard that went into a merged report.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MergedRun {
    /// Its seed.
    pub seed: u64,
    /// What it ran on.
    pub cluster: ClusterInfo,
    /// Absent if it has no rows.
    pub engine: Option<Engine>,
    /// Which part of its run it is.
    pub shard: Option<Shard>,
    /// What cut it short.
    pub error: Option<String>,
}

/// A report against its baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// How many rows are as they were.
    pub unchanged: usize,
    /// The others, the gravest kind first.
    pub changes: Vec<BaselineChange>,
    /// The last verdict of each row that has none now, for when this report is the baseline.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remembered: Vec<Row>,
}

/// A row that is not as it was in the baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaselineChange {
    /// Which way it went.
    pub kind: ChangeKind,
    /// The scenario's name.
    pub scenario: String,
    /// The strategy's name.
    pub strategy: String,
    /// The parameters that were set.
    pub settings: Settings,
    /// What sent the requests.
    pub engine: Engine,
    /// What it ran on, if there are several clusters.
    pub cluster: Option<ClusterInfo>,
    /// The baseline's verdict.
    pub before: Option<Verdict>,
    /// This report's verdict.
    pub after: Option<Verdict>,
    /// Both in words, with how they were reached.
    pub detail: String,
}

/// How a row differs from the baseline's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// Its verdict is worse, its failure has become silent or stuck, or its outage longer.
    Worse,
    /// Only the baseline has it.
    Missing,
    /// It has no verdict to compare.
    Inconclusive,
    /// It still ends right, but is no longer exhaustive or has a new caveat.
    Weaker,
    /// The reverse of worse.
    Better,
    /// The baseline has no verdict on it.
    New,
}

impl Comparison {
    /// Whether any row changed in that way.
    pub fn has(&self, kind: ChangeKind) -> bool {
        self.changes.iter().any(|change| change.kind == kind)
    }

    pub(crate) fn of(&self, row: &Row) -> Option<&BaselineChange> {
        self.changes.iter().find(|change| {
            change.kind != ChangeKind::Missing
                && (&change.scenario, &change.strategy, &change.settings)
                    == (&row.scenario, &row.strategy, &row.settings)
                && (change.engine, &change.cluster) == (row.engine, &row.cluster)
        })
    }

    pub(crate) fn headline(&self) -> String {
        let kinds = self.changes.chunk_by(|a, b| a.kind == b.kind);
        let tallies: String = kinds.map(|like| format!("{} {}, ", like.len(), like[0].kind)).collect();
        format!("Against the baseline: {tallies}{} unchanged.", self.unchanged)
    }
}

impl BaselineChange {
    /// As [`Row::name`].
    pub(crate) fn name(&self) -> String {
        let Self { strategy, settings, engine, cluster, .. } = self.clone();
        Row { strategy, settings, engine, cluster, ..Row::default() }.name()
    }
}

impl fmt::Display for BaselineChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {} {}", self.kind, self.scenario, self.name(), self.detail)
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Worse => "worse",
            Self::Missing => "missing",
            Self::Inconclusive => "inconclusive",
            Self::Weaker => "weaker",
            Self::Better => "better",
            Self::New => "new",
        })
    }
}
