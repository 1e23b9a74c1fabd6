//! Verdicts on independent groups, on several workers, and from a search that stops early.

use applyrace_model::Verdict::{Fails, Flaky, Survives};
use applyrace_reports::Groups;

use super::script::Op::{self, Get, Increment, Put};
use super::{Toy, Values};
use crate::explore::{EarlyStop, Options, Search};

fn leak(text: String) -> &'static str {
    text.leak()
}

/// Each group has two actors, which set one cell to 1 and to 2.
fn writers(groups: usize, more: &[(&'static str, &[Op])]) -> Toy {
    let scripts: Vec<_> = (0..2 * groups)
        .map(|index| (leak(format!("w{index:02}")), [Put(leak(format!("c{}", index / 2)), 1 + index as i64 % 2)]))
        .collect();
    Toy::new(&scripts.iter().map(|(name, ops)| (*name, &ops[..])).chain(more.iter().copied()).collect::<Vec<_>>())
}

/// Whether the first cell has this value.
fn is(value: i64) -> impl Fn(Values<'_>) -> bool {
    move |values| values[0] == Some(value)
}

fn exhaustive() -> Options {
    Options { search: Search::Exhaustive, ..Options::default() }
}

const LOST_UPDATE: [(&str, &[Op]); 2] = [("x", &[Increment("a")]), ("y", &[Increment("a")])];

#[tokio::test]
async fn twelve_groups_survive_in_three_trials_and_random_orders_are_covered() {
    let row = writers(12, &[]).judge().await;
    assert_eq!((row.verdict, row.exhaustive, row.searched), (Survives, true, 3));
    assert_eq!(row.groups, Some(Groups { count: 12, orders: 4096.0 }));
    assert_eq!(row.evidence(), "all 4096 orders of 12 independent groups, in 3 trials");
}

#[tokio::test]
async fn one_race_among_twelve_groups_is_shrunk_in_as_many_replays_as_alone() {
    let mut rows = Vec::new();
    for groups in [0, 12] {
        rows.push(writers(groups, &LOST_UPDATE).finally(&["a"], is(2)).judge_with(&exhaustive()).await);
    }
    let [alone, among] =
        [0, 1].map(|it| (rows[it].verdict, rows[it].replays, rows[it].explanation.clone().unwrap().causes));
    assert_eq!((among.0, &among), (Flaky, &alone));
}

#[tokio::test]
async fn an_invariant_over_two_groups_is_tried_in_every_combination() {
    let row = writers(3, &[]).finally(&["c0", "c1"], |values| values[0] == values[1]).judge_with(&exhaustive()).await;
    assert_eq!((row.verdict, row.groups), (Flaky, Some(Groups { count: 2, orders: 8.0 })));
}

#[tokio::test]
async fn groups_that_are_right_only_in_different_trials_are_flaky_and_one_that_never_is_fails() {
    for (second, verdict) in [(2, Flaky), (3, Fails)] {
        let row = writers(3, &[]).finally(&["c0"], is(1)).finally(&["c1"], is(second)).judge_with(&exhaustive()).await;
        assert_eq!((row.verdict, row.exhaustive), (verdict, true));
    }
}

#[tokio::test]
async fn an_error_in_one_group_does_not_hide_a_silent_failure_in_another() {
    let loud: [(&str, &[Op]); 2] = [("make", &[Put("b", 1)]), ("read", &[Get("b")])];
    let row = writers(1, &loud).finally(&["c0"], is(2)).judge_with(&exhaustive()).await;
    assert_eq!((row.verdict, row.silent), (Flaky, true));
}

#[tokio::test]
async fn more_workers_try_the_same_orders_and_one_that_differs_is_left_out() {
    let three = [LOST_UPDATE[0], LOST_UPDATE[1], ("z", &[Increment("a")])];
    let toy = |actors| Toy::new(actors).finally(&["a"], is(3));
    let mut helpers = [toy(&three), toy(&LOST_UPDATE), toy(&three)];
    let row = toy(&three).judge_beside(&mut helpers, &exhaustive()).await;
    assert_eq!((row.verdict, row.exhaustive, row.orders, row.failing_orders), (Flaky, true, 36, 30));
    assert_eq!(helpers.each_ref().map(|helper| helper.cells.restores > 5), [true, false, true]);
}

#[tokio::test]
async fn fail_fast_stops_at_the_first_failure_and_says_so() {
    let options = Options { early_stop: EarlyStop::AtFirstFailure, ..Options::default() };
    for (wanted, trials) in [(2, 2), (1, 1)] {
        let row = Toy::new(&LOST_UPDATE).finally(&["a"], is(wanted)).judge_with(&options).await;
        assert_eq!((row.verdict, row.exhaustive, row.trials, row.failures), (Flaky, false, trials, 1));
        assert_eq!(row.caveat_codes.unwrap(), ["stopped-early"]);
    }
    let row = Toy::new(&LOST_UPDATE).judge_with(&options).await;
    assert_eq!((row.verdict, row.exhaustive, row.caveats.len()), (Survives, true, 0));
}

fn once_decided() -> Options {
    Options { early_stop: EarlyStop::OnceDecided, ..Options::default() }
}

const THREE_UPDATES: [(&str, &[Op]); 3] = [LOST_UPDATE[0], LOST_UPDATE[1], ("z", &[Increment("a")])];

#[tokio::test]
async fn a_decided_search_stops_and_says_at_least() {
    let row = Toy::new(&THREE_UPDATES).finally(&["a"], is(3)).judge_with(&once_decided()).await;
    assert_eq!((row.verdict, row.exhaustive, row.trials), (Flaky, false, 2));
    assert_eq!((row.evidence().as_str(), row.has_untried_orders()), ("at least 1 order, of 2 tried", true));
}

#[tokio::test]
async fn a_search_that_sees_only_one_kind_of_end_or_may_lose_data_tries_every_order() {
    let mut with_data = Toy::new(&THREE_UPDATES).finally(&["a"], is(3));
    with_data.experiment.may_lose_data = true;
    let never_right = Toy::new(&THREE_UPDATES).finally(&["a"], is(4));
    for (mut toy, verdict) in [(Toy::new(&THREE_UPDATES), Survives), (never_right, Fails), (with_data, Flaky)] {
        let row = toy.judge_with(&once_decided()).await;
        assert_eq!((row.verdict, row.exhaustive, row.orders), (verdict, true, 36));
    }
}

#[tokio::test]
async fn a_decided_group_is_left_and_its_error_hides_no_silent_failure_in_another() {
    let loud: [(&str, &[Op]); 5] =
        [("make", &[Put("b", 1)]), ("r1", &[Get("b")]), ("r2", &[Get("b")]), ("r3", &[Get("b")]), ("r4", &[Get("b")])];
    let toy = || Toy::new(&[&loud[..], &LOST_UPDATE].concat()).finally(&["a"], is(2));
    let (short, whole) = (toy().judge_with(&once_decided()).await, toy().judge_with(&exhaustive()).await);
    assert_eq!((short.verdict, short.silent, short.has_untried_orders()), (Flaky, true, true));
    assert!(short.trials * 2 < whole.trials, "{} and {}", short.trials, whole.trials);
}
