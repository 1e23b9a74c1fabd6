//! Makes the prior state reachable by one apply, where several resources hold one object or it needs its namespace.

use std::collections::{BTreeSet, HashMap, HashSet};

use applyrace_model::ObjectId;
use indexmap::IndexMap;
use serde_json::Value;

use super::body;
use super::notes::SliceNotes;
use super::render::literal_text;
use super::resource::{PriorOrigin, SlicedAction, SlicedResource, SlicedSide};
use super::select::namespace_of;
use crate::object::table::{self, TypeShape};
use crate::plan::{Extent, Field, OnExisting, Plan};

pub(super) fn arrange(plan: &Plan, resources: &mut Vec<SlicedResource>, notes: &mut SliceNotes) {
    let mut holders: IndexMap<ObjectId, Vec<usize>> = IndexMap::new();
    for (index, resource) in resources.iter().enumerate() {
        if let Some(claim) = resource.claim() {
            holders.entry(claim.object.clone()).or_default().push(index);
        }
    }
    let mut dropped = HashSet::new();
    let mut makers: HashMap<&ObjectId, String> = HashMap::new();
    for (object, indices) in &holders {
        share_fields(plan, resources, indices, notes);
        if let Some(maker) = take_turns(resources, indices, &mut dropped, notes).map(|index| &resources[index]) {
            makers.insert(object, maker.block());
        }
    }
    for resource in resources.iter_mut() {
        let Some(object) = resource.claim().map(|claim| claim.object.clone()) else { continue };
        if let PriorOrigin::Applied { follows } = &mut resource.origin {
            follows.extend(namespace_of(&object).and_then(|namespace| makers.get(&namespace)).cloned());
        }
    }
    let mut index = 0..;
    resources.retain(|_| index.next().is_some_and(|index| !dropped.contains(&index)));
}

/// Has one holder make the object, and the others follow in a chain or import it. Gives the maker.
fn take_turns(
    resources: &mut [SlicedResource],
    holders: &[usize],
    dropped: &mut HashSet<usize>,
    notes: &mut SliceNotes,
) -> Option<usize> {
    let mut prior: Vec<usize> = holders.iter().copied().filter(|&index| resources[index].before.is_some()).collect();
    prior.sort_by_key(|&index| {
        let resource = &resources[index];
        // Only what stays in the configuration can be imported. Under one manager, the last apply's fields remain.
        (
            !resource.is_whole(),
            !must_be_first(resource),
            resource.role != SlicedAction::Destroy,
            resource.after.is_some(),
            fields(&resource.before).count(),
        )
    });
    let mut previous: Option<String> = None;
    let mut applied: HashMap<String, BTreeSet<Field>> = HashMap::new();
    for &index in &prior {
        let resource = &mut resources[index];
        if previous.is_some() && must_be_first(resource) {
            match (resource.role, import_id(resource)) {
                (SlicedAction::Keep | SlicedAction::Update, Some(id)) => resource.origin = PriorOrigin::Imported { id },
                (role, _) => {
                    dropped.insert(index);
                    if role != SlicedAction::Forget {
                        let remark = "a second destroyed resource holds the same object, which one apply cannot set up";
                        notes.unjudged(&resource.change.address, remark);
                    }
                }
            }
            continue;
        }
        if let Some(manager) = resource.claim().and_then(|claim| claim.manager.clone()) {
            let mut own: BTreeSet<Field> = fields(&resource.before).cloned().collect();
            own.extend(resource.is_whole().then(|| Field { section: "", key: String::new() }));
            if applied.get(&manager).is_some_and(|earlier| !earlier.is_subset(&own)) {
                let remark = "it already shares a field manager with a resource that writes other fields, so the state \
                              before the change cannot be set up; give each its own `field_manager`";
                notes.unjudged(&resource.change.address, remark);
            }
            applied.insert(manager, own);
        }
        resource.origin = PriorOrigin::Applied { follows: previous.replace(resource.block()).into_iter().collect() };
    }
    prior.first().copied().filter(|&index| resources[index].is_whole())
}

fn must_be_first(resource: &SlicedResource) -> bool {
    resource.claim().is_some_and(|claim| claim.on_existing == OnExisting::Fails)
}

fn import_id(resource: &SlicedResource) -> Option<String> {
    let object = &resource.claim()?.object;
    if let Some(manifest) = body::manifest_in(&resource.resource_type, &resource.before.as_ref()?.body) {
        let namespace = manifest["metadata"]["namespace"].as_str().map(|name| format!("namespace={name},"));
        let (version, namespace) = (manifest["apiVersion"].as_str()?, namespace.unwrap_or_default());
        return Some(format!("apiVersion={version},kind={},{namespace}name={}", object.kind.name, object.name()));
    }
    Some(
        object
            .namespace
            .as_ref()
            .map_or_else(|| object.name().to_owned(), |space| format!("{space}/{}", object.name())),
    )
}

