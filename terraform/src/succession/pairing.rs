//! Pairs destroys with creates, by the surest sign first. Each pair may explain others, as a bucket does its policy.

use std::collections::{BTreeSet, HashMap, HashSet};

use applyrace_model::providers::is_in_cluster;

use super::likeness::{NameRule, Resemblance, Translation};
use super::references::ChangedReferences;
use super::{Kinship, Succession, Successions, goes, own_object, settings};
use crate::object::kinds;
use crate::object::table::{self, TypeShape};
use crate::plan::{Action, Change, Plan, Side, address};

/// How many comparisons one search may make, which are shared out among the destroys. This keeps the time linear.
const COMPARISONS: usize = 20_000;
const FEWEST_CANDIDATES: usize = 8;
/// A chain of objects that each name the one before is followed this far.
const MAX_ROUNDS: usize = 4;

/// Where a destroy's successor is looked for, the likeliest place first.
#[derive(Clone, Copy)]
enum Vicinity {
    OwnAddress,
    /// At the same name and key, in a module that other resources of its module have gone to.
    WithItsModule,
    SameNameAndKey,
    SameName,
    SameModule,
    SameKey,
    Anywhere,
}

const EVERYWHERE: [Vicinity; 7] = [
    Vicinity::OwnAddress,
    Vicinity::WithItsModule,
    Vicinity::SameNameAndKey,
    Vicinity::SameName,
    Vicinity::SameModule,
    Vicinity::SameKey,
    Vicinity::Anywhere,
];

/// One side of a change that is yet to be paired.
struct Unpaired<'p> {
    change: &'p Change,
    /// Only two of one family can be paired.
    family: String,
    /// Which object it is, if that is known.
    identity: Option<String>,
}

struct SuccessorSearch<'p> {
    plan: &'p Plan,
    olds: Vec<Unpaired<'p>>,
    news: Vec<Unpaired<'p>>,
    /// The positions of the unpaired `news`, by family and by each of their marks.
    free: HashMap<(String, String), BTreeSet<usize>>,
    /// For each module instance, those that its resources have gone to.
    destinations: HashMap<&'p str, BTreeSet<&'p str>>,
    translation: Translation,
    pairs: Vec<Succession<'p>>,
}

impl<'p> Unpaired<'p> {
    fn of(change: &'p Change, side: Side) -> Self {
        let (resource_type, object) = (&change.resource_type, own_object(change, side));
        let family = match table::shape(resource_type) {
            Some(TypeShape::Typed { .. }) => kinds::of_type(resource_type).map(|kind| kind.name.clone()),
            Some(TypeShape::Manifest | TypeShape::Yaml) => object.as_ref().map(|object| object.kind.name.clone()),
            Some(TypeShape::Aws(row)) => Some(row.kind.to_owned()),
            _ => None,
        };
        let identity = match table::shape(resource_type) {
            // Several resources may each hold some fields of one object.
            Some(TypeShape::Part { .. }) => None,
            _ if is_in_cluster(resource_type) => object.map(|object| object.to_string()),
            _ => settings::key(change, side).map(|key| format!("{key:?}")),
        };
        Self { change, family: family.unwrap_or_else(|| resource_type.clone()), identity }
    }

    fn marks(&self) -> impl Iterator<Item = (String, String)> {
        let address::Instance { module, name, key, .. } = address::Instance::parse(&self.change.address);
        let marks = [
            at(module, name, key),
            at("*", name, key),
            at("*", name, "*"),
            at(module, "*", "*"),
            at("*", "*", key),
            String::new(),
        ];
        marks.into_iter().chain(self.identity.clone()).map(|mark| (self.family.clone(), mark))
    }
}

fn at(module: &str, name: &str, key: &str) -> String {
    format!("at {module} {name} {key}")
}

/// Whether an instance has a position in a `count`, its own or a module's.
fn is_counted(change: &Change) -> bool {
    change.address.split('[').skip(1).any(|key| key.starts_with(|c: char| c.is_ascii_digit()))
}

