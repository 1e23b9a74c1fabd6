//! From the selected changes to resources.

use std::collections::{BTreeSet, HashMap};

use applyrace_model::ObjectId;
use applyrace_model::known::AWS_AUTH;
use serde_json::{Value, json};

use super::body::{self, PlannedBody};
use super::notes::SliceNotes;
use super::placeholders::Placeholders;
use super::resource::{SlicedAction, SlicedResource, SlicedSide};
use super::select::objects;
use super::values::{Irreplaceable, Substitution};
use crate::object::marked::Marked;
use crate::object::{self, kinds};
use crate::plan::{Action, Change, Plan, Side};

/// The sides that a change has.
struct PlannedBodies<'a> {
    change: &'a Change,
    before: Option<PlannedBody>,
    after: Option<PlannedBody>,
}

pub(super) fn rebuild<'a>(plan: &Plan, changes: &[&'a Change], notes: &mut SliceNotes) -> Vec<SlicedResource<'a>> {
    let by_address: HashMap<&str, &Change> = plan.changes().iter().map(|one| (one.address.as_str(), one)).collect();
    let mut builder = SideBuilder::default();
    let mut all = Vec::new();
    for change in changes {
        match sources(plan, &by_address, change, notes) {
            Ok(sources) => all.push(sources),
            Err(obstacle) => notes.unjudged(&change.address, obstacle),
        }
        for one in objects(change).collect::<BTreeSet<_>>() {
            *builder.owners.entry(one).or_default() += 1;
        }
    }
    for one in all.iter().flat_map(|one| one.before.iter().chain(&one.after)) {
        one.learn(&mut builder.placeholders);
    }

    // Every earlier side comes first, since an unknown map takes its keys from whichever resource had the object.
    let befores: Vec<_> = all.iter().map(|one| builder.form(one.change, Side::Before, &one.before, notes)).collect();
    let mut resources = Vec::new();
    for (PlannedBodies { change, after, .. }, before) in all.iter().zip(befores) {
        match before.and_then(|before| Ok((before, builder.form(change, Side::After, after, notes)?))) {
            Ok((before, after)) => split(change, before, after, &mut resources),
            Err(Irreplaceable(key)) => {
                notes.unjudged(
                    &change.address,
                    &format!("no valid `{key}` can be made up for an unknown or sensitive one"),
                );
            }
        }
    }
    resources
}

fn sources<'a>(
    plan: &Plan,
    by_address: &HashMap<&str, &Change>,
    change: &'a Change,
    notes: &mut SliceNotes,
) -> Result<PlannedBodies<'a>, &'static str> {
    let before = (change.action != Action::Create).then(|| PlannedBody::new(change, Side::Before)).transpose()?;
    let mut after = change.action.survives().then(|| PlannedBody::new(change, Side::After)).transpose()?;
    if let Some(source) = &mut after
        && source.has_unknown_namespace()
        && let Some(name) = referenced_namespace(plan, by_address, change)
    {
        source.set_namespace(name);
        notes.made_up(&change.address, "its namespace is taken to be the one whose `id` it refers to");
    }
    if before.iter().chain(&after).any(PlannedBody::is_nameless) {
        return Err("its name or namespace is known only after the apply");
    }
    let resizes = change.action == Action::Update && change.before["spec"] != change.after["spec"];
    if resizes && change.resource_type.starts_with("kubernetes_persistent_volume_claim") {
        return Err("only a bound claim can be resized, and the test cluster has no volumes");
    }
    if change.action.writes() && after.as_ref().is_some_and(|source| source.waits) {
        notes.made_up(&change.address, "it does not wait to become ready, since the test cluster has no nodes");
    }
    Ok(PlannedBodies { change, before, after })
}

