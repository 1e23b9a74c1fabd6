//! What counts as worse.

use applyrace_model::Verdict::{self, Degraded, Fails, Flaky, Inconclusive, Survives};
use applyrace_model::{Caveat, ScenarioPart};
use applyrace_reports::ChangeKind::{self, Better, Missing, New, Weaker, Worse};
use applyrace_reports::{Recovery, Report, Row, compare, merge};

use serde_json::json;

use crate::{assert_shown, file, from, report, row, unpassed};

fn kinds(before: &Report, now: &Report) -> Vec<ChangeKind> {
    compare(now, before).changes.iter().map(|change| change.kind).collect()
}

#[test]
fn each_change_of_a_row_has_its_kind() {
    let a = |verdict| row("a", verdict);
    let sampled = |row| Row { exhaustive: false, ..row };
    let silent = || Row { silent: true, ..a(Flaky) };
    let recovering = |recovery| Row { recovery: Some(recovery), ..a(Flaky) };
    let out_for = |length: Option<&str>| {
        let outages = json!([{ "invariant": "access", "from_step": 1, "to_step": 2, "length": length }]);
        let explanation = json!({ "broken": [], "errors": [], "outages": outages, "causes": [], "steps": [] });
        Row { explanation: Some(from(explanation)), ..a(Degraded) }
    };
    let unjudged = || Row { expected: Survives, ..a(Inconclusive) };
    let losing = |id: &str, accepted| {
        let loss = json!({ "id": id.repeat(12), "address": "a", "object": "a", "cause": "", "lost": "data", "accepted": accepted });
        Row { losses: vec![from(loss)], ..a(Degraded) }
    };
    for (before, now, kind) in [
        (out_for(Some("2h")), losing("a", false), Some(Worse)),
        (losing("a", false), losing("b", false), Some(Worse)),
        (losing("a", false), losing("a", false), None),
        (losing("a", false), losing("a", true), Some(Better)),
        (a(Survives), a(Survives), None),
        (a(Survives), a(Degraded), Some(Worse)),
        (a(Flaky), a(Fails), Some(Worse)),
        (a(Flaky), a(Degraded), Some(Better)),
        (a(Flaky), silent(), Some(Worse)),
        (sampled(a(Flaky)), silent(), None),
        (recovering(Recovery::Reapply), recovering(Recovery::Stuck), Some(Worse)),
        (Row { silent: true, ..recovering(Recovery::Reapply) }, recovering(Recovery::Stuck), Some(Worse)),
        (a(Fails), silent(), Some(Worse)),
        (silent(), a(Degraded), Some(Better)),
        (out_for(Some("0s")), out_for(Some("2h")), Some(Worse)),
        (out_for(Some("2h")), out_for(None), Some(Worse)),
        (out_for(Some("2h")), out_for(Some("1m")), Some(Better)),
        (a(Survives), sampled(a(Survives)), Some(Weaker)),
        (a(Survives), Row { caveats: vec!["the rule never came into play".into()], ..a(Survives) }, Some(Weaker)),
        (sampled(a(Survives)), a(Survives), None),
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
fn caveats_are_compared_by_their_codes_or_where_there_are_none_by_their_number() {
    let with = |caveats: &[Caveat]| {
        let mut row = Row { caveat_codes: Some(Vec::new()), ..row("a", Survives) };
        for caveat in caveats.iter() {
            row.add_caveat(caveat, str::to_owned);
        }
        row
    };
    let old = |caveats: &[Caveat]| Row { caveat_codes: None, ..with(caveats) };
    let ranges = |only_ends| Caveat::AssumedDurations { ranges: Vec::new(), only_ends };
    let unused = |name: &str| Caveat::Unused(ScenarioPart::Rule(name.to_owned()));
    for (before, now, kind) in [
        (with(&[ranges(false), Caveat::Sampled { budget: 1 }]), with(&[ranges(true)]), None),
        (old(&[ranges(false)]), with(&[ranges(true)]), None),
        (with(&[unused("a")]), with(&[unused("a"), unused("b")]), Some(Weaker)),
        (with(&[ranges(true), unused("a")]), with(&[unused("a"), unused("b")]), Some(Weaker)),
        (with(&[unused("a")]), with(&[Caveat::QuotasIgnored]), Some(Weaker)),
        (old(&[unused("a")]), with(&[unused("a"), Caveat::QuotasIgnored]), Some(Weaker)),
        (with(&[unused("a")]), old(&[unused("a")]), None),
    ] {
        let case = format!("{:?} to {:?}", before.caveats, now.caveats);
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

fn on_clusters(clusters: &[(&str, &str, Verdict)]) -> Report {
    let run = |&(kind, version, verdict): &(&str, &str, Verdict)| Report {
        cluster: from(json!({ "kind": kind, "version": version })),
        ..report(vec![row("a", verdict)])
    };
    merge(&clusters.iter().map(run).collect::<Vec<_>>()).report
}

/// The changes of each night after the first, against the night before as it was saved.
fn nights(reports: impl IntoIterator<Item = Report>) -> Vec<Vec<ChangeKind>> {
    let mut reports = reports.into_iter();
    let mut baseline = reports.next().unwrap();
    let night = |run| {
        let mut tonight = merge(&[run]).report;
        let changes = kinds(&baseline, &tonight);
        tonight.merged.as_mut().unwrap().baseline = Some(compare(&tonight, &baseline));
        baseline = serde_json::from_str(&tonight.to_json()).unwrap();
        changes
    };
    reports.map(night).collect()
}

#[test]
fn an_upgraded_cluster_among_several_is_compared_with_the_one_that_it_replaced() {
    let before = [("k3s", "v1.32.1", Flaky), ("k3s", "v1.33.1", Survives), ("local", "v1.34.3", Survives)];
    let patched = [("k3s", "v1.33.2", Flaky), ("k3s", "v1.32.2", Flaky), ("local", "v1.35.0", Degraded)];
    let changes = compare(&on_clusters(&patched), &on_clusters(&before)).changes;
    let changes: Vec<String> = changes.iter().map(ToString::to_string).collect();
    assert_eq!(changes.len(), 2, "{changes:?}");
    assert!(changes[0].starts_with("worse: s a (k3s v1.33.2) was SURVIVES (all 2 orders) on k3s v1.33.1,"));
    assert!(changes[1].starts_with("worse: s a (local v1.35.0) was SURVIVES (all 2 orders) on local v1.34.3,"));
    let moved = [("k3s", "v1.32.1", Flaky), ("k3s", "v1.33.1", Survives), ("k3s", "v1.34.3", Survives)];
    assert_eq!(kinds(&on_clusters(&before), &on_clusters(&moved)), [Missing, New]);
}

#[test]
fn nights_without_a_verdict_hide_no_regression() {
    let night = |verdict: Option<Verdict>| {
        let own = verdict.map(|verdict| Row { expected: Flaky, ..row("a", verdict) });
        report(own.into_iter().chain([row("other", Survives)]).collect())
    };
    let verdicts = [Some(Survives), None, None, Some(Inconclusive), Some(Inconclusive), None, Some(Flaky), Some(Flaky)];
    let doubt = || vec![ChangeKind::Inconclusive];
    assert_eq!(
        nights(verdicts.map(night)),
        [vec![Missing], vec![], doubt(), doubt(), vec![Missing], vec![Worse], vec![]]
    );
}

#[test]
fn clusters_that_did_not_start_for_a_night_are_compared_with_the_night_before_that() {
    let local = ("local", "v1.34.3", Survives);
    let up = |verdict| on_clusters(&[local, ("k3s", "v1.32.1", verdict), ("k3s", "v1.33.1", verdict)]);
    let down = on_clusters(&[local, ("k3s", "", Inconclusive)]);
    assert_eq!(nights([up(Survives), down, up(Flaky)]), [[Missing, ChangeKind::Inconclusive], [Worse, Worse]]);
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
