//! How far the operations of an apply have come, as one of its calls finds them.

use std::collections::{HashMap, HashSet};

use applyrace_model::Time;
use applyrace_model::json::{entries, items};
use serde_json::Value;

use super::spreading::LONGEST_SPREAD;
use crate::action::{ActionEffect, AwsAction};
use crate::identifiers::{self, object_name};
use crate::outline::{ApplyOperation, ApplyOutline, OperationKey, OutlinedResource, strings_in};
use crate::parameters;

/// With a head start of this length, an operation is taken to have ended before one that nothing orders it against.
const SAFE_HEAD_START: Time = Time::minutes(2);
/// The endings of the types whose create writes nothing, and only waits.
const WAITING_TYPES: [&str; 2] = ["_validation", "_verification"];

#[derive(Clone, Default)]
pub(crate) struct ApplyProgress {
    /// The operations that have had a write accepted. Where in an operation that is makes no difference to a verdict: a
    /// call that can come in the middle of it can also come before it.
    begun: HashSet<ApplyOperation>,
    /// The operation that has made each object, by the object's name or id.
    made_by: HashMap<String, ApplyOperation>,
    /// The operations that have retried a call until a write had spread, each with the operation of that write.
    pub(super) outwaited: Vec<(ApplyOperation, OperationKey)>,
}

/// A resource's attributes at one end of the apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Version {
    Old,
    New,
}

/// Whether one version of a resource is in the account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Existence {
    Coming,
    Present,
    Gone,
    /// The resource is on the store, and nothing orders its operation against the caller's.
    Unknown,
}

/// One version of one resource.
#[derive(Clone, Copy)]
pub(crate) struct ResourceVersion<'a> {
    pub(crate) resource: &'a OutlinedResource,
    pub(crate) version: Version,
    /// The operation that ends an old version, or brings a new one.
    pub(crate) operation: Option<OperationKey>,
    pub(crate) presence: Existence,
}

/// The apply, as one of its calls finds it.
#[derive(Clone, Copy)]
pub(crate) struct Viewpoint<'a> {
    pub(crate) caller: &'a ApplyOperation,
    pub(crate) progress: &'a ApplyProgress,
}

/// Whether the success of this call shows that its operation has done its work.
pub(super) fn shows_progress(caller: &ApplyOperation, action: &AwsAction) -> bool {
    action.effect() != ActionEffect::Reads
        || WAITING_TYPES.iter().any(|it| caller.resource().resource_type.ends_with(it))
}

impl ApplyProgress {
    /// Takes in a call that has succeeded with this reply.
    pub(super) fn learn(&mut self, caller: &ApplyOperation, action: &AwsAction, reply: &[u8]) {
        if !self.note(caller) || caller.effect() != ActionEffect::Adds || action.effect() == ActionEffect::Reads {
            return;
        }
        let (given, fields) = (identifiers::among(&action.parameters, action), parameters::of_document(reply));
        let own = given.iter().filter(|it| it.is_top_level() && it.is_of(&action.noun()) && action.verb() == "Create");
        let mut new = identifiers::among(&fields, action);
        new.retain(|it| given.iter().all(|given| given.object != it.object));
        for made in own.chain(&new) {
            self.made_by.entry(made.object.name.clone()).or_insert_with(|| caller.clone());
        }
    }

    /// False if the operation had begun already.
    pub(crate) fn note(&mut self, operation: &ApplyOperation) -> bool {
        self.begun.insert(operation.clone())
    }
}

impl<'a> ResourceVersion<'a> {
    pub(crate) fn value(&self, attribute: &str) -> &'a Value {
        match self.version {
            Version::Old => &self.resource.before[attribute],
            Version::New => &self.resource.after[attribute],
        }
    }

    /// Whether the block sets this argument to something that the plan does not know.
    pub(crate) fn is_unknown(&self, argument: &str) -> bool {
        fn has_true(value: &Value) -> bool {
            *value == true || entries(value).map(|(_, inner)| inner).chain(items(value)).any(has_true)
        }
        // A plan does not list a `dynamic` block among the arguments.
        let is_set = self.resource.arguments.contains(argument) || self.resource.after[argument][0].is_object();
        self.version == Version::New && is_set && has_true(&self.resource.after_unknown[argument])
    }

    /// Whether the account has it, or may.
    pub(crate) fn may_be_present(&self) -> bool {
        [Existence::Present, Existence::Unknown].contains(&self.presence)
    }
}