/// The name behind `namespace = kubernetes_namespace.a.id`, which a plan has as unknown while that is being created.
fn referenced_namespace(plan: &Plan, by_address: &HashMap<&str, &Change>, change: &Change) -> Option<Marked<Value>> {
    let expressions = &plan.configuration().resource(&change.block())?.expressions;
    let expression = expressions.pointer("/metadata/0/namespace").or(expressions.get("namespace"))?;
    let references: Vec<&str> = expression["references"].as_array()?.iter().filter_map(Value::as_str).collect();
    let target = references.first()?.strip_suffix(".id")?;
    let module = &change.address[..change.address.rfind(&format!("{}.", change.resource_type))?];
    let is_alone = references[1..].iter().all(|prefix| target.starts_with(prefix));
    let namespace = by_address.get(format!("{module}{target}").as_str())?;
    let name = Marked::copy_of(namespace, Side::After).view().find("metadata")?.find("name")?.copied();
    (is_alone && target.starts_with("kubernetes_namespace")).then_some(name)
}

#[derive(Default)]
struct SideBuilder {
    placeholders: Placeholders,
    /// By the user's names: how many resources name each object, and the maps that they gave it before the change.
    owners: HashMap<ObjectId, usize>,
    earlier: HashMap<ObjectId, Value>,
}

impl SideBuilder {
    fn form(
        &mut self,
        change: &Change,
        side: Side,
        source: &Option<PlannedBody>,
        notes: &mut SliceNotes,
    ) -> Result<Option<SlicedSide>, Irreplaceable> {
        let Some(source) = source else { return Ok(None) };
        let object =
            object::claims(change, side).pop().map_or_else(|| kinds::object("", "", None, ""), |claim| claim.object);
        let earlier = self
            .earlier
            .entry(object.clone())
            .or_insert_with(|| if object == *AWS_AUTH { json!({ "data": { "mapRoles": "" } }) } else { json!({}) });
        let mut substitutions = BTreeSet::new();
        let body = source.build(&mut self.placeholders, earlier, &mut substitutions)?;
        if side == Side::Before {
            for section in ["data", "labels", "annotations"] {
                for (key, value) in body[section].as_object().into_iter().flatten() {
                    earlier[section][key] = value.clone();
                }
            }
        }

        let is_shared = self.owners.get(&object).is_some_and(|&owners| owners > 1);
        for substitution in substitutions {
            let remark = match (substitution, object == *AWS_AUTH) {
                // Only another resource of the same object could meet the real values.
                (Substitution::Sensitive, false) if !is_shared => continue,
                (Substitution::Sensitive, false) => "sensitive values were replaced by placeholders",
                (Substitution::Sensitive, true) => {
                    "aws-auth's data is sensitive, so its principals are placeholders, and no real one has access"
                }
                (Substitution::Unknown, false) => "values known only after the apply were made up",
                (Substitution::Unknown, true) => {
                    "aws-auth's data is known only after the apply, and is taken to keep its mappings and gain one"
                }
                (Substitution::UnknownKeys, _) => "a map is known only after the apply, so its keys are a guess",
            };
            if substitution == Substitution::UnknownKeys && is_shared {
                notes.unjudged(&change.address, "it shares its object, and which fields it writes is only a guess");
            }
            notes.made_up(&change.address, remark);
        }
        Ok(Some(SlicedSide::new(&change.resource_type, body)))
    }
}

fn split<'a>(
    change: &'a Change,
    mut before: Option<SlicedSide>,
    mut after: Option<SlicedSide>,
    resources: &mut Vec<SlicedResource<'a>>,
) {
    if let (Action::Update, Some(old), Some(new)) = (change.action, &before, &mut after)
        && old.body == new.body
    {
        body::force_update(&change.resource_type, &mut new.body);
    }
    let block = change.block();
    let label = block.rsplit('.').next().unwrap_or_default();
    for &role in SlicedAction::all_of(change) {
        let before = if role == SlicedAction::Create { None } else { before.take() };
        let after = if matches!(role, SlicedAction::Destroy | SlicedAction::Forget) { None } else { after.take() };
        resources.push(SlicedResource {
            before,
            after,
            ..SlicedResource::new(change, format!("{label}_{}", resources.len()), role)
        });
    }
}
