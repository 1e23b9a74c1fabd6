//! The ways in which the order of a plan's operations could matter. A server settles each in a race. The store
//! settles those that the table of types has rows for, and any other that one of its resources has a part in leaves the
//! verdict open.

use std::collections::BTreeSet;

use applyrace_model::providers::{is_modelled, labels_nested_blocks, stays_here};
use applyrace_model::resource_types::is_protected;
use applyrace_model::type_table::{self, is_a_revision};

use super::aws_rules;
use super::modelled::{self, StoreInsight};
use super::objects::{Depth, PlannedObject, PlannedObjects};
use crate::plan::{Action, Side};
use crate::succession::Successions;

/// One such way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hazard {
    /// The addresses of the resources that have a part in it.
    pub parties: Vec<String>,
    /// What could go wrong.
    pub what: String,
    /// What a race on the store can tell of it.
    pub insight: StoreInsight,
}

fn between(one: &PlannedObject<'_>, words: &str, other: &PlannedObject<'_>, insight: StoreInsight) -> Hazard {
    let parties = vec![one.change.address.clone(), other.change.address.clone()];
    Hazard { what: format!("{} {words} {}", parties[0], parties[1]), parties, insight }
}

/// Of one resource's hazards of one sort, the first that the store does not settle, or else the first.
fn telling(mut hazards: impl Iterator<Item = Hazard>) -> Option<Hazard> {
    let first = hazards.next()?;
    let is_open = |hazard: &Hazard| hazard.insight != StoreInsight::Settles;
    if is_open(&first) { Some(first) } else { hazards.find(is_open).or(Some(first)) }
}

pub(super) fn is_revised(object: &PlannedObject<'_>) -> bool {
    is_a_revision(&object.change.resource_type) && object.change.is_replaced()
}

/// Whether a name of `other` that `user` mentions is more than the label of one of its own nested blocks.
fn refers_to(user: &PlannedObject<'_>, other: &PlannedObject<'_>, depth: Depth) -> bool {
    if !labels_nested_blocks(&user.change.resource_type) {
        return true;
    }
    let names = other.names();
    user.mentions_by_path(depth).iter().any(|(path, text)| names.contains(text) && !matches!(path[..], [_, .., "name"]))
}

/// Nothing refers to an inline policy or an attachment of IAM. What needs its rights is for AWS's rules to find.
fn is_an_attachment(object: &PlannedObject<'_>) -> bool {
    aws_rules::is_of_iam(object) && aws_rules::is_a_grant(object) && !object.parents.is_empty()
}

/// Whether all that its replacement can do is lose its data, which is reported as that.
fn is_only_emptied(object: &PlannedObject<'_>) -> bool {
    let holds_data = type_table::row(&object.change.resource_type).is_some_and(|row| row.holds.is_some());
    holds_data && object.change.action == Action::DeleteThenCreate
}

pub(super) fn of(objects: &PlannedObjects<'_>, successions: &Successions<'_>, roles: &BTreeSet<String>) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for pair in successions.serving().filter(|pair| pair.changes_address()) {
        let parties = vec![pair.old.address.clone(), pair.new.address.clone()];
        let are_modelled = [pair.old, pair.new].iter().all(|it| is_modelled(&it.resource_type));
        let insight = if are_modelled { StoreInsight::Settles } else { StoreInsight::None };
        hazards.push(Hazard {
            what: format!("{} may go before {} is there", parties[0], parties[1]),
            parties,
            insight,
        });
    }
    for (address, words) in aws_rules::suspects(objects, roles) {
        let (parties, what) = (vec![address.clone()], format!("{address} {words}"));
        hazards.push(Hazard { parties, what, insight: StoreInsight::LacksAwsRules });
    }
    for (one, words, other) in modelled::unsure_pairs(objects) {
        let (parties, what) = (vec![one.clone(), other.clone()], format!("{one} {words} {other}"));
        hazards.push(Hazard { parties, what, insight: StoreInsight::None });
    }
    for object in objects.acted_on().filter(|object| !stays_here(&object.change.resource_type)) {
        let change = object.change;
        let mut alone = |words: &str, insight| {
            let (parties, what) = (vec![change.address.clone()], format!("{} {words}", change.address));
            hazards.push(Hazard { parties, what, insight });
        };
        if object.goes() && change.action.writes() && !is_revised(object) && !is_only_emptied(object) {
            alone("is replaced", modelled::of_replacement(objects, object));
        } else if object.goes() && is_protected(&change.before) {
            alone("is destroyed while it is protected from that", StoreInsight::None);
        }
        // Two resources that were both there and stay have met before.
        let is_news = |other: &&PlannedObject<'_>| change.action != Action::Update || other.is_acted_on();
        let namesakes = objects.namesakes(object).filter(is_news);
        hazards.extend(telling(namesakes.map(|other| {
            between(object, "may be the same object as", other, modelled::of_pair(objects, [object, other]))
        })));
        if object.side == Side::After {
            // The emulator refuses by itself what always comes too early.
            let waits_for = |object: &PlannedObject<'_>, other: &PlannedObject<'_>| {
                if is_modelled(&change.resource_type) {
                    object.block != other.block && objects.depends_on(object, other)
                } else {
                    objects.are_ordered(object, other)
                }
            };
            let comes_unordered = |other: &&PlannedObject<'_>| {
                other.side == Side::After && other.change.action.creates() && !waits_for(object, other)
            };
            let early = objects
                .named_by(object, Depth::Strings)
                .filter(comes_unordered)
                .filter(|it| !is_an_attachment(it) && refers_to(object, it, Depth::Strings));
            hazards.extend(telling(early.map(|other| {
                between(object, "names, and does not wait for,", other, modelled::of_reference(objects, object, other))
            })));
        }
    }
    if objects.acted_on().any(PlannedObject::goes) {
        for user in objects.all.iter().filter(|user| !stays_here(&user.change.resource_type)) {
            // The tool destroys a user first if it knows of the use. It updates one only after the destroy, unless that
            // is the last step of a replacement.
            let lets_go_first = |used: &PlannedObject<'_>| {
                let is_updated_first = user.side == Side::Before
                    && user.change.action == Action::Update
                    && used.change.action == Action::CreateThenDelete
                    && is_modelled(&user.change.resource_type);
                (user.goes() || is_updated_first) && objects.depends_on(user, used)
            };
            let is_in_use = |used: &&PlannedObject<'_>| {
                used.goes()
                    && !is_revised(used)
                    && !is_an_attachment(used)
                    && !lets_go_first(used)
                    && refers_to(user, used, Depth::Words)
            };
            hazards.extend(telling(objects.named_by(user, Depth::Words).filter(is_in_use).map(|used| {
                between(
                    used,
                    "may be destroyed while it is in use by",
                    user,
                    modelled::of_reference(objects, user, used),
                )
            })));
        }
    }
    hazards.sort();
    hazards.dedup();
    hazards
}
