//! Rates, the cheapest survivor, and where a verdict turns.

use applyrace_model::Verdict::{self, Flaky, Survives};
use applyrace_reports::{Cost, Rate, Row, Sampler};
use serde_json::{Value, json};

use crate::{assert_shown, file, from, report, row};

fn costing(strategy: &str, verdict: Verdict, median: &str, requests: u32) -> Row {
    let cost = json!({ "applies": 1, "requests": requests, "median_duration": median, "worst_duration": "1h",
        "worst_outage": "0s" });
    let rates = vec![Rate { sampler: Sampler::Random, trials: 20, failures: 0 }];
    Row { cost: Some(from(cost)), rates, ..row(strategy, verdict) }
}

fn set(wait: &str, row: Row) -> Row {
    Row { settings: [("wait".to_owned(), wait.to_owned())].into(), ..row }
}

fn saved(rows: Vec<Row>) -> Value {
    serde_json::from_str(&file(&report(rows), "report.json")).unwrap()
}

#[test]
fn a_rate_has_its_sampler_its_wilson_interval_and_its_warning() {
    let rated =
        |failures, trials| Row { rates: vec![Rate { sampler: Sampler::Pct, trials, failures }], ..row("a", Flaky) };
    for (failures, trials, shown) in [
        (8, 20, "8/20 PCT: 40% (21-62%)"),
        (0, 20, "0/20 PCT: 0% (0-17%)"),
        (20, 20, "20/20 PCT: 100% (83-100%)"),
        (1, 10_000, "1/10000 PCT: 0.01% (0-0.06%)"),
    ] {
        assert_shown(&report(vec![rated(failures, trials)]), shown);
    }
    assert_shown(&report(vec![rated(8, 20)]), "not a probability of failure in production");
    let interval: [f64; 2] = from(saved(vec![rated(8, 20)])["results"][0]["rates"][0]["interval"].clone());
    assert_eq!(interval.map(|end| (end * 1e4).round()), [2188.0, 6134.0]);
}

#[test]
fn the_cheapest_is_a_survivor_and_says_by_what() {
    let mut rows =
        vec![costing("racy", Flaky, "0s", 1), costing("slow", Survives, "9m", 2), costing("poll", Survives, "1m", 50)];
    assert_shown(&report(rows.clone()), "Cheapest survivor: poll (shortest median duration).");
    rows.extend([costing("watch", Survives, "1m", 3), costing("twin", Survives, "1m", 3)]);
    assert_shown(&report(rows), "Cheapest survivor: watch and twin (fewest requests).");
}

#[test]
fn only_like_rows_are_compared() {
    let (cheap, dear) = (costing("cheap", Survives, "0s", 1), costing("dear", Survives, "9m", 9));
    let rows =
        vec![set("1s", cheap.clone()), set("2s", Row { verdict: Flaky, ..cheap.clone() }), set("2s", dear.clone())];
    assert_shown(&report(rows), "Cheapest survivor with wait=2s: dear (the only one).");
    let other_sampler = Row { rates: vec![Rate { sampler: Sampler::Pct, trials: 20, failures: 0 }], ..cheap.clone() };
    let other_trials = Row { cost: cheap.cost.map(|cost| Cost { trials: Some(7), ..cost }), ..cheap.clone() };
    let unjudged = Row { verdict: Verdict::Inconclusive, ..cheap.clone() };
    for unlike in [set("1s", cheap), other_sampler, other_trials, unjudged, row("unmeasured", Survives)] {
        assert_eq!(saved(vec![unlike, dear.clone()])["cheapest"], json!([]));
    }
}

#[test]
fn a_sweep_shows_where_the_verdict_turns_in_the_order_of_its_values() {
    let sweep = [("10m", Survives), ("30s", Flaky), ("2m", Flaky), ("1h", Survives)];
    let mut rows = sweep.map(|(wait, verdict)| set(wait, row("sleep", verdict))).to_vec();
    rows.extend(sweep.map(|(wait, _)| set(wait, row("steady", Survives))));
    assert_shown(&report(rows.clone()), "sleep turns with wait: flaky at 30s, 2m; survives at 10m, 1h.");
    assert_eq!(saved(rows)["turns"].as_array().unwrap().len(), 1);
}
