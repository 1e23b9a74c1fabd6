//! The JSON's own shape, and what was given when it is not a plan. Parts that nothing reads are skipped.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::error::Category;

use super::state::{LazyJson, RelevantAttribute};
use crate::input::{MAX_NESTING, Problem};

#[derive(Deserialize)]
pub(super) struct PlanJson {
    format_version: Option<String>,
    pub(super) terraform_version: Option<String>,
    planned_values: Option<IgnoredAny>,
    pub(super) output_changes: Option<IndexMap<String, OutputChange>>,
    #[serde(default)]
    errored: bool,
    pub(super) complete: Option<bool>,
    #[serde(default)]
    pub(super) variables: HashMap<String, VariableJson>,
    pub(super) resource_changes: Option<Vec<ResourceChangeJson>>,
    #[serde(default)]
    pub(super) deferred_changes: Vec<Deferred>,
    #[serde(default)]
    pub(super) action_invocations: Vec<Invocation>,
    pub(super) timestamp: Option<String>,
    pub(super) resource_drift: Option<Vec<DriftEntry>>,
    pub(super) relevant_attributes: Option<Vec<RelevantAttribute>>,
    pub(super) prior_state: Option<StateJson<StateResource>>,
    pub(super) configuration: Option<ConfigurationJson>,
}

#[derive(Deserialize)]
pub(super) struct VariableJson {
    #[serde(default)]
    pub(super) value: Value,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum ModeJson {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Deserialize)]
pub(super) struct ResourceChangeJson {
    pub(super) address: String,
    pub(super) previous_address: Option<String>,
    pub(super) mode: ModeJson,
    pub(super) r#type: String,
    #[serde(default)]
    pub(super) provider_name: String,
    pub(super) deposed: Option<String>,
    pub(super) action_reason: Option<String>,
    pub(super) change: ChangeJson,
}

