//! Each sampler finds a bug that another misses, which is why they take turns.

use std::collections::HashMap;

use applyrace_engine::search::{Contention, Focused, Pct, Random, Replay, SavedStep, Scheduler, Stop};

use super::model::Action::{Delete, Get, Put};
use super::model::{Outcome, Program, object, request};
use super::{on_shared, on_their_own, program};

const TRIALS: u64 = 400;

fn hits<S: Scheduler>(program: &Program, is_bug: fn(&Outcome) -> bool, scheduler: impl Fn(Random) -> S) -> usize {
    (0..TRIALS).filter(|&trial| is_bug(&program.play(&mut scheduler(Random::new(7, trial)), None).1.unwrap())).count()
}

/// The bug needs the delete to wait for ten other requests and a write.
fn late_delete() -> Program {
    let mut program = program(on_their_own(1, &[Get; 10]).chain(on_shared(1, &[Delete])));
    program.threads[0].requests.push(request(Put, object("shared")));
    program
}

fn is_wiped(outcome: &Outcome) -> bool {
    !outcome.objects.contains_key(&object("shared"))
}

#[test]
fn priorities_find_a_late_delete_that_random_choice_misses() {
    assert!(hits(&late_delete(), is_wiped, |random| random) < 4);
    assert!(hits(&late_delete(), is_wiped, |random| Pct::new(random, 1, 12)) > 150);
}

#[test]
fn random_choice_finds_a_lost_update_that_fixed_priorities_miss() {
    let program = program(on_shared(2, &[Get, Put]));
    let is_lost: fn(&Outcome) -> bool = |outcome| outcome.objects[&object("shared")].len() < 2;
    assert!(hits(&program, is_lost, |random| random) > 150);
    assert_eq!(hits(&program, is_lost, |random| Pct::new(random, 1, 3)), 0);
    assert!(hits(&program, is_lost, |random| Pct::new(random, 2, 3)) > 50);
}

#[test]
fn focus_lets_random_choice_find_the_late_delete() {
    let (program, mut contention) = (late_delete(), Contention::default());
    contention.learn(&program.play(&mut Random::new(0, 0), None).0);
    let found = (0..TRIALS).filter(|&trial| {
        let mut focused = Focused { contention: &contention, sampler: &mut Random::new(7, trial) };
        is_wiped(&program.play(&mut focused, None).1.unwrap())
    });
    assert!(found.count() > 150);
}

#[test]
fn a_replay_repeats_its_trace_or_says_where_it_cannot() {
    let program = program(on_shared(3, &[Get, Put]));
    for trial in 0..20 {
        let (trace, outcome) = program.play(&mut Random::new(1, trial), None);
        let steps = SavedStep::all(&trace, str::to_owned);
        assert_eq!(program.play(&mut Replay::new(&steps, HashMap::new()), None).1, outcome);
        let mut other = trace.clone();
        std::sync::Arc::make_mut(&mut other.events[3].step).name.object = "configmap shop/other".to_owned();
        let steps = SavedStep::all(&other, str::to_owned);
        let Err(Stop::Diverged(how)) = program.play(&mut Replay::new(&steps, HashMap::new()), None).1 else {
            panic!("followed")
        };
        assert!(how.starts_with("at step 4, the schedule has GET configmap shop/other"), "{how}");
    }
}
