//! Says what a write did to an object, for the one trial that is shown to the user.

use std::collections::BTreeMap;

use applyrace_model::json::{entries, is_terminating};
use applyrace_model::known;
use applyrace_reports::FieldChange;
use serde_json::Value;

use crate::api::Description;
use crate::history::{Exchange, HIDDEN, Write};

/// What the server makes up anew each time, and so differs between two runs with one seed.
/// The first two are from Terraform's state, and the next two from helm's records.
const VOLATILE: [&str; 20] = [
    "resource_version",
    "serial",
    "createdAt",
    "modifiedAt",
    "uid",
    "resourceVersion",
    "generation",
    "managedFields",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "lastTransitionTime",
    "lastUpdateTime",
    "clusterIP",
    "clusterIPs",
    "nodePort",
    "healthCheckNodePort",
    "observedGeneration",
    "controller-uid",
    "batch.kubernetes.io/controller-uid",
];
const MAX_CHANGES: usize = 40;
const MAX_VALUE_CHARS: usize = 2000;

/// `fields` are those that the request wrote.
pub(super) fn describe(fields: &[String], exchange: &Exchange) -> Description {
    let Some(Write { before, after, .. }) = exchange.writes.first() else { return Description::default() };
    if exchange.object.name.is_none() {
        return Description { effect: format!("deletes {}", exchange.writes.len()), changes: Vec::new() };
    }
    let changes = differences(before, after, exchange.object.is(&known::SECRET));
    let effect = match (before.is_null(), after.is_null()) {
        (true, true) => String::new(),
        (true, _) => "creates it".to_owned(),
        (_, true) => "deletes it".to_owned(),
        _ if is_terminating(after) && !is_terminating(before) => "starts its deletion".to_owned(),
        _ if changes.is_empty() => unchanged(fields),
        _ => summary(&changes),
    };
    Description { effect, changes }
}

fn short(path: &str) -> &str {
    path.strip_prefix("data.").unwrap_or(path)
}

fn unchanged(fields: &[String]) -> String {
    match fields {
        [] => "changes nothing".to_owned(),
        _ => format!("sets {}, as it was", fields.iter().map(|field| short(field)).collect::<Vec<_>>().join(", ")),
    }
}

fn summary(changes: &[FieldChange]) -> String {
    const NAMED: usize = 3;
    let phrase = |change: &FieldChange| {
        format!("{} {}", if change.after.is_some() { "sets" } else { "removes" }, short(&change.path))
    };
    let more = (changes.len() > NAMED).then(|| "and more".to_owned());
    changes.iter().take(NAMED).map(phrase).chain(more).collect::<Vec<_>>().join(", ")
}

fn differences(before: &Value, now: &Value, is_secret: bool) -> Vec<FieldChange> {
    let mut fields: BTreeMap<String, [Option<String>; 2]> = BTreeMap::new();
    for (side, object) in [before, now].into_iter().enumerate() {
        flatten("", &steady(object), &mut |path, text| fields.entry(path).or_default()[side] = Some(text));
    }
    fields.retain(|path, [before, after]| {
        before != after && !["apiVersion", "kind", "metadata.name", "metadata.namespace"].contains(&path.as_str())
    });
    // An annotation of a Secret can hold a copy of all of it.
    let show = |text: Option<String>| text.map(|text| if is_secret { HIDDEN.to_owned() } else { clip(text) });
    fields
        .into_iter()
        .take(MAX_CHANGES)
        .map(|(path, [before, after])| FieldChange { path, before: show(before), after: show(after) })
        .collect()
}

/// A long value is left out whole: the part of it that was cut could be half of a secret.
fn clip(text: String) -> String {
    if text.chars().count() > MAX_VALUE_CHARS { format!("({} bytes)", text.len()) } else { text }
}

/// Without what differs between two runs with one seed.
pub(crate) fn steady(value: &Value) -> Value {
    match value {
        Value::Object(_) => entries(value)
            .filter(|(key, _)| !VOLATILE.contains(&key.as_str()))
            .map(|(key, v)| (key.clone(), steady(v)))
            .collect(),
        Value::Array(items) => items.iter().map(steady).collect(),
        _ => value.clone(),
    }
}

fn flatten(path: &str, value: &Value, leaf: &mut impl FnMut(String, String)) {
    match value {
        Value::Null => {}
        Value::Object(map) => map.iter().for_each(|(key, v)| {
            flatten(&if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, v, leaf)
        }),
        Value::String(text) => leaf(path.to_owned(), text.clone()),
        _ => leaf(path.to_owned(), value.to_string()),
    }
}
