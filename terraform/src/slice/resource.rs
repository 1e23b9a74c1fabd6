//! The rebuilt resources, each with at most one operation.

use std::collections::BTreeSet;

use applyrace_model::ObjectId;
use serde_json::Value;

use super::body::manifest_in;
use crate::object::{self, needs};
use crate::plan::{Action, Change, Chart, Claim, Extent, GraphPhase, Side};

/// What the change does to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SlicedAction {
    Create,
    Update,
    Destroy,
    Forget,
    Keep,
}

/// How a resource gets into the prior state.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum PriorOrigin {
    /// `before` applies it, after these blocks.
    Applied { follows: Vec<String> },
    /// Another resource makes its object, so `after` imports it.
    Imported { id: String },
}

/// A resource on one side of the change.
#[derive(Debug)]
pub(super) struct SlicedSide {
    pub(super) body: Value,
    /// Nothing if its name is generated.
    pub(super) claim: Option<Claim>,
}

#[derive(Debug)]
pub(super) struct SlicedResource<'a> {
    pub(super) change: &'a Change,
    pub(super) resource_type: String,
    pub(super) name: String,
    pub(super) role: SlicedAction,
    pub(super) before: Option<SlicedSide>,
    pub(super) after: Option<SlicedSide>,
    pub(super) origin: PriorOrigin,
    /// The entries of the resource's `ignore_changes`.
    pub(super) ignored: BTreeSet<String>,
}

impl SlicedAction {
    pub(super) fn phase(self) -> Option<GraphPhase> {
        match self {
            Self::Create | Self::Update => Some(GraphPhase::Apply),
            Self::Destroy => Some(GraphPhase::Destroy),
            Self::Forget | Self::Keep => None,
        }
    }

    pub(super) fn all_of(change: &Change) -> &'static [Self] {
        match change.action {
            Action::NoOp => &[Self::Keep],
            Action::Create => &[Self::Create],
            Action::Update => &[Self::Update],
            Action::Delete => &[Self::Destroy],
            Action::DeleteThenCreate | Action::CreateThenDelete => &[Self::Destroy, Self::Create],
            Action::Forget => &[Self::Forget],
            Action::ForgetAndCreate => &[Self::Forget, Self::Create],
        }
    }
}

impl SlicedSide {
    pub(super) fn new(resource_type: &str, body: Value) -> Self {
        Self { claim: claim_of(resource_type, &body), body }
    }
}

impl<'a> SlicedResource<'a> {
    /// One with no sides yet.
    pub(super) fn new(change: &'a Change, name: String, role: SlicedAction) -> Self {
        let (resource_type, origin) = (change.resource_type.clone(), PriorOrigin::Applied { follows: Vec::new() });
        Self { change, resource_type, name, role, before: None, after: None, origin, ignored: BTreeSet::new() }
    }

    pub(super) fn block(&self) -> String {
        format!("{}.{}", self.resource_type, self.name)
    }

    /// Returns the resource's address in the plan of `after`.
    pub(super) fn address(&self) -> String {
        if self.role == SlicedAction::Destroy { format!("{}[0]", self.block()) } else { self.block() }
    }

    pub(super) fn bodies(&self) -> impl Iterator<Item = &Value> {
        self.before.iter().chain(&self.after).map(|form| &form.body)
    }

    /// Returns the resource's claim before the change, or else after it. Both are on one object.
    pub(super) fn claim(&self) -> Option<&Claim> {
        self.before.as_ref().or(self.after.as_ref())?.claim.as_ref()
    }

    /// For a release: what its chart has on one of the resource's sides.
    pub(super) fn chart(&self, side: Side) -> Option<&'a Chart> {
        let form = if side == Side::Before { &self.before } else { &self.after };
        if form.is_some() { self.change.chart(side) } else { None }
    }

    /// The objects of its charts.
    pub(super) fn contents(&self) -> impl Iterator<Item = &'a ObjectId> {
        [Side::Before, Side::After].into_iter().filter_map(|side| self.chart(side)).flat_map(|chart| &chart.objects)
    }

    /// What controllers tie its objects to.
    pub(super) fn needs(&self) -> Vec<ObjectId> {
        let charts = [Side::Before, Side::After].into_iter().filter_map(|side| self.chart(side));
        let mut all: Vec<ObjectId> = charts.flat_map(|chart| chart.needs.clone()).collect();
        for (claim, body) in self.claim().into_iter().flat_map(|claim| self.bodies().map(move |body| (claim, body))) {
            all.extend(needs::of(&claim.object, manifest_in(&self.resource_type, body).as_ref().unwrap_or(body)));
        }
        all
    }

    /// Whether it makes its object, and does not only apply fields to it.
    pub(super) fn is_whole(&self) -> bool {
        self.claim().is_none_or(|claim| claim.extent == Extent::Whole)
    }
}

/// By the rebuilt names, which differ from the user's where those are sensitive.
fn claim_of(resource_type: &str, body: &Value) -> Option<Claim> {
    let change = Change {
        replace_paths: Vec::new(),
        replace_reason: None,
        address: String::new(),
        resource_type: resource_type.to_owned(),
        action: Action::Delete,
        before: body.clone(),
        after: Value::Null,
        after_unknown: Value::Null,
        before_sensitive: Value::Null,
        after_sensitive: Value::Null,
        previous_address: None,
        importing: false,
        deposed: None,
        provider: String::new(),
        charts: None,
    };
    object::claims(&change, Side::Before).pop()
}
