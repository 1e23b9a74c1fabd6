//! Reads a file of variable values.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::HclDocument;

/// What a variable file sets, as it is written. One that cannot be read sets nothing, and is the tool's to report.
pub(crate) fn values_in(file: &Path) -> BTreeMap<String, String> {
    let Ok(document) = HclDocument::read(file, file) else { return BTreeMap::new() };
    if let Ok(Value::Object(values)) = serde_json::from_str(document.text()) {
        return values.into_iter().map(|(name, value)| (name, value.to_string())).collect();
    }
    let attributes = document.outline.items.iter().filter_map(|item| Some((item, item.expression.as_ref()?)));
    attributes.map(|(item, value)| (item.name.clone(), document.source(value).to_owned())).collect()
}
