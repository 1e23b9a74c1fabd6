//! Shards, clusters and nights.

use applyrace_model::Verdict::{Degraded, Flaky, Inconclusive, Survives};
use applyrace_reports::{Engine, Report, Row, Shard, merge};
use serde_json::json;

use crate::{assert_shown, report, row};

fn plain_run() -> Report {
    let rows = [("z", "c"), ("z", "a"), ("m", "b"), ("m", "a"), ("a", "x")];
    report(rows.map(|(scenario, strategy)| Row { scenario: scenario.into(), ..row(strategy, Survives) }).to_vec())
}

fn shard(index: usize, count: usize) -> Report {
    let results = plain_run().results.into_iter().skip(index - 1).step_by(count).collect();
    Report { shard: Some(Shard { index, count, run: "digest".into() }), ..report(results) }
}

#[test]
fn shards_in_any_order_give_the_rows_of_the_plain_run() {
    // With seven, two shards have no rows.
    for count in [1, 2, 3, 7] {
        let merged = merge(&(1..=count).rev().map(|index| shard(index, count)).collect::<Vec<_>>()).report;
        assert_eq!(json!(merged.results), json!(plain_run().results));
        assert_eq!((merged.error, merged.seed, merged.cluster), (None, 7, plain_run().cluster));
    }
}

#[test]
fn a_shard_of_another_run_fills_no_gap() {
    let edits: [fn(&mut Report); 6] = [
        |other| other.seed = 8,
        |other| other.shard.as_mut().unwrap().run = "another".into(),
        |other| other.shard.as_mut().unwrap().count = 3,
        |other| other.shard.as_mut().unwrap().index = 1,
        |other| other.cluster.version = "v1.33.0".into(),
        |other| {
            for row in &mut other.results {
                row.engine = Engine::Tofu;
            }
        },
    ];
    for edit in edits {
        let mut other = shard(2, 2);
        edit(&mut other);
        assert_shown(
            &merge(&[shard(1, 2), other]).report,
            "shard 2/2 of the run of seed 7 on local v1.34.3 is missing",
        );
    }
}

#[test]
fn a_gap_outlives_a_second_merge_until_it_is_filled() {
    let partial = merge(&[shard(1, 3), shard(3, 3)]).report;
    assert!(merge(std::slice::from_ref(&partial)).report.error.unwrap().contains("shard 2/3"));
    let whole = merge(&[partial, shard(2, 3)]).report;
    assert_eq!((whole.error, whole.results.len()), (None, 5));
}

#[test]
fn a_shard_that_never_started_is_named_and_is_no_cluster_of_its_own() {
    let mut dead = Report { error: Some("no etcd".into()), ..shard(1, 2) };
    dead.cluster.version.clear();
    let merged = merge(&[dead, shard(2, 2)]).report;
    assert_eq!(merged.error.unwrap(), "shard 1/2 of the run of seed 7 on local v1.34.3 was cut short: no etcd");
    assert_eq!(json!(merged.results), json!(plain_run().results));
}

#[test]
fn clusters_and_engines_keep_their_rows_apart() {
    let mut older = report(vec![row("a", Flaky)]);
    older.cluster.version = "v1.33.0".into();
    let twin = report(vec![Row { engine: Engine::Tofu, ..row("a", Degraded) }]);
    let merged = merge(&[merge(&[report(vec![row("a", Survives)]), older]).report, twin]).report;
    assert_eq!(merged.results.iter().map(|row| row.verdict).collect::<Vec<_>>(), [Survives, Flaky, Degraded]);
    for name in ["a (local v1.34.3)", "a (local v1.33.0)", "a (tofu, local v1.34.3)"] {
        assert_shown(&merged, name);
    }
}

#[test]
fn a_row_of_several_nights_keeps_its_worst_finding_and_that_seed() {
    let silent = Row { silent: true, ..row("a", Flaky) };
    let rising = [row("a", Survives), row("a", Degraded), row("a", Inconclusive), row("a", Flaky), silent];
    for pair in rising.windows(2) {
        let (better, worse) = (report(vec![pair[0].clone()]), Report { seed: 8, ..report(vec![pair[1].clone()]) });
        for (nights, origin) in [([better.clone(), worse.clone()], 1), ([worse, better], 0)] {
            let merged = merge(&nights);
            assert_eq!(json!(merged.report.results), json!([Row { seed: Some(8), ..pair[1].clone() }]));
            assert_eq!(merged.origins, [origin]);
        }
    }
}
