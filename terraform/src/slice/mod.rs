//! Cuts the Kubernetes and AWS parts out of a plan, and rebuilds them as two configurations that need no cloud.
//!
//! Every rebuilt resource has at most one operation, so a replacement becomes one resource that is destroyed and
//! another that is created. That leaves Terraform no order of its own to add.

mod aws;
mod body;
mod clusters;
mod invent;
mod limits;
mod namesakes;
mod notes;
mod order;
mod owners;
mod placeholders;
mod rebuild;
mod releases;
mod render;
mod resource;
mod schema;
mod select;
mod setup;
mod unraced;
mod values;

use std::collections::BTreeMap;

use serde_json::Value;

use self::aws::AwsPart;
pub use self::aws::{changes_aws, prune};
use self::notes::SliceNotes;
pub use self::render::MAIN;
use crate::check;
use crate::graph::Graph;
use crate::input::Error;
use crate::plan::Plan;

/// The part of a plan that can run here. No field holds a sensitive value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    /// Files by relative path. Applying them makes the prior state.
    pub before: BTreeMap<String, String>,
    /// Planned against that state, with a refresh, these give the plan's operations in the graph's order.
    pub after: BTreeMap<String, String>,
    /// Manifests that the slice presupposes and does not create, in the order to apply them.
    pub setup: Vec<Value>,
    /// The user's address for each generated one. The `terraform_data` resources that carry order have none.
    pub addresses: BTreeMap<String, String>,
    /// The custom kinds that the slice uses and whose definitions are not in the plan.
    pub undefined_kinds: Vec<CustomKind>,
    /// The changes that are not in the slice, and of which too little is known to say that they do not bear on it.
    pub left_out: Vec<String>,
    /// What was replaced, assumed or supplied.
    pub made_up: Vec<String>,
    /// What could collide, and was not raced in full. With any, the plan cannot be called safe.
    pub unjudged: Vec<String>,
}

/// What a slice is to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parts {
    /// What faces a cluster, and nothing else.
    Kubernetes,
    /// The AWS resources too, as far as they can be rebuilt.
    WithAws,
}

/// A kind that a cluster serves only once it has a definition.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CustomKind {
    /// Such as `cert-manager.io`.
    pub group: String,
    /// Such as `Certificate`.
    pub kind: String,
}

/// Cuts the slice. Both configurations are empty if nothing can be raced.
///
/// # Errors
///
/// If `graph` is not the graph of `plan`.
pub fn slice(plan: &Plan, graph: &Graph, parts: Parts) -> Result<Slice, Error> {
    let report = check::check(plan, Some(graph))?;
    let mut notes = SliceNotes::default();
    let changes = select::select(plan, graph, &mut notes);
    limits::note(&changes, &mut notes);
    let mut aws = if parts == Parts::WithAws { aws::rebuild(plan, graph, &mut notes) } else { AwsPart::default() };
    let mut in_aws = std::mem::take(&mut aws.resources);
    if in_aws.iter().all(|resource| resource.role.phase().is_none()) {
        (aws, in_aws) = Default::default();
    }
    let rebuilt = in_aws.iter().map(|resource| resource.change.address.as_str()).collect();
    unraced::note(plan, graph, &report, &rebuilt, &mut notes);
    let mut resources = rebuild::rebuild(plan, &changes, &mut notes);
    let mut slice = Slice::default();
    if resources.iter().chain(&in_aws).any(|resource| select::is_changed(resource.change)) {
        let mut definitions = setup::take_definitions(&mut resources, &mut notes);
        definitions.extend(releases::definitions(plan, &resources));
        slice.setup = setup::presupposed(&mut resources, &mut notes);
        owners::arrange(plan, &mut resources, &mut notes);
        releases::arrange(&mut resources);
        slice.undefined_kinds = setup::undefined_kinds(&resources, &definitions, &mut notes);
        slice.setup.extend(definitions);
        resources.append(&mut in_aws);
        (slice.before, slice.after) = render::render(&resources, &aws, &order::contract(graph, &resources));
        slice.addresses =
            resources.iter().map(|resource| (resource.address(), resource.change.address.clone())).collect();
    } else if !notes.has_unjudged() {
        unraced::note_all(plan, &mut notes);
    }
    (slice.left_out, slice.made_up, slice.unjudged) = notes.sentences();
    Ok(slice)
}
