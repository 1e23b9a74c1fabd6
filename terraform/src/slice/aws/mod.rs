//! The AWS part of a slice.

mod arguments;
mod providers;
mod prune;
mod references;
mod select;

use std::collections::{BTreeMap, HashSet};

use applyrace_model::providers::is_aws_at;
use serde_json::{Value, json};

use self::arguments::AwsArguments;
pub(super) use self::providers::AwsProviderBlocks;
pub use self::prune::prune;
use self::references::References;
pub(super) use self::references::{KNOWN, ReferenceSpelling, spelt};
use super::notes::SliceNotes;
use super::placeholders::Placeholders;
use super::resource::{PriorOrigin, SlicedAction, SlicedResource, SlicedSide};
use crate::graph::Graph;
use crate::plan::{Change, Plan, Side};

#[derive(Default)]
pub(super) struct AwsPart<'a> {
    pub(super) resources: Vec<SlicedResource<'a>>,
    pub(super) providers: AwsProviderBlocks,
    /// What the emulator makes up for the earlier resources, by the key that the later ones find it under.
    pub(super) known: BTreeMap<String, Value>,
}

pub(super) fn is_in_aws(change: &Change) -> bool {
    is_aws_at(&change.provider)
}

/// Whether the plan creates, updates or destroys anything in AWS.
pub fn changes_aws(plan: &Plan) -> bool {
    plan.changes().iter().any(|change| is_in_aws(change) && change.phases().next().is_some())
}

/// A resource that cannot be rebuilt is left out, with those that need what it would make.
pub(super) fn rebuild<'a>(plan: &'a Plan, graph: &Graph, notes: &mut SliceNotes) -> AwsPart<'a> {
    let mut providers = AwsProviderBlocks::of(plan);
    let mut changes = select::select(plan, &providers.roles());
    loop {
        let (mut part, mut remarks, mut left_out) = (AwsPart::default(), Vec::new(), HashSet::new());
        let (mut references, mut placeholders) = (References::new(plan, graph, &changes), Placeholders::default());
        for (index, change) in changes.iter().enumerate() {
            let mut arguments = AwsArguments::new(plan, change, &mut references, &mut placeholders);
            match resources_of(change, index, &mut arguments, &providers.alias_of(plan, change)) {
                Some(resources) => part.resources.extend(resources),
                None => left_out.extend([index]),
            }
            remarks.extend(arguments.remarks.into_iter().map(|remark| (change.address.as_str(), remark)));
        }
        if left_out.is_empty() {
            for (address, remark) in remarks {
                notes.made_up(address, remark);
            }
            order_earlier_apply(plan, &mut part.resources);
            return AwsPart { known: references.known, providers, ..part };
        }
        changes =
            changes.into_iter().enumerate().filter(|(index, _)| !left_out.contains(index)).map(|(_, it)| it).collect();
    }
}

/// The name of the resource that has the resource at `index` before the change, or after it.
fn name_of(change: &Change, index: usize, side: Side) -> String {
    let (block, is_made) = (change.block(), side == Side::After && change.action.creates());
    format!("{}_aws{index}{}", block.rsplit('.').next().unwrap_or_default(), if is_made { "_new" } else { "" })
}

fn resources_of<'a>(
    change: &'a Change,
    index: usize,
    arguments: &mut AwsArguments<'_, '_>,
    alias: &str,
) -> Option<Vec<SlicedResource<'a>>> {
    let mut form = |side| {
        let mut body = arguments.of(side)?;
        body["provider"] = json!(format!("aws.{alias}"));
        Some(SlicedSide { body, claim: None })
    };
    let mut resources = Vec::new();
    for &role in SlicedAction::all_of(change) {
        let name = name_of(change, index, if role == SlicedAction::Create { Side::After } else { Side::Before });
        let before = if role == SlicedAction::Create { None } else { Some(form(Side::Before)?) };
        let after =
            if matches!(role, SlicedAction::Destroy | SlicedAction::Forget) { None } else { Some(form(Side::After)?) };
        resources.push(SlicedResource { before, after, ..SlicedResource::new(change, name, role) });
    }
    Some(resources)
}

/// As the state has it, which also knows of `depends_on`.
fn order_earlier_apply(plan: &Plan, resources: &mut [SlicedResource<'_>]) {
    let mut existing: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for resource in resources.iter().filter(|resource| resource.before.is_some()) {
        existing.entry(resource.change.block()).or_default().push(resource.block());
    }
    for resource in resources {
        let needed = plan
            .stored_dependencies(&resource.change.address)
            .iter()
            .filter(|block| **block != resource.change.block());
        resource.origin = PriorOrigin::Applied {
            follows: needed.filter_map(|block| existing.get(block)).flatten().cloned().collect(),
        };
    }
}
