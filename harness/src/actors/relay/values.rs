//! A resource's attributes, which the protocol carries as MessagePack.

use bytes::Bytes;
use rmpv::Value;

use super::wire::{field, with_field};
use crate::search::digest;

/// The field of a `DynamicValue`.
const MSGPACK: u32 = 1;

/// The attributes in one field of a message. `Nil` for a resource that does not exist.
pub(super) fn read(message: &Bytes, number: u32) -> Value {
    rmpv::decode::read_value(&mut &field(&field(message, number), MSGPACK)[..]).unwrap_or(Value::Nil)
}

pub(super) fn write(message: &Bytes, number: u32, attributes: &Value) -> Bytes {
    let mut packed = Vec::new();
    // Writing to memory cannot fail.
    rmpv::encode::write_value(&mut packed, attributes).ok();
    with_field(message, number, &with_field(&Bytes::new(), MSGPACK, &packed))
}

pub(super) fn entries(attributes: &Value) -> impl Iterator<Item = (&str, &Value)> {
    attributes.as_map().into_iter().flatten().filter_map(|(name, value)| Some((name.as_str()?, value)))
}

/// Does nothing if there is no such attribute.
pub(super) fn set(attributes: &mut Value, name: &str, value: Value) {
    if let Value::Map(entries) = attributes
        && let Some((_, old)) = entries.iter_mut().find(|(key, _)| key.as_str() == Some(name))
    {
        *old = value;
    }
}

/// Whether any part of it is known only after the apply.
pub(super) fn is_unknown(value: &Value) -> bool {
    match value {
        Value::Ext(..) => true,
        Value::Array(items) => items.iter().any(is_unknown),
        Value::Map(entries) => entries.iter().any(|(_, value)| is_unknown(value)),
        _ => false,
    }
}

/// Of the keys and strings in a resource's attributes, as a plan prints them.
pub(in crate::actors) fn fingerprint(attributes: &serde_json::Value) -> u64 {
    use serde_json::Value as Json;
    match attributes {
        Json::String(text) => digest(&text.as_str()),
        Json::Array(items) => sum(items.iter().map(fingerprint)),
        Json::Object(entries) => sum(entries.iter().map(|(key, value)| keyed(key, fingerprint(value)))),
        _ => 0,
    }
}

/// The same, as the protocol carries them. It adds nothing for the type that goes with a dynamic value.
pub(super) fn packed_fingerprint(attributes: &Value) -> u64 {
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
