//! The ways in which the order of a plan's operations could matter. A server settles each in a race. The store cannot,
//! so a hazard that one of its resources has a part in leaves the verdict open.

use applyrace_model::providers::stays_here;
use applyrace_model::resource_types::is_protected;
use applyrace_model::type_table::{self, is_a_revision};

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
}

fn between(one: &PlannedObject<'_>, words: &str, other: &PlannedObject<'_>) -> Hazard {
    let parties = vec![one.change.address.clone(), other.change.address.clone()];
    Hazard { what: format!("{} {words} {}", parties[0], parties[1]), parties }
}

fn is_revised(object: &PlannedObject<'_>) -> bool {
    is_a_revision(&object.change.resource_type) && object.change.is_replaced()
}

/// Whether all that its replacement can do is lose its data, which is reported as that.
fn is_only_emptied(object: &PlannedObject<'_>) -> bool {
    let holds_data = type_table::row(&object.change.resource_type).is_some_and(|row| row.holds.is_some());
    holds_data && object.change.action == Action::DeleteThenCreate
}

pub(super) fn of(objects: &PlannedObjects<'_>, successions: &Successions<'_>) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    for pair in successions.serving().filter(|pair| pair.changes_address()) {
        let parties = vec![pair.old.address.clone(), pair.new.address.clone()];
        hazards.push(Hazard { what: format!("{} may go before {} is there", parties[0], parties[1]), parties });
    }
    for object in objects.acted_on().filter(|object| !stays_here(&object.change.resource_type)) {
        let change = object.change;
        let mut alone = |words: &str| {
            hazards.push(Hazard { parties: vec![change.address.clone()], what: format!("{} {words}", change.address) })
        };
        if object.goes() && change.action.writes() && !is_revised(object) && !is_only_emptied(object) {
            alone("is replaced");
        } else if object.goes() && is_protected(&change.before) {
            alone("is destroyed while it is protected from that");
        }
        // Two resources that were both there and stay have met before.
        let is_news = |other: &&PlannedObject<'_>| change.action != Action::Update || other.is_acted_on();
        hazards.extend(
            objects.namesakes(object).find(is_news).map(|other| between(object, "may be the same object as", other)),
        );
        if object.side == Side::After {
            let comes_unordered = |other: &&PlannedObject<'_>| {
                other.side == Side::After && other.change.action.creates() && !objects.are_ordered(object, other)
            };
            let early = objects.named_by(object, Depth::Strings).find(comes_unordered);
            hazards.extend(early.map(|other| between(object, "names, and does not wait for,", other)));
        }
    }
    if objects.acted_on().any(PlannedObject::goes) {
        for user in &objects.all {
            // The tool destroys a user first if it knows of the use. It updates one only after the destroy.
            let is_in_use = |used: &&PlannedObject<'_>| {
                used.goes() && !is_revised(used) && !(user.goes() && objects.depends_on(user, used))
            };
            let used = objects.named_by(user, Depth::Words).find(is_in_use);
            if !stays_here(&user.change.resource_type) {
                hazards.extend(used.map(|used| between(used, "may be destroyed while it is in use by", user)));
            }
        }
    }
    hazards.sort();
    hazards.dedup();
    hazards
}
