//! What a data source found when the user's own plan was made.

use std::collections::HashSet;

use serde_json::Value;

use crate::is_named_like_a_credential;

/// The result of one instance of a data source, without its secrets. They are dropped as it is read, so that nothing
/// can show or save them.
#[derive(Clone, Debug)]
pub struct RealLookUp {
    /// With its module and its key.
    pub address: String,
    /// Such as `aws_vpc`.
    pub type_name: String,
    /// Its arguments and attributes, with null in the place of each secret.
    pub values: Value,
    /// Shaped like `values`, with `true` where a secret was.
    pub withheld: Value,
}

impl RealLookUp {
    /// `marks` has `true` where `values` is sensitive. The outputs of a remote state lose their marks, so a value is
    /// also withheld if it is named like a credential, or is among the `secrets` of the rest of the plan.
    pub fn new(
        address: String,
        type_name: String,
        mut values: Value,
        marks: &Value,
        secrets: &HashSet<String>,
    ) -> Self {
        let withheld = withhold(&mut values, marks, secrets);
        Self { address, type_name, values, withheld }
    }

    /// Whether `ours` has the real value at this path of attributes and keys, with no part of it withheld.
    pub fn confirms(&self, ours: &Value, path: &[&str]) -> bool {
        let (mut ours, mut real, mut withheld) = (ours, &self.values, &self.withheld);
        for step in path {
            if !real.is_object() {
                break;
            }
            (ours, real, withheld) = (&ours[step], &real[step], &withheld[step]);
        }
        withheld.is_null() && ours == real
    }
}

/// Takes the secrets out of `value`. Returns where they were, or null if it had none.
fn withhold(value: &mut Value, marks: &Value, secrets: &HashSet<String>) -> Value {
    if *marks == true || value.as_str().is_some_and(|text| secrets.contains(text)) {
        return if value.take().is_null() { Value::Null } else { true.into() };
    }
    match value {
        Value::Object(entries) => {
            let mut withheld = serde_json::Map::new();
            for (key, inner) in entries {
                let marks = if is_named_like_a_credential(key) { &Value::Bool(true) } else { &marks[key] };
                let within = withhold(inner, marks, secrets);
                if !within.is_null() {
                    withheld.insert(key.clone(), within);
                }
            }
            if withheld.is_empty() { Value::Null } else { withheld.into() }
        }
        Value::Array(items) => {
            let withheld: Vec<Value> =
                items.iter_mut().enumerate().map(|(index, item)| withhold(item, &marks[index], secrets)).collect();
            if withheld.iter().all(Value::is_null) { Value::Null } else { withheld.into() }
        }
        _ => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_dropped_however_it_is_known_and_is_never_confirmed() {
        let outputs = json!({"vpc": "vpc-1", "db_password": "a", "marked": ["b", "open"], "dsn": "used elsewhere"});
        let (marks, secrets) = (json!({"outputs": {"marked": [true]}}), HashSet::from(["used elsewhere".to_owned()]));
        let real = RealLookUp::new(String::new(), String::new(), json!({"outputs": outputs}), &marks, &secrets);
        let kept = json!({"outputs": {"vpc": "vpc-1", "db_password": null, "marked": [null, "open"], "dsn": null}});
        assert_eq!(real.values, kept);
        assert!(real.confirms(&kept, &["outputs", "vpc"]));
        assert!(!real.confirms(&json!({"outputs": {"vpc": "vpc-2"}}), &["outputs", "vpc"]));
        for path in [&["outputs"][..], &["outputs", "dsn"], &["outputs", "db_password", "inner"]] {
            assert!(!real.confirms(&kept, path), "{path:?}");
        }
    }
}
