//! Follows an apply through its graph, to know which operations the tool is about to start. Once all of those are held,
//! the tool is at rest, with no need to watch its threads.

use std::collections::{HashMap, HashSet};

use applyrace_model::Time;
use applyrace_terraform::Node;

use super::expected::Expected;

#[derive(Default)]
struct Place {
    waiters: Vec<Node>,
    unfinished_waits: usize,
    /// When the last sleep that leads here ends.
    delay: Time,
    is_announced: bool,
    is_finished: bool,
}

pub(super) struct Outlook<'p> {
    operations: &'p HashSet<Node>,
    places: HashMap<Node, Place>,
    /// The operations that wait for nothing, and have neither been held nor ended.
    due: HashSet<Node>,
}

impl<'p> Outlook<'p> {
    pub(super) fn of(expected: &'p Expected) -> Option<Self> {
        let (graph, operations) = expected.graph.as_ref().zip(expected.operations.as_ref())?;
        let mut outlook = Self { operations, places: HashMap::new(), due: HashSet::new() };
        for node in graph.nodes() {
            outlook.place(node).unfinished_waits = graph.waits_for(node).count();
            graph.waits_for(node).for_each(|awaited| outlook.place(awaited).waiters.push(node));
        }
        for first in graph.nodes().filter(|&node| graph.waits_for(node).next().is_none()) {
            if operations.contains(&first) { outlook.due.extend([first]) } else { outlook.complete(first) }
        }
        Some(outlook)
    }

    fn place(&mut self, node: Node) -> &mut Place {
        self.places.entry(node).or_default()
    }

    pub(super) fn announce(&mut self, node: Node) {
        self.place(node).is_announced = true;
    }

    /// It is held, or has failed.
    pub(super) fn stop(&mut self, node: Node) {
        self.due.remove(&node);
    }

    /// When a sleep ends that starts at `now`, or after the sleeps that it waits for.
    pub(super) fn sleep(&mut self, node: Node, now: Time, length: Time) -> Time {
        let place = self.place(node);
        place.delay = place.delay.max(now) + length;
        place.delay
    }

    pub(super) fn delay(&self, node: Node) -> Time {
        self.places.get(&node).map(|place| place.delay).unwrap_or_default()
    }

    pub(super) fn complete(&mut self, node: Node) {
        let mut finished = vec![node];
        while let Some(node) = finished.pop() {
            self.due.remove(&node);
            let place = self.place(node);
            place.is_finished = true;
            let (waiters, delay) = (std::mem::take(&mut place.waiters), place.delay);
            for waiter in waiters {
                let is_operation = self.operations.contains(&waiter);
                let place = self.place(waiter);
                (place.unfinished_waits, place.delay) = (place.unfinished_waits - 1, place.delay.max(delay));
                match (place.unfinished_waits, is_operation) {
                    (0, true) if !place.is_finished => self.due.extend([waiter]),
                    (0, false) => finished.push(waiter),
                    _ => {}
                }
            }
        }
    }

    /// The tool is at rest, so what is due and was never announced has turned out to change nothing.
    pub(super) fn skip_unannounced(&mut self, is_held: impl Fn(Node) -> bool) {
        while let Some(&node) = self.due.iter().find(|node| !self.places[node].is_announced) {
            self.complete(node);
        }
        self.due.retain(|&node| !is_held(node));
    }

    pub(super) fn is_quiet(&self) -> bool {
        self.due.is_empty()
    }
}
