//! The account's objects, so that they can be read and each write can say what it changed.
//!
//! An object's state is the arguments of the calls that the emulator has accepted for it, each by its path. Asking the
//! emulator would take a different call for each kind, and some of its reads move an object on to its next status.
//! What the emulator makes by itself, such as a VPC's default security group, is not here.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use applyrace_engine::history::Write;
use applyrace_engine::search::{AccessMode, AccessReason, Footprint};
use applyrace_model::{Kind, ObjectId, System};
use serde_json::{Map, Value, json};

use crate::action::{ActionEffect, AwsAction, noun_of};
use crate::identifiers::{self, AwsName, Identifier};
use crate::knowledge::knowledge;
use crate::parameters::{self, Parameter};

/// The verbs that join two objects or part them, and leave both in place.
const ATTACHING: [&str; 8] = ["Attach", "Detach", "Associate", "Disassociate", "Add", "Remove", "Authorize", "Revoke"];

#[derive(Clone)]
struct InventoryItem {
    state: Arc<Value>,
    /// The name that it was given, and the ids that the emulator has given it.
    names: Vec<AwsName>,
    /// The objects that it is a part of, each with the stem of the member that named it.
    parents: Vec<(AwsName, String)>,
}

#[derive(Clone, Default)]
pub(crate) struct Inventory {
    items: BTreeMap<ObjectId, InventoryItem>,
    /// A call may give only the id that the emulator made up for an object.
    by_id: HashMap<(Arc<Kind>, AwsName), ObjectId>,
}

/// What one call, or one change in a batch, does to one object.
struct ObjectChange<'a> {
    effect: ActionEffect,
    arguments: &'a [Parameter],
    /// The object as the call's arguments name it.
    object: ObjectId,
    /// The argument that names the object itself, as `RoleName` does in `CreateRole`.
    own_name: Option<AwsName>,
    parents: Vec<(AwsName, String)>,
}

/// A kind such as `iam role`, or `iam role policy attachment`.
pub(crate) fn kind(service: &str, noun: &str) -> Arc<Kind> {
    Kind::named(System::Aws, service, format!("{service} {noun}").trim_end())
}

fn kind_written_by(action: &AwsAction) -> Arc<Kind> {
    let suffix = if ATTACHING.contains(&action.verb()) { " attachment" } else { "" };
    kind(&action.service, &(action.noun() + suffix))
}

/// An object's region is its namespace. The objects of a global service have none.
fn object_id(kind: Arc<Kind>, region: &str, name: String) -> ObjectId {
    let region = AwsName::new(&kind.group, region, "").region;
    ObjectId { kind, namespace: (!region.is_empty()).then_some(region), name: Some(name) }
}

/// What a query for objects of this kind reads. The removal of another kind's object may take them along.
pub(crate) fn reading(kind: &Kind) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&("objects of", kind), AccessMode::Read, AccessReason::Object);
    footprint.add(&("removals in", &kind.group), AccessMode::Read, AccessReason::Container);
    footprint
}

/// What makes a write conflict with those queries. It adds no conflict between two writes.
pub(crate) fn writing(action: &AwsAction) -> Footprint {
    let mut footprint = writing_kind(&kind_written_by(action));
    if action.effect() == ActionEffect::Removes {
        footprint.add(&("removals in", &action.service), AccessMode::Part, AccessReason::Container);
    }
    footprint
}

pub(crate) fn writing_kind(kind: &Kind) -> Footprint {
    let mut footprint = Footprint::default();
    footprint.add(&("objects of", kind), AccessMode::Part, AccessReason::Object);
    footprint
}