/// Nothing tells one KMS key from another, and a change that gives one another address often edits a setting too.
fn is_readdressed(old: &Change, new: &Change) -> bool {
    let [from, to] = [old, new].map(|change| address::Instance::parse(&change.address));
    let kind_of = |key: &str| (key.is_empty(), key.contains('"'));
    let is_rekeyed = (from.module, from.name) == (to.module, to.name) && kind_of(from.key) != kind_of(to.key);
    let is_nested =
        from.module != to.module && (from.module.starts_with(to.module) || to.module.starts_with(from.module));
    let descriptions = [settings::description(old, Side::Before), settings::description(new, Side::After)];
    super::is_a_keyless_holder(old)
        && match descriptions {
            [Some(before), Some(after)] if before == after => true,
            _ => is_rekeyed || is_nested && (from.name, from.key) == (to.name, to.key),
        }
}

pub(super) fn pair(plan: &Plan) -> Successions<'_> {
    let current = || plan.changes().iter().filter(|change| change.deposed.is_none());
    let shrinking: HashSet<String> = current().filter(|it| is_counted(it) && goes(it)).map(Change::block).collect();
    if current().all(|change| !goes(change)) {
        return Successions::default();
    }
    // When an element leaves the middle of a list, each later instance is updated to become its neighbour.
    let may_shift = |it: &Change| it.action == Action::Update && is_counted(it) && shrinking.contains(&it.block());
    let comes = |it: &Change| it.action.creates() || it.action == Action::Update && goes(it);
    let mut pairing = SuccessorSearch {
        plan,
        olds: current().filter(|it| goes(it) || may_shift(it)).map(|it| Unpaired::of(it, Side::Before)).collect(),
        news: current().filter(|it| comes(it) || may_shift(it)).map(|it| Unpaired::of(it, Side::After)).collect(),
        free: HashMap::new(),
        destinations: HashMap::new(),
        translation: Translation::default(),
        pairs: Vec::new(),
    };
    for (position, new) in pairing.news.iter().enumerate() {
        for mark in new.marks() {
            pairing.free.entry(mark).or_default().insert(position);
        }
    }
    pairing.run();
    pairing.finish()
}

impl<'p> SuccessorSearch<'p> {
    fn run(&mut self) {
        self.search(&[Vicinity::OwnAddress], Kinship::SameObject, |_, old, new| {
            old.identity.is_some() && old.identity == new.identity
        });
        self.take(Kinship::SameObject, |pairing, old| pairing.candidates(old, old.identity.clone()?).next());
        self.follow_translations();
        // From here on, an update is only an update.
        self.olds.retain(|old| goes(old.change));
        for position in 0..self.news.len() {
            if self.news[position].change.action == Action::Update && !goes(self.news[position].change) {
                self.withdraw(position);
            }
        }
        let is_renamed = |pairing: &Self, old: &Unpaired<'p>, new: &Unpaired<'p>| {
            pairing.likeness(old, new).has_equal_settings(pairing.plan, NameRule::Ignore)
        };
        self.search(&[Vicinity::OwnAddress], Kinship::Renamed, is_renamed);
        self.search(&[Vicinity::OwnAddress], Kinship::Replaced, |_, _, _| true);
        for _ in 0..MAX_ROUNDS {
            self.follow_translations();
            let found = self.pairs.len();
            self.search(&EVERYWHERE, Kinship::Renamed, is_renamed);
            if self.olds.iter().any(|old| self.candidates(old, String::new()).next().is_some()) {
                let references = ChangedReferences::of(self.plan, &self.pairs);
                self.search(&EVERYWHERE, Kinship::TakesOver, |_, old, new| {
                    references.lead_from(old.change, new.change)
                });
            }
            self.search(&[Vicinity::WithItsModule], Kinship::MovesWithItsModule, |_, _, _| true);
            if self.pairs.len() == found {
                break;
            }
        }
        self.search(&EVERYWHERE, Kinship::Readdressed, |_, old, new| is_readdressed(old.change, new.change));
    }