impl<'a> Viewpoint<'a> {
    pub(crate) fn outline(&self) -> &'a ApplyOutline {
        &self.caller.outline
    }

    /// Whether an operation has done its work. `None` if that cannot be told.
    fn has_passed(&self, key: OperationKey) -> Option<bool> {
        let (outline, caller) = (self.outline(), self.caller.key);
        if outline.must_precede(key, caller) || self.progress.begun.contains(&self.caller.outline.operation(key)) {
            return Some(true);
        }
        (outline.resources[key.0].sends_calls || outline.must_precede(caller, key)).then_some(false)
    }

    /// Whether slow operations hold the caller back for minutes longer than they do this one.
    pub(crate) fn is_far_ahead(&self, key: OperationKey) -> bool {
        self.outline().head_start(key, self.caller.key) >= SAFE_HEAD_START
    }

    /// Whether an operation ends minutes later than the caller can start.
    pub(crate) fn ends_far_behind(&self, other: &ApplyOperation) -> bool {
        let is_of_this_apply = self.caller.outline.operation(other.key) == *other;
        is_of_this_apply && self.outline().time_to_end_of(self.caller.key, other.key) >= SAFE_HEAD_START
    }

    /// One version of the resource at this position, if it has that.
    pub(crate) fn version_of(&self, position: usize, version: Version) -> Option<ResourceVersion<'a>> {
        let resource = &self.outline().resources[position];
        let own = if version == Version::Old { ActionEffect::Removes } else { ActionEffect::Adds };
        let effect = resource.effects.iter().find(|it| [own, ActionEffect::Changes].contains(it));
        let operation = effect.map(|effect| (position, *effect));
        let presence = match (version, operation.map(|key| self.has_passed(key))) {
            (Version::Old, _) if resource.before.is_null() => return None,
            (Version::New, None) => return None,
            (_, Some(None)) => Existence::Unknown,
            (Version::Old, None | Some(Some(false))) | (Version::New, Some(Some(true))) => Existence::Present,
            (Version::Old, Some(Some(true))) => Existence::Gone,
            (Version::New, Some(Some(false))) => Existence::Coming,
        };
        Some(ResourceVersion { resource, version, operation, presence })
    }

    /// The versions of the resources of a type, but for those of the caller's own.
    pub(crate) fn versions(&self, resource_type: &str) -> Vec<ResourceVersion<'a>> {
        let mut versions = Vec::new();
        for (position, resource) in self.outline().resources.iter().enumerate() {
            if resource.resource_type == resource_type && position != self.caller.key.0 {
                versions
                    .extend([Version::Old, Version::New].into_iter().filter_map(|it| self.version_of(position, it)));
            }
        }
        versions
    }

    /// The operation of this apply that has made the object with this name or id.
    pub(crate) fn maker_of(&self, name: &str) -> Option<OperationKey> {
        let maker = self.progress.made_by.get(name)?;
        (self.caller.outline.operation(maker.key) == *maker).then_some(maker.key)
    }

    /// Whether an argument names the object. One that the plan does not know may name whatever its resource waits for.
    pub(crate) fn names(&self, version: &ResourceVersion<'_>, argument: &str, name: &str) -> bool {
        if strings_in(version.value(argument)).into_iter().any(|given| object_name(given) == name) {
            return true;
        }
        let waits = |(maker, own)| self.outline().must_precede(maker, own);
        version.is_unknown(argument) && self.maker_of(name).zip(version.operation).is_some_and(waits)
    }

    /// The least time since this operation's write, unless that has surely spread by now.
    pub(crate) fn age_if_fresh(&self, writer: OperationKey) -> Option<Time> {
        let (outline, caller) = (self.outline(), self.caller.key);
        let is_or_precedes = |first, then| first == then || outline.must_precede(first, then);
        let was_outwaited = self.progress.outwaited.iter().any(|(waiter, awaited)| {
            self.caller.outline.operation(waiter.key) == *waiter
                && is_or_precedes(waiter.key, caller)
                && (writer == *awaited || outline.must_precede(writer, waiter.key))
        });
        let age = outline.time_between(writer, caller).unwrap_or_default();
        (age < LONGEST_SPREAD && !was_outwaited && !self.is_far_ahead(writer)).then_some(age)
    }

    /// Why an operation has not come first, as the end of a sentence.
    pub(crate) fn lateness_of(&self, key: OperationKey) -> String {
        let (late, own) = (&self.outline().resources[key.0].address, &self.caller.resource().address);
        if self.outline().must_precede(self.caller.key, key) {
            format!("{late} comes only after {own}")
        } else {
            format!("{own} does not wait for {late}")
        }
    }
}
