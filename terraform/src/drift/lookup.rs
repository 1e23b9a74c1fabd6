//! Finds a plan's resources by address, and tells what their values were computed from.

use std::collections::HashMap;

use applyrace_model::json::items;
use applyrace_model::providers;
use serde_json::Value;

use super::values::{PathStep, are_same, is_absent, part_at};
use crate::object::marked::Attribute;
use crate::plan::state::PriorResource;
use crate::plan::{Action, Change, Plan};

/// A plan with its resources indexed by address.
pub(super) struct IndexedPlan<'a> {
    pub(super) plan: &'a Plan,
    changes: HashMap<&'a str, &'a Change>,
    stored: HashMap<&'a str, Value>,
    /// The resources and data sources as they were read while planning.
    pub(super) prior: HashMap<&'a str, &'a PriorResource>,
}

/// What the configuration says about an attribute.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AttributeSource {
    /// The attribute is left to the provider.
    Unset,
    /// The attribute's expression refers to nothing else.
    SelfContained,
    /// The expression refers to something, or the plan does not say.
    Derived,
}

impl<'a> IndexedPlan<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let current = plan.changes().iter().filter(|change| change.deposed.is_none());
        Self {
            plan,
            changes: current.map(|change| (change.address.as_str(), change)).collect(),
            stored: plan.drifted().iter().map(|it| (it.address.as_str(), it.stored.parse())).collect(),
            prior: plan.prior_state().iter().map(|resource| (resource.address.as_str(), resource)).collect(),
        }
    }

    /// Returns the managed resources that the plan would touch.
    pub(super) fn changing(&self) -> impl Iterator<Item = &'a Change> {
        self.plan.changes().iter().filter(|change| change.action != Action::NoOp)
    }

    pub(super) fn change(&self, address: &str) -> Option<&'a Change> {
        self.changes.get(address).copied()
    }

    /// Returns what the state held before the plan read the cluster, if that found a difference.
    pub(super) fn stored(&self, address: &str) -> Option<Attribute<'_>> {
        self.stored.get(address).map(Attribute::unmarked)
    }

    /// Whether this plan read something from the cluster, and computed a change from it, that differs from what the
    /// `applied` plan saw or left.
    pub(super) fn uses_changed_values(&self, applied: &Self) -> bool {
        let mut in_cluster = self.prior.values().filter(|resource| faces_cluster(&resource.provider));
        in_cluster.any(|resource| self.uses_changed_values_of(resource, applied))
    }

    fn uses_changed_values_of(&self, resource: &PriorResource, applied: &Self) -> bool {
        let address = resource.address.as_str();
        if resource.is_data {
            // The tool's list of relevant attributes misses some uses, so all of a data source counts.
            let Some(earlier) = applied.prior.get(address) else { return true };
            return !are_same(
                Attribute::unmarked(&earlier.values.parse()),
                Attribute::unmarked(&resource.values.parse()),
            );
        }
        let Some(earlier) = self.stored(address) else { return false };
        let values = resource.values.parse();
        let now = Attribute::unmarked(&values);
        let is_named =
            |named: &str| address.strip_prefix(named).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
        self.plan.relevant_attributes().iter().filter(|relevant| is_named(&relevant.resource)).any(|relevant| {
            let path = Vec::from_iter(items(&relevant.attribute.parse()).iter().map(PathStep::from_json));
            // The path may lead nowhere, as when it skips a block's index.
            let leads_somewhere = |length: &usize| !is_absent(part_at(now, &path[..*length]));
            let path = &path[..(0..=path.len()).rfind(leads_somewhere).unwrap_or_default()];
            !are_same(part_at(earlier, path), part_at(now, path))
        })
    }

    pub(super) fn configured(&self, resource: &Change, path: &[PathStep]) -> AttributeSource {
        let Some(block) = self.plan.configuration().resource(&resource.block()) else {
            return AttributeSource::Derived;
        };
        let mut expressions = &block.expressions;
        for (position, key) in path.iter().enumerate() {
            expressions = match key {
                // The elements of a set of blocks are not in the configuration's order.
                PathStep::Index(_) if items(expressions).len() > 1 => {
                    let is_set = |block: &Value| matches!(path.get(position + 1), Some(PathStep::Name(name)) if !block[name].is_null());
                    return if items(expressions).iter().any(is_set) {
                        AttributeSource::Derived
                    } else {
                        AttributeSource::Unset
                    };
                }
                PathStep::Index(_) => &expressions[0],
                PathStep::Name(name) => &expressions[name],
            };
            match expressions.as_object() {
                Some(expression) if expression.contains_key("references") => return AttributeSource::Derived,
                Some(expression)
                    if matches!(key, PathStep::Name(_)) && expression.keys().all(|key| key == "constant_value") =>
                {
                    return AttributeSource::SelfContained;
                }
                // A plan does not show a dynamic block.
                _ if expressions.is_null() && position + 1 < path.len() => return AttributeSource::Derived,
                _ if expressions.is_null() => return AttributeSource::Unset,
                _ => {}
            }
        }
        AttributeSource::Derived
    }
}

/// Whether the provider at this source address keeps objects outside the state and this machine.
pub(super) fn faces_cluster(provider: &str) -> bool {
    let name = provider.rsplit('/').next().unwrap_or_default();
    name != "terraform" && !providers::stays_here(name)
}