fn fields(form: &Option<SlicedSide>) -> impl Iterator<Item = &Field> {
    let extent = form.as_ref().and_then(|form| form.claim.as_ref()).map(|claim| &claim.extent);
    extent
        .and_then(|extent| if let Extent::Fields(fields) = extent { Some(fields) } else { None })
        .into_iter()
        .flatten()
}

/// A typed resource reads back the fields that others apply to its object, and the plan has no `ignore_changes`.
fn share_fields(plan: &Plan, resources: &mut [SlicedResource], holders: &[usize], notes: &mut SliceNotes) {
    let held: BTreeSet<Field> = holders.iter().flat_map(|&index| fields(&resources[index].before)).cloned().collect();
    let wanted: BTreeSet<Field> = holders.iter().flat_map(|&index| fields(&resources[index].after)).cloned().collect();
    for &index in holders {
        let resource = &mut resources[index];
        if !matches!(table::shape(&resource.resource_type), Some(TypeShape::Typed { .. })) {
            continue;
        }
        for field in held.union(&wanted) {
            let Some(spot) = resource.bodies().find_map(|body| FieldLocation::of(field, body)) else { continue };
            let value = |form: &Option<SlicedSide>| form.as_ref().map(|form| spot.value(&form.body).cloned());
            let is_rewritten = value(&resource.before).zip(value(&resource.after)).is_some_and(|(old, new)| old != new);
            let is_left_to_others = wanted.contains(field) || !is_configured(plan, resource, &spot);
            if resource.after.is_some() && !is_rewritten && is_left_to_others {
                resource.ignored.insert(spot.traversal());
                let remark = "it is taken to ignore changes to the fields that other resources apply to its object";
                notes.made_up(&resource.change.address, remark);
            }
            // If it wrote the field too, it would share it, and the field would outlive its owner's destroy.
            if let Some(form) = &mut resource.before
                && held.contains(field)
            {
                spot.remove(&mut form.body);
            }
        }
    }
}

/// False if the configuration shows that the resource does not ask for the value that the state has.
fn is_configured(plan: &Plan, resource: &SlicedResource, spot: &FieldLocation) -> bool {
    let Some(block) = plan.configuration().resource(&resource.change.block()) else { return true };
    let (FieldEntry::Key(key), Some(state)) = (&spot.entry, spot.value(&resource.change.after)) else { return true };
    match block.expressions.pointer(&spot.pointer) {
        // A dynamic block is not in the plan either.
        None => spot.pointer.rsplit_once('/').is_none_or(|(parent, _)| block.expressions.pointer(parent).is_none()),
        Some(expression) => expression.get("constant_value").is_none_or(|constant| match &constant[key] {
            Value::Null => false,
            Value::String(_) => constant[key] == *state,
            _ => true,
        }),
    }
}

/// Where a field is among a typed resource's attributes.
struct FieldLocation {
    pointer: String,
    entry: FieldEntry,
}

enum FieldEntry {
    Key(String),
    /// The block with this `name`.
    Named(String),
}

impl FieldLocation {
    fn of(field: &Field, body: &Value) -> Option<Self> {
        if field.section != "env" {
            let pointer = format!("/{}", field.section.replace('.', "/0/"));
            return Some(Self { pointer, entry: FieldEntry::Key(field.key.clone()) });
        }
        let (container, name) = field.key.split_once('/')?;
        ["container", "init_container"].into_iter().find_map(|list| {
            let pointer = format!("/spec/0/template/0/spec/0/{list}");
            let index = body.pointer(&pointer)?.as_array()?.iter().position(|one| one["name"] == container)?;
            Some(Self { pointer: format!("{pointer}/{index}/env"), entry: FieldEntry::Named(name.to_owned()) })
        })
    }

    fn value<'a>(&self, body: &'a Value) -> Option<&'a Value> {
        let collection = body.pointer(&self.pointer)?;
        match &self.entry {
            FieldEntry::Key(key) => collection.get(key),
            FieldEntry::Named(name) => collection.as_array()?.iter().find(|block| block["name"] == **name),
        }
    }

    fn remove(&self, body: &mut Value) {
        match (body.pointer_mut(&self.pointer), &self.entry) {
            (Some(Value::Object(map)), FieldEntry::Key(key)) => drop(map.shift_remove(key)),
            (Some(Value::Array(blocks)), FieldEntry::Named(name)) => blocks.retain(|block| block["name"] != **name),
            _ => {}
        }
    }

    /// Such as `metadata[0].labels["team"]`.
    fn traversal(&self) -> String {
        let step = |part: &str| if part.parse::<usize>().is_ok() { format!("[{part}]") } else { format!(".{part}") };
        let path: String = self.pointer.split('/').skip(1).map(step).collect();
        let path = path.trim_start_matches('.');
        match &self.entry {
            FieldEntry::Key(key) => format!("{path}[{}]", Value::from(literal_text(key))),
            FieldEntry::Named(_) => path.to_owned(),
        }
    }
}
