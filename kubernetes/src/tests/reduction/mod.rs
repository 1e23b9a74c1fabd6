//! The schedulers, with no cluster.

mod groups;
mod model;
mod orders;
mod samplers;

use std::collections::BTreeMap;

use applyrace_engine::search::{AccessReason, Dfs, Exhaustive};

use self::model::{Action, Outcome, Program, Thread, object, request};

/// Each distinct order's outcome, and how many trials it took to find them.
struct Searched {
    orders: BTreeMap<u64, Outcome>,
    trials: usize,
}

fn reduced(program: &Program, ignored: Option<AccessReason>) -> Searched {
    side_by_side(program, ignored, 1)
}

/// With `width` trials under way at once.
fn side_by_side(program: &Program, ignored: Option<AccessReason>, width: usize) -> Searched {
    let (mut search, mut searched) = (Exhaustive::new(None), Searched { orders: BTreeMap::new(), trials: 0 });
    while let Some(mut attempts) = Some(search.next(width)).filter(|attempts| !attempts.is_empty()) {
        let played: Vec<_> = attempts.iter_mut().map(|attempt| program.play(attempt, ignored)).collect();
        for (attempt, (trace, ended)) in attempts.into_iter().zip(played) {
            searched.trials += 1;
            if let Ok(outcome) = ended {
                let repeated = searched.orders.insert(trace.order(), outcome);
                assert!(repeated.is_none() || ignored.is_some(), "an order was tried twice in {program:#?}");
            }
            search.learn(attempt, &trace).unwrap();
        }
    }
    searched
}

fn plain(program: &Program) -> Searched {
    let (mut dfs, mut searched) = (Dfs::default(), Searched { orders: BTreeMap::new(), trials: 0 });
    loop {
        let (trace, ended) = program.play(&mut dfs, None);
        let outcome = ended.unwrap();
        searched.trials += 1;
        let known = searched.orders.entry(trace.order()).or_insert(outcome.clone());
        assert_eq!(*known, outcome, "one order has two outcomes in {program:#?}");
        if !dfs.advance() {
            return searched;
        }
    }
}

/// One thread for each list of actions and object.
fn program<'a>(threads: impl IntoIterator<Item = (&'a [Action], String)>) -> Program {
    let thread = |(actions, name): (&[Action], String)| Thread {
        requests: actions.iter().map(|&a| request(a, object(&name))).collect(),
        ..Thread::default()
    };
    Program {
        objects: vec![object("shared")],
        threads: threads.into_iter().map(thread).collect(),
        ..Program::default()
    }
}

fn on_shared(count: usize, actions: &[Action]) -> impl Iterator<Item = (&[Action], String)> + Clone {
    std::iter::repeat_n((actions, "shared".to_owned()), count)
}

fn on_their_own(count: usize, actions: &[Action]) -> impl Iterator<Item = (&[Action], String)> {
    (0..count).map(move |number| (actions, format!("own-{number}")))
}
