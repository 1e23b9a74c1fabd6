//! Independent groups, searched side by side, miss nothing that plain search finds.

use std::collections::BTreeSet;

use applyrace_engine::search::{Dfs, Exhaustive, Footprint, Independence};
use applyrace_model::ObjectId;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::model::Action::{self, Delete, Get, Put};
use super::model::{Outcome, Program, Request, Thread, object, request};
use super::{program, reduced};
use crate::api::conflicts;

/// A program, and the objects that one invariant reads at its end.
struct Case {
    program: Program,
    spanned: Vec<ObjectId>,
}

/// All that a checker could tell: each object, what each thread saw, an outage, and the invariant's objects together.
fn facets(outcome: &Outcome, spanned: &[ObjectId]) -> Vec<String> {
    let objects =
        (0..4).map(|index| object(&format!("o{index}"))).map(|id| format!("{id} {:?}", outcome.objects.get(&id)));
    let seen = outcome.seen.iter().enumerate().map(|seen| format!("thread {seen:?}"));
    let together: Vec<_> = spanned.iter().map(|id| outcome.objects.get(id)).collect();
    objects.chain(seen).chain([format!("outage {}", outcome.had_outage), format!("together {together:?}")]).collect()
}

impl Case {
    fn search(&self) -> Exhaustive {
        let mut reads = Footprint::default();
        for id in &self.spanned {
            reads.merge(&conflicts::reading(id));
        }
        Exhaustive::new(Some(Independence { conditions: vec![reads], slots: self.program.limit }))
    }

    /// What the search comes upon, and in how many trials.
    fn grouped(&self, search: &mut Exhaustive, width: usize) -> (BTreeSet<String>, usize) {
        let (mut found, mut trials) = (BTreeSet::new(), 0);
        while let Some(mut attempts) = Some(search.next(width)).filter(|attempts| !attempts.is_empty()) {
            let played: Vec<_> = attempts.iter_mut().map(|attempt| self.program.play(attempt, None)).collect();
            for (attempt, (trace, ended)) in attempts.into_iter().zip(played) {
                trials += 1;
                found.extend(ended.iter().flat_map(|outcome| facets(outcome, &self.spanned)));
                search.learn(attempt, &trace).unwrap();
            }
        }
        (found, trials)
    }

    fn plain(&self) -> BTreeSet<String> {
        let (mut dfs, mut found) = (Dfs::default(), BTreeSet::new());
        loop {
            found.extend(facets(&self.program.play(&mut dfs, None).1.unwrap(), &self.spanned));
            if !dfs.advance() {
                return found;
            }
        }
    }
}

/// Two pairs of threads on an object each. Some reach further, but only if an earlier request found something.
fn random_case(seed: u64) -> Case {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let objects: Vec<ObjectId> = (0..4).map(|index| object(&format!("o{index}"))).collect();
    let limit = rng.random_ratio(1, 6).then(|| rng.random_range(1..=2));
    let mut threads = Vec::new();
    for own in [0, 0, 1, 1] {
        let action = *[Get, Get, Put, Put, Delete].choose(rng).unwrap();
        let mut requests = vec![Request { is_vital: true, ..request(action, objects[own].clone()) }];
        if limit.is_none() && rng.random_ratio(1, 2) {
            requests.push(request(*[Get, Put, Put].choose(rng).unwrap(), objects.choose(rng).unwrap().clone()));
        }
        threads.push(Thread { requests, ..Thread::default() });
    }
    // One more goes before them all, or after some.
    let extra = Thread { requests: vec![request(Put, objects.choose(rng).unwrap().clone())], ..Thread::default() };
    match rng.random_range(0..4) {
        0 => {
            for thread in threads.iter_mut() {
                thread.after = vec![4];
            }
        }
        1 => threads.push(Thread { after: (0..4).filter(|_| rng.random()).chain([0]).collect(), ..extra.clone() }),
        _ => {}
    }
    if !threads[0].after.is_empty() {
        threads.push(extra);
    }
    let pair = |rng: &mut ChaCha8Rng, odds| if rng.random_ratio(1, odds) { objects[..2].to_vec() } else { Vec::new() };
    let present = objects.iter().filter(|_| rng.random_ratio(1, 3)).cloned().collect();
    Case { program: Program { threads, objects: present, limit, watched: pair(rng, 8) }, spanned: pair(rng, 3) }
}

fn compare_searches(seeds: std::ops::Range<u64>) {
    let mut split = 0;
    for seed in seeds.clone() {
        let case = random_case(seed);
        let all = case.plain();
        for width in [1, 3] {
            let mut search = case.search();
            assert_eq!(case.grouped(&mut search, width).0, all, "seed {seed}, {width} at once: {:#?}", case.program);
            split += u64::from(search.grouping().is_some());
        }
    }
    assert!(split * 4 > seeds.end - seeds.start, "only {split} searches had groups");
}

#[test]
fn groups_side_by_side_reach_every_outcome_of_plain_search() {
    compare_searches(0..80);
}

#[test]
#[ignore = "slow: 2,000 more programs"]
fn slow_groups_side_by_side_reach_every_outcome_of_plain_search() {
    compare_searches(80..2080);
}

fn misses_an_outcome(case: &Case, mut search: Exhaustive) -> bool {
    case.grouped(&mut search, 1).0 != case.grouped(&mut Exhaustive::new(None), 1).0
}

#[test]
fn without_merging_groups_or_without_the_invariant_an_outcome_is_missed() {
    assert!((0..80).map(random_case).any(|case| {
        let mut search = case.search();
        search.never_merges = true;
        misses_an_outcome(&case, search)
    }));
    let unaware =
        |case: &Case| Exhaustive::new(Some(Independence { conditions: Vec::new(), slots: case.program.limit }));
    assert!((0..80).map(random_case).any(|case| misses_an_outcome(&case, unaware(&case))));
}

fn pairs(count: usize, actions: &[Action]) -> Program {
    program((0..2 * count).map(|index| (actions, format!("o{}", index / 2))))
}

#[test]
fn the_trials_are_those_of_one_group_however_many_there_are_and_whatever_goes_before_them_all() {
    let alone = reduced(&pairs(1, &[Get, Put]), None).trials;
    for (count, has_root, limit) in [(2, false, None), (12, false, None), (12, true, None), (12, true, Some(2))] {
        let mut program = Program { limit, ..pairs(count, &[Get, Put]) };
        if has_root {
            for thread in &mut program.threads {
                thread.after = vec![2 * count];
            }
            program.threads.push(Thread { requests: vec![request(Put, object("o0"))], ..Thread::default() });
        }
        let case = Case { program, spanned: Vec::new() };
        let mut search = case.search();
        assert_eq!(case.grouped(&mut search, 1).1, 1 + alone);
        assert_eq!(search.grouping().unwrap().order_counts().collect::<Vec<_>>(), vec![4; count]);
    }
}
