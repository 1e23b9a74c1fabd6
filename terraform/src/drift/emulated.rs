//! AWS resources in the next plan. The emulator does not give back all that it is told, which is no race.

use std::collections::BTreeMap;

use applyrace_model::json::entries;
use applyrace_model::providers::is_aws_at;

use super::Drift;
use super::lookup::{AttributeSource, IndexedPlan};
use super::values::PathStep;
use crate::object::marked::has_mark;
use crate::plan::state::PriorResource;
use crate::plan::{Action, Change};

/// A shorter value could be a part of any text by chance.
const MIN_GENERATED_CHARS: usize = 8;

/// Blames the emulator for a resource that would change only because one of the emulator's resources would.
pub(super) fn add_consequences(drift: &mut Drift, next: &IndexedPlan<'_>) {
    if drift.from_emulator.is_empty() {
        return;
    }
    let is_as_written = |address: &str| {
        let mut changing = next.changing().filter(|resource| resource.address == address);
        next.stored(address).is_none() && changing.any(|resource| resource.action != Action::Create)
    };
    drift.from_emulator.extend(drift.from_cluster.extract_if(.., |it| is_as_written(&it.address)));
}

/// Returns each AWS resource as the next plan found it, with its change in the applied plan.
fn applied_resources<'a>(applied: &IndexedPlan<'a>, next: &IndexedPlan<'a>) -> Vec<(&'a PriorResource, &'a Change)> {
    let emulated = next.prior.values().filter(|resource| is_aws_at(&resource.provider) && resource.is_managed);
    emulated.filter_map(|resource| Some((*resource, applied.change(&resource.address)?))).collect()
}

/// Returns the live value of each configured argument. Two orders can be compared by these values even where
/// `ignore_changes` keeps a difference out of the plan.
pub(super) fn settings<'a>(
    applied: &IndexedPlan<'a>,
    next: &IndexedPlan<'a>,
) -> BTreeMap<String, BTreeMap<String, String>> {
    let mut all = BTreeMap::new();
    for (resource, planned) in applied_resources(applied, next) {
        let (values, sensitive) = (resource.values.parse(), resource.sensitive_values.parse());
        let mut settings = BTreeMap::new();
        for (name, live) in entries(&values) {
            if has_mark(&planned.after_unknown[name])
                || applied.configured(planned, &[PathStep::name(name)]) == AttributeSource::Unset
            {
                continue;
            }
            let shown = if !has_mark(&sensitive[name]) {
                live.as_str().map_or_else(|| live.to_string(), str::to_owned)
            } else if planned.after[name] == *live {
                "the secret that was planned".to_owned()
            } else {
                "another secret".to_owned()
            };
            settings.insert(name.clone(), shown);
        }
        all.insert(resource.address.clone(), settings);
    }
    all
}

/// Returns the ids and keys that the emulator picked. It hands them out in the order in which it is asked, so they
/// differ between two right orders.
pub(super) fn generated<'a>(applied: &IndexedPlan<'a>, next: &IndexedPlan<'a>) -> Vec<(String, String)> {
    let mut generated = Vec::new();
    for (resource, planned) in applied_resources(applied, next) {
        for (name, live) in entries(&resource.values.parse()) {
            if let Some(value) = live.as_str()
                && value.len() >= MIN_GENERATED_CHARS
                && planned.after_unknown[name] == true
            {
                generated.push((value.to_owned(), format!("{}.{name}", resource.address)));
            }
        }
    }
    generated.sort_by(|(one, its_name), (other, name)| other.len().cmp(&one.len()).then(its_name.cmp(name)));
    generated
}
