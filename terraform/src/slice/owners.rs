//! Makes the prior state reachable by one apply, where several resources hold one object or it needs its namespace.

use std::collections::{BTreeSet, HashMap, HashSet};

use applyrace_model::ObjectId;
use indexmap::IndexMap;
use serde_json::Value;

use super::body;
use super::notes::Notes;
use super::piece::{Form, Origin, Piece, Role};
use super::render::literal_text;
use super::select::namespace_of;
use crate::object::table::{self, Shape};
use crate::plan::{Extent, Field, OnExisting, Plan};

pub(super) fn arrange(plan: &Plan, pieces: &mut Vec<Piece>, notes: &mut Notes) {
    let mut holders: IndexMap<ObjectId, Vec<usize>> = IndexMap::new();
    for (index, piece) in pieces.iter().enumerate() {
        if let Some(claim) = piece.claim() {
            holders.entry(claim.object.clone()).or_default().push(index);
        }
    }
    let mut dropped = HashSet::new();
    let mut makers: HashMap<&ObjectId, String> = HashMap::new();
    for (object, indices) in &holders {
        share_fields(plan, pieces, indices, notes);
        if let Some(maker) = take_turns(pieces, indices, &mut dropped, notes).map(|index| &pieces[index]) {
            makers.insert(object, maker.block());
        }
    }
    for piece in pieces.iter_mut() {
        let Some(object) = piece.claim().map(|claim| claim.object.clone()) else { continue };
        if let Origin::Applied { follows } = &mut piece.origin {
            follows.extend(namespace_of(&object).and_then(|namespace| makers.get(&namespace)).cloned());
        }
    }
    let mut index = 0..;
    pieces.retain(|_| index.next().is_some_and(|index| !dropped.contains(&index)));
}

/// Has one holder make the object, and the others follow in a chain or import it. Gives the maker.
fn take_turns(
    pieces: &mut [Piece],
    holders: &[usize],
    dropped: &mut HashSet<usize>,
    notes: &mut Notes,
) -> Option<usize> {
    let mut prior: Vec<usize> = holders.iter().copied().filter(|&index| pieces[index].before.is_some()).collect();
    prior.sort_by_key(|&index| {
        let piece = &pieces[index];
        // Only what stays in the configuration can be imported. Under one manager, the last apply's fields remain.
        (
            !piece.is_whole(),
            !must_be_first(piece),
            piece.role != Role::Destroy,
            piece.after.is_some(),
            fields(&piece.before).count(),
        )
    });
    let mut previous: Option<String> = None;
    let mut applied: HashMap<String, BTreeSet<Field>> = HashMap::new();
    for &index in &prior {
        let piece = &mut pieces[index];
        if previous.is_some() && must_be_first(piece) {
            match (piece.role, import_id(piece)) {
                (Role::Keep | Role::Update, Some(id)) => piece.origin = Origin::Imported { id },
                (role, _) => {
                    dropped.insert(index);
                    if role != Role::Forget {
                        let remark = "a second destroyed resource holds the same object, which one apply cannot set up";
                        notes.unjudged(&piece.change.address, remark);
                    }
                }
            }
            continue;
        }
        if let Some(manager) = piece.claim().and_then(|claim| claim.manager.clone()) {
            let mut own: BTreeSet<Field> = fields(&piece.before).cloned().collect();
            own.extend(piece.is_whole().then(|| Field { section: "", key: String::new() }));
            if applied.get(&manager).is_some_and(|earlier| !earlier.is_subset(&own)) {
                let remark = "it already shares a field manager with a resource that writes other fields, so the state \
                              before the change cannot be set up; give each its own `field_manager`";
                notes.unjudged(&piece.change.address, remark);
            }
            applied.insert(manager, own);
        }
        piece.origin = Origin::Applied { follows: previous.replace(piece.block()).into_iter().collect() };
    }
    prior.first().copied().filter(|&index| pieces[index].is_whole())
}

fn must_be_first(piece: &Piece) -> bool {
    piece.claim().is_some_and(|claim| claim.on_existing == OnExisting::Fails)
}

