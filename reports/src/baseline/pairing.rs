//! Which earlier row each of a report's rows is compared with.

use std::collections::BTreeMap;

use applyrace_model::Verdict;

use crate::merge::{RowKey, key};
use crate::{ClusterInfo, Report, Row};

/// The last that is known of a row.
pub(super) struct BaselineRow<'a> {
    pub(super) row: &'a Row,
    pub(super) cluster: &'a ClusterInfo,
    /// Whether it is news if the row is not there now.
    pub(super) is_due: bool,
}

pub(super) struct Pairing<'a> {
    /// One for each of the report's rows.
    pub(super) partners: Vec<Option<BaselineRow<'a>>>,
    pub(super) unpaired: Vec<BaselineRow<'a>>,
}

type Likeness = fn(&ClusterInfo, &ClusterInfo) -> bool;

/// A row takes the one from the nearest cluster that is left, so an upgrade is compared with what it replaced.
pub(super) fn pair<'a>(report: &Report, baseline: &'a Report) -> Pairing<'a> {
    let likenesses: [Likeness; 4] = [
        |a, b| a == b,
        |a, b| a.kind == b.kind && a.version.split('.').take(2).eq(b.version.split('.').take(2)),
        |a, b| a.kind == b.kind,
        |_, _| true,
    ];
    // Among several clusters, one kind does not stand for another.
    let usable = likenesses.len() - usize::from(report.has_several_clusters() || baseline.has_several_clusters());
    let mut earlier = history(baseline);
    let mut partners: Vec<_> = report.results.iter().map(|_| None).collect();
    for is_like in &likenesses[..usable] {
        for (row, partner) in report.results.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none()) {
            *partner = earlier.get_mut(&key(row, None)).and_then(|left| {
                let nearest = left.iter().position(|other| is_like(other.cluster, report.cluster_of(row)))?;
                Some(left.remove(nearest))
            });
        }
    }
    Pairing { partners, unpaired: earlier.into_values().flatten().collect() }
}

/// The baseline's rows, and then what it remembers of those that it has no verdict on.
fn history(baseline: &Report) -> BTreeMap<RowKey, Vec<BaselineRow<'_>>> {
    let mut history: BTreeMap<RowKey, Vec<BaselineRow<'_>>> = BTreeMap::new();
    for row in &baseline.results {
        let cluster = baseline.cluster_of(row);
        // A cluster that never started has no version, and stands for none that will come again.
        let is_due = !cluster.version.is_empty() || !baseline.has_several_clusters();
        history.entry(key(row, None)).or_default().push(BaselineRow { row, cluster, is_due });
    }
    for row in baseline.comparison().into_iter().flat_map(|comparison| &comparison.remembered) {
        let (cluster, known) = (baseline.cluster_of(row), history.entry(key(row, None)).or_default());
        match known.iter_mut().find(|other| other.cluster == cluster && other.row.verdict == Verdict::Inconclusive) {
            Some(unjudged) => unjudged.row = row,
            None => known.push(BaselineRow { row, cluster, is_due: false }),
        }
    }
    history
}
