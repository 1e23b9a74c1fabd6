//! The reduced search tries each distinct order once, and misses none.

use std::collections::BTreeSet;

use applyrace_engine::search::AccessReason;
use applyrace_model::known::{self, AWS_AUTH};
use applyrace_model::{FaultEffect, Kind, ObjectId, Span, Time};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::model::Action::{Delete, Get, Put, Swap};
use super::model::{Outcome, Program, Request, Thread, Who, access_entry, grant, object, policy, request};
use super::{Searched, on_shared, on_their_own, plain, program, reduced, side_by_side};

const PROGRAMS_PER_REASON: u64 = 50;
const REASONS: [AccessReason; 15] = [
    AccessReason::Object,
    AccessReason::List,
    AccessReason::Container,
    AccessReason::Definition,
    AccessReason::Rule,
    AccessReason::Authorization,
    AccessReason::Admission,
    AccessReason::Identity,
    AccessReason::IdentityMap,
    AccessReason::Owner,
    AccessReason::Allocation,
    AccessReason::Condition,
    AccessReason::TokenCache,
    AccessReason::Slot,
    AccessReason::Fault,
];

fn factorial(n: usize) -> usize {
    (1..=n).product()
}

fn lossless(searched: &Searched, writers: usize) -> usize {
    searched.orders.values().filter(|outcome| outcome.objects[&object("shared")].len() == writers).count()
}

#[test]
fn separate_objects_have_one_order() {
    let searched = reduced(&program(on_their_own(6, &[Get, Put, Get])), None);
    assert_eq!((searched.orders.len(), searched.trials), (1, 1));
}

#[test]
fn writers_and_readers_of_one_object() {
    for (writers, readers) in [(1, 1), (2, 0), (2, 2), (3, 1), (3, 2), (1, 5), (4, 1)] {
        let searched = reduced(&program(on_shared(writers, &[Put]).chain(on_shared(readers, &[Get]))), None);
        assert_eq!(
            searched.orders.len(),
            factorial(writers) * (writers + 1).pow(readers as u32),
            "{writers} {readers}"
        );
        assert!(
            searched.trials * 10 <= searched.orders.len() * 12,
            "{} trials for {writers} {readers}",
            searched.trials
        );
    }
}

#[test]
fn get_then_put_with_no_version_check() {
    for n in 2..=4 {
        let searched = reduced(&program(on_shared(n, &[Get, Put])), None);
        assert_eq!((searched.orders.len(), lossless(&searched, n)), (factorial(n).pow(2), factorial(n)));
        assert!(searched.trials * 10 <= searched.orders.len() * 12, "{} trials for {n}", searched.trials);
    }
}

#[test]
fn get_then_put_with_a_version_check_and_retry() {
    for (n, orders) in [(2, 4), (3, 108)] {
        let searched = reduced(&program(on_shared(n, &[Get, Swap])), None);
        assert_eq!((searched.orders.len(), lossless(&searched, n)), (orders, orders));
        assert!(searched.trials * 10 <= orders * 12, "{} trials for {n}", searched.trials);
    }
}

#[test]
fn fifty_independent_operations_add_no_order_and_no_trial() {
    let pair = on_shared(1, &[Get, Put]).chain(on_shared(1, &[Get, Put, Get]));
    let alone = reduced(&program(pair.clone()), None);
    let crowded = reduced(&program(on_their_own(50, &[Put, Get, Get]).chain(pair)), None);
    assert_eq!([alone.orders.len(), crowded.orders.len(), crowded.trials], [6, 6, alone.trials]);
}