#[derive(Deserialize)]
pub(super) struct DriftEntry {
    #[serde(default)]
    pub(super) address: String,
    pub(super) deposed: Option<String>,
    #[serde(default)]
    pub(super) change: DriftValues,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DriftValues {
    pub(super) before: LazyJson,
}

#[derive(Deserialize)]
pub(super) struct ChangeJson {
    pub(super) actions: Vec<String>,
    #[serde(default)]
    pub(super) before: Value,
    #[serde(default)]
    pub(super) after: Value,
    #[serde(default)]
    pub(super) after_unknown: Value,
    #[serde(default)]
    pub(super) before_sensitive: Value,
    #[serde(default)]
    pub(super) after_sensitive: Value,
    #[serde(default)]
    pub(super) replace_paths: Vec<Value>,
    pub(super) importing: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct OutputChange {
    pub(crate) before: Value,
    pub(crate) after: Value,
    pub(crate) after_unknown: Value,
    pub(crate) after_sensitive: Value,
}

#[derive(Deserialize)]
pub(super) struct Deferred {
    pub(super) resource_change: StateResource,
}

#[derive(Deserialize)]
pub(super) struct Invocation {
    pub(super) address: String,
}

#[derive(Deserialize)]
pub(super) struct StateJson<R> {
    values: Option<StateValues<R>>,
}

#[derive(Deserialize)]
struct StateValues<R> {
    root_module: Option<StateModule<R>>,
}

#[derive(Deserialize)]
struct StateModule<R> {
    address: Option<String>,
    resources: Option<Vec<R>>,
    child_modules: Option<Vec<Self>>,
}

#[derive(Deserialize)]
pub(super) struct StateResource {
    pub(super) address: String,
    index: Option<Value>,
    pub(super) mode: Option<ModeJson>,
    pub(super) deposed_key: Option<String>,
    pub(super) provider_name: Option<String>,
    #[serde(default)]
    pub(super) values: LazyJson,
    #[serde(default)]
    pub(super) sensitive_values: LazyJson,
    #[serde(default)]
    pub(super) depends_on: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct StoredValues {
    pub(super) address: String,
    index: Option<Value>,
    pub(super) r#type: String,
    pub(super) provider_name: String,
    pub(super) values: Value,
    pub(super) sensitive_values: Value,
}

/// An instance in the state.
pub(super) trait StoredInstance {
    fn address_and_index(&mut self) -> (&mut String, Option<&Value>);
}

impl StoredInstance for StateResource {
    fn address_and_index(&mut self) -> (&mut String, Option<&Value>) {
        (&mut self.address, self.index.as_ref())
    }
}

impl StoredInstance for StoredValues {
    fn address_and_index(&mut self) -> (&mut String, Option<&Value>) {
        (&mut self.address, self.index.as_ref())
    }
}

/// Terraform 0.12 leaves the module and the index out of an address in the state.
fn complete_address(resource: &mut impl StoredInstance, module: Option<&str>) {
    let (address, index) = resource.address_and_index();
    if let Some(module) = module
        && !address.starts_with("module.")
    {
        *address = format!("{module}.{address}");
    }
    if let Some(index) = index
        && !address.ends_with(']')
    {
        *address = format!("{address}[{index}]");
    }
}

impl<R: StoredInstance> StateJson<R> {
    pub(super) fn resources(state: Option<Self>) -> Vec<R> {
        let mut modules: Vec<_> = state.and_then(|state| state.values?.root_module).into_iter().collect();
        let mut resources = Vec::new();
        while let Some(module) = modules.pop() {
            for mut resource in module.resources.into_iter().flatten() {
                complete_address(&mut resource, module.address.as_deref());
                resources.push(resource);
            }
            modules.extend(module.child_modules.into_iter().flatten());
        }
        resources
    }
}

pub(super) fn stored_values(text: &str) -> Result<Vec<StoredValues>, Problem> {
    #[derive(Deserialize)]
    struct Prior {
        prior_state: Option<StateJson<StoredValues>>,
    }
    let prior: Prior = serde_json::from_str(text).map_err(|error| locate(text, &error))?;
    Ok(StateJson::resources(prior.prior_state))
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ConfigurationJson {
    pub(super) provider_config: IndexMap<String, ProviderJson>,
    pub(super) root_module: ModuleJson,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProviderJson {
    pub(super) name: String,
    pub(super) full_name: Option<String>,
    pub(super) alias: Option<String>,
    pub(super) module_address: Option<String>,
    pub(super) expressions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ModuleJson {
    pub(super) resources: Vec<ResourceJson>,
    pub(super) module_calls: IndexMap<String, ModuleCallJson>,
    pub(super) outputs: IndexMap<String, OutputJson>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ResourceJson {
    pub(super) address: String,
    pub(super) provider_config_key: String,
    pub(super) provisioners: Vec<IgnoredAny>,
    pub(super) expressions: Value,
    pub(super) count_expression: Value,
    pub(super) for_each_expression: Value,
    pub(super) depends_on: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ModuleCallJson {
    pub(super) module: ModuleJson,
    pub(super) expressions: Value,
    pub(super) count_expression: Value,
    pub(super) for_each_expression: Value,
    pub(super) depends_on: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct OutputJson {
    pub(super) expression: Value,
    pub(super) depends_on: Vec<String>,
}

/// The fields that tell Terraform's other JSON documents apart.
#[derive(Deserialize)]
struct OtherDocumentJson {
    format_version: Option<String>,
    values: Option<IgnoredAny>,
    lineage: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    level: Option<IgnoredAny>,
}

impl PlanJson {
    pub(super) fn parse(text: &str) -> Result<Self, Problem> {
        let document: Self =
            serde_json::from_str(text).map_err(|error| recognize(text).unwrap_or_else(|| locate(text, &error)))?;
        let has_changes = document.planned_values.is_some() || document.resource_changes.is_some();
        match document.format_version.as_deref().and_then(major) {
            Some(0 | 1) if document.errored => Err(Problem::Errored),
            Some(0 | 1) if has_changes => Ok(document),
            _ => Err(recognize(text).unwrap_or(Problem::NotPlan)),
        }
    }
}

fn major(version: &str) -> Option<u64> {
    version.split('.').next()?.parse().ok()
}

fn recognize(text: &str) -> Option<Problem> {
    let text = text.trim();
    if text.is_empty() {
        return Some(Problem::EmptyPlan);
    }
    if text.starts_with("digraph") {
        return Some(Problem::GraphForPlan);
    }
    let signs: OtherDocumentJson = serde_json::Deserializer::from_str(text).into_iter().next()?.ok()?;
    // An empty state is shown as its format version and nothing else.
    let is_bare = || signs.format_version.is_some() && !text.contains(',');
    match signs.format_version.as_deref().and_then(major) {
        Some(newer @ 2..) => Some(Problem::NewerFormat(newer)),
        _ if signs.level.is_some() => Some(Problem::Stream),
        _ if signs.lineage.is_some() || signs.values.is_some() || is_bare() => Some(Problem::State),
        _ => None,
    }
}

/// Keeps only the place: serde's own message would quote the value.
fn locate(text: &str, error: &serde_json::Error) -> Problem {
    let (line, column) = (error.line(), error.column());
    match error.classify() {
        Category::Eof => Problem::CutOff { line, column },
        Category::Data => Problem::Misshapen { line, column },
        _ if opens_too_deep_a_level(text, line, column) => Problem::TooDeep { line, column },
        _ => Problem::NotJson { line, column },
    }
}

/// Whether the byte at this place is the bracket that goes past the limit. serde_json gives that error no category.
fn opens_too_deep_a_level(text: &str, line: usize, column: usize) -> bool {
    let line_start: usize = text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    let read = text.as_bytes().get(..line_start + column).unwrap_or_default();
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for byte in read {
        match byte {
            _ if escaped => escaped = false,
            b'\\' if in_string => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth == MAX_NESTING + 1 && !in_string && matches!(read.last(), Some(b'[' | b'{'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bracket_past_the_limit_is_too_deep() {
        let problem = |text: String| locate(&text, &serde_json::from_str::<Value>(&text).unwrap_err());
        let nested = |depth: usize, end: &str| format!("[\"é]\\\"]\",\n{}{end}", "[".repeat(depth - 1));
        assert!(matches!(problem(nested(MAX_NESTING + 1, "")), Problem::TooDeep { line: 2, .. }));
        assert!(matches!(problem(nested(MAX_NESTING, "x")), Problem::NotJson { line: 2, .. }));
    }
}
