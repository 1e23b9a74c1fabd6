//! What a call to AWS touches, going by its verb, its noun and the objects that it names.
//!
//! Two adds of one kind commute, and so do two removals: if they collide, they do in either order. An add and a removal
//! conflict wherever they could be of the same thing.

use applyrace_engine::search::{AccessMode, AccessReason, Footprint, digest};

use crate::action::{ActionEffect, AwsAction};
use crate::identifiers::{self, AwsName, Identifier, steady};
use crate::knowledge::knowledge;
use crate::ledger::Ledger;

/// Why an operation reads before it has written anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReadPurpose {
    /// The reader may write back what it has read.
    #[default]
    Write,
    /// The reader may remove whatever it finds in its object.
    Destroy,
    /// The reader is a data source, and may hand on anything.
    Report,
}

#[derive(Hash)]
enum Aspect<'a> {
    Existence,
    /// Its settings of any kind.
    Settings,
    /// What is added to it.
    Additions,
    /// Whatever a write that names it does.
    Anything,
    /// Its parts of one kind.
    Parts(&'a str),
    /// One of those.
    Part(&'a str, &'a str),
}

fn key(object: &AwsName, aspect: Aspect<'_>) -> u64 {
    digest(&(object.steady(), aspect))
}

/// The footprint of a call that depends on all that is written to an object.
pub(crate) fn depending_on(object: &AwsName, reason: AccessReason) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&key(object, Aspect::Anything), AccessMode::Read, reason);
    footprint
}

/// The footprint of a call that reads or changes an object's parts of one kind.
pub(crate) fn of_parts(object: &AwsName, noun: &str, mode: AccessMode) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&key(object, Aspect::Parts(noun)), mode, AccessReason::Container);
    footprint
}

pub(crate) fn mode_of(effect: ActionEffect) -> AccessMode {
    match effect {
        ActionEffect::Adds => AccessMode::Part,
        ActionEffect::Removes | ActionEffect::Reads => AccessMode::Read,
        ActionEffect::Changes => AccessMode::Write,
    }
}

pub(crate) struct Touches<'a> {
    action: &'a AwsAction,
    ledger: &'a Ledger,
    /// The service stands in as the parent of an object that has none.
    service: AwsName,
    pub(crate) footprint: Footprint,
    /// The keys that the removal of what it adds has to conflict with.
    pub(crate) places: Vec<u64>,
}

impl<'a> Touches<'a> {
    pub(crate) fn of(action: &'a AwsAction, purpose: ReadPurpose, ledger: &'a Ledger) -> Self {
        let service = AwsName::new(&action.service, &action.place.region, "");
        let mut touches = Self { action, ledger, service, footprint: Footprint::default(), places: Vec::new() };
        let named = identifiers::among(&action.parameters, action);
        for it in named.iter() {
            touches.add(&it.object, || Aspect::Existence, AccessMode::Read, AccessReason::Container);
        }
        if action.effect() == ActionEffect::Reads {
            touches.read(&named, purpose)
        } else {
            touches.write(&named)
        }
        touches
    }

