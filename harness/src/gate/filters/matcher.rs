//! Which calls a rule or a fault is about.

use applyrace_model::ObjectId;
use applyrace_scenarios::format::Match;

use crate::gate::HeldCall;
use crate::strategy::ResolvedStrategy;

pub(super) struct Matcher {
    written: Match,
    object: Option<ObjectId>,
}

impl Matcher {
    pub(super) fn new(written: &Match, strategy: &ResolvedStrategy) -> Self {
        Self { written: written.clone(), object: written.object.as_ref().map(|object| strategy.target(object).clone()) }
    }

    pub(super) fn names_an_actor(&self) -> bool {
        self.written.actor.is_some()
    }

    pub(super) fn matches(&self, held: &HeldCall) -> bool {
        self.written.actor.as_ref().is_none_or(|actor| *actor == held.name.actor)
            && self.written.verb.is_none_or(|verb| verb == held.call.verb)
            && (held.call.is_write() || !self.written.writes)
            && self.object.as_ref().is_none_or(|object| object.covers(&held.call.object))
            && self.written.occurrence.is_none_or(|occurrence| occurrence.get() == held.name.occurrence)
    }
}
