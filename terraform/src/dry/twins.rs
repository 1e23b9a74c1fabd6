//! The store is told no address, so it makes up one id for all the resources of a type that have the same settings. An
//! edit that points from one such twin to another then changes nothing in the dry pass, and only a server can show it.

use std::collections::{BTreeMap, HashMap};

use applyrace_model::ReasonKind;
use applyrace_model::json::entries;
use applyrace_model::providers::{is_in_aws, stays_here};
use applyrace_model::type_table::uses;

use super::VerdictBlocker;
use super::objects::{Depth, PlannedObject, PlannedObjects};
use crate::analysis::ValueSource;
use crate::plan::{Action, Side};

/// How the names of the attributes end by which an object is referred to.
const HANDLE_ENDINGS: [&str; 6] = ["id", "arn", "ip", "name", "url", "link"];

/// An edited resource that names one of several twins.
pub(super) struct Repointed {
    /// Its position among the plan's changes.
    pub(super) position: usize,
    /// Set if no server here can tell the twins apart either.
    pub(super) doubt: Option<VerdictBlocker>,
}

pub(super) fn repointed(objects: &PlannedObjects<'_>) -> Vec<Repointed> {
    let mut alike: BTreeMap<(&str, &str), Vec<&PlannedObject<'_>>> = BTreeMap::new();
    for object in objects.all.iter().filter(|it| it.side == Side::Before && !it.is_in_cluster()) {
        if let Some(id) = object.change.before["id"].as_str().filter(|_| !stays_here(&object.change.resource_type)) {
            alike.entry((&object.change.resource_type, id)).or_default().push(object);
        }
    }
    let mut handles: HashMap<String, [&PlannedObject<'_>; 2]> = HashMap::new();
    for twins in alike.values() {
        let [one, other, ..] = twins[..] else { continue };
        // Two objects with one name are in different regions or accounts, and AWS gives them one id too.
        let is_made_up = |name: &str| one.name.is_none() && HANDLE_ENDINGS.iter().any(|it| name.ends_with(it));
        for (name, value) in entries(&one.change.before).filter(|(name, _)| is_made_up(name)) {
            if let Some(text) =
                value.as_str().filter(|text| !text.is_empty() && one.node.is_some_and(|it| !it.sets(name)))
            {
                handles.insert(text.to_lowercase(), [one, other]);
            }
        }
    }

    let mut found = Vec::new();
    for object in objects
        .all
        .iter()
        .filter(|it| !handles.is_empty() && it.side == Side::After && it.change.action == Action::NoOp)
    {
        let Some([one, other]) = object.mentions(Depth::Strings).iter().find_map(|text| handles.get(text)) else {
            continue;
        };
        if !objects.flows[1].of_arguments(&object.block, |it| it.is_for_provider()).contains_key(&ValueSource::Edit) {
            continue;
        }
        let kind = &one.change.resource_type;
        let doubt = (!is_in_aws(kind) || uses::table().modelled.contains_key(kind)).then(|| {
            VerdictBlocker::hiding(ReasonKind::NoServer.because(format!(
                "{} is edited and may now name another of {} and {}, which nothing here can tell apart; `applyrace check` reads a real plan",
                object.change.address, one.change.address, other.change.address
            )))
        });
        found.push(Repointed { position: object.position, doubt });
    }
    found
}
