//! Says what a write did to an object, for the one trial that is shown to the user.

use std::collections::BTreeMap;

use applyrace_engine::api::Description;
use applyrace_engine::history::{Exchange, HIDDEN, Write};
use applyrace_model::json::is_terminating;
use applyrace_model::known;
use applyrace_reports::FieldChange;
use serde_json::Value;

use super::fields::shown;

const MAX_CHANGES: usize = 40;
const MAX_VALUE_CHARS: usize = 2000;

/// `fields` are those that the request wrote.
pub(super) fn describe(fields: &[String], exchange: &Exchange) -> Description {
    let own = || exchange.writes.iter().filter(|write| write.object.kind == exchange.object.kind);
    let Some(Write { before, after, .. }) = own().next() else { return Description::default() };
    if exchange.object.name.is_none() {
        return Description { effect: format!("deletes {}", own().count()), changes: Vec::new() };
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
        for (path, text) in shown(object) {
            fields.entry(path).or_default()[side] = Some(text);
        }
    }
    fields.retain(|_, [before, after]| before != after);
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
