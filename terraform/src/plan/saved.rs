//! Reads the file that `plan -out` saves. `show -json` would need the root's providers, backend and credentials.
//!
//! The file is a zip archive. Its `tfplan` is the message `Plan` of the tools' `planfile.proto`, and its `tfstate` is the
//! state after the refresh, which has the results of the data sources.

use std::collections::BTreeMap;
use std::io::Cursor;

use applyrace_model::json::{items, text};
use applyrace_model::{msgpack, protobuf};
use bytes::Bytes;
use serde_json::Value;

use super::Action;
use super::real::{MarkedJson, PlanContents, operation_name};
use crate::input::{self, Problem};

/// Both tools have written this version of the message since Terraform 0.12.
const FORMAT: u64 = 3;

/// The numbers of the fields that are read, by their messages.
mod field {
    // Plan
    pub const VERSION: u32 = 1;
    pub const VARIABLES: u32 = 2;
    pub const RESOURCE_CHANGES: u32 = 3;
    pub const OUTPUT_CHANGES: u32 = 4;
    pub const ERRORED: u32 = 20;
    // An entry of a map
    pub const KEY: u32 = 1;
    pub const VALUE: u32 = 2;
    // ResourceInstanceChange
    pub const DEPOSED_KEY: u32 = 7;
    pub const CHANGE: u32 = 9;
    pub const ADDRESS: u32 = 13;
    // OutputChange
    pub const OUTPUT_CHANGE: u32 = 2;
    pub const IS_SENSITIVE: u32 = 3;
    // Change
    pub const ACTION: u32 = 1;
    pub const VALUES: u32 = 2;
    pub const AFTER_SENSITIVE_PATHS: u32 = 4;
    // Path, and its Step
    pub const STEPS: u32 = 1;
    pub const ATTRIBUTE_NAME: u32 = 1;
    pub const ELEMENT_KEY: u32 = 2;
    // DynamicValue
    pub const MSGPACK: u32 = 1;
}

pub(super) fn read(bytes: &[u8]) -> Result<PlanContents, Problem> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(|_| Problem::UnreadableArchive)?;
    let mut entry = |name: &str| input::read_all(archive.by_name(name).map_err(|_| Problem::UnreadableArchive)?);
    let (plan, state) = (Bytes::from(entry("tfplan")?), entry("tfstate")?);
    if (plan.len() + state.len()) as u64 > input::MAX_BYTES {
        return Err(Problem::TooLarge);
    } else if protobuf::number(&plan, field::VERSION) != FORMAT {
        return Err(Problem::UnreadableArchive);
    } else if protobuf::number(&plan, field::ERRORED) != 0 {
        return Err(Problem::Errored);
    }
    let state: Value = serde_json::from_slice(&state).map_err(|_| Problem::UnreadableArchive)?;

    let mut contents = PlanContents::default();
    for variable in protobuf::repeated(&plan, field::VARIABLES) {
        contents
            .variables
            .insert(protobuf::text(&variable, field::KEY), json(&protobuf::field(&variable, field::VALUE)));
    }
    for resource in protobuf::repeated(&plan, field::RESOURCE_CHANGES) {
        add_change(&mut contents, &resource);
    }
    for output in protobuf::repeated(&plan, field::OUTPUT_CHANGES) {
        let is_sensitive = protobuf::number(&output, field::IS_SENSITIVE) != 0;
        for value in protobuf::repeated(&protobuf::field(&output, field::OUTPUT_CHANGE), field::VALUES) {
            contents.note_secrets(&json(&value), &is_sensitive.into());
        }
    }
    for (_, MarkedJson { value, marks }) in instances(&state, "managed").chain(instances(&state, "data")) {
        contents.note_secrets(&value, &marks);
    }
    contents.look_ups = look_ups_in_state(&state);
    Ok(contents)
}

