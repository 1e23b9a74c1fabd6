//! What each step did, kept for the one trial that is shown to the user.

use std::collections::BTreeMap;
use std::sync::Arc;

use applyrace_reports::FieldChange;
use serde_json::Value;

use crate::gate::{Parked, Reply};
use crate::json::{entries, is_terminating};
use crate::server::{Target, known};

/// What the server makes up anew each time, and so differs between two runs with one seed.
/// The first two are from Terraform's state, and the next two from helm's records.
const VOLATILE: [&str; 20] = [
    "resource_version",
    "serial", "createdAt", "modifiedAt",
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Detail {
    Outcome,
    /// Costs a read before each write.
    History,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// For a program: the resource that the request most likely came from.
    pub(crate) label: String,
    pub(crate) is_write: bool,
    pub(crate) is_poll: bool,
    pub(crate) failure: Option<String>,
    /// "removes mapRoles"; empty for a read.
    pub(crate) effect: String,
    pub(crate) changes: Vec<FieldChange>,
}

impl Record {
    pub(super) fn new(
        parked: &Parked,
        reply: &Reply,
        before: Option<&Value>,
        changed: &[(Target, Arc<Value>)],
    ) -> Self {
        let target = &parked.request.target;
        let mut record = Self {
            is_write: parked.request.is_write(),
            is_poll: parked.sending.is_poll || !parked.sending.repeats.is_empty(),
            label: parked.sending.label.clone(),
            failure: reply.failure(),
            ..Self::default()
        };
        let (Some(before), Some((_, now))) = (before, changed.first()) else { return record };
        if target.name.is_none() {
            record.effect = format!("deletes {}", changed.len());
            return record;
        }
        record.changes = differences(before, now, target.is(&known::SECRET));
        record.effect = match (before.is_null(), now.is_null()) {
            (true, true) => String::new(),
            (true, _) => "creates it".to_owned(),
            (_, true) => "deletes it".to_owned(),
            _ if is_terminating(now) && !is_terminating(before) => "starts its deletion".to_owned(),
            _ if record.changes.is_empty() => unchanged(&parked.name.fields),
            _ => summary(&record.changes),
        };
        record
    }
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
    let show =
        |text: Option<String>| text.map(|text| if is_secret { crate::redact::HIDDEN.to_owned() } else { clip(text) });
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

pub(super) fn steady(value: &Value) -> Value {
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