fn changes<'a>(action: &'a AwsAction, named: &[Identifier<'_>]) -> Vec<ObjectChange<'a>> {
    let (noun, kind) = (action.noun(), kind_written_by(action));
    let top_level = || named.iter().filter(|it| it.is_top_level());
    let own = top_level().find(|it| it.is_of(&noun) && !ATTACHING.contains(&action.verb()));
    let part = knowledge().part(&action.service, &noun);
    let is_a_parent = |it: &&Identifier<'_>| match (part, own) {
        (Some(part), _) => it.parameter.member() == part.within,
        (None, Some(own)) => it.object != own.object && action.deletion_requires(it.parameter.member()),
        (None, None) => action.requires(it.parameter.member()),
    };
    let mut parents: Vec<(AwsName, String)> =
        top_level().filter(is_a_parent).map(|it| (it.object.clone(), it.stem.clone())).collect();
    parents.sort();

    let change = |effect, arguments: &'a [Parameter]| {
        let mut words: Vec<String> = parents.iter().map(|(parent, _)| parent.name.clone()).collect();
        match part {
            Some(part) => {
                let tells_apart = |it: &&Parameter| {
                    it.path != [part.within.as_str()]
                        && part.by.iter().chain(&part.and_by).any(|member| it.member() == member)
                };
                let values = arguments.iter().filter(tells_apart).map(|it| it.value.trim_end_matches('.').to_owned());
                words.extend(values.collect::<BTreeSet<_>>());
            }
            None => words.extend(own.map(|own| own.object.name.clone())),
        }
        let object = object_id(kind.clone(), &action.place.region, words.join(" "));
        ObjectChange {
            effect,
            arguments,
            object,
            own_name: own.map(|own| own.object.clone()),
            parents: parents.clone(),
        }
    };
    let Some(batch) = part.and_then(|part| part.batch.as_ref()) else {
        return vec![change(action.effect(), &action.parameters)];
    };
    let entries = action.parameters.chunk_by(|_, next| next.member() != batch.begins_with);
    let entries = entries.filter(|entry| entry[0].member() == batch.begins_with);
    entries
        .map(|entry| {
            change(if entry[0].value == batch.removal { ActionEffect::Removes } else { ActionEffect::Adds }, entry)
        })
        .collect()
}

/// Each argument by its path. A path that comes several times has a list of values.
fn state_of(arguments: &[Parameter]) -> Map<String, Value> {
    let mut values: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    let is_of_the_protocol = |it: &Parameter| ["Action", "Version", "x-id"].contains(&it.member()) || it.is_a_token();
    for argument in arguments.iter().filter(|it| !is_of_the_protocol(it)) {
        values.entry(argument.path.join(".")).or_default().push(&argument.value);
    }
    values
        .into_iter()
        .map(|(path, values)| (path, if let [one] = values[..] { json!(one) } else { json!(values) }))
        .collect()
}

impl Inventory {
    /// The object or `null`. For a set, an array of its members.
    pub(crate) fn get(&self, object: &ObjectId) -> Arc<Value> {
        if object.name.is_some() {
            return self.items.get(object).map(|item| item.state.clone()).unwrap_or_default();
        }
        let members = self.items.iter().filter(|(member, _)| object.covers(member));
        Arc::new(members.map(|(_, item)| Value::clone(&item.state)).collect())
    }

    /// Takes in an object that was made with the action of this name, as the configuration presupposes it.
    pub(crate) fn note_supplied(&mut self, action: &str, name: AwsName) {
        let object = object_id(kind(&name.service, &noun_of(action)), &name.region, name.name.clone());
        let item = InventoryItem { state: Arc::new(json!({"supplied": true})), names: vec![name], parents: Vec::new() };
        self.items.insert(object, item);
    }

    /// The write of a call that has only begun a slow operation, and so has changed nothing yet.
    pub(crate) fn unchanged(&self, action: &AwsAction) -> Vec<Write> {
        let changes = changes(action, &identifiers::among(&action.parameters, action));
        let write = |ObjectChange { object, .. }| Write { before: self.get(&object), after: self.get(&object), object };
        changes.into_iter().map(write).collect()
    }