    fn follow_translations(&mut self) {
        for _ in 0..MAX_ROUNDS {
            let found = self.pairs.len();
            self.search(&EVERYWHERE, Kinship::SameObject, |pairing, old, new| pairing.likeness(old, new).has_one_key());
            self.search(&EVERYWHERE, Kinship::SameSettings, |pairing, old, new| {
                pairing.likeness(old, new).has_equal_settings(pairing.plan, NameRule::Compare)
            });
            if self.pairs.len() == found {
                break;
            }
        }
    }

    fn likeness<'c>(&'c self, old: &Unpaired<'p>, new: &Unpaired<'p>) -> Resemblance<'c> {
        Resemblance::of(&self.translation, old.change, new.change)
    }

    fn candidates(&self, old: &Unpaired<'p>, mark: String) -> impl Iterator<Item = usize> + use<'_> {
        self.free.get(&(old.family.clone(), mark)).into_iter().flatten().copied()
    }

    /// How many creates each destroy is compared with in one place.
    fn allowance(&self) -> usize {
        (COMPARISONS / self.olds.len().max(1)).max(FEWEST_CANDIDATES)
    }

    fn marks_near(&self, old: &Unpaired<'p>, vicinity: Vicinity) -> Vec<String> {
        let address::Instance { module, name, key, .. } = address::Instance::parse(&old.change.address);
        match vicinity {
            Vicinity::OwnAddress => vec![at(module, name, key)],
            Vicinity::WithItsModule => {
                let destinations = self.destinations.get(module).into_iter().flatten().take(FEWEST_CANDIDATES);
                destinations.map(|destination| at(destination, name, key)).collect()
            }
            Vicinity::SameNameAndKey => vec![at("*", name, key)],
            Vicinity::SameName => vec![at("*", name, "*")],
            Vicinity::SameModule => vec![at(module, "*", "*")],
            Vicinity::SameKey => vec![at("*", "*", key)],
            Vicinity::Anywhere => vec![String::new()],
        }
    }

    fn search(
        &mut self,
        vicinities: &[Vicinity],
        kinship: Kinship,
        fits: impl Fn(&Self, &Unpaired<'p>, &Unpaired<'p>) -> bool,
    ) {
        for &vicinity in vicinities {
            let allowance = self.allowance();
            self.take(kinship, |pairing, old| {
                let near = pairing.marks_near(old, vicinity).into_iter().flat_map(|mark| pairing.candidates(old, mark));
                near.take(allowance).find(|position| fits(pairing, old, &pairing.news[*position]))
            });
        }
    }

    /// Pairs each unpaired destroy with the create that `find` gives for it, if any.
    fn take(&mut self, kinship: Kinship, find: impl Fn(&Self, &Unpaired<'p>) -> Option<usize>) {
        for old in std::mem::take(&mut self.olds) {
            let Some(position) = find(self, &old) else {
                self.olds.push(old);
                continue;
            };
            self.withdraw(position);
            let (old, new) = (old.change, self.news[position].change);
            self.translation.learn(old, new);
            let [from, to] = [old, new].map(|change| address::Instance::parse(&change.address).module);
            if from != to && kinship == Kinship::SameObject {
                self.destinations.entry(from).or_default().insert(to);
            }
            self.pairs.push(Succession { old, new, kinship });
        }
    }

    fn withdraw(&mut self, position: usize) {
        for mark in self.news[position].marks() {
            if let Some(free) = self.free.get_mut(&mark) {
                free.remove(&position);
            }
        }
    }

    fn finish(mut self) -> Successions<'p> {
        self.pairs.retain(|pair| goes(pair.old) || pair.changes_address());
        self.pairs.sort_by_key(|pair| &pair.old.address);
        let mut successions = Successions::default();
        for old in &self.olds {
            let was_compared_with_all = self.candidates(old, String::new()).nth(self.allowance()).is_none();
            if was_compared_with_all { &mut successions.removed } else { &mut successions.undecided }.push(old.change);
        }
        Successions { pairs: self.pairs, ..successions }
    }
}
