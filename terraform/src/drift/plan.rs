//! Looking things up in the output of `show -json`.

use std::collections::HashMap;

use applyrace_model::providers;
use serde_json::Value;

use super::planned::{Key, Planned};

pub(super) struct Plan<'a> {
    pub(super) json: &'a Value,
    changes: HashMap<&'a str, &'a Value>,
    drift: HashMap<&'a str, &'a Value>,
    /// Resources and data sources as they were read while planning.
    pub(super) prior: HashMap<&'a str, &'a Value>,
}

/// What the configuration says about an attribute.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setting {
    /// It is left to the provider.
    Unset,
    /// Its expression refers to nothing else.
    SelfContained,
    /// It refers to something, or the plan does not say.
    Derived,
}

impl<'a> Plan<'a> {
    pub(super) fn new(json: &'a Value) -> Self {
        let by_address = |list: &'a Value| {
            let current = elements(list).filter(|resource| resource["deposed"].is_null());
            current.map(|resource| (text(&resource["address"]), resource))
        };
        let mut prior = HashMap::new();
        let mut modules = vec![&json["prior_state"]["values"]["root_module"]];
        while let Some(module) = modules.pop() {
            prior.extend(by_address(&module["resources"]));
            modules.extend(elements(&module["child_modules"]));
        }
        let (changes, drift) = (by_address(&json["resource_changes"]), by_address(&json["resource_drift"]));
        Self { json, changes: changes.collect(), drift: drift.collect(), prior }
    }

    /// The managed resources that the plan would touch.
    pub(super) fn changing(&self) -> impl Iterator<Item = &'a Value> {
        let resources = elements(&self.json["resource_changes"]);
        resources.filter(|resource| resource["mode"] != "data" && actions(resource) != ["no-op"])
    }

    pub(super) fn resource_change(&self, address: &str) -> Option<&'a Value> {
        self.changes.get(address).copied()
    }

    pub(super) fn change(&self, address: &str) -> Option<&'a Value> {
        self.changes.get(address).map(|resource| &resource["change"])
    }

    /// What the state held before the plan read the cluster, if that found a difference.
    pub(super) fn stored(&self, address: &str) -> Option<Planned> {
        self.drift.get(address).map(|resource| Planned::known(&resource["change"]["before"]))
    }

    pub(super) fn timestamp(&self) -> &str {
        text(&self.json["timestamp"])
    }

    /// Whether anything that this plan read from the cluster, and computed a change from, differs
    /// from what the `applied` plan saw or left.
    pub(super) fn builds_on_news(&self, applied: &Self) -> bool {
        let differs = |address: &str, resource: &Value, path: &[Key]| {
            let now = Planned::known(&resource["values"]);
            let earlier = if resource["mode"] == "data" {
                applied.prior.get(address).map_or(Planned::Unknown, |resource| Planned::known(&resource["values"]))
            } else {
                self.stored(address).unwrap_or_else(|| now.clone())
            };
            // The path may lead nowhere, as when it skips a block's index.
            let leads_somewhere = |length: &usize| *now.at(&path[..*length]) != Planned::Absent;
            let path = &path[..(0..=path.len()).rfind(leads_somewhere).unwrap_or_default()];
            earlier.at(path) != now.at(path)
        };
        let mut in_cluster = self.prior.iter().filter(|(_, resource)| faces_cluster(resource));
        in_cluster.any(|(address, resource)| {
            // The tool's list of relevant attributes misses some uses, so a data source always counts.
            resource["mode"] == "data" && differs(address, resource, &[])
                || elements(&self.json["relevant_attributes"]).any(|relevant| {
                    let named = text(&relevant["resource"]);
                    address.strip_prefix(named).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
                        && differs(
                            address,
                            resource,
                            &Vec::from_iter(elements(&relevant["attribute"]).map(Key::from_json)),
                        )
                })
        })
    }

    pub(super) fn setting(&self, resource: &Value, path: &[Key]) -> Setting {
        let Some(mut expressions) = self.expressions(resource) else { return Setting::Derived };
        for (position, key) in path.iter().enumerate() {
            expressions = match key {
                // The elements of a set of blocks are not in the configuration's order.
                Key::Index(_) if elements(expressions).count() > 1 => {
                    let is_set = |block: &Value| matches!(path.get(position + 1), Some(Key::Name(name)) if !block[name].is_null());
                    return if elements(expressions).any(is_set) { Setting::Derived } else { Setting::Unset };
                }
                Key::Index(_) => &expressions[0],
                Key::Name(name) => &expressions[name],
            };
            match expressions.as_object() {
                Some(expression) if expression.contains_key("references") => return Setting::Derived,
                Some(expression)
                    if matches!(key, Key::Name(_)) && expression.keys().all(|key| key == "constant_value") =>
                {
                    return Setting::SelfContained;
                }
                // A dynamic block is not shown.
                _ if expressions.is_null() && position + 1 < path.len() => return Setting::Derived,
                _ if expressions.is_null() => return Setting::Unset,
                _ => {}
            }
        }
        Setting::Derived
    }

    fn expressions(&self, resource: &Value) -> Option<&'a Value> {
        let mut module = &self.json["configuration"]["root_module"];
        for name in module_names(text(&resource["module_address"])) {
            module = &module["module_calls"][name]["module"];
        }
        let mut blocks = elements(&module["resources"]);
        let block = blocks.find(|block| ["mode", "type", "name"].iter().all(|key| block[key] == resource[key]))?;
        Some(&block["expressions"])
    }
}

pub(super) fn actions(resource: &Value) -> Vec<&str> {
    elements(&resource["change"]["actions"]).map(text).collect()
}

pub(super) fn faces_cluster(resource: &Value) -> bool {
    let provider = text(&resource["provider_name"]).rsplit('/').next().unwrap_or_default();
    provider != "terraform" && !providers::stays_here(provider)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The `a` and `b` of `module.a["x.y"].module.b`.
fn module_names(address: &str) -> impl Iterator<Item = &str> {
    let calls = address.strip_prefix("module.").into_iter().flat_map(|calls| calls.split(".module."));
    calls.filter_map(|call| call.split('[').next())
}
