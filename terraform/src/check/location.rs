//! Where a provider configuration leads, as far as a plan shows it.
//!
//! A plan has an expression's references and drops its literal parts, so `"${var.env}-east"` and `"${var.env}-west"`
//! look the same. It has no dynamic blocks at all.

use std::collections::{BTreeMap, HashMap, HashSet};

use applyrace_model::providers;
use serde_json::{Value, json};

use crate::plan::{Configuration, ProviderBlock};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum ProviderSetting {
    Constant(String),
    /// Equal only where it surely has one value.
    Computed(String),
}

/// The arguments that say which cluster or account is meant.
pub(super) type ConnectionSettings = BTreeMap<&'static str, ProviderSetting>;

/// Two constants that differ here mean two places. Two profiles or files may still name one.
pub(super) const DECISIVE: [&str; 4] = ["host", "config_context", "config_context_cluster", "allowed_account_ids"];

const KUBECONFIG: [&str; 4] = ["config_path", "config_paths", "config_context", "config_context_cluster"];
const ACCOUNT: [&str; 7] = [
    "profile",
    "assume_role",
    "assume_role_with_web_identity",
    "access_key",
    "allowed_account_ids",
    "shared_config_files",
    "shared_credentials_files",
];
/// References that are commonly only a part of a string.
const FRAGMENTS: [&str; 3] = ["var.", "path.", "terraform."];

pub(super) struct ProviderLocator<'a> {
    configuration: &'a Configuration,
    /// The names of the configurations that have each outline.
    lookalikes: HashMap<String, HashSet<String>>,
}

impl<'a> ProviderLocator<'a> {
    pub(super) fn new(configuration: &'a Configuration) -> Self {
        let mut lookalikes: HashMap<String, HashSet<String>> = HashMap::new();
        for block in configuration.providers() {
            lookalikes.entry(outline(block)).or_default().insert(name(block));
        }
        Self { configuration, lookalikes }
    }

    pub(super) fn cluster(&self, block: &ProviderBlock) -> ConnectionSettings {
        let arguments = cluster_arguments(block);
        let Some(host) = arguments.get("host") else {
            let names: Vec<&str> = KUBECONFIG.into_iter().chain(providers::connection_blocks()).collect();
            return settings(block, &arguments, &names);
        };
        let references: Vec<&str> =
            host["references"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        if let Some(url) = self.url_in_variable(block, &references) {
            // Two aliases may each add a path to it.
            return [("host", constant(url))].into_iter().chain(self.hidden_difference(block)).collect();
        }
        // An endpoint that comes from a resource, a module or a local is used whole.
        if references.iter().any(|reference| !FRAGMENTS.iter().any(|start| reference.starts_with(start))) {
            return [("host", ProviderSetting::Computed(format!("{}{host}", block.module)))].into();
        }
        [("host", setting(block, host))].into()
    }

    pub(super) fn account(&self, block: &ProviderBlock) -> ConnectionSettings {
        let mut location = settings(block, &block.expressions, &ACCOUNT);
        if !location.contains_key("assume_role") && !location.contains_key("allowed_account_ids") {
            // Aliases that look the same in every argument are likely to differ in a dynamic `assume_role`.
            location.extend(self.hidden_difference(block));
        }
        location
    }

    fn url_in_variable(&self, block: &ProviderBlock, references: &[&str]) -> Option<&'a str> {
        let [only] = references else { return None };
        let value = self.configuration.variable(only.strip_prefix("var.")?)?.as_str()?;
        (block.module.is_empty() && value.starts_with("https://")).then_some(value)
    }

    fn hidden_difference(&self, block: &ProviderBlock) -> Option<(&'static str, ProviderSetting)> {
        let has_lookalike = self.lookalikes.get(&outline(block)).is_some_and(|names| names.len() > 1);
        (has_lookalike && block.alias.is_some()).then(|| ("alias", ProviderSetting::Computed(name(block))))
    }
}

/// The region of an AWS configuration.
pub(super) fn region(block: &ProviderBlock) -> ProviderSetting {
    block.expressions.get("region").map_or_else(default_region, |expression| setting(block, expression))
}

/// The one that the environment gives.
pub(super) fn default_region() -> ProviderSetting {
    ProviderSetting::Computed(String::new())
}

impl ProviderSetting {
    pub(super) fn contradicts(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Constant(one), Self::Constant(other)) if one != other)
    }

    /// OpenTofu's `for_each` makes many configurations of one block, and a plan does not say who uses which.
    pub(super) fn varies(&self) -> bool {
        matches!(self, Self::Computed(text) if text.contains("\"each."))
    }
}

fn name(block: &ProviderBlock) -> String {
    format!("{}{}", block.module, block.alias.as_deref().unwrap_or_default())
}

fn outline(block: &ProviderBlock) -> String {
    let arguments = cluster_arguments(block);
    arguments.get("host").map_or_else(|| format!("{}{arguments}", block.provider_type), Value::to_string)
}

/// Returns the arguments that say how a provider connects, whether or not it nests them.
fn cluster_arguments(block: &ProviderBlock) -> Value {
    let nested = block.nested_connection();
    let Some(constants) = nested["constant_value"].as_object() else {
        return nested.get(0).unwrap_or(&block.expressions).clone();
    };
    let given = constants.iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| (name.clone(), json!({ "constant_value": value }))).collect()
}

fn settings(block: &ProviderBlock, arguments: &Value, names: &[&'static str]) -> ConnectionSettings {
    names.iter().filter_map(|&name| Some((name, setting(block, arguments.get(name)?)))).collect()
}

fn setting(block: &ProviderBlock, expression: &Value) -> ProviderSetting {
    match expression.get("constant_value") {
        Some(Value::String(text)) => constant(text),
        Some(value) => ProviderSetting::Constant(value.to_string()),
        None if is_constant(expression) => ProviderSetting::Constant(expression.to_string()),
        None => ProviderSetting::Computed(format!("{}{expression}", name(block))),
    }
}

fn constant(text: &str) -> ProviderSetting {
    ProviderSetting::Constant(text.trim_end_matches('/').to_owned())
}

/// A function call with no references is `{}`.
fn is_constant(expression: &Value) -> bool {
    match expression {
        Value::Array(blocks) => blocks.iter().all(is_constant),
        Value::Object(parts) if parts.contains_key("constant_value") => true,
        Value::Object(parts) => !parts.is_empty() && parts.values().all(is_constant),
        _ => false,
    }
}
