//! Which calls a rule or a fault is about.

use std::num::NonZeroU32;

use applyrace_model::{ObjectId, Verb};

use crate::gate::HeldCall;

/// A call must fit every part that is given. The default matches all calls.
#[derive(Clone, Default)]
pub struct Matcher {
    /// The name of the actor that sends it.
    pub actor: Option<String>,
    /// Its verb.
    pub verb: Option<Verb>,
    /// Whether it has to be a write.
    pub only_writes: bool,
    /// Its object, or a set that holds its object.
    pub object: Option<ObjectId>,
    /// Which of an operation's like calls it is, counted from 1.
    pub occurrence: Option<NonZeroU32>,
}

impl Matcher {
    pub(super) fn matches(&self, held: &HeldCall) -> bool {
        self.actor.as_ref().is_none_or(|actor| *actor == held.name.actor)
            && self.verb.is_none_or(|verb| verb == held.call.verb)
            && (held.call.is_write() || !self.only_writes)
            && self.object.as_ref().is_none_or(|object| object.covers(&held.call.object))
            && self.occurrence.is_none_or(|occurrence| occurrence.get() == held.name.occurrence)
    }
}
