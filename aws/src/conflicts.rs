//! What a call to AWS touches, going by its verb, its noun and the objects that it names.
//!
//! Two adds of one kind commute, and so do two removals: if they collide, they do in either order. An add and a removal
//! conflict wherever they could be of the same thing.

use applyrace_engine::search::{Footprint, Mode, Reason, digest};

use crate::action::{Action, Effect};
use crate::identifiers::{self, Identifier, Name, steady};
use crate::knowledge::knowledge;
use crate::ledger::Ledger;

/// Why an operation reads before it has written anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// It may write back what it has read.
    #[default]
    Write,
    /// It may remove whatever it finds in its object.
    Destroy,
    /// It is a data source, and may hand on anything.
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

fn key(object: &Name, aspect: Aspect<'_>) -> u64 {
    digest(&(object.steady(), aspect))
}

/// Of whatever depends on all that is written to an object.
pub(crate) fn depending_on(object: &Name, reason: Reason) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&key(object, Aspect::Anything), Mode::Read, reason);
    footprint
}

/// Of whatever reads or changes an object's parts of one kind.
pub(crate) fn of_parts(object: &Name, noun: &str, mode: Mode) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&key(object, Aspect::Parts(noun)), mode, Reason::Container);
    footprint
}

pub(crate) fn mode_of(effect: Effect) -> Mode {
    match effect {
        Effect::Adds => Mode::Part,
        Effect::Removes | Effect::Reads => Mode::Read,
        Effect::Changes => Mode::Write,
    }
}

pub(crate) struct Touches<'a> {
    action: &'a Action,
    ledger: &'a Ledger,
    /// It stands for the parent of whatever has none.
    service: Name,
    pub(crate) footprint: Footprint,
    /// The keys that the removal of what it adds has to conflict with.
    pub(crate) places: Vec<u64>,
}

impl<'a> Touches<'a> {
    pub(crate) fn of(action: &'a Action, purpose: Purpose, ledger: &'a Ledger) -> Self {
        let service = Name::new(&action.service, &action.place.region, "");
        let mut touches = Self { action, ledger, service, footprint: Footprint::default(), places: Vec::new() };
        let named = identifiers::among(&action.parameters, action);
        named.iter().for_each(|it| touches.add(&it.object, || Aspect::Existence, Mode::Read, Reason::Container));
        if action.effect() == Effect::Reads {
            touches.read(&named, purpose)
        } else {
            touches.write(&named)
        }
        touches
    }

    fn add<'n>(&mut self, object: &Name, aspect: impl Fn() -> Aspect<'n>, mode: Mode, reason: Reason) {
        let alias = self.ledger.get(object).and_then(|entry| entry.alias.as_ref());
        [object].into_iter().chain(alias).for_each(|name| self.footprint.add(&key(name, aspect()), mode, reason));
    }

    fn take(&mut self, place: u64, mode: Mode) {
        self.footprint.add(&place, mode, Reason::Object);
        self.places.push(place);
    }

    fn parents(&self, named: &[Identifier<'_>]) -> Vec<Name> {
        let own: Vec<Name> = named.iter().filter(|it| it.is_top_level()).map(|it| it.object.clone()).collect();
        if own.is_empty() { vec![self.service.clone()] } else { own }
    }

    fn read(&mut self, named: &[Identifier<'_>], purpose: Purpose) {
        for parent in self.parents(named) {
            if purpose == Purpose::Report || named.is_empty() {
                self.add(&parent, || Aspect::Anything, Mode::Read, Reason::Object);
            }
            self.add(&parent, || Aspect::Settings, Mode::Read, Reason::Object);
            if purpose == Purpose::Destroy {
                self.add(&parent, || Aspect::Additions, Mode::Read, Reason::Container);
            }
        }
    }

    fn write(&mut self, named: &[Identifier<'_>]) {
        let (action, ledger, service, noun) = (self.action, self.ledger, self.service.clone(), self.action.noun());
        self.add(&service, || Aspect::Anything, if action.is_known() { Mode::Part } else { Mode::Write }, Reason::List);
        named.iter().for_each(|it| self.add(&it.object, || Aspect::Anything, Mode::Part, Reason::Object));
        let (parents, subjects) = (self.parents(named), ledger.subjects(action, named));
        if action.effect() == Effect::Adds {
            parents.iter().for_each(|parent| self.add(parent, || Aspect::Additions, Mode::Part, Reason::Container));
        }
        if self.take_distinct_parts(&noun, named) {
            return;
        }
        for subject in &subjects {
            self.add(&subject.object, || Aspect::Existence, Mode::Write, Reason::Object);
            if action.effect() == Effect::Removes {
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
        values.iter().for_each(|value| self.take(key(parent, Aspect::Part(noun, value)), mode));
        // It has to meet a call that does not say which part it means.
        if !values.is_empty() {
            self.footprint.add(&key(parent, Aspect::Part(noun, "")), Mode::Read, Reason::Object);
        } else if self.ledger.subjects(self.action, named).is_empty() {
            self.take(key(parent, Aspect::Part(noun, "")), Mode::Write);
        }
        !values.is_empty()
    }

    /// For a call that could be about any of its parents' parts of one kind.
    fn take_any_part(&mut self, noun: &str, named: &[Identifier<'_>], parents: &[Name]) {
        let effect = self.action.effect();
        let mode = if effect == Effect::Removes { Mode::Read } else { Mode::Part };
        for parent in parents {
            self.add(parent, || Aspect::Parts(noun), mode, Reason::Object);
            self.places.push(key(parent, Aspect::Parts(noun)));
            // An action and its opposite do not always share a noun.
            if effect != Effect::Adds {
                self.add(parent, || Aspect::Settings, mode, Reason::Object);
            }
        }
        if effect == Effect::Changes {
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
            self.footprint.add(&(noun, whose), Mode::Write, Reason::Object);
        }
    }

    /// What a removed object took, and what could not go while it was there.
    fn free(&mut self, object: &Name, noun: &str) {
        let Some(entry) = self.ledger.get(object).filter(|entry| entry.noun.is_some()) else {
            return self.add(&self.service.clone(), || Aspect::Parts(noun), Mode::Read, Reason::Object);
        };
        entry.places.iter().for_each(|place| self.footprint.add(place, Mode::Read, Reason::Object));
        for used in &entry.uses {
            self.add(used, || Aspect::Existence, Mode::Read, Reason::Container);
            self.add(used, || Aspect::Anything, Mode::Part, Reason::Object);
        }
    }
}