    fn add<'n>(&mut self, object: &AwsName, aspect: impl Fn() -> Aspect<'n>, mode: AccessMode, reason: AccessReason) {
        let alias = self.ledger.get(object).and_then(|entry| entry.alias.as_ref());
        for name in [object].into_iter().chain(alias) {
            self.footprint.add(&key(name, aspect()), mode, reason);
        }
    }

    fn take(&mut self, place: u64, mode: AccessMode) {
        self.footprint.add(&place, mode, AccessReason::Object);
        self.places.push(place);
    }

    fn parents(&self, named: &[Identifier<'_>]) -> Vec<AwsName> {
        let own: Vec<AwsName> = named.iter().filter(|it| it.is_top_level()).map(|it| it.object.clone()).collect();
        if own.is_empty() { vec![self.service.clone()] } else { own }
    }

    fn read(&mut self, named: &[Identifier<'_>], purpose: ReadPurpose) {
        for parent in self.parents(named) {
            if purpose == ReadPurpose::Report || named.is_empty() {
                self.add(&parent, || Aspect::Anything, AccessMode::Read, AccessReason::Object);
            }
            self.add(&parent, || Aspect::Settings, AccessMode::Read, AccessReason::Object);
            if purpose == ReadPurpose::Destroy {
                self.add(&parent, || Aspect::Additions, AccessMode::Read, AccessReason::Container);
            }
        }
    }

    fn write(&mut self, named: &[Identifier<'_>]) {
        let (action, ledger, service, noun) = (self.action, self.ledger, self.service.clone(), self.action.noun());
        self.add(
            &service,
            || Aspect::Anything,
            if action.is_known() { AccessMode::Part } else { AccessMode::Write },
            AccessReason::List,
        );
        for it in named.iter() {
            self.add(&it.object, || Aspect::Anything, AccessMode::Part, AccessReason::Object);
        }
        let (parents, subjects) = (self.parents(named), ledger.subjects(action, named));
        if action.effect() == ActionEffect::Adds {
            for parent in parents.iter() {
                self.add(parent, || Aspect::Additions, AccessMode::Part, AccessReason::Container);
            }
        }
        if self.take_distinct_parts(&noun, named) {
            return;
        }
        for subject in &subjects {
            self.add(&subject.object, || Aspect::Existence, AccessMode::Write, AccessReason::Object);
            if action.effect() == ActionEffect::Removes {
                self.free(&subject.object, &noun);
            }
        }
        if subjects.is_empty() {
            self.take_any_part(&noun, named, &parents);
        }
    }

    /// False unless it is known what tells parts of this kind apart, and the call gives that.
    fn take_distinct_parts(&mut self, noun: &str, named: &[Identifier<'_>]) -> bool {
        let Some(part) = knowledge().part(&self.action.service, noun) else { return false };
        let Some(parent) = named.iter().find(|it| it.parameter.member() == part.within) else { return false };
        let own = self.action.parameters.iter().filter(|it| part.by.iter().any(|member| it.member() == member));
        let values: Vec<String> = own.map(|it| steady(it.value.trim_end_matches('.')).to_lowercase()).collect();
        let parent = self.ledger.get(&parent.object).and_then(|it| it.alias.as_ref()).unwrap_or(&parent.object);
        let mode = mode_of(self.action.effect());
        for value in values.iter() {
            self.take(key(parent, Aspect::Part(noun, value)), mode);
        }
        // It has to meet a call that does not say which part it means.
        if !values.is_empty() {
            self.footprint.add(&key(parent, Aspect::Part(noun, "")), AccessMode::Read, AccessReason::Object);
        } else if self.ledger.subjects(self.action, named).is_empty() {
            self.take(key(parent, Aspect::Part(noun, "")), AccessMode::Write);
        }
        !values.is_empty()
    }

    /// For a call that could be about any of its parents' parts of one kind.
    fn take_any_part(&mut self, noun: &str, named: &[Identifier<'_>], parents: &[AwsName]) {
        let effect = self.action.effect();
        let mode = if effect == ActionEffect::Removes { AccessMode::Read } else { AccessMode::Part };
        for parent in parents {
            self.add(parent, || Aspect::Parts(noun), mode, AccessReason::Object);
            self.places.push(key(parent, Aspect::Parts(noun)));
            // An action and its opposite do not always share a noun.
            if effect != ActionEffect::Adds {
                self.add(parent, || Aspect::Settings, mode, AccessReason::Object);
            }
        }
        if effect == ActionEffect::Changes {
            let is_required = |it: &&Identifier<'_>| it.is_top_level() && self.action.requires(it.parameter.member());
            let alias = |it: &'_ Identifier<'_>| {
                key(
                    self.ledger.get(&it.object).and_then(|it| it.alias.as_ref()).unwrap_or(&it.object),
                    Aspect::Existence,
                )
            };
            let mut whose: Vec<u64> = named.iter().filter(is_required).map(alias).collect();
            if whose.is_empty() {
                whose.extend(parents.iter().map(|parent| key(parent, Aspect::Existence)));
            }
            self.footprint.add(&(noun, whose), AccessMode::Write, AccessReason::Object);
        }
    }

    /// What a removed object took, and what could not go while it was there.
    fn free(&mut self, object: &AwsName, noun: &str) {
        let Some(entry) = self.ledger.get(object).filter(|entry| entry.noun.is_some()) else {
            return self.add(&self.service.clone(), || Aspect::Parts(noun), AccessMode::Read, AccessReason::Object);
        };
        for place in &entry.places {
            self.footprint.add(place, AccessMode::Read, AccessReason::Object);
        }
        for used in &entry.uses {
            self.add(used, || Aspect::Existence, AccessMode::Read, AccessReason::Container);
            self.add(used, || Aspect::Anything, AccessMode::Part, AccessReason::Object);
        }
    }
}