/// A small program that leans towards one kind of conflict, with a little of the others.
fn random_program(focus: AccessReason, seed: u64) -> Program {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed << 8 | focus as u64);
    let features = [focus, *REASONS.choose(rng).unwrap()];
    let has = |reason| features.contains(&reason);
    let widget = ObjectId::one(&Kind::new("example.com/v1", "Widget", "widgets", false), None, "w");
    let mut targets = vec![object("a"), object("b")];
    for feature in features {
        targets.extend(match feature {
            AccessReason::List => {
                vec![ObjectId::all(&known::CONFIG_MAP, Some("shop")), ObjectId::all(&known::CONFIG_MAP, None)]
            }
            AccessReason::Container => vec![known::namespace("shop")],
            AccessReason::Definition => vec![known::definition_of(&widget.kind), widget.clone()],
            AccessReason::Authorization => vec![grant()],
            AccessReason::Admission => vec![policy()],
            AccessReason::Identity => vec![access_entry()],
            AccessReason::IdentityMap | AccessReason::TokenCache => vec![AWS_AUTH.clone(); 2],
            AccessReason::Allocation => {
                ["x", "y"].map(|name| ObjectId::one(&known::SERVICE, Some("shop"), name)).to_vec()
            }
            _ => Vec::new(),
        });
    }
    let uses_token = has(AccessReason::Identity) || has(AccessReason::IdentityMap) || has(AccessReason::TokenCache);
    let random_request = |rng: &mut ChaCha8Rng| {
        let target = targets.choose(rng).unwrap().clone();
        let action = *if target.name.is_some() { &[Get, Put, Put, Delete][..] } else { &[Get, Get, Delete] }
            .choose(rng)
            .unwrap();
        let effects = [FaultEffect::Kill, FaultEffect::LoseReply, FaultEffect::Outage(Time::ZERO.into())];
        Request {
            sleep: rng.random_ratio(1, 10).then_some(Span { min: Time::ZERO, max: Time::seconds(1) }),
            unless: (has(AccessReason::Rule) && rng.random()).then(|| object("a")),
            owner: (has(AccessReason::Owner) && rng.random()).then(|| object("a")),
            fault: match effects.choose(rng) {
                Some(&effect) if has(AccessReason::Fault) && rng.random_ratio(1, 3) => Some(effect),
                _ => None,
            },
            selects: (action == Get && target.name.is_none() && rng.random()).then(|| "a".to_owned()),
            is_vital: rng.random_ratio(1, 3),
            ..request(action, target)
        }
    };
    let count = rng.random_range(2..=4);
    let limit = has(AccessReason::Slot).then(|| rng.random_range(1..=2));
    let longest = if count == 4 && limit.is_some() { 1 } else { 5 - count.min(3) };
    let threads = (0..count).map(|index| Thread {
        who: match rng.random_ratio(2, 3) {
            true if uses_token => Who::Principal,
            true if has(AccessReason::Authorization) => Who::User,
            _ => Who::Admin,
        },
        after: (0..index).filter(|_| rng.random_ratio(1, 5)).collect(),
        requests: (0..rng.random_range(1..=longest)).map(|_| random_request(rng)).collect(),
    });
    let mut threads: Vec<Thread> = threads.collect();
    if focus == AccessReason::TokenCache {
        // The cache matters only to a principal whose mapping goes.
        threads[0] =
            Thread { who: Who::Principal, after: Vec::new(), requests: vec![request(Delete, AWS_AUTH.clone())] };
        for thread in threads[1..].iter_mut() {
            (thread.who, thread.after) = (Who::Principal, vec![0]);
        }
    }
    Program {
        threads,
        objects: targets
            .iter()
            .filter(|t| t.name.is_some() && !t.is(&known::SERVICE) && rng.random_ratio(2, 3))
            .cloned()
            .collect(),
        limit,
        watched: if has(AccessReason::Condition) { vec![object("a"), object("b")] } else { Vec::new() },
    }
}

fn outcomes(searched: Searched) -> BTreeSet<Outcome> {
    searched.orders.into_values().collect()
}

#[test]
fn the_reduced_search_finds_what_plain_search_finds() {
    compare_searches(0..10);
}

#[test]
#[ignore = "slow: 1,350 more programs"]
fn slow_the_reduced_search_finds_what_plain_search_finds() {
    compare_searches(10..100);
}

fn compare_searches(seeds: std::ops::Range<u64>) {
    for (reason, seed) in REASONS.into_iter().flat_map(|reason| seeds.clone().map(move |seed| (reason, seed))) {
        let program = random_program(reason, seed);
        let all = plain(&program).orders;
        for width in [1, 3] {
            assert!(
                side_by_side(&program, None, width).orders == all,
                "{reason:?}, seed {seed}, {width}: {program:#?}"
            );
        }
    }
}

#[test]
fn without_any_one_kind_of_conflict_an_outcome_is_missed() {
    for reason in REASONS {
        let is_missed = |seed| {
            let program = random_program(reason, seed);
            outcomes(reduced(&program, Some(reason))) != outcomes(reduced(&program, None))
        };
        assert!((0..PROGRAMS_PER_REASON).any(is_missed), "no program needs {reason:?}");
    }
}
