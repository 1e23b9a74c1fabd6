//! The loop: its steps, its clock, its phases and its filters.

use std::collections::{BTreeMap, BTreeSet};

use applyrace_model::{Code, FaultEffect, Role, Time};
use async_trait::async_trait;
use futures::FutureExt;

use super::script::Op::{self, AwaitTrigger, Delete, Get, Increment, Put};
use super::script::{Script, send};
use super::{Toy, cells};
use crate::actor::{Actor, ActorContext, LandedWrites, Reaction};
use crate::error::Result;
use crate::gate::HeldCall;
use crate::gate::filters::{Decision, Filter, FilterContext, Matcher};
use crate::gate::inbox::Scheduling;
use crate::history::{Halt, Hang};
use crate::search::{Decider, Dfs, Exhaustive, Footprint, Guided, Random};
use crate::trial::{TrialResult, Trigger};

fn sleep(seconds: u64) -> Op {
    Op::Sleep(Time::seconds(seconds).into())
}

fn steps(result: &TrialResult) -> Vec<String> {
    let events = result.trace.events.iter();
    events.map(|event| format!("{} {} {}", event.at, event.step.name.actor, event.step.name.object)).collect()
}

#[tokio::test]
async fn the_clock_moves_only_when_no_step_is_ready() {
    let actors: [(_, &[Op]); 2] = [("early", &[Get("a"), sleep(60), Get("a")]), ("late", &[sleep(5), Put("b", 1)])];
    let result = Toy::new(&actors).trial(&mut Guided::default()).await;
    assert_eq!(steps(&result), ["0s early cell a", "5s late cell b", "1m early cell a"]);
    assert_eq!((result.history.spent.duration, result.history.spent.requests), (Time::minutes(1), 3));
}

#[tokio::test]
async fn each_trial_starts_from_the_snapshot_and_a_trace_can_be_followed_again() {
    let mut toy = Toy::new(&["x", "y", "z"].map(|name| (name, &[Increment("a")][..])));
    let mut ends = BTreeSet::new();
    for trial in 0..20 {
        let first = toy.trial(&mut Random::new(1, trial)).await;
        let end = toy.cells.values["a"];
        let again = toy.trial(&mut Guided::along(&first.trace)).await;
        assert_eq!((steps(&again), toy.cells.values["a"]), (steps(&first), end));
        ends.insert(end);
    }
    assert_eq!(Vec::from_iter(ends), [1, 2, 3]);
}

#[tokio::test]
async fn what_is_prepared_stays_for_every_trial() {
    let mut toy = Toy::new(&[("x", &[Increment("a")])]);
    assert!(!toy.runner().prepare().await.unwrap().has_errors());
    for _ in 0..2 {
        toy.trial(&mut Guided::default()).await;
        assert_eq!(toy.cells.values["a"], 2);
    }
}

#[tokio::test]
async fn a_trigger_stays_fired_and_one_that_never_fires_is_a_hang() {
    for (writer, wanted) in [(&[Put("b", 1), Delete("b")][..], Some(3)), (&[Put("c", 1)], None)] {
        let mut toy = Toy::new(&[("waiter", &[sleep(1), AwaitTrigger, Get("a")]), ("writer", writer)]);
        let when = toy.condition(&["b"], |values| Ok(values[0].is_some()));
        toy.experiment.triggers.push(Trigger { actor: "waiter".into(), operation: "work".into(), when });
        let result = toy.trial(&mut Guided::default()).await;
        match wanted {
            Some(count) => assert_eq!((result.ending.is_ok(), steps(&result).len()), (true, count)),
            None => assert!(matches!(result.ending, Err(Halt::Hung(Hang::Untriggered { .. })))),
        }
    }
}

#[tokio::test]
async fn a_stand_in_s_error_is_no_outcome() {
    let mut toy = Toy::new(&[("x", &[Get("a")])]);
    let mut stand_in = Script::new("cloud", &[Get("missing")]);
    stand_in.role = Role::StandIn;
    toy.experiment.actors.push(Box::new(stand_in));
    assert!(matches!(toy.trial(&mut Guided::default()).await.ending, Err(Halt::Unjudged(_))));
}

/// Copies each new value of `a` to `b`.
struct Mirror(Scheduling);

impl Actor for Mirror {
    fn name(&self) -> &str {
        "mirror"
    }

    fn role(&self) -> Role {
        Role::StandIn
    }

    fn react(&self, landed: &LandedWrites<'_>, context: &ActorContext) -> Vec<Reaction> {
        let mut context = context.operation("copy");
        (context.requester.scheduling, context.requester.after) = (self.0, vec![landed.position]);
        let value = landed.writes.iter().find(|write| write.object.name() == "a").map(|write| (*write.after).clone());
        let copy = |value| async move { send(&mut context, "PUT", "b", value).await.map(drop) }.boxed_local();
        value.map(copy).into_iter().collect()
    }
}

