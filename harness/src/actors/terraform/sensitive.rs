//! Finds the values that Terraform calls sensitive.

use std::borrow::Cow;

use applyrace_engine::history::Redactor;
use applyrace_model::json::{entries, items, remove, text};
use applyrace_model::providers::is_in_aws;
use applyrace_terraform::{Plan, Side, object};
use serde_json::Value;

const NAME_ENDINGS: [&str; 8] = ["name", "prefix", "arn", "url", "bucket", "role", "user", "group"];

pub(crate) fn hide_in_plan(redactor: &Redactor, plan: &Plan) {
    for change in plan.changes() {
        hide_marked(redactor, &without_own_namespace(&change.before), &change.before_sensitive);
        hide_marked(redactor, &without_own_namespace(&change.after), &change.after_sensitive);
    }
    // A step in AWS is named after the objects that its call names.
    for change in plan.changes().iter().filter(|change| is_in_aws(&change.resource_type)) {
        let sides = [(&change.before, &change.before_sensitive), (&change.after, &change.after_sensitive)];
        for (values, marks) in sides {
            let names = entries(values).filter(|(key, _)| NAME_ENDINGS.iter().any(|ending| key.ends_with(ending)));
            for (_, name) in names.filter(|(key, _)| marks[key] == true) {
                let name = text(name).trim_start_matches('/');
                let own = if name.starts_with("arn:") { name.rsplit(['/', ':']).next().unwrap_or(name) } else { name };
                redactor.hide(own);
                redactor.hide_as_name(own);
            }
        }
    }
    let claims =
        plan.changes().iter().flat_map(|change| [Side::Before, Side::After].map(|side| object::claims(change, side)));
    for claim in claims.flatten().filter(|claim| claim.sensitive) {
        for name in claim.object.name.iter().chain(&claim.object.namespace) {
            redactor.hide_as_name(name);
        }
    }
}

/// A token's Secret names its own namespace, which is no secret.
fn without_own_namespace(resource: &Value) -> Cow<'_, Value> {
    let mut resource = Cow::Borrowed(resource);
    if resource["type"] == "kubernetes.io/service-account-token" && resource["data"]["namespace"].is_string() {
        remove(&mut resource.to_mut()["data"], "namespace");
    }
    resource
}

/// `marks` is shaped like `value`, with `true` for what is sensitive.
fn hide_marked(redactor: &Redactor, value: &Value, marks: &Value) {
    if *marks == true {
        redactor.hide_all(value);
    }
    for (key, marks) in entries(marks) {
        hide_marked(redactor, &value[key], marks);
    }
    for (index, marks) in items(marks).iter().enumerate() {
        hide_marked(redactor, &value[index], marks);
    }
}

/// A state has the values that an apply made up, such as a random password.
pub(crate) fn hide_in_state(redactor: &Redactor, state: &Value) {
    for instance in items(&state["resources"]).iter().flat_map(|resource| items(&resource["instances"])) {
        let attributes = without_own_namespace(&instance["attributes"]);
        for path in items(&instance["sensitive_attributes"]) {
            redactor.hide_all(items(path).iter().fold(&*attributes, |value, part| {
                let key = if part["type"] == "index" { &part["value"]["value"] } else { &part["value"] };
                key.as_u64().map_or(&value[text(key)], |index| &value[index as usize])
            }));
        }
    }
}
