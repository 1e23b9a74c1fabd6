//! The AWS objects that a change destroys and also creates. AWS mostly refuses the create while the old object is
//! there, or takes it for that object. The emulator often just makes a second one, and would hide the race.

use std::collections::BTreeMap;

use applyrace_model::json::entries;
use applyrace_model::providers::is_in_aws;
use applyrace_model::resource_types::naming_arguments;
use applyrace_model::type_table::is_repeatable;

use super::objects::{PROSE, PlannedObject, PlannedObjects};
use crate::plan::Side;

/// The addresses of a destroy and a create of one object. For a replacement they are the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecreatedObject {
    /// The address of the resource that is destroyed.
    pub destroyed: String,
    /// The address of the resource that is created.
    pub created: String,
}

/// Returns an object's name and what it belongs to, or if it has no name, all its arguments. `None` if its provider
/// picks its name.
fn identity(object: &PlannedObject<'_>) -> Option<Vec<String>> {
    let (kind, node, values) = (&object.change.resource_type, object.node?, object.change.value(object.side));
    let mut identity = vec![kind.clone(), values["region"].to_string()];
    if let Some(name) = &object.name {
        identity.extend([name].into_iter().chain(&object.parents).map(|key| format!("{} {}", key.argument, key.text)));
        return Some(identity);
    }
    let may_be_picked = |argument: &&String| ["name", "identifier", "bucket"].iter().any(|it| argument.ends_with(it));
    let has_a_name = naming_arguments(kind).iter().filter(may_be_picked).any(|argument| values.get(argument).is_some());
    let given = entries(values).filter(|(argument, _)| node.sets(argument) && !PROSE.contains(&argument.as_str()));
    identity.extend(given.map(|(argument, value)| format!("{argument} {value}")));
    (!has_a_name).then_some(identity)
}

pub(super) fn of(objects: &PlannedObjects<'_>) -> Vec<RecreatedObject> {
    let (mut destroyed, mut created) = (BTreeMap::new(), Vec::new());
    for object in objects.acted_on() {
        let (kind, address) = (&object.change.resource_type, &object.change.address);
        if !is_in_aws(kind) || is_repeatable(kind) {
            continue;
        }
        let Some(identity) = identity(object) else { continue };
        if object.side == Side::Before {
            destroyed.insert(identity, address);
        } else if object.change.action.creates() {
            created.push((identity, address));
        }
    }
    let pair = |(identity, address): (Vec<String>, &String)| {
        Some(RecreatedObject { destroyed: (*destroyed.get(&identity)?).clone(), created: address.clone() })
    };
    created.into_iter().filter_map(pair).collect()
}
