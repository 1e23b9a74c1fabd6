//! What counts as worse.

use applyrace_reports::ChangeKind::{self, Better, Missing, New, Worse};
use applyrace_reports::{Recovery, Report, Row, compare, merge};
use applyrace_scenarios::Verdict::{Degraded, Fails, Flaky, Inconclusive, Survives};

use crate::{assert_shown, file, report, row, unpassed};

fn kinds(before: &Report, now: &Report) -> Vec<ChangeKind> {
    compare(now, before).changes.iter().map(|change| change.kind).collect()
}

#[test]
fn each_change_of_a_row_has_its_kind() {
    let a = |verdict| row("a", verdict);
    let sampled = |row| Row { exhaustive: false, ..row };
    let silent = || Row { silent: true, ..a(Flaky) };
    let recovering = |recovery| Row { recovery: Some(recovery), ..a(Flaky) };
    let unjudged = || Row { expected: Survives, ..a(Inconclusive) };
    for (before, now, kind) in [
        (a(Survives), a(Survives), None),
        (a(Survives), a(Degraded), Some(Worse)),
        (a(Flaky), a(Fails), Some(Worse)),
        (a(Flaky), a(Degraded), Some(Better)),
        (a(Flaky), silent(), Some(Worse)),
        (sampled(a(Flaky)), silent(), None),
        (recovering(Recovery::Reapply), recovering(Recovery::Stuck), Some(Worse)),
        (a(Fails), unjudged(), Some(ChangeKind::Inconclusive)),
        (unjudged(), unjudged(), Some(ChangeKind::Inconclusive)),
        (unjudged(), a(Degraded), Some(Worse)),
        (unjudged(), a(Survives), Some(New)),
    ] {
        let case = format!("{before:?} to {now:?}");
        assert_eq!(kinds(&report(vec![before]), &report(vec![now])), Vec::from_iter(kind), "{case}");
    }
}

#[test]
fn an_upgrade_is_compared_but_one_cluster_of_several_stands_for_no_other() {
    let on = |version: &str, verdict| {
        let mut report = report(vec![row("a", verdict)]);
        report.cluster.version = version.into();
        report
    };
    assert_eq!(kinds(&on("v1", Survives), &on("v2", Flaky)), [Worse]);
    let both = merge(&[on("v1", Survives), on("v2", Flaky)]).report;
    assert_eq!(kinds(&both, &on("v1", Flaky)), [Worse, Missing]);
    assert_eq!(kinds(&on("v2", Flaky), &both), [New]);
}

#[test]
fn every_format_lists_the_changes() {
    let before = report(vec![row("broke", Survives), row("gone", Survives), row("mended", Flaky)]);
    let mut now = merge(&[report(vec![row("broke", Flaky), row("mended", Survives), row("fresh", Survives)])]).report;
    now.merged.as_mut().unwrap().baseline = Some(compare(&now, &before));
    for line in ["worse: s broke was SURVIVES", "missing: s gone", "better: s mended", "new: s fresh"] {
        assert_shown(&now, line);
    }
    assert_eq!(unpassed(&now), ["failure: broke", "error: gone"]);
    assert!(!file(&now, "report.md").contains("All are as expected"));
}
