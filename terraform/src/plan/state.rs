//! What a plan says of the state that it starts from.
//!
//! Only `drift` reads these values, and `check` reads very large plans. So they stay as text until they are asked for.

use serde_json::Value;
use serde_json::value::RawValue;

/// A part of a plan's JSON that has not been parsed.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(transparent)]
pub(crate) struct LazyJson(Option<Box<RawValue>>);

impl LazyJson {
    /// Parses the text. A part that is missing, or that is nested too deeply to parse, is null.
    pub(crate) fn parse(&self) -> Value {
        self.0.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }
}

/// A resource or a data source, as the tool read it while planning.
#[derive(Debug)]
pub(crate) struct PriorResource {
    pub(crate) address: String,
    /// The provider's source address.
    pub(crate) provider: String,
    pub(crate) is_managed: bool,
    pub(crate) is_data: bool,
    pub(crate) values: LazyJson,
    /// The marks are shaped like `values`, with `true` where a value must not be shown.
    pub(crate) sensitive_values: LazyJson,
}

/// A resource that the refresh found to differ from the state.
#[derive(Debug)]
pub(crate) struct DriftedResource {
    pub(crate) address: String,
    /// The attributes that the state held before the refresh.
    pub(crate) stored: LazyJson,
}

/// An attribute that the tool says one of the plan's changes was computed from.
#[derive(Debug, serde::Deserialize)]
pub(crate) struct RelevantAttribute {
    /// The address of a resource, or of one of its instances.
    #[serde(default)]
    pub(crate) resource: String,
    /// The path of the attribute, as a list of names and indexes.
    #[serde(default)]
    pub(crate) attribute: LazyJson,
}
