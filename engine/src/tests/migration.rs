//! Schedules of earlier releases, whose steps are not quite today's.

use std::collections::HashMap;

use applyrace_model::FaultEffect;
use serde_json::{Value, json};

use super::Toy;
use super::script::Op::{self, Get, Put};
use crate::explore::follow_migrated;
use crate::gate::filters::Matcher;
use crate::history::{Class, Halt};
use crate::search::{Migration, SavedStep};

/// Each step is a verb and a cell. None names its operation, as none did before there was a relay.
fn saved(steps: &[&str]) -> Vec<SavedStep> {
    let step = |step: &&str| {
        let (verb, cell) = step.split_once(' ').unwrap();
        json!({"actor": "x", "verb": verb, "object": format!("cell {cell}"), "occurrence": 1})
    };
    serde_json::from_value(steps.iter().map(step).collect::<Value>()).unwrap()
}

/// One actor, with two operations that run side by side.
fn toy(first: &[Op], second: &[Op]) -> Toy {
    let mut toy = Toy::new(&[]);
    for (operation, ops) in [("first", first), ("second", second)] {
        toy.experiment.actors.push(Box::new(super::Script::new("x", ops).with_operation(operation)));
    }
    toy
}

/// The operation and the verb of each step, in the first trial that keeps to the schedule.
async fn follow(toy: &mut Toy, steps: &[&str], choices: &[(&str, u64)]) -> Result<Vec<String>, Halt> {
    let steps = saved(steps);
    let migration = Migration::new(&steps, HashMap::from_iter(choices.iter().copied()));
    let example = follow_migrated(&mut toy.runner(), migration, &|_| true).await.unwrap()?;
    let names = example.trace.events.iter().map(|event| &event.step.name);
    Ok(names.map(|name| format!("{} {}", name.operation, name.verb.unwrap())).collect())
}

#[tokio::test]
async fn of_two_orders_that_fit_the_schedule_the_one_that_ends_as_saved_is_taken() {
    let steps = saved(&["PUT a", "PUT a"]);
    // The last invariant stands for a race that has been fixed since: no order breaks it.
    for (forbidden, expected) in [(1, Class::Silent), (2, Class::Silent), (3, Class::Right)] {
        let mut toy = toy(&[Put("a", 1)], &[Put("a", 2)]).finally(&["a"], move |values| values[0] != Some(forbidden));
        let migration = Migration::new(&steps, HashMap::new());
        let ended = follow_migrated(&mut toy.runner(), migration, &|outcome| outcome.class() == Class::Silent).await;
        assert_eq!(ended.unwrap().unwrap().outcome.class(), expected, "{forbidden}");
    }
}

#[tokio::test]
async fn the_saved_writes_keep_their_order_and_a_new_step_goes_as_it_comes() {
    let mut toy = toy(&[Get("a"), Put("b", 1)], &[Put("c", 1)]);
    assert_eq!(follow(&mut toy, &["PUT c", "PUT b"], &[]).await.unwrap(), ["first GET", "second PUT", "first PUT"]);
    assert_eq!(follow(&mut toy, &["PUT b", "PUT c"], &[]).await.unwrap(), ["first GET", "first PUT", "second PUT"]);
}

#[tokio::test]
async fn a_saved_read_may_be_gone_but_a_saved_write_may_not() {
    let mut toy = toy(&[Put("b", 1)], &[Put("c", 1)]);
    assert_eq!(
        follow(&mut toy, &["GET a", "PUT c", "PUT b", "GET a"], &[]).await.unwrap(),
        ["second PUT", "first PUT"]
    );
    for steps in [["PUT d", "PUT c", "PUT b"], ["PUT c", "PUT b", "PUT d"]] {
        assert!(follow(&mut toy, &steps, &[]).await.unwrap_err().to_string().contains("PUT cell d"));
    }
}

#[tokio::test]
async fn of_two_like_writes_the_one_is_found_that_leads_on_to_the_next_saved_step() {
    let mut toy = toy(&[Put("a", 1), Put("b", 1)], &[Put("a", 2), Put("c", 1)]);
    let steps = follow(&mut toy, &["PUT a", "PUT c", "PUT a", "PUT b"], &[]).await.unwrap();
    assert_eq!((&steps[0][..], toy.cells.values["a"]), ("second PUT", 1));
}

#[tokio::test]
async fn a_fault_strikes_the_step_that_it_was_saved_for_and_must_come_up() {
    let mut toy = toy(&[Put("b", 1)], &[Put("c", 1)]).with_fault(Matcher::default(), FaultEffect::Kill, 1);
    follow(&mut toy, &["PUT c", "PUT b"], &[("\"f\" strikes PUT cell b of x", 1)]).await.unwrap();
    assert_eq!(Vec::from_iter(toy.cells.values.keys()), ["a", "c"]);
    assert!(follow(&mut toy, &["PUT c", "PUT b"], &[("\"g\" strikes PUT cell b of x", 1)]).await.is_err());
}
