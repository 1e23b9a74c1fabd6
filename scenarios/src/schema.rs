//! The JSON Schema of a scenario file, for editors.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use crate::Spec;

/// The schema. It is looser than `validate`: a strategy gives only what it changes, `null` removes
/// an entry, and `${parameter}` can stand for any value.
pub fn json_schema() -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Spec>().to_value();
    loosen(&mut schema);
    for (name, definition) in schema["definitions"].as_object_mut().into_iter().flatten() {
        loosen(definition);
        if ["Actor", "Operation", "Identity", "Invariant"].contains(&name.as_str()) {
            definition["properties"]["copies"] =
                json!({"description": "Repeats this entry, with ${n} counting from 1.", "type": ["integer", "string"]});
        }
    }
    // schemars leaves out serde's aliases.
    if let Some(types) = schema["definitions"]["ResourceType"]["oneOf"].as_array_mut() {
        types.push(json!({"enum": ["kubernetes_config_map_v1", "kubernetes_namespace_v1", "kubernetes_service_v1"]}));
    }
    schema["title"] = json!("applyrace scenario");
    schema["patternProperties"] = json!({"^x-": true});
    // Strategies refer back to the root, and need no format of their own.
    schema["definitions"]["Strategy"] =
        json!({"type": "object", "additionalProperties": false, "properties": schema["properties"]});
    let strategies = json!({"description": schema["properties"]["strategies"]["description"], "type": "object",
        "additionalProperties": or_stand_in(json!({"$ref": "#/definitions/Strategy"}))});
    schema["properties"]["strategies"] = strategies;
    schema["required"] = json!(["format"]);
    schema
}

fn loosen(object: &mut Value) {
    let Some(object) = object.as_object_mut() else { return };
    object.remove("required");
    for property in
        object.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(|all| all.values_mut())
    {
        if let Some(entry) = property.get_mut("additionalProperties").filter(|entry| entry.is_object()) {
            *entry = or_stand_in(entry.take());
        }
        let description = property.as_object_mut().and_then(|keys| keys.remove("description"));
        *property = or_stand_in(property.take());
        property["description"] = description.unwrap_or(json!(""));
    }
}

fn or_stand_in(schema: Value) -> Value {
    json!({"anyOf": [schema, {"type": "null"}, {"type": "string", "pattern": "^\\$\\{.+\\}$"}]})
}
