//! AWS resources in the next plan. The emulator does not give back all that it is told, which is no race.

use std::collections::BTreeMap;

use applyrace_model::json::entries;
use serde_json::Value;

use super::Drift;
use super::plan::{Plan, Setting, actions, text};
use super::planned::Key;

pub(super) fn is_emulated(resource: &Value) -> bool {
    text(&resource["provider_name"]).ends_with("/aws")
}

/// What would change only since something unsettled would, is the emulator's doing too.
pub(super) fn add_consequences(drift: &mut Drift, next: &Plan<'_>) {
    if drift.from_emulator.is_empty() {
        return;
    }
    let is_as_written = |address: &str| {
        let mut changing = next.changing().filter(|resource| resource["address"] == address);
        next.stored(address).is_none() && changing.any(|resource| actions(resource) != ["create"])
    };
    drift.from_emulator.extend(drift.from_cluster.extract_if(.., |it| is_as_written(&it.address)));
}

/// The orders can be compared by these where `ignore_changes` keeps a difference out of the plan.
pub(super) fn settings(applied: &Plan<'_>, next: &Plan<'_>) -> BTreeMap<String, BTreeMap<String, String>> {
    let mut all = BTreeMap::new();
    for (address, resource) in next.prior.iter().filter(|(_, it)| is_emulated(it) && it["mode"] == "managed") {
        let Some(planned) = applied.resource_change(address) else { continue };
        let mut settings = BTreeMap::new();
        for (name, live) in entries(&resource["values"]) {
            let is_known = !has_mark(&planned["change"]["after_unknown"][name]);
            if is_known && applied.setting(planned, &[Key::name(name)]) != Setting::Unset {
                let shown = live.as_str().map_or_else(|| live.to_string(), str::to_owned);
                let shown =
                    match (has_mark(&resource["sensitive_values"][name]), planned["change"]["after"][name] == *live) {
                        (false, _) => shown,
                        (true, true) => "the secret that was planned".to_owned(),
                        (true, false) => "another secret".to_owned(),
                    };
                settings.insert(name.clone(), shown);
            }
        }
        all.insert((*address).to_owned(), settings);
    }
    all
}

/// A shorter value could be a part of any text by chance.
const MIN_GENERATED_CHARS: usize = 8;

/// The emulator hands out ids and keys in the order in which it is asked, so they differ between two right orders.
pub(super) fn generated(applied: &Plan<'_>, next: &Plan<'_>) -> Vec<(String, String)> {
    let mut generated = Vec::new();
    for (address, resource) in next.prior.iter().filter(|(_, it)| is_emulated(it) && it["mode"] == "managed") {
        let Some(planned) = applied.resource_change(address) else { continue };
        for (name, live) in entries(&resource["values"]) {
            if let Some(value) = live.as_str()
                && value.len() >= MIN_GENERATED_CHARS
                && planned["change"]["after_unknown"][name] == true
            {
                generated.push((value.to_owned(), format!("{address}.{name}")));
            }
        }
    }
    generated.sort_by(|(one, its_name), (other, name)| other.len().cmp(&one.len()).then(its_name.cmp(name)));
    generated
}

fn has_mark(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(has_mark),
        Value::Object(entries) => entries.values().any(has_mark),
        other => *other == true,
    }
}
