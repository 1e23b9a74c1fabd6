//! What has changed since an earlier report. Verdicts are compared, so editing `expect` hides nothing.

mod pairing;

use std::cmp::Ordering;

use applyrace_model::Verdict;

use self::pairing::{BaselineRow, Pairing, pair};
use crate::{BaselineChange, ChangeKind, ClusterInfo, Comparison, Explanation, Report, Row};

/// Rows are matched by scenario, strategy, settings and engine, and then by the nearest cluster.
pub fn compare(report: &Report, baseline: &Report) -> Comparison {
    let Pairing { partners, unpaired } = pair(report, baseline);
    let (mut changes, mut remembered) = (Vec::new(), Vec::new());
    for (row, earlier) in report.results.iter().zip(partners) {
        let (before, cluster) = (earlier.as_ref().map(|earlier| earlier.row), report.cluster_of(row));
        if row.verdict == Verdict::Inconclusive {
            remembered.extend(before.and_then(|before| memory(before, cluster)));
        }
        let Some(kind) = kind(before, row) else { continue };
        let was = earlier.map(|earlier| was(&earlier, cluster) + ", and ").unwrap_or_default();
        let detail = format!("{was}is {}", finding(row));
        changes.push(change(kind, row, before.map(|before| before.verdict), Some(row.verdict), detail));
    }
    let unchanged = report.results.len() - changes.len();
    remembered.extend(unpaired.iter().filter_map(|earlier| memory(earlier.row, earlier.cluster)));
    let names_clusters = report.has_several_clusters() || baseline.has_several_clusters();
    for earlier in unpaired.iter().filter(|earlier| earlier.is_due) {
        let row = earlier.row;
        let mut skipped = report.skipped.iter();
        let fate = (skipped
            .find(|it| (&it.scenario, &it.strategy, it.engine) == (&row.scenario, &row.strategy, row.engine)))
        .map_or_else(|| "was not run".to_owned(), |skipped| format!("was skipped: {}", skipped.reason));
        let here = if names_clusters { earlier.cluster } else { &report.cluster };
        let detail = format!("{}, and this time {fate}", was(earlier, here));
        let missing = change(ChangeKind::Missing, row, Some(row.verdict), None, detail);
        changes.push(BaselineChange { cluster: names_clusters.then(|| earlier.cluster.clone()), ..missing });
    }
    changes.sort_by_key(|change| change.kind);
    Comparison { unchanged, changes, remembered }
}

/// What a later comparison needs of a verdict, so that a night without one hides no regression.
fn memory(row: &Row, cluster: &ClusterInfo) -> Option<Row> {
    let explanation = row.explanation.as_ref().map(|all| Explanation {
        outages: all.outages.clone(),
        data_lost: all.data_lost.clone(),
        ..Explanation::default()
    });
    (row.verdict != Verdict::Inconclusive).then(|| Row {
        cluster: Some(cluster.clone()),
        explanation,
        counterexample: None,
        ..row.clone()
    })
}

fn kind(before: Option<&Row>, now: &Row) -> Option<ChangeKind> {
    if before.is_some_and(|before| has_new_loss(before, now)) {
        return Some(ChangeKind::Worse);
    } else if now.verdict == Verdict::Inconclusive {
        return Some(ChangeKind::Inconclusive);
    }
    let Some(before) = before else { return Some(ChangeKind::New) };
    if before.verdict == Verdict::Inconclusive {
        // It never had a verdict, so what it expected stands in.
        return Some(if now.verdict.gravity() > before.expected.gravity() {
            ChangeKind::Worse
        } else {
            ChangeKind::New
        });
    }
    let mut moves = vec![now.verdict.gravity().cmp(&before.verdict.gravity())];
    moves.extend((before.loses_data() && !now.loses_data()).then_some(Ordering::Less));
    // Two samples differ in their worst order by chance.
    if before.exhaustive && now.exhaustive {
        moves.extend([now.silent.cmp(&before.silent), now.recovery.cmp(&before.recovery)]);
        if [before, now].iter().all(|row| row.verdict == Verdict::Degraded) {
            let losses = |row: &Row| row.explanation.as_ref().map_or(0, |explanation| explanation.data_lost.len());
            moves.extend([longest_outage(now).cmp(&longest_outage(before)), losses(now).cmp(&losses(before))]);
        }
    }
    let has_lost_ground = (before.exhaustive && !now.exhaustive) || has_new_caveat(before, now);
    match now.verdict {
        _ if moves.contains(&Ordering::Greater) => Some(ChangeKind::Worse),
        _ if moves.contains(&Ordering::Less) => Some(ChangeKind::Better),
        Verdict::Survives | Verdict::Degraded if has_lost_ground => Some(ChangeKind::Weaker),
        _ => None,
    }
}

/// A row of the first release has no losses with ids, and lists a lost claim in its explanation.
fn has_new_loss(before: &Row, now: &Row) -> bool {
    let has_no_ids = before.losses.is_empty() && before.explanation.iter().any(|it| !it.data_lost.is_empty());
    let mut blocking = now.losses.iter().filter(|loss| loss.blocks());
    !has_no_ids && blocking.any(|loss| before.losses.iter().all(|old| old.id != loss.id || !old.blocks()))
}

/// Words are never compared, since any release may change them. Where a row has no codes, only the number tells.
fn has_new_caveat(before: &Row, now: &Row) -> bool {
    let count = |codes: &[String], code: &String| codes.iter().filter(|other| *other == code).count();
    now.caveats.len() > before.caveats.len()
        || (before.caveat_codes.as_ref().zip(now.caveat_codes.as_ref()))
            .is_some_and(|(before, now)| now.iter().any(|code| count(now, code) > count(before, code)))
}

/// One that never ends is the longest.
fn longest_outage(row: &Row) -> impl Ord + use<> {
    let outages = row.explanation.iter().flat_map(|explanation| &explanation.outages);
    outages.map(|outage| (outage.length.is_none(), outage.length)).max()
}

/// It names its cluster if that is not the one `here`.
fn was(earlier: &BaselineRow<'_>, here: &ClusterInfo) -> String {
    let there = if earlier.cluster == here { String::new() } else { format!(" on {}", earlier.cluster) };
    format!("was {}{there}", finding(earlier.row))
}

/// `FLAKY (4 of 6 orders; silent, a second apply mends it)`, with any caveats.
fn finding(row: &Row) -> String {
    let parts = [row.evidence(), row.consequence()].into_iter().chain(row.caveats.iter().cloned());
    let parts: Vec<String> = parts.filter(|part| !part.is_empty()).collect();
    format!("{} ({})", row.verdict.to_string().to_uppercase(), parts.join("; "))
}

fn change(
    kind: ChangeKind,
    row: &Row,
    before: Option<Verdict>,
    after: Option<Verdict>,
    detail: String,
) -> BaselineChange {
    let Row { scenario, strategy, settings, engine, cluster, .. } = row.clone();
    BaselineChange { kind, scenario, strategy, settings, engine, cluster, before, after, detail }
}
