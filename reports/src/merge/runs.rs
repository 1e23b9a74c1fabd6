//! Works out which shards belong together, and which are missing.

use super::the_only;
use crate::{Engine, MergedRun, Report, Row};

const MAX_NAMED: usize = 8;

/// One plain run, or the shards of one that are at hand.
pub(super) struct ShardedRun {
    /// Never empty. The first knows the most about the cluster and the engine.
    members: Vec<RunMember>,
}

struct RunMember {
    source: MergedRun,
    /// The position of the input that brings its rows. The rows of a merged input come with its first source.
    input: Option<usize>,
}

pub(super) fn gather(inputs: &[Report]) -> Vec<ShardedRun> {
    let mut members: Vec<RunMember> = Vec::new();
    for (input, report) in inputs.iter().enumerate() {
        let sources = sources(report).into_iter().enumerate();
        members.extend(sources.map(|(position, source)| RunMember { source, input: (position == 0).then_some(input) }));
    }
    // A shard that has no rows, or never started, could belong to several runs. It gets a place that is left.
    members.sort_by_key(|RunMember { source, .. }| (source.cluster.version.is_empty(), source.engine.is_none()));
    let mut runs: Vec<ShardedRun> = Vec::new();
    for member in members {
        let fitting = runs.iter_mut().filter(|run| run.admits(&member.source));
        match fitting.min_by_key(|run| member.source.shard.as_ref().is_some_and(|shard| run.has(shard.index))) {
            Some(run) => run.members.push(member),
            None => runs.push(ShardedRun { members: vec![member] }),
        }
    }
    runs
}

fn sources(report: &Report) -> Vec<MergedRun> {
    if let Some(merged) = report.merged.as_ref().filter(|merged| !merged.sources.is_empty()) {
        return merged.sources.clone();
    }
    vec![MergedRun {
        seed: report.seed,
        cluster: report.cluster.clone(),
        engine: the_only(report.results.iter().map(|row| row.engine)),
        shard: report.shard.clone(),
        error: report.error.clone(),
    }]
}

impl ShardedRun {
    fn first(&self) -> &MergedRun {
        &self.members[0].source
    }

    fn admits(&self, other: &MergedRun) -> bool {
        let own = self.first();
        let Some((own_shard, shard)) = own.shard.as_ref().zip(other.shard.as_ref()) else { return own == other };
        (own.seed, &own_shard.run, own_shard.count) == (other.seed, &shard.run, shard.count)
            && own.cluster.kind == other.cluster.kind
            && (other.cluster.version.is_empty() || own.cluster.version == other.cluster.version)
            && (other.engine.is_none() || own.engine == other.engine)
    }

    fn has(&self, index: usize) -> bool {
        self.members.iter().any(|member| member.source.shard.as_ref().is_some_and(|shard| shard.index == index))
    }

    pub(super) fn sources(&self) -> Vec<MergedRun> {
        let mut sources: Vec<MergedRun> = Vec::new();
        for member in &self.members {
            let source = MergedRun { cluster: self.first().cluster.clone(), ..member.source.clone() };
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        sources.sort_by_key(|source| source.shard.as_ref().map(|shard| shard.index));
        sources
    }

    /// In the order of the plain run, each with its cluster, its seed and the position of its input.
    pub(super) fn rows(&self, inputs: &[Report]) -> Vec<(Row, usize)> {
        let mut rows = Vec::new();
        for input in self.members.iter().filter_map(|member| member.input) {
            let Report { results, shard, cluster, .. } = &inputs[input];
            let cluster = if cluster.version.is_empty() { &self.first().cluster } else { cluster };
            for (round, row) in results.iter().enumerate() {
                let mut row = row.clone();
                row.cluster.get_or_insert_with(|| cluster.clone());
                row.seed.get_or_insert(self.first().seed);
                // Shards are dealt rows in turn. What is no shard is in order already.
                rows.push((shard.as_ref().map(|shard| (round, shard.index)), row, input));
            }
        }
        rows.sort_by_key(|(place, ..)| *place);
        rows.into_iter().map(|(_, row, input)| (row, input)).collect()
    }

    /// What keeps it from being whole.
    pub(super) fn gaps(&self) -> Vec<String> {
        let MergedRun { seed, cluster, engine, shard, .. } = self.first();
        let engine = engine.filter(|engine| *engine != Engine::Native).map(|engine| format!(" with {engine}"));
        let run = format!("the run of seed {seed} on {cluster}{}", engine.unwrap_or_default());
        let count = shard.as_ref().map_or(0, |shard| shard.count);
        let mut missing = (1..=count).filter(|index| !self.has(*index));
        let mut gaps: Vec<String> = missing
            .by_ref()
            .take(MAX_NAMED)
            .map(|index| format!("shard {index}/{count} of {run} is missing"))
            .collect();
        gaps.extend(missing.next().map(|_| "so are more".to_owned()));
        for MergedRun { shard, error, .. } in self.sources() {
            let part = shard.map(|shard| format!("shard {}/{count} of ", shard.index)).unwrap_or_default();
            gaps.extend(error.map(|error| format!("{part}{run} was cut short: {error}")));
        }
        gaps
    }
}