fn import_id(piece: &Piece) -> Option<String> {
    let object = &piece.claim()?.object;
    if let Some(manifest) = body::manifest_in(&piece.resource_type, &piece.before.as_ref()?.body) {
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

fn fields(form: &Option<Form>) -> impl Iterator<Item = &Field> {
    let extent = form.as_ref().and_then(|form| form.claim.as_ref()).map(|claim| &claim.extent);
    extent
        .and_then(|extent| if let Extent::Fields(fields) = extent { Some(fields) } else { None })
        .into_iter()
        .flatten()
}

/// A typed resource reads back the fields that others apply to its object, and the plan has no `ignore_changes`.
fn share_fields(plan: &Plan, pieces: &mut [Piece], holders: &[usize], notes: &mut Notes) {
    let held: BTreeSet<Field> = holders.iter().flat_map(|&index| fields(&pieces[index].before)).cloned().collect();
    let wanted: BTreeSet<Field> = holders.iter().flat_map(|&index| fields(&pieces[index].after)).cloned().collect();
    for &index in holders {
        let piece = &mut pieces[index];
        if !matches!(table::shape(&piece.resource_type), Some(Shape::Typed { .. })) {
            continue;
        }
        for field in held.union(&wanted) {
            let Some(spot) = piece.bodies().find_map(|body| Spot::of(field, body)) else { continue };
            let value = |form: &Option<Form>| form.as_ref().map(|form| spot.value(&form.body).cloned());
            let is_rewritten = value(&piece.before).zip(value(&piece.after)).is_some_and(|(old, new)| old != new);
            let is_left_to_others = wanted.contains(field) || !is_configured(plan, piece, &spot);
            if piece.after.is_some() && !is_rewritten && is_left_to_others {
                piece.ignored.insert(spot.traversal());
                let remark = "it is taken to ignore changes to the fields that other resources apply to its object";
                notes.made_up(&piece.change.address, remark);
            }
            // If it wrote the field too, it would share it, and the field would outlive its owner's destroy.
            if let Some(form) = &mut piece.before
                && held.contains(field)
            {
                spot.remove(&mut form.body);
            }
        }
    }
}

/// False if the configuration shows that the resource does not ask for the value that the state has.
fn is_configured(plan: &Plan, piece: &Piece, spot: &Spot) -> bool {
    let Some(block) = plan.configuration().resource(&piece.change.block()) else { return true };
    let (Entry::Key(key), Some(state)) = (&spot.entry, spot.value(&piece.change.after)) else { return true };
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
struct Spot {
    pointer: String,
    entry: Entry,
}

enum Entry {
    Key(String),
    /// The block with this `name`.
    Named(String),
}

impl Spot {
    fn of(field: &Field, body: &Value) -> Option<Self> {
        if field.section != "env" {
            let pointer = format!("/{}", field.section.replace('.', "/0/"));
            return Some(Self { pointer, entry: Entry::Key(field.key.clone()) });
        }
        let (container, name) = field.key.split_once('/')?;
        ["container", "init_container"].into_iter().find_map(|list| {
            let pointer = format!("/spec/0/template/0/spec/0/{list}");
            let index = body.pointer(&pointer)?.as_array()?.iter().position(|one| one["name"] == container)?;
            Some(Self { pointer: format!("{pointer}/{index}/env"), entry: Entry::Named(name.to_owned()) })
        })
    }

    fn value<'a>(&self, body: &'a Value) -> Option<&'a Value> {
        let collection = body.pointer(&self.pointer)?;
        match &self.entry {
            Entry::Key(key) => collection.get(key),
            Entry::Named(name) => collection.as_array()?.iter().find(|block| block["name"] == **name),
        }
    }

    fn remove(&self, body: &mut Value) {
        match (body.pointer_mut(&self.pointer), &self.entry) {
            (Some(Value::Object(map)), Entry::Key(key)) => drop(map.shift_remove(key)),
            (Some(Value::Array(blocks)), Entry::Named(name)) => blocks.retain(|block| block["name"] != **name),
            _ => {}
        }
    }

    /// Such as `metadata[0].labels["team"]`.
    fn traversal(&self) -> String {
        let step = |part: &str| if part.parse::<usize>().is_ok() { format!("[{part}]") } else { format!(".{part}") };
        let path: String = self.pointer.split('/').skip(1).map(step).collect();
        let path = path.trim_start_matches('.');
        match &self.entry {
            Entry::Key(key) => format!("{path}[{}]", Value::from(literal_text(key))),
            Entry::Named(_) => path.to_owned(),
        }
    }
}
