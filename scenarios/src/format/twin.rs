//! A scenario's actor as a real Terraform configuration.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Takes the place of the one actor's operations. Its identity, applies and parallelism still count.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Twin {
    /// In place of the scenario's set-up, where `before` makes some of that.
    pub setup: Option<Vec<Value>>,
    /// The files of the configuration that is applied first, by their paths.
    pub before: BTreeMap<String, String>,
    /// More set-up, applied after `before`: what controllers would have added to its objects.
    pub then_setup: Vec<Value>,
    /// The files of the configuration whose apply is raced.
    pub after: BTreeMap<String, String>,
    /// Whether what is raced is the destroy of `before`.
    pub destroy: bool,
    /// Whether the provider takes its token from a data source, so that it is kept in the plan and the state.
    pub token_from_data_source: bool,
}
