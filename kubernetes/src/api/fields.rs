//! An object as a list of fields, without what the server makes up anew each time.

use applyrace_engine::history::Fields;
use applyrace_model::json::{entries, is_terminating, items, remove, text};
use serde_json::Value;

/// Each path's parts are separated by spaces, and `*` is every item of a list. The same name elsewhere, as in a
/// ConfigMap's data, is the user's.
const OF_ANY_KIND: [&str; 13] = [
    "metadata uid",
    "metadata resourceVersion",
    "metadata generation",
    "metadata managedFields",
    "metadata creationTimestamp",
    "metadata deletionTimestamp",
    "metadata deletionGracePeriodSeconds",
    "metadata ownerReferences * uid",
    "metadata annotations kubernetes.io/service-account.uid",
    "status observedGeneration",
    "status conditions * observedGeneration",
    "status conditions * lastTransitionTime",
    "status conditions * lastUpdateTime",
];
const OF_A_SERVICE: [&str; 4] =
    ["spec clusterIP", "spec clusterIPs", "spec healthCheckNodePort", "spec ports * nodePort"];
const OF_A_JOB: [&str; 5] = [
    "metadata labels controller-uid",
    "metadata labels batch.kubernetes.io/controller-uid",
    "spec selector matchLabels batch.kubernetes.io/controller-uid",
    "spec template metadata labels controller-uid",
    "spec template metadata labels batch.kubernetes.io/controller-uid",
];
const OF_A_HELM_RECORD: [&str; 2] = ["metadata labels createdAt", "metadata labels modifiedAt"];
/// They are in the object's name.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata name", "metadata namespace"];

fn strip(value: &mut Value, path: &str) {
    match path.split_once(' ') {
        None => drop(remove(value, path)),
        Some(("*", rest)) => {
            for item in value.as_array_mut().into_iter().flatten() {
                strip(item, rest);
            }
        }
        Some((key, rest)) => {
            if let Some(inner) = value.get_mut(key) {
                strip(inner, rest);
            }
        }
    }
}

/// Without what differs between two runs with one seed.
pub(super) fn steady(object: &Value) -> Value {
    let own: &[&str] = match (text(&object["apiVersion"]), text(&object["kind"])) {
        ("v1", "Service") => &OF_A_SERVICE,
        ("batch/v1", "Job") => &OF_A_JOB,
        _ if object["metadata"]["labels"]["owner"] == "helm" => &OF_A_HELM_RECORD,
        _ => &[],
    };
    let mut steady = object.clone();
    for path in OF_ANY_KIND.iter().chain(own).chain(&IDENTITY) {
        strip(&mut steady, path);
    }
    steady
}

/// For showing a write. A list is one field.
pub(super) fn shown(object: &Value) -> Fields {
    let mut fields = Fields::new();
    flatten("", &steady(object), &|_, _| None, &mut fields);
    fields
}

/// For comparing two ends. The status is left out, as only stand-ins write it.
pub fn comparable(object: &Value) -> Fields {
    let (mut content, mut fields) = (steady(object), Fields::new());
    remove(&mut content, "status");
    flatten("", &content, &item_keys, &mut fields);
    // The kubernetes provider spells this default out, and other writers do not.
    fields.retain(|path, value| (path.as_str(), value.as_str()) != ("immutable", "false"));
    fields.extend((!object.is_null()).then(Default::default));
    fields.extend(is_terminating(object).then(|| ("metadata.deletionTimestamp".to_owned(), "set".to_owned())));
    fields
}

/// A key for each item of a list. Two appliers merge their items in the order of their arrival, which means nothing
/// in a list of named things, but for init containers and for variables that refer to one another.
fn item_keys(path: &str, list: &[Value]) -> Option<Vec<String>> {
    let is_ordered = path.ends_with("initContainers") || list.iter().any(|item| text(&item["value"]).contains("$("));
    let name = |item: &Value| {
        if path == "metadata.finalizers" { item.as_str() } else { item["name"].as_str() }.map(str::to_owned)
    };
    let names: Option<Vec<String>> = list.iter().map(name).collect();
    let is_unique = |names: &Vec<String>| names.iter().collect::<std::collections::HashSet<_>>().len() == names.len();
    names
        .filter(|names| !is_ordered && is_unique(names))
        .or_else(|| Some((0..list.len()).map(|index| index.to_string()).collect()))
}

fn flatten(path: &str, value: &Value, keys: &impl Fn(&str, &[Value]) -> Option<Vec<String>>, fields: &mut Fields) {
    match (value, value.as_array().and_then(|list| keys(path, list))) {
        (Value::Null, _) => {}
        (Value::Object(_), _) => {
            for (key, inner) in entries(value) {
                flatten(&if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, inner, keys, fields);
            }
        }
        (_, Some(names)) => {
            for (name, item) in names.iter().zip(items(value)) {
                flatten(&format!("{path}[{name}]"), item, keys, fields);
            }
        }
        (Value::String(text), _) => drop(fields.insert(path.to_owned(), text.clone())),
        _ => drop(fields.insert(path.to_owned(), value.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_user_s_key_stays_whatever_its_name() {
        let map = json!({"metadata": {"uid": "1", "labels": {"generation": "2"}}, "data": {"serial": "3", "uid": "4"}});
        assert_eq!(Vec::from_iter(shown(&map).into_keys()), ["data.serial", "data.uid", "metadata.labels.generation"]);
        let ports =
            |api_version| json!({"apiVersion": api_version, "kind": "Service", "spec": {"ports": [{"nodePort": 1}]}});
        assert_eq!([ports("v1"), ports("example.com/v1")].map(|service| comparable(&service).len()), [1, 2]);
    }

    #[test]
    fn the_order_of_named_items_counts_only_where_it_has_a_meaning() {
        for (list, value, is_same) in [("env", "x", true), ("env", "$(a)", false), ("initContainers", "x", false)] {
            let [a, b] = ["a", "b"].map(|name| json!({"name": name, "value": value}));
            assert_eq!(
                comparable(&json!({list: [a, b]})) == comparable(&json!({list: [b, a]})),
                is_same,
                "{list} {value}"
            );
        }
    }
}
