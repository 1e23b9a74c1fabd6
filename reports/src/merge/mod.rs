//! Makes one report of several runs, or of the shards of one.

mod runs;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use applyrace_model::Settings;

use crate::{ClusterInfo, Engine, FORMAT, Merged, MergedRun, Report, Row};

/// A merged report, whose rows still name their schedules as their inputs do.
pub struct Merge {
    /// The result. Its `error` names each shard that is missing and each run that did not finish.
    pub report: Report,
    /// For each row, the position of the input that it comes from.
    pub origins: Vec<usize>,
}

/// What makes two rows the same row.
pub(crate) type RowKey = (String, String, Settings, Engine, Option<(String, String)>);

pub(crate) fn key(row: &Row, cluster: Option<&ClusterInfo>) -> RowKey {
    let cluster = cluster.map(|cluster| (cluster.kind.clone(), cluster.version.clone()));
    (row.scenario.clone(), row.strategy.clone(), row.settings.clone(), row.engine, cluster)
}

/// The worst finding is the greatest. Of two that are as bad, it is the one with more behind it.
fn gravity(row: &Row) -> impl Ord + use<> {
    (row.gravity(), row.silent, row.recovery, row.is_surprise(), row.exhaustive, row.trials)
}

/// Shards come out as one plain run would have. A row that several inputs have keeps its worst finding.
pub fn merge(inputs: &[Report]) -> Merge {
    let runs = runs::gather(inputs);
    let sources: Vec<MergedRun> = runs.iter().flat_map(runs::ShardedRun::sources).collect();
    let (mut rows, origins): (Vec<Row>, Vec<usize>) =
        worst_of_each(runs.iter().flat_map(|run| run.rows(inputs))).into_iter().unzip();

    let cluster = the_only(rows.iter().filter_map(|row| row.cluster.as_ref())).cloned();
    let seed = the_only(sources.iter().map(|source| source.seed));
    for row in &mut rows {
        row.cluster.take_if(|_| cluster.is_some());
        row.seed.take_if(|_| seed.is_some());
    }
    let mut skipped = Vec::new();
    for one in inputs.iter().flat_map(|input| &input.skipped) {
        if !skipped.contains(one) {
            skipped.push(one.clone());
        }
    }
    let mut gaps: Vec<String> = runs.iter().flat_map(runs::ShardedRun::gaps).collect();
    if gaps.is_empty() && rows.is_empty() {
        gaps.push("no strategy was run".to_owned());
    }
    let cluster = cluster.or_else(|| the_only(sources.iter().map(|source| &source.cluster)).cloned());
    let report = Report {
        subject: crate::Subject::Strategies,
        format: FORMAT,
        seed: sources.first().map_or(0, |source| source.seed),
        cluster: cluster.unwrap_or_else(|| ClusterInfo { kind: "several".to_owned(), version: String::new() }),
        error: (!gaps.is_empty()).then(|| gaps.join("; ")),
        shard: None,
        results: rows,
        skipped,
        merged: Some(Merged { sources, baseline: None }),
        review: None,
    };
    Merge { report, origins }
}

/// In the order of first appearance, with each scenario's rows together.
fn worst_of_each(all: impl Iterator<Item = (Row, usize)>) -> Vec<(Row, usize)> {
    let (mut kept, mut places, mut scenarios) = (Vec::<(Row, usize)>::new(), BTreeMap::new(), BTreeMap::new());
    for (row, origin) in all {
        scenarios.entry(row.scenario.clone()).or_insert(kept.len());
        match places.entry(key(&row, row.cluster.as_ref())) {
            Entry::Vacant(place) => {
                place.insert(kept.len());
                kept.push((row, origin));
            }
            Entry::Occupied(place) if gravity(&row) > gravity(&kept[*place.get()].0) => {
                kept[*place.get()] = (row, origin)
            }
            Entry::Occupied(_) => {}
        }
    }
    kept.sort_by_key(|(row, _)| scenarios.get(&row.scenario).copied());
    kept
}

pub(crate) fn the_only<T: PartialEq>(mut values: impl Iterator<Item = T>) -> Option<T> {
    values.next().filter(|first| values.all(|value| value == *first))
}