#[tokio::test]
async fn a_reaction_is_a_step_unless_it_is_immediate() {
    for (scheduling, orders, failing) in [(Scheduling::Scheduled, 2, 1), (Scheduling::Immediate, 1, 0)] {
        let mut toy = Toy::new(&[("x", &[Put("a", 7), Get("b")])]);
        toy.experiment.actors.push(Box::new(Mirror(scheduling)));
        let row = toy.judge().await;
        assert_eq!((row.orders, row.failing_orders), (orders, failing), "{scheduling:?}");
    }
}

/// The cells at the end, the errors, and whether there was an outage.
type End = (BTreeMap<String, i64>, Vec<String>, bool);

async fn end(toy: &mut Toy, scheduler: &mut dyn crate::search::Scheduler) -> (TrialResult, Option<End>) {
    let result = toy.trial(scheduler).await;
    let end = result.ending.as_ref().ok().map(|outcome| {
        let errors = outcome.errors.iter().map(ToString::to_string).collect();
        (toy.cells.values.clone(), errors, !outcome.outages.is_empty())
    });
    (result, end)
}

/// The ends that the reduced search reaches, and those of plain depth-first search.
async fn both_searches(toy: &mut Toy) -> [BTreeSet<End>; 2] {
    let (mut search, mut dfs, [mut reduced, mut plain]) =
        (Exhaustive::new(None), Dfs::default(), <[BTreeSet<End>; 2]>::default());
    while let Some(mut attempt) = search.next(1).pop() {
        let (result, end) = end(toy, &mut attempt).await;
        reduced.extend(end);
        search.learn(attempt, &result.trace).unwrap();
    }
    loop {
        plain.extend(end(toy, &mut dfs).await.1);
        if !dfs.advance() {
            return [reduced, plain];
        }
    }
}

const UNRELATED: [(&str, &[Op]); 2] = [("x", &[Put("b", 1)]), ("y", &[Delete("a"), Put("c", 1)])];

#[tokio::test]
async fn the_reduced_search_finds_what_plain_search_finds_under_each_filter_and_checker() {
    let (toy, any) = (|| Toy::new(&UNRELATED), Matcher::default);
    let of_x = Matcher { actor: Some("x".to_owned()), ..any() };
    for (name, mut toy, ends) in [
        ("nothing", toy(), 1),
        ("rule", with_a_rule(), 2),
        ("outage", toy().with_fault(of_x, FaultEffect::Outage(Time::seconds(1).into()), 1), 4),
        ("kill", toy().with_fault(any(), FaultEffect::Kill, 1), 4),
        ("error", toy().with_fault(any(), FaultEffect::Reply(Code::Status(500), None), 2), 6),
        ("lost reply", toy().with_fault(any(), FaultEffect::LoseReply, 1), 3),
        ("invariant", toy().always(&["a", "b"], |values| values.iter().any(Option::is_some)), 2),
    ] {
        let [reduced, plain] = both_searches(&mut toy).await;
        assert_eq!((&reduced, plain.len()), (&plain, ends), "{name}");
    }
}

/// The cell `b` cannot be written while `a` is there.
fn with_a_rule() -> Toy {
    Toy::new(&UNRELATED).with_rule("r", Matcher { object: Some(cells::id("b")), ..Matcher::default() }, "a")
}

/// Decides as the filter in it does, and declares nothing.
struct Undeclared(Box<dyn Filter>);

#[async_trait(?Send)]
impl Filter for Undeclared {
    async fn footprint(&self, _: &HeldCall, _: &mut FilterContext<'_, '_>) -> Result<Footprint> {
        Ok(Footprint::default())
    }

    async fn decide(
        &mut self,
        held: &mut HeldCall,
        context: &mut FilterContext<'_, '_>,
        decider: &mut Decider<'_>,
    ) -> Result<Decision, Halt> {
        self.0.decide(held, context, decider).await
    }
}

#[tokio::test]
async fn a_filter_that_hides_what_it_reads_makes_the_search_miss_an_end() {
    let mut toy = with_a_rule();
    let rule = toy.experiment.filters.pop().unwrap();
    toy.experiment.filters.push(Box::new(Undeclared(rule)));
    assert_eq!(both_searches(&mut toy).await.map(|ends| ends.len()), [1, 2]);
    // The random trials beside the search notice.
    let row = toy.judge().await;
    assert_eq!((row.exhaustive, row.caveat_codes.unwrap()), (false, vec!["doubt".to_owned()]));
}
