//! A resource's attributes, which the protocol carries as MessagePack.

pub use applyrace_model::msgpack::entries;
pub(crate) use applyrace_model::msgpack::{to_json, unpacked, without_type};
use applyrace_model::protobuf::field;
use bytes::Bytes;
use rmpv::Value;

use crate::digest;
use crate::wire::{MessageWriter, with_field};

/// The fields of a `DynamicValue`.
const MSGPACK: u32 = 1;
const JSON: u32 = 2;

/// The attributes in one field of a message. `Nil` for a resource that does not exist.
pub fn read(message: &Bytes, number: u32) -> Value {
    unpacked(&field(&field(message, number), MSGPACK))
}

/// The message with these attributes in one field.
pub fn write(message: &Bytes, number: u32, attributes: &Value) -> Bytes {
    with_field(message, number, &MessageWriter::new().bytes(MSGPACK, &packed(attributes)).done())
}

pub(crate) fn packed(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    rmpv::encode::write_value(&mut bytes, value).ok();
    bytes
}

/// A `DynamicValue` that holds this JSON.
pub(crate) fn of_json_text(json: &[u8]) -> Bytes {
    MessageWriter::new().bytes(JSON, json).done()
}

/// A value that is known only after the apply.
pub(crate) fn unknown() -> Value {
    Value::Ext(0, vec![0])
}

pub(crate) fn without_type_mut(value: &mut Value) -> &mut Value {
    let is_a_pair = matches!(value.as_array().map(Vec::as_slice), Some([Value::Binary(_), _]));
    match (is_a_pair, value) {
        (true, Value::Array(pair)) => &mut pair[1],
        (_, value) => value,
    }
}

/// Such a pair, for a value that is given as JSON.
pub(crate) fn dynamic(json: &serde_json::Value) -> Value {
    fn type_of(json: &serde_json::Value) -> serde_json::Value {
        use serde_json::{Value as Json, json};
        match json {
            Json::Null | Json::String(_) => json!("string"),
            Json::Bool(_) => json!("bool"),
            Json::Number(_) => json!("number"),
            Json::Array(items) => json!(["tuple", items.iter().map(type_of).collect::<Json>()]),
            Json::Object(all) => json!(["object", all.iter().map(|(key, it)| (key, type_of(it))).collect::<Json>()]),
        }
    }
    Value::Array(vec![Value::Binary(type_of(json).to_string().into()), from_json(json)])
}

pub(crate) fn from_json(json: &serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => (*truth).into(),
        Json::Number(number) => number.as_i64().map_or(number.as_f64().unwrap_or_default().into(), Value::from),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => Value::Array(items.iter().map(from_json).collect()),
        Json::Object(all) => Value::Map(all.iter().map(|(key, it)| (key.as_str().into(), from_json(it))).collect()),
    }
}

/// `None` if it is no string, or an empty one.
pub(crate) fn text(value: &Value) -> Option<&str> {
    without_type(value).as_str().filter(|text| !text.is_empty())
}

/// Every string in it.
pub(crate) fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Map(entries) => entries.iter().flat_map(|(_, value)| texts(value)).collect(),
        other => text(other).into_iter().collect(),
    }
}

/// What a configuration sets, as a text that is the same for every version of its provider.
pub(crate) fn settings_of(config: &Value) -> String {
    match without_type(config) {
        Value::Nil => String::new(),
        Value::Array(items) => items.iter().map(settings_of).collect::<Vec<_>>().join(","),
        map @ Value::Map(_) => {
            let all = entries(map).map(|(name, value)| (name, settings_of(value)));
            all.filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}({value})")).collect()
        }
        other => other.to_string(),
    }
}

/// Whether it has an attribute of this name, even a null one.
pub(crate) fn has(attributes: &Value, name: &str) -> bool {
    entries(attributes).any(|(own, _)| own == name)
}

/// Makes each unknown part of it null.
pub(crate) fn forget_unknown(value: &mut Value) {
    match value {
        Value::Ext(..) => *value = Value::Nil,
        Value::Array(items) => {
            for item in items.iter_mut() {
                forget_unknown(item);
            }
        }
        Value::Map(entries) => {
            for (_, value) in entries.iter_mut() {
                forget_unknown(value);
            }
        }
        _ => {}
    }
}

/// Does nothing if there is no such attribute.
pub fn set(attributes: &mut Value, name: &str, value: Value) {
    if let Value::Map(entries) = attributes
        && let Some((_, old)) = entries.iter_mut().find(|(key, _)| key.as_str() == Some(name))
    {
        *old = value;
    }
}

/// Whether any part of it is known only after the apply.
pub fn is_unknown(value: &Value) -> bool {
    match value {
        Value::Ext(..) => true,
        Value::Array(items) => items.iter().any(is_unknown),
        Value::Map(entries) => entries.iter().any(|(_, value)| is_unknown(value)),
        _ => false,
    }
}

/// A hash of the keys and strings in a resource's attributes, as a plan prints them.
pub fn fingerprint(attributes: &serde_json::Value) -> u64 {
    use serde_json::Value as Json;
    match attributes {
        Json::String(text) => digest(&text.as_str()),
        Json::Array(items) => sum(items.iter().map(fingerprint)),
        Json::Object(entries) => sum(entries.iter().map(|(key, value)| keyed(key, fingerprint(value)))),
        _ => 0,
    }
}

/// The same, as the protocol carries them. It adds nothing for the type that goes with a dynamic value.
pub fn packed_fingerprint(attributes: &Value) -> u64 {
    match attributes {
        Value::String(text) => digest(&text.as_str().unwrap_or_default()),
        Value::Array(items) => sum(items.iter().map(packed_fingerprint)),
        Value::Map(_) => sum(entries(attributes).map(|(key, value)| keyed(key, packed_fingerprint(value)))),
        _ => 0,
    }
}

fn sum(parts: impl Iterator<Item = u64>) -> u64 {
    parts.fold(0, u64::wrapping_add)
}

fn keyed(key: &str, value: u64) -> u64 {
    if value == 0 { 0 } else { digest(&(key, value)) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plan_and_a_call_give_one_fingerprint_for_one_resource() {
        let map = |entries: Vec<(&str, Value)>| Value::Map(entries.into_iter().map(|(k, v)| (k.into(), v)).collect());
        let dynamic = Value::Array(vec![Value::Binary(b"type".into()), map(vec![("name", "a".into())])]);
        let packed = map(vec![("manifest", dynamic), ("id", "b".into()), ("wait", Value::Nil)]);
        let sent = read(&write(&Bytes::new(), 2, &packed), 2);
        assert_eq!(packed_fingerprint(&sent), fingerprint(&json!({"id": "b", "manifest": {"name": "a"}})));
        assert_ne!(packed_fingerprint(&sent), fingerprint(&json!({"id": "a", "manifest": {"name": "b"}})));
    }
}
