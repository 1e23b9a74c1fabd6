//! Holds `check` to `change`, on small changes that a seed picks.

mod changes;
mod handovers;
mod losses;
mod objects;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::changes::Generated;
use crate::common::Folder;
use crate::in_process::Judge;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Checked {
    PassesStrictly,
    PassesUnlessStrict,
    Fails,
    CannotJudge,
}

struct Answers {
    change: Generated,
    checked: Checked,
    verdict: String,
}

/// No two are the same.
fn changes(seed: u64, count: usize) -> BTreeSet<Generated> {
    let (mut rng, mut changes) = (ChaCha8Rng::seed_from_u64(seed), BTreeSet::new());
    while changes.len() < count {
        changes.insert(if rng.random_bool(0.08) { handovers::pick(&mut rng) } else { Generated::pick(&mut rng) });
    }
    changes
}

fn answer(judge: &mut Judge, change: Generated) -> Answers {
    let folder = Folder::new();
    for (name, text) in &change.files {
        folder.write(name, text);
    }
    let (_, judgement) = judge.judge(&folder);
    if let Some(error) = judgement.error {
        return Answers { change, checked: Checked::CannotJudge, verdict: format!("error: {error}") };
    }
    judge.save_plan(&folder);
    let check = |more: &[&str]| folder.run(&[&["check", "plan.json", "--graph", "plan.dot"], more].concat());
    let checked = match (check(&[]), check(&["--strict"]).code) {
        (_, Some(0)) => Checked::PassesStrictly,
        (ran, _) if ran.code == Some(0) => Checked::PassesUnlessStrict,
        (ran, _) if ran.code == Some(1) => Checked::Fails,
        (ran, _) => {
            ran.exits(3);
            Checked::CannotJudge
        }
    };
    let verdict = judgement.row.verdict.to_string();
    println!(
        "{verdict:12} {checked:?}  {}  ({} trials, {} s) {}",
        change.title,
        judgement.row.trials,
        judgement.row.seconds,
        judgement.row.reason.unwrap_or_default()
    );
    Answers { change, checked, verdict }
}

fn compare(seed: u64, count: usize, workers: usize) {
    let (left, all) = (Mutex::new(changes(seed, count)), Mutex::new(Vec::new()));
    let next = || left.lock().unwrap().pop_first();
    std::thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                let mut judge = Judge::start();
                while let Some(change) = next() {
                    let answers = answer(&mut judge, change);
                    all.lock().unwrap().push(answers);
                }
            });
        }
    });
    let (all, mut pairs) = (all.into_inner().unwrap(), BTreeMap::new());
    for it in all.iter() {
        *pairs.entry((&it.verdict, it.checked)).or_insert(0) += 1;
    }
    for ((verdict, checked), count) in pairs.iter() {
        println!("{count:4}  {verdict:12} {checked:?}");
    }

    let listed = |is_wanted: &dyn Fn(&Answers) -> bool| -> Vec<&str> {
        all.iter().filter(|it| is_wanted(it)).map(|it| it.change.title.as_str()).collect()
    };
    let unjudged = listed(&|it| !["survives", "degraded", "flaky", "fails"].contains(&it.verdict.as_str()));
    assert!(unjudged.is_empty(), "`change` has no verdict on {unjudged:#?}");
    let missed = listed(&|it| it.verdict != "survives" && it.checked == Checked::PassesStrictly);
    assert!(missed.is_empty(), "`check --strict` passes {missed:#?}");
    let survivors = listed(&|it| it.verdict == "survives").len();
    let alarms = listed(&|it| it.verdict == "survives" && it.checked > Checked::PassesUnlessStrict);
    assert!(alarms.len() * 10 <= survivors, "of {survivors} that survive, `check` fails {alarms:#?}");
    assert!(0 < survivors && survivors < count, "the changes are all right, or all wrong");
}

#[test]
fn check_agrees_with_change_on_a_few() {
    compare(2, 3, 1);
}

#[test]
#[ignore = "slow: 500 changes"]
fn slow_check_agrees_with_change_on_500() {
    compare(1, 500, std::thread::available_parallelism().unwrap().get());
}
