//! What trials add up to.

use applyrace_model::Verdict::{Degraded, Fails, Flaky, Inconclusive, Survives};
use applyrace_model::{Caveat, ReasonKind, ScenarioPart, Span, Time, Verb};
use applyrace_reports::Recovery;

use super::Toy;
use super::script::Op::{self, Delete, Get, Increment, Put, PutAnywhere, Sleep};
use crate::explore::{Options, Search};
use crate::gate::filters::Matcher;
use crate::history::Note;
use crate::trial::Budget;

const WRITERS: [(&str, &[Op]); 2] = [("x", &[Increment("a")]), ("y", &[Increment("a")])];

#[tokio::test]
async fn steps_that_never_conflict_survive_their_one_order() {
    let row = Toy::new(&[("x", &[Put("b", 1), Get("b")]), ("y", &[Increment("a")])]).judge().await;
    assert_eq!((row.verdict, row.exhaustive, row.orders, row.searched), (Survives, true, 1, 1));
    assert!(row.explanation.is_none() && row.caveats.is_empty());
}

#[tokio::test]
async fn a_lost_update_is_flaky_and_silent_and_its_pair_is_named() {
    let row = Toy::new(&WRITERS).finally(&["a"], |values| values[0] >= Some(2)).judge().await;
    assert_eq!((row.verdict, row.failing_orders, row.orders, row.silent), (Flaky, 2, 4, true));
    assert_eq!(row.recovery, Some(Recovery::Reapply));
    let explanation = row.explanation.unwrap();
    assert_eq!(explanation.broken, ["a"]);
    assert!(explanation.causes[0].contains("one reads cell a, which the other writes"), "{:?}", explanation.causes);
}

#[tokio::test]
async fn an_error_in_every_order_fails_loudly_and_stays() {
    let row = Toy::new(&[("x", &[Delete("a")]), ("y", &[Delete("a")])]).judge().await;
    assert_eq!((row.verdict, row.failing_orders, row.silent, row.recovery), (Fails, 2, false, Some(Recovery::Stuck)));
    assert_eq!(row.explanation.unwrap().errors, ["404 no such cell"]);
}

#[tokio::test]
async fn a_break_on_the_way_is_degraded_for_as_long_as_it_lasts() {
    let replace = [Delete("a"), Sleep(Time::minutes(2).into()), Put("a", 1)];
    let row = Toy::new(&[("x", &replace)]).always(&["a"], |values| values[0].is_some()).judge().await;
    assert_eq!((row.verdict, row.cost.unwrap().worst_outage), (Degraded, Time::minutes(2)));
    let outage = &row.explanation.unwrap().outages[0];
    assert_eq!((outage.from_step, outage.to_step), (1, Some(2)));
}

#[tokio::test]
async fn a_duration_is_tried_at_both_ends_and_its_threshold_is_found() {
    let slow = [Sleep(Span { min: Time::seconds(1), max: Time::minutes(10) }), Put("b", 1)];
    let reader = [Sleep(Time::millis(300_500).into()), Get("b")];
    let row = Toy::new(&[("x", &slow), ("y", &reader)]).judge().await;
    assert_eq!((row.verdict, row.caveat_codes.unwrap()), (Flaky, vec!["assumed-durations".to_owned()]));
    assert_eq!(row.explanation.unwrap().causes, ["work (x) takes over 5m"]);
}

#[tokio::test]
async fn what_cannot_be_evaluated_never_survives_and_never_hides_a_failure() {
    let unknown = |mut toy: Toy| {
        let condition = toy.condition(&["b"], |_| Err("it cannot be told".to_owned()));
        toy.with_invariant(&["b"], None, Some(condition))
    };
    let row = unknown(Toy::new(&WRITERS)).judge().await;
    assert_eq!((row.verdict, row.exhaustive), (Inconclusive, false));
    assert_eq!(row.reason_codes, ["scenario-failed"]);
    assert_eq!(unknown(Toy::new(&[("x", &[Get("b")])])).judge().await.verdict, Fails);
}

#[tokio::test]
async fn a_doubt_from_the_set_up_outranks_a_good_verdict_and_is_a_caveat_on_a_bad_one() {
    for (least, verdict, caveats) in [(1, Inconclusive, 0), (2, Flaky, 1)] {
        let mut toy = Toy::new(&WRITERS).finally(&["a"], move |values| values[0] >= Some(least));
        toy.experiment.notes.push(Note::Doubt(ReasonKind::PlanPartlyRaced.because("a part was left out")));
        let row = toy.judge().await;
        assert_eq!((row.verdict, row.caveats.len(), row.reason.is_some()), (verdict, caveats, caveats == 0));
    }
}

#[tokio::test]
async fn a_program_that_does_not_repeat_itself_is_inconclusive() {
    let mut toy = Toy::new(&[("x", &[PutAnywhere])]);
    toy.experiment.budget = Budget::FOR_PROGRAMS;
    let row = toy.judge().await;
    assert_eq!((row.verdict, row.exhaustive), (Inconclusive, false));
    assert_eq!(row.reason_codes, ["not-repeatable"]);
}

#[tokio::test]
async fn a_search_past_its_budget_is_inconclusive_or_says_that_it_sampled() {
    let mut toy = Toy::new(&WRITERS);
    let row = toy.judge_with(&Options { search: Search::Exhaustive, trials: Some(2), ..Options::default() }).await;
    assert_eq!((row.verdict, row.reason_codes), (Inconclusive, vec!["out-of-budget".to_owned()]));
    let row = toy.judge_with(&Options { trials: Some(2), ..Options::default() }).await;
    assert_eq!((row.verdict, row.exhaustive, row.caveat_codes.unwrap()), (Survives, false, vec!["sampled".to_owned()]));
}

#[tokio::test]
async fn a_part_that_never_came_into_play_and_a_limit_on_the_search_are_caveats() {
    let posts = Matcher { verb: Some(Verb::Post), ..Matcher::default() };
    let mut toy = Toy::new(&WRITERS).with_rule("used", Matcher::default(), "absent").with_rule("idle", posts, "a");
    toy.experiment.parts = ["used", "idle"].map(|name| ScenarioPart::Rule(name.to_owned())).into();
    toy.experiment.notes.push(Note::Caveat(Caveat::RestByTimer));
    let row = toy.judge().await;
    assert_eq!((row.verdict, row.exhaustive), (Survives, false));
    assert_eq!(row.caveat_codes.unwrap(), ["rest-by-timer", "unused-rule"]);
    assert!(row.caveats[1].contains("idle"));
}
