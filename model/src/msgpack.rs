//! Terraform's values as MessagePack, in which the plugin protocol and a saved plan carry them.

use rmpv::Value;

/// The value in these bytes, or `Nil` if they hold none.
pub fn unpacked(mut bytes: &[u8]) -> Value {
    rmpv::decode::read_value(&mut bytes).unwrap_or(Value::Nil)
}

/// Where the schema allows any type, a value comes as a pair of its type and itself.
pub fn without_type(value: &Value) -> &Value {
    match value.as_array().map(Vec::as_slice) {
        Some([Value::Binary(_), inner]) => inner,
        _ => value,
    }
}

/// Each attribute, with its name.
pub fn entries(attributes: &Value) -> impl Iterator<Item = (&str, &Value)> {
    attributes.as_map().into_iter().flatten().filter_map(|(name, value)| Some((name.as_str()?, value)))
}

/// The attributes as a plan prints them, which leaves out an attribute that is unknown.
pub fn to_json(value: &Value) -> serde_json::Value {
    match without_type(value) {
        Value::Boolean(truth) => (*truth).into(),
        Value::Integer(number) => number.as_i64().into(),
        Value::F32(number) => (*number).into(),
        Value::F64(number) => (*number).into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        map @ Value::Map(_) => {
            entries(map).filter(|(_, it)| !it.is_ext()).map(|(name, it)| (name, to_json(it))).collect()
        }
        Value::Nil | Value::Binary(_) | Value::Ext(..) => serde_json::Value::Null,
    }
}