    /// Takes in a write that has succeeded with this reply, and returns what it has changed.
    pub(crate) fn record(&mut self, action: &AwsAction, reply: &[u8]) -> Vec<Write> {
        let (named, fields) = (identifiers::among(&action.parameters, action), parameters::of_document(reply));
        let mut new_ids = identifiers::among(&fields, action);
        new_ids.retain(|id| named.iter().all(|given| given.object != id.object));
        // The id that is called after the object's own kind comes first.
        new_ids.sort_by_key(|id| id.stem.is_empty() || !id.is_of(&action.noun()));
        let new_ids: Vec<AwsName> = new_ids.into_iter().map(|id| id.object).collect();

        let mut writes = Vec::new();
        for change in changes(action, &named) {
            if change.effect == ActionEffect::Adds {
                writes.push(self.add(action, change, &new_ids));
                continue;
            }
            let ids =
                named.iter().filter(|it| it.is_top_level()).map(|it| (change.object.kind.clone(), it.object.clone()));
            let mut objects: BTreeSet<ObjectId> = ids.filter_map(|id| self.by_id.get(&id).cloned()).collect();
            if objects.is_empty() {
                objects.insert(change.object.clone());
            }
            for object in objects {
                if change.effect == ActionEffect::Removes {
                    self.remove(object, &change, &action.noun(), &mut writes);
                } else {
                    writes.push(self.update(object, &change));
                }
            }
        }
        writes
    }

    fn add(&mut self, action: &AwsAction, change: ObjectChange<'_>, new_ids: &[AwsName]) -> Write {
        let ObjectChange { mut object, own_name, mut parents, arguments, .. } = change;
        let is_a_part =
            ATTACHING.contains(&action.verb()) || knowledge().part(&action.service, &action.noun()).is_some();
        match new_ids.first() {
            // Its arguments, such as a subnet's VPC, do not tell it from the next one.
            Some(id) if own_name.is_none() && !is_a_part => {
                (object.name, parents) = (Some(id.name.clone()), Vec::new())
            }
            // AWS allows two of one name, as for security groups in different VPCs.
            Some(id) if !is_a_part && self.items.get(&object).is_some_and(|other| !other.names.contains(id)) => {
                object.name = Some(format!("{} {}", object.name(), id.name));
            }
            _ => {}
        }
        for id in new_ids {
            self.by_id.insert((object.kind.clone(), id.clone()), object.clone());
        }
        let names = own_name.into_iter().chain(new_ids.iter().cloned()).collect();
        let (before, after) = (self.get(&object), Arc::new(Value::Object(state_of(arguments))));
        self.items.insert(object.clone(), InventoryItem { state: after.clone(), names, parents });
        Write { object, before, after }
    }

    fn update(&mut self, object: ObjectId, change: &ObjectChange<'_>) -> Write {
        let before = self.get(&object);
        let mut state = before.as_object().cloned().unwrap_or_default();
        state.extend(state_of(change.arguments));
        let after = Arc::new(Value::Object(state));
        let new = InventoryItem {
            state: after.clone(),
            names: Vec::from_iter(change.own_name.clone()),
            parents: change.parents.clone(),
        };
        self.items.entry(object.clone()).or_insert(new).state = after.clone();
        Write { object, before, after }
    }

    fn remove(&mut self, object: ObjectId, change: &ObjectChange<'_>, noun: &str, writes: &mut Vec<Write>) {
        let Some(removed) = self.items.remove(&object) else {
            // It may have been made along with others in one call, as a security group's rules are.
            let unknown = Arc::new(json!({"unknown": true}));
            for (other, item) in &mut self.items {
                if other.kind == object.kind
                    && change.own_name.is_none()
                    && !change.parents.is_empty()
                    && item.parents == change.parents
                {
                    let before = std::mem::replace(&mut item.state, unknown.clone());
                    writes.push(Write { object: other.clone(), before, after: unknown.clone() });
                }
            }
            writes.push(Write { object, before: Arc::default(), after: Arc::default() });
            return;
        };
        let noun = noun.replace(' ', "");
        let is_the_removed =
            |(parent, stem): &(AwsName, String)| removed.names.contains(parent) && noun.ends_with(stem);
        let goes_along = |part: &ObjectId, item: &mut InventoryItem| {
            part.kind.group == object.kind.group && item.parents.iter().any(is_the_removed)
        };
        let parts: Vec<_> = self.items.extract_if(.., goes_along).collect();
        for (object, item) in [(object, removed)].into_iter().chain(parts) {
            writes.push(Write { object, before: item.state, after: Arc::default() });
        }
    }
}
