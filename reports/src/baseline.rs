//! What has changed since an earlier report. Verdicts are compared, so editing `expect` hides nothing.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use applyrace_scenarios::Verdict;

use crate::merge::{gravity, key, rank};
use crate::{Change, ChangeKind, Comparison, Report, Row};

/// Rows are matched by scenario, strategy, settings and engine, and by cluster if either report has several.
pub fn compare(report: &Report, baseline: &Report) -> Comparison {
    let by_cluster = report.results.iter().chain(&baseline.results).any(|row| row.cluster.is_some());
    let cluster = |row: &Row, of: &Report| by_cluster.then(|| row.cluster.as_ref().unwrap_or(&of.cluster).clone());
    let mut earlier: Vec<&Row> = baseline.results.iter().collect();
    earlier.sort_by_key(|row| gravity(row));
    let mut earlier: BTreeMap<_, &Row> =
        earlier.into_iter().map(|row| (key(row, cluster(row, baseline).as_ref()), row)).collect();
    let elsewhere = !by_cluster && report.cluster != baseline.cluster;
    let then = if elsewhere { format!(" on {}", baseline.cluster) } else { String::new() };

    let mut changes = Vec::new();
    for row in &report.results {
        let before = earlier.remove(&key(row, cluster(row, report).as_ref()));
        let Some(kind) = kind(before, row) else { continue };
        let was = before.map(|before| format!("was {}{then}, and ", finding(before))).unwrap_or_default();
        let detail = format!("{was}is {}", finding(row));
        changes.push(change(kind, row, before.map(|before| before.verdict), Some(row.verdict), detail));
    }
    let unchanged = report.results.len() - changes.len();
    for row in earlier.into_values() {
        let mut skipped = report.skipped.iter();
        let fate = (skipped
            .find(|it| (&it.scenario, &it.strategy, it.engine) == (&row.scenario, &row.strategy, row.engine)))
        .map_or_else(|| "was not run".to_owned(), |skipped| format!("was skipped: {}", skipped.reason));
        let detail = format!("was {}{then}, and this time {fate}", finding(row));
        let missing = change(ChangeKind::Missing, row, Some(row.verdict), None, detail);
        changes.push(Change { cluster: cluster(row, baseline), ..missing });
    }
    changes.sort_by_key(|change| change.kind);
    Comparison { unchanged, changes }
}

fn kind(before: Option<&Row>, now: &Row) -> Option<ChangeKind> {
    let Some(before) = before.filter(|_| now.verdict != Verdict::Inconclusive) else {
        return Some(if now.verdict == Verdict::Inconclusive { ChangeKind::Inconclusive } else { ChangeKind::New });
    };
    if before.verdict == Verdict::Inconclusive {
        // One night without a verdict must not hide a regression, so what it expected stands in.
        return Some(if rank(now.verdict) > rank(before.expected) { ChangeKind::Worse } else { ChangeKind::New });
    }
    // Two samples differ in their worst order by chance.
    let harm = |row: &Row| (before.exhaustive && now.exhaustive).then_some((row.silent, row.recovery));
    match (rank(now.verdict), harm(now)).cmp(&(rank(before.verdict), harm(before))) {
        Ordering::Greater => Some(ChangeKind::Worse),
        Ordering::Less => Some(ChangeKind::Better),
        Ordering::Equal => None,
    }
}

/// `FLAKY (4 of 6 orders; silent, a second apply mends it)`, with any caveats.
fn finding(row: &Row) -> String {
    let parts = [row.evidence(), row.consequence()].into_iter().chain(row.caveats.iter().cloned());
    let parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
    format!("{} ({})", row.verdict.to_string().to_uppercase(), parts.join("; "))
}

fn change(kind: ChangeKind, row: &Row, before: Option<Verdict>, after: Option<Verdict>, detail: String) -> Change {
    let Row { scenario, strategy, settings, engine, cluster, .. } = row.clone();
    Change { kind, scenario, strategy, settings, engine, cluster, before, after, detail }
}
