//! Where a strategy's verdict turns as one parameter changes.

use std::collections::BTreeMap;

use applyrace_model::{Time, Verdict};
use serde::Serialize;

use crate::Row;

/// Rows that differ in one parameter only, and do not all have one verdict.
pub(crate) struct Threshold<'a> {
    /// Their common part: a row without that parameter.
    pub(crate) common: Row,
    pub(crate) parameter: &'a str,
    pub(crate) stretches: Vec<Stretch<'a>>,
}

/// Neighbouring values with one verdict.
#[derive(Serialize)]
pub(crate) struct Stretch<'a> {
    verdict: Verdict,
    values: Vec<&'a str>,
}

/// For the rows of one scenario.
pub(crate) fn turns(rows: &[Row]) -> Vec<Threshold<'_>> {
    let mut sweeps = BTreeMap::new();
    for row in rows {
        for (parameter, value) in &row.settings {
            let mut others = row.settings.clone();
            others.remove(parameter);
            let key = (&row.strategy, row.venue(), parameter, others);
            sweeps.entry(key).or_insert_with(Vec::new).push((value.as_str(), row));
        }
    }
    let mut turns = Vec::new();
    for ((strategy, _, parameter, settings), mut points) in sweeps {
        if points.iter().all(|(value, _)| magnitude(value).is_some()) {
            points.sort_by(|(a, _), (b, _)| magnitude(a).unwrap_or(0.0).total_cmp(&magnitude(b).unwrap_or(0.0)));
        }
        let stretches: Vec<Stretch<'_>> = (points.chunk_by(|(_, a), (_, b)| a.verdict == b.verdict))
            .map(|like| Stretch { verdict: like[0].1.verdict, values: like.iter().map(|(value, _)| *value).collect() })
            .collect();
        if stretches.len() > 1 {
            let Row { scenario, engine, cluster, .. } = points[0].1.clone();
            let common = Row { scenario, strategy: strategy.clone(), settings, engine, cluster, ..Row::default() };
            turns.push(Threshold { common, parameter, stretches });
        }
    }
    turns
}

fn magnitude(value: &str) -> Option<f64> {
    value.parse().ok().or_else(|| Some(value.parse::<Time>().ok()?.as_millis() as f64))
}

/// `sleep turns with wait: flaky at 10s, 30s; survives at 1m.`
pub(crate) fn sentences(rows: &[Row]) -> Vec<String> {
    let sentence = |turn: &Threshold<'_>| {
        let stretches: Vec<String> =
            turn.stretches.iter().map(|like| format!("{} at {}", like.verdict, like.values.join(", "))).collect();
        format!("{} turns with {}: {}.", turn.common.name(), turn.parameter, stretches.join("; "))
    };
    turns(rows).iter().map(sentence).collect()
}
