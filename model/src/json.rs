//! Small questions about Kubernetes objects as JSON.

use serde_json::Value;

/// Empty if it is no string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Empty if it is no array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty if it is no map.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// An object's UID.
pub fn uid(object: &Value) -> &str {
    text(&object["metadata"]["uid"])
}

/// Whether an object's deletion was asked for and has not finished.
pub fn is_terminating(object: &Value) -> bool {
    !object["metadata"]["deletionTimestamp"].is_null()
}

/// The type of the condition by which a stand-in says that a workload's pods lack something.
pub const CANNOT_START: &str = "applyrace.dev/CannotStart";

/// Why a workload's pods cannot start, if they cannot.
pub fn start_blocker(object: &Value) -> Option<&str> {
    items(&object["status"]["conditions"]).iter().find(|condition| condition["type"] == CANNOT_START)?["message"]
        .as_str()
}

/// What keeps an object from going.
pub fn finalizers(object: &Value) -> &[Value] {
    items(&object["metadata"]["finalizers"])
}

/// The objects that an object goes with.
pub fn owner_references(object: &Value) -> &[Value] {
    items(&object["metadata"]["ownerReferences"])
}

/// Takes a key out of a map, and keeps the order of the rest.
pub fn remove(object: &mut Value, key: &str) -> Option<Value> {
    object.as_object_mut()?.shift_remove(key)
}

/// Merges maps, and replaces anything else. A `null` is kept, as a merge patch needs it.
pub fn overlay(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                overlay(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over,
    }
}

/// Whether `live` has everything that `wanted` has. It may have more, as the server fills in defaults.
pub fn includes(live: &Value, wanted: &Value) -> bool {
    match wanted {
        Value::Object(wanted) => wanted.iter().all(|(key, value)| includes(&live[key], value)),
        Value::Array(wanted) => {
            items(live).len() == wanted.len() && items(live).iter().zip(wanted).all(|(l, w)| includes(l, w))
        }
        _ => live == wanted,
    }
}
