//! Tells that a resource's configuration is the one that was last applied, so that its plan is empty.
//!
//! A provider would compare the configuration with the state. That holds made-up values on the store, and in the
//! emulator it lacks whatever the emulator does not give back, so the provider would plan changes that nobody made.

use std::path::PathBuf;

use rmpv::Value;

use crate::schema::Block;
use crate::values;

/// A resource that the emulator made for the configuration before the change.
pub(super) struct Emulated {
    pub(super) config: Value,
    pub(super) settings: u64,
    /// A digest of what it read as before the first trial.
    pub(super) baseline: Option<u64>,
    /// Whether it read otherwise the last time.
    pub(super) has_drifted: bool,
}

pub(super) fn is_unchanged(block: &Block, config: &Value, last: &Value, prior: &Value, copies: &[PathBuf]) -> bool {
    // A write-only value may be new in every run, and no plan shows it.
    let mut kept = block.iter().filter(|(_, member)| !member.is_write_only).map(|(name, _)| name.as_str());
    !last.is_nil() && kept.all(|name| is_same(&config[name], &last[name], &prior[name], copies))
}

/// Under `ignore_changes` the tool sends the state's value in place of the configuration's, at any depth.
fn is_same(config: &Value, last: &Value, prior: &Value, copies: &[PathBuf]) -> bool {
    let [config, last, prior] = [config, last, prior].map(values::without_type);
    match config {
        Value::Ext(..) => false,
        Value::Array(items) => [last, prior].into_iter().filter_map(Value::as_array).any(|others| {
            let are_same = |(index, item)| is_same(item, &last[index], &prior[index], copies);
            others.len() == items.len() && items.iter().enumerate().all(are_same)
        }),
        Value::Map(_) => {
            let is_dropped = |name: &str| config[name].is_nil() && !last[name].is_nil() && !prior[name].is_nil();
            (last.is_map() || prior.is_map())
                && values::entries(config).all(|(name, value)| is_same(value, &last[name], &prior[name], copies))
                && !values::entries(last).any(|(name, _)| is_dropped(name))
        }
        Value::String(_) if config != last && config != prior => {
            let relative = |value: &Value| {
                let strip = |text: String, copy: &PathBuf| text.replace(&*copy.to_string_lossy(), "");
                value.as_str().map(|text| copies.iter().fold(text.to_owned(), strip))
            };
            relative(config) == relative(last)
        }
        _ => config == last || config == prior,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_value_may_be_the_last_applied_or_the_states() {
        let same = |sides: [serde_json::Value; 3]| {
            let [config, last, prior] = sides.map(|side| values::from_json(&side));
            is_same(&config, &last, &prior, &["/copy-0".into(), "/copy-1".into()])
        };
        assert!(same([json!({"a": 1, "b": 9}), json!({"a": 1, "b": 2}), json!({"a": 0, "b": 9})]));
        assert!(same([json!("/copy-1/chart"), json!("/copy-0/chart"), json!(null)]));
        assert!(!same([json!({"a": 3}), json!({"a": 1}), json!({"a": 1})]));
        assert!(!same([json!({"a": 1}), json!({"a": 1, "b": 2}), json!({"a": 1, "b": 2})]));
        assert!(!same([json!([1]), json!([1, 2]), json!([1, 2])]));
        assert!(!same([json!({}), json!(null), json!(null)]));
    }
}