fn add_change(contents: &mut PlanContents, resource: &Bytes) {
    let (address, change) = (protobuf::text(resource, field::ADDRESS), protobuf::field(resource, field::CHANGE));
    let after = protobuf::repeated(&change, field::VALUES).last().map(|value| json(&value)).unwrap_or_default();
    let mut marks = Value::Null;
    for path in protobuf::repeated(&change, field::AFTER_SENSITIVE_PATHS) {
        let key = |step: Bytes| match protobuf::text(&step, field::ATTRIBUTE_NAME) {
            name if name.is_empty() => json(&protobuf::field(&step, field::ELEMENT_KEY)),
            name => name.into(),
        };
        mark(&mut marks, &after, protobuf::repeated(&path, field::STEPS).map(key));
    }
    contents.note_secrets(&after, &marks);

    let action = match protobuf::number(&change, field::ACTION) {
        // Doing nothing, and reading a data source, are no operations.
        0 | 2 => return,
        1 => Some(Action::Create),
        3 => Some(Action::Update),
        5 => Some(Action::Delete),
        6 => Some(Action::DeleteThenCreate),
        7 => Some(Action::CreateThenDelete),
        8 => Some(Action::Forget),
        _ => None,
    };
    if super::address::is_managed(&address) {
        let is_deposed = !protobuf::field(resource, field::DEPOSED_KEY).is_empty();
        contents.operations.insert(operation_name(&address, is_deposed), action);
    }
}

fn json(dynamic_value: &Bytes) -> Value {
    msgpack::to_json(&msgpack::unpacked(&protobuf::field(dynamic_value, field::MSGPACK)))
}

/// Marks what `path` leads to in `value`. Where a step cannot be followed, as into a set, all that holds it is marked.
fn mark(mut marks: &mut Value, mut value: &Value, path: impl Iterator<Item = Value>) {
    for step in path {
        if *marks == true {
            return;
        }
        match (value, step.as_u64(), step.as_str()) {
            (Value::Array(all), Some(index), _) if index < all.len() as u64 => {
                if marks.is_null() {
                    *marks = vec![Value::Null; all.len()].into();
                }
                (marks, value) = (&mut marks[index as usize], &all[index as usize]);
            }
            (Value::Object(_), _, Some(key)) => (marks, value) = (&mut marks[key], &value[key]),
            _ => break,
        }
    }
    *marks = true.into();
}

/// The result of each data source in a state file, by its address.
pub(crate) fn look_ups_in_state(state: &Value) -> BTreeMap<String, MarkedJson> {
    instances(state, "data").collect()
}

fn instances<'s>(state: &'s Value, mode: &'s str) -> impl Iterator<Item = (String, MarkedJson)> + 's {
    let resources = items(&state["resources"]).iter().filter(move |resource| resource["mode"] == mode);
    resources.flat_map(move |resource| {
        let module = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
        let prefix = if mode == "data" { "data." } else { "" };
        let block = format!("{module}{prefix}{}.{}", text(&resource["type"]), text(&resource["name"]));
        items(&resource["instances"]).iter().map(move |instance| {
            let (value, mut marks) = (without_types(&instance["attributes"]), Value::Null);
            for path in items(&instance["sensitive_attributes"]) {
                let key = |step: &Value| {
                    if step["type"] == "index" { &step["value"]["value"] } else { &step["value"] }.clone()
                };
                mark(&mut marks, &value, items(path).iter().map(key));
            }
            let key = instance.get("index_key").map(|key| format!("[{key}]")).unwrap_or_default();
            (format!("{block}{key}"), MarkedJson { value, marks })
        })
    })
}

/// A state wraps an attribute that may have any type, such as the outputs of a remote state, with the type that it has.
fn without_types(attributes: &Value) -> Value {
    let mut attributes = attributes.clone();
    for attribute in attributes.as_object_mut().into_iter().flat_map(|all| all.values_mut()) {
        if attribute.as_object().is_some_and(|it| it.len() == 2 && it.contains_key("value") && it.contains_key("type"))
        {
            *attribute = attribute["value"].take();
        }
    }
    attributes
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};
    use serde_json::json;

    use super::*;

    #[test]
    fn any_path_marks_what_it_leads_to_or_what_holds_that() {
        let value = json!({"a": [{"b": "x"}, "y"], "c": "z"});
        let steps = [json!("a"), json!("b"), json!("c"), json!(0), json!(1), json!(9), json!(null)];
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        for _ in 0..500 {
            let mut marks = Value::Null;
            for _ in 0..3 {
                let path: Vec<_> = (0..random.random_range(1..5)).map(|_| steps.choose(&mut random).unwrap()).collect();
                mark(&mut marks, &value, path.iter().copied().cloned());
                let mut on_the_way = path.iter().scan(&marks, |at, step| {
                    *at = step.as_u64().map_or(&at[text(step)], |index| &at[index as usize]);
                    Some(*at)
                });
                assert!(marks == true || on_the_way.any(|it| *it == true), "{path:?} in {marks}");
            }
        }
    }
}
